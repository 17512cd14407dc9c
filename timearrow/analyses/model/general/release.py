"""What `run.json` records of the built-in weights."""

NAME = "general-1"
"""Other weights or other features need another name, so that their rows are never mixed."""

TRAINED_ON = "314 public data sets from 267 producers in 28 fields, and simulated processes"

CONFIDENCE = 0.9
"""The probability at which it names a direction."""
