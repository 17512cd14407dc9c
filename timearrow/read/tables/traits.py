"""What a column's first rows show about it."""

import numpy as np
import pyarrow as pa

from timearrow.read.spans import Floats
from timearrow.read.tables.table import Table, floats, is_numeric
from timearrow.read.tables.vocabulary import LARGEST_PART, PARTS, role_of

FEWEST_ROWS = 8  # to tell a pattern from chance


def role_in(table: Table, name: str) -> str | None:
    """What the name suggests, unless the values deny it: HR is an hour, or a heart rate."""
    role = role_of(name)
    if role in PARTS and is_numeric(table.head[name]):
        values = floats(table.head[name])
        fits = not ((values < 0) | (values > LARGEST_PART[role])).any()
        if not fits or not (is_whole(values) or role in ("year", "second")):
            return "maybe time"
    return role


def distinct(column: pa.ChunkedArray) -> int:
    return len(column.unique())


def is_key(table: Table, names: list[str]) -> bool:
    """Whether no two rows agree in all of these columns."""
    return len(table.head.group_by(names, use_threads=False).aggregate([])) == len(table.head)


def is_whole(values: Floats) -> bool:
    known = values[np.isfinite(values)]
    return len(known) > 0 and bool((known == np.rint(known)).all())


def is_monotone(values: Floats) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(rises, falls) >= FEWEST_ROWS and not min(rises, falls))


def is_grid(values: Floats, tolerance: float = 0.4) -> bool:
    """Evenly spaced once sorted, but for a few gaps."""
    steps = np.diff(np.sort(values[np.isfinite(values)]))
    if len(steps) < FEWEST_ROWS or not steps.min() > 0:
        return False
    return bool(np.mean(steps < (1 + tolerance) * steps.min()) > 0.9)


def is_counter(values: Floats) -> bool:
    """Up or down by one, but for where it wraps or skips."""
    steps = np.diff(values[np.isfinite(values)][:2000])
    ones = int(max(np.count_nonzero(steps == 1), np.count_nonzero(steps == -1)))
    return len(steps) >= FEWEST_ROWS and ones >= 0.9 * len(steps) and is_whole(values)


def runs_like_time(table: Table, name: str) -> bool:
    """For a name that may or may not be a time's. A capital T is as often a cooling curve."""
    values = floats(table.head[name])
    return is_grid(values) or (name != "T" and is_monotone(values))
