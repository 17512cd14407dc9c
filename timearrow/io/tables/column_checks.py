"""What a column's first rows show about it."""

import re

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats
from timearrow.io.tables.table import Table, floats, is_numeric
from timearrow.io.tables.vocabulary import LARGEST_PART, PARTS, role_of

FEWEST_ROWS = 8  # to tell a pattern from chance
_RANGES = {"year": (1600, 2200), "month": (1, 12), "day": (1, 31), "hour": (0, 24)}
_RANGES |= {"minute": (0, 59)}
# Short names that mean a part of the time only straight after the part above it.
_NEXT_PART = {"year": ("mm|mon", "month"), "hour": ("mi?n|mi|mm", "minute")}
_NEXT_PART |= {"minute": ("ss|sec", "second")}
_SHORT_PART = re.compile("|".join(["period", *(names for names, _ in _NEXT_PART.values())]))


def role_in(table: Table, name: str) -> str | None:
    """What the name suggests, unless the values deny it: HR is an hour, or a heart rate."""
    role = _part_by_place(table, name) or role_of(name)
    if role == "event" and is_numeric(table.head[name]):  # STI is a stock index too
        return None if np.nansum(floats(table.head[name]) % 1) else role
    if role in PARTS and is_numeric(table.head[name]):
        values = floats(table.head[name])
        fits = not ((values < 0) | (values > LARGEST_PART[role])).any()
        if not fits or not (is_whole(values) or role in ("year", "second")):
            return "maybe time"
    return role


def _part_by_place(table: Table, name: str) -> str | None:
    if name in table.unnamed:
        return _unnamed_parts(table).get(name) if name in table.names[: len(_RANGES)] else None
    if not _SHORT_PART.fullmatch(name.lower()) or name == table.names[0]:
        return None
    if name.lower() == "min" and "max" in map(str.lower, table.names):
        return None
    before = role_in(table, table.names[table.names.index(name) - 1]) or ""
    if before == "year" and name.lower() == "period":
        code = re.fullmatch(r"([MQ])\d\d?", str(table.head[name][0]))
        return {"M": "month", "Q": "quarter"}[code[1]] if code else None
    names, part = _NEXT_PART.get(before, ("", None))
    return part if re.fullmatch(names, name.lower()) else None


def _unnamed_parts(table: Table) -> dict[str, str]:
    """With no header, a year and a month may lead each row, and as many parts as make it unique."""
    parts = {}
    for name, (part, (low, high)) in zip(table.names, _RANGES.items(), strict=False):
        values = floats(table.head[name]) if is_numeric(table.head[name]) else np.empty(0)
        if not (is_whole(values) and low <= np.nanmin(values) and np.nanmax(values) <= high):
            break
        parts[name] = part
        if is_key(table, list(parts)):
            return parts if len(parts) > 1 else {}
    return {}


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


def unix_unit(values: Floats) -> float | None:
    """The microseconds in a unit under which all are Unix times from 1979 to 2103, if any."""
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if len(known) else (0, 0)
    return next((n for n in (1e6, 1e3, 1.0, 1e-3) if low * n > 3e14 and high * n < 4.2e15), None)


def is_unix_clock(values: Floats) -> bool:
    """By content alone. A population may be as large and as steady, but not so exact or slow."""
    if not (unix_unit(values[:FEWEST_ROWS]) and unix_unit(values) and is_monotone(values)):
        return False
    known = values[np.isfinite(values)]
    steps = np.diff(np.unique(known))
    return bool(np.mean(steps == np.median(steps)) > 0.5 or steps.sum() < 1e-4 * known[0])


def is_decimal_year(values: Floats) -> bool:
    low, high = _RANGES["year"]
    return low < values[0] < high and is_monotone(values) and is_grid(values)


def runs_like_time(table: Table, name: str) -> bool:
    """For a name that may or may not be a time's. A capital T is as often a cooling curve."""
    values = floats(table.head[name])
    return is_grid(values) or (name != "T" and is_monotone(values))
