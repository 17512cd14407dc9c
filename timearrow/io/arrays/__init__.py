"""Arrays of numbers, in memory and in files."""
