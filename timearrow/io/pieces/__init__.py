"""Reads a large table on all the workers at once, with the same result as one would give."""
