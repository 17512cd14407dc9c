"""The names at the top of an output folder. Runs write them, and searches for inputs skip them."""

WINDOWS, SERIES, SOURCES = TABLES = ("windows", "series", "sources")
COMPARISONS = "comparisons"
RUN_FILE = "run.json"
# Readers take any file in a table's folder for data, so the bookkeeping lies beside them.
STATE = "_timearrow"
