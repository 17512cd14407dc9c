"""What a cell of text holds, and what a column of such cells does."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

from timearrow.io.tables.dates import is_clock, is_date
from timearrow.io.tables.numbers import is_missing, is_number

SAMPLE_ROWS = 24
Row = list[str]
Item = TypeVar("Item")
NUMBER, TIME, TEXT, MISSING = "number", "time", "text", "missing"
QUANTITY = "number and unit"
DATA = (NUMBER, TIME, QUANTITY)

COMMENT_SIGNS = ("#", "%", "//", "```")
UNIT = re.compile(
    r"[(\[].*[)\]]|units?|\D*[°%].*|(?!n/a)[a-zµμ]+/[a-z]+\d?|[kmunµμ]?(s|v|m|g|a|w|wh|hz|pa|l)"
    r"|hpa|m?bar|rpm|db|deg ?[cf]?|usd|eur|pp[mb]|percent|count|min|h|d|index|y+-m+-d+.*",
    re.IGNORECASE,
)


# The same cells are judged when the delimiter is chosen, and again when the header is.
@lru_cache(maxsize=1024)
def kind_of(cell: str) -> str:
    if is_number(cell):
        return NUMBER
    if is_missing(cell):
        return MISSING
    if unit_in(cell):
        return QUANTITY
    return TIME if is_date(cell) or is_clock(cell) else TEXT


def column_kind(cells: Sequence[str], missing: Sequence[str]) -> str:
    """By distinct cells, so that one word many times over does not make numbers into text."""
    counts = Counter(map(kind_of, set(cells).difference(missing)))
    most = max((*DATA, TEXT), key=lambda kind: counts[kind])
    return most if counts[most] else MISSING


def unit_in(cell: str) -> str | None:
    """The " kg" of "12.5 kg"."""
    if cell[-1:].isdecimal():
        return None
    unit = re.split(r"\d", cell)[-1]
    is_unit = UNIT.fullmatch(unit.strip()) and unit != "M"  # millions, beside K and B
    return unit if is_unit and is_number(cell.removesuffix(unit)) else None


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(COMMENT_SIGNS) and not is_missing(row[0])


def spread(items: Sequence[Item]) -> list[Item]:
    """A few of them, from the first to the last."""
    return [*items[:: len(items) // SAMPLE_ROWS + 1], *items[-1:]]
