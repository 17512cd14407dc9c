"""The window sizes that can be scored."""

MIN_WINDOW_POINTS = 30
MAX_WINDOW_POINTS = 1_000_000
MAX_ORDER = 10
