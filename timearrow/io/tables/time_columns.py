"""Which columns give a table's time, when the user has not said."""

import re

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.column_checks import (
    FEWEST_ROWS,
    distinct,
    is_counter,
    is_grid,
    is_key,
    is_monotone,
    is_unix_clock,
    is_whole,
    role_in,
    runs_like_time,
)
from timearrow.io.tables.dates import DAY
from timearrow.io.tables.table import UNNAMED_INDEX, Table, floats, is_numeric, is_text
from timearrow.io.tables.times import CLOCK, DATE, Times, time_kind
from timearrow.io.tables.vocabulary import PARTS, role_of

_OF_DAY = ("hour", "minute", "second")
_NUMBERING = re.compile(r"[-._ ]*\d+$")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_HINT_OF_TIME = re.compile(
    rf".*\d:\d\d.*|(19|20)\d\d\W.*\d|\d.*\W(19|20)\d\d|\d+\W{_MONTH}|{_MONTH}\W+\d+",
    re.IGNORECASE,
)


def find_time_columns(
    table: Table, free: list[str], ids: list[str], settings: ReadSettings
) -> list[str]:
    """Dates come first, then a year with its parts, times of day, and last plain numbers."""
    roles = {name: role_in(table, name) for name in free}
    kinds = {name: time_kind(table, name) for name in free}
    numeric = [name for name in free if is_numeric(table.head[name])]

    def best(names: list[str]) -> list[str]:
        def merit(name: str) -> tuple[bool, bool, int]:
            count = distinct(table.head[name])
            return count > 1, roles[name] in ("date", "time"), count

        return [max(names, key=merit)] if names else []

    parts = {role: name for name, role in roles.items() if role in PARTS and not kinds[name]}
    clock = best([name for name in free if kinds[name] == CLOCK])
    of_day = clock or [parts[part] for part in _OF_DAY if part in parts]
    stamps = best([name for name in free if kinds[name] == DATE])
    numbered = best([name for name in numeric if roles[name] in ("date", "time")])
    if stamps and not of_day and _is_date_of_issue(table, stamps[0]):
        others = [name for name in free if name != stamps[0]]
        return find_time_columns(table, others, ids, settings) or stamps
    # Beside a date, a whole number named as a time may be the time of day, as in 930.
    days = stamps or [name for name in numeric if roles[name] == "date"][:1]
    digits = [n for n in numeric if roles[n] == "time" and _is_clock_digits(floats(table.head[n]))]
    if days and digits and not of_day and not is_key(table, [*ids, *days]):
        stamps, of_day = days, digits[:1]
    if stamps or numbered:
        if not (of_day or (stamps and numbered)):
            return stamps or numbered
        times = Times(table, stamps or numbered, settings)
        if not times.dated or np.nansum(times.of(table.head) % DAY):
            return times.names
        # Whole days: another column may give the time of day, or the whole time.
        if stamps and numbered and not of_day and Times(table, numbered, settings).dated:
            return best(stamps + numbered)
        return times.names + of_day
    if "year" in parts:
        return [name for part, name in parts.items() if part not in _OF_DAY] + of_day
    # Times that cannot be read are chosen all the same, to be reported rather than ignored.
    unread = [name for name in free if _holds_unread_times(table, name)]
    return clock or unread[:1] or _numbered_times(table, numeric, ids)[:1]


def refuse_other_times(table: Table, times: list[str]) -> None:
    """Series may stand side by side, each with times of its own: Date, A, Date, B."""
    for name in times:
        stem, own = _NUMBERING.sub("", name), table.head[name]
        others = (n for n in table.names if n not in times and role_of(stem))
        for twin in (n for n in others if _NUMBERING.sub("", n) == stem):
            other = table.head[twin]
            is_time = is_monotone(floats(other)) if is_numeric(other) else time_kind(table, twin)
            if is_time and not own.equals(other):
                raise InputError(
                    f"columns {name!r} and {twin!r} give different times; name one with "
                    "--time-column, and the series that it belongs to with --value-column"
                )


def _is_date_of_issue(table: Table, name: str) -> bool:
    """One date on every row. A long table's first rows may share a true date, too."""
    is_settled = table.rows == len(table.head) or role_of(name) is None
    return is_settled and distinct(table.head[name]) == 1


def _is_clock_digits(values: Floats) -> bool:
    fits = (values >= 0) & (values <= 240_000) & (values % 100 < 60) & (values // 100 % 100 < 60)
    steps = np.diff(values)
    runs_one_way = max(np.sum(steps > 0), np.sum(steps < 0)) > 0.8 * len(steps)
    return is_whole(values) and bool(fits.all() and runs_one_way)


def _holds_unread_times(table: Table, name: str) -> bool:
    column, role = table.head[name], role_in(table, name)
    if not is_text(column):
        return False
    cells = [cell for cell in column[:50].to_pylist() if cell]
    pattern = re.compile(r".*\d.*") if role in ("date", "time", "maybe time") else _HINT_OF_TIME
    return len(set(cells)) > 1 and all(pattern.fullmatch(cell.strip()) for cell in cells)


def _numbered_times(table: Table, numeric: list[str], ids: list[str]) -> list[str]:
    if len(numeric) < 2:
        return []
    named = [name for name in numeric if role_in(table, name) in ("maybe time", *PARTS)]
    if found := [name for name in named if name == "t" or runs_like_time(table, name)]:
        return sorted(found, key=len)
    unnamed = [name for name in numeric if role_in(table, name) in (None, "index")]
    if found := [name for name in named + unnamed if _counts_each_series(table, name, ids)]:
        return found
    if found := [name for name in unnamed if is_unix_clock(floats(table.head[name]))]:
        return found
    leading = [name for name in unnamed if name == table.names[0] or UNNAMED_INDEX in name]
    return [name for name in leading if _is_axis(table, name)]


def _counts_each_series(table: Table, name: str, ids: list[str]) -> bool:
    """Whole numbers that start again in each series."""
    values = floats(table.head[name])
    if not is_whole(values):
        return False
    if ids:
        is_named = role_in(table, name) not in (None, "index") and name != table.names[-1]
        repeats = distinct(table.head[name]) < len(values) and is_grid(np.unique(values))
        return is_named or (repeats and is_key(table, [*ids, name]))
    restarts = np.diff(values) != 1
    if not (is_counter(values) and restarts.any()) or restarts.mean() > 0.5:
        return False
    others = (table.head[other].to_numpy() for other in table.names)
    return any(np.array_equal(column[1:] != column[:-1], restarts) for column in others)


def _is_axis(table: Table, name: str) -> bool:
    """Whether the first column, whose name says nothing of time, is one all the same."""
    values = floats(table.head[name])
    if len(values) <= FEWEST_ROWS:
        return False
    rises = is_monotone(values) and bool(values[0] < values[-1])
    numbers_rows = is_whole(values) and np.nanmin(values) < 1000
    if name in table.unnamed or name.startswith("Unnamed"):
        # Row numbers stay with their rows when a user turns a table the right way up.
        if numbers_rows:
            return rises and is_grid(values)
        is_stamp = is_monotone(values) and bool(np.nanmin(values) > 3e8)
        return is_stamp or is_grid(values) or name.startswith(UNNAMED_INDEX)
    if not is_grid(values, tolerance=1e-6):
        return False
    if role_in(table, name) == "index" and not rises:
        raise InputError(
            f"column {name!r} numbers the rows in another order than they are in; set "
            f"--time-column {name!r} to sort by it, or --time-column none to keep their order"
        )
    return True
