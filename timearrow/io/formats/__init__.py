"""Which format a file is in, and what it takes to open it."""
