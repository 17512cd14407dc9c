"""The names at the top of an output folder. Runs write them, and searches for inputs skip them."""

WINDOWS, SERIES, SOURCES = "windows", "series", "sources"
CONDITIONS, SCALES, SYSTEMS, PAIRS = "conditions", "scales", "systems", "pairs"
TABLES = (WINDOWS, SERIES, SOURCES, CONDITIONS, SCALES, SYSTEMS, PAIRS)
COMPARISONS = "comparisons"
RUN_FILE = "run.json"
# Readers take any file in a table's folder for data, so the bookkeeping lies beside them.
STATE = "_timearrow"
