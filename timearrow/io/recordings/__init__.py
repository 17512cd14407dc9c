"""Formats of physiological recordings, which have channels, a rate and annotations."""
