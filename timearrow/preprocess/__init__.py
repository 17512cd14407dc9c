"""The one stage between reading and windows: find the breaks, then prepare the samples."""
