"""A table whose time runs across its columns, presented as a long one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.columns import FEWEST_ROWS, Column, is_key
from timearrow.io.tables.dates import is_date, month_number
from timearrow.io.tables.table import LINE_COLUMN, Table, are_blank, floats, is_numeric, is_text
from timearrow.io.tables.typed import is_number
from timearrow.io.tables.vocabulary import role_of

# No column that was read can have a name with a space at its end.
_ROW, _TIME = "row ", "column name "
# R puts X before a name that begins with a digit, and the World Bank writes 2020 [YR2020].
_DECORATION = re.compile(r"^(X|Y|F|(?i:year|yr|fy)[_ ]?)(?=(19|20)\d\d(\D|$))| \[YR\d+\]$")
# Each part of a time that columns may number: the part above it, how many, and how they are named.
_CYCLES = {
    "month": ("year", 12, r"(?:m|mon|month)?\W?(\d\d?)"),
    "quarter": ("year", 4, r"(?:q|qtr)\W?(\d)"),
    "day": ("month", 31, r"(?:d|day|value)?\W?(\d\d?)"),
    "hour": ("date", 24, r"(?:(?:h|he|hr|hour)[\W_]?|(?=\d+:00))(\d\d?)(?::00)?"),
}
_INITIALS = re.compile("JFMAMJJASOND|DJFMAMJJASON(?!D)")  # of months, or seasons such as DJF
_MOST_SUMMARIES = 5  # after December: the four seasons and the year


def as_long(table: Table, settings: ReadSettings) -> tuple[Table, ReadSettings]:
    """The table with one time in each row, and the settings under which to read it."""
    if settings.layout == "rows" or (settings.layout == "auto" and _is_named_by_times(table)):
        return _series_in_rows(table, settings)
    is_open = settings.layout == "auto" and not (settings.value_column or settings.time_column)
    for part, (_, count, _) in _CYCLES.items():
        if is_open and count < len(table.names) < 48 and (cells := _numbered_parts(table, part)):
            first, *_, last = cells
            before = table.names[: table.names.index(first)]
            others = [n for n in table.names if n in before or role_of(n) in ("year", "date")]
            long = _melted(table, others, cells, f"{part} ")
            long.notes.append(f"Read {first!r} to {last!r} along the rows, as {part}s.")
            if after := [name for name in table.names if name not in (*others, *cells)]:
                long.notes.append(f"Skipped {listing(after)}: summaries of each row.")
            return long, settings.model_copy(update={"value_column": long.names[-1:]})
    return table, settings


def _is_named_by_times(table: Table) -> bool:
    """Whether most columns are named by dates or years, and no other one gives a time."""
    stamps = (_DECORATION.sub("", name) for name in table.names[-3 * FEWEST_ROWS - 2 :])
    dated = (s for s in stamps if len(table.names) >= FEWEST_ROWS and is_date(s))
    if sum(not s.isdecimal() or 1600 < int(s[:4]) < 2200 for s in dated) < FEWEST_ROWS:
        return False
    if any(name.endswith("1599") for name in table.names):  # X1 to X2000 are only numbered
        return False
    others = (Column(table, name) for name in table.names if not is_date(_DECORATION.sub("", name)))
    return not any(c.distinct == table.rows > 30 and (c.kind or c.role == "time") for c in others)


def _numbered_parts(table: Table, part: str) -> dict[str, int]:
    """The columns that are a row's months, quarters, days or hours, each with its number."""
    (above, count, pattern), names = _CYCLES[part], table.names
    numbers = {n: int(m[1]) for n in names if (m := re.fullmatch(pattern, n, re.IGNORECASE))}
    if part == "month" and not numbers:
        numbers = {name: n for name in names if (n := month_number(name)) and not role_of(name)}
    if part == "month" and (run := _INITIALS.search("".join(name[0] for name in names))):
        numbers = {name: n for n, name in enumerate(names[run.start() : run.end()], 1)}
    if part == "month" and len(table.unnamed) == len(names) < 16:
        sizes = [np.median([*abs(Column(table, name).steps)] or 0) for name in names[1:13]]
        numbers = {name: n for n, name in enumerate(names[1:13], 1) if max(sizes) < 20 * min(sizes)}
    if sorted(numbers.values()) not in ([*range(1, count + 1)], [*range(24)] * (part == "hour")):
        return {}
    if part == "month" and np.count_nonzero(np.diff([*numbers.values()]) == 1) == 10:
        numbers = {name: n for n, name in enumerate(numbers, 1)}  # a water year begins in October
    start = min(map(names.index, numbers), default=0)
    before = (Column(table, name) for name in [*names[:start], *filter(role_of, names)])
    found = ("year" if c.is_whole and c.is_years else c.kind or c.role for c in before)
    return numbers if above in found and len(names) - start - count <= _MOST_SUMMARIES else {}


def _series_in_rows(table: Table, settings: ReadSettings) -> tuple[Table, ReadSettings]:
    ids = [table.find(name, "--id-column") for name in settings.id_column]
    cells = [table.find(name, "--value-column") for name in settings.value_column]
    stamps = {name: _DECORATION.sub("", name) for name in cells or _sample_columns(table, ids)}
    # Y2020F is the flag of Y2020.
    others, cells = [n for n in table.names if stamps.keys().isdisjoint({n, n[:-1]})], [*stamps]
    times: Mapping[str, object] = stamps
    if all(re.fullmatch(r"-?\d+\.?\d*", stamp) for stamp in stamps.values()):
        times = {name: float(stamp) for name, stamp in stamps.items()}
    elif not all(map(is_date, stamps.values())):
        times = {name: number for number, name in enumerate(stamps)}
    if settings.layout == "auto" and "month" in map(role_of, others):  # years across, months down
        long = _melted(table, others, times, "year ")
        return long, settings.model_copy(update={"value_column": long.names[-1:]})
    texts = [name for name in others if is_text(table.head[name])]
    keys = [*([name] for name in texts), texts[:2], texts[:3], *([name] for name in others)]
    filled = table.head.filter(~are_blank(table.head, table.names))
    ids = ids or next((key for key in keys if key and is_key(filled, key)), [_ROW])
    is_padded = not is_date(stamps[cells[-1]]) or stamps[cells[0]] in ("0", "1")
    long = _melted(table, [*dict.fromkeys([*ids, *others])], times, _TIME, is_padded)
    long.details.append(f"Each row is a series, from {cells[0]!r} to {cells[-1]!r}.")
    columns = {"id_column": ids, "time_column": [_TIME], "value_column": long.names[-1:]}
    return long, settings.model_copy(update={"layout": "long", **columns})


def _melted(
    table: Table, others: list[str], cells: Mapping[str, object], time: str, padded: bool = False
) -> Table:
    """`cells` has each column's time. If `padded`, a row's series ends at its last value."""
    value, times = "value " if "value" in others else "value", pa.array(cells.values())
    for name in (name for name in cells if not is_numeric(table.head[name])):
        raise InputError(f"column {name!r} holds text; name the samples with --value-column")

    def chunks(names: Sequence[str]) -> Iterator[pa.Table]:
        done, wanted = 0, [*dict.fromkeys(names), LINE_COLUMN]
        for chunk in table.checked([name for name in others if name != _ROW], [*cells]):
            values = np.stack([floats(chunk[name]) for name in cells], axis=1)
            filled = ~np.isnan(values) | (not padded)
            filled[:, 0] |= _ROW not in others
            row, column = np.nonzero(np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1])
            made = {_ROW: done + row, time: times.take(column), value: values[row, column]}
            # The fraction of a line keeps its cells in the order in which they were stored.
            made[LINE_COLUMN] = floats(chunk[LINE_COLUMN])[row] + column / len(cells)
            yield pa.table({n: made[n] if n in made else chunk[n].take(row) for n in wanted})
            done += len(chunk)

    return replace(table, names=[*others, time, value], rows=table.rows * len(cells), chunks=chunks)


def _sample_columns(table: Table, ids: list[str]) -> list[str]:
    numeric = [name for name in table.names if is_numeric(table.head[name]) and name not in ids]
    timed = [name for name in table.names if is_date(_DECORATION.sub("", name)) or is_number(name)]
    index = table.unnamed & {table.names[0]} if len(table.unnamed) < len(table.names) else set()
    roles = ("index", "series id", "id", "maybe id", "event")
    samples = [name for name in numeric if role_of(name) not in roles and name not in index]
    if not (found := timed if 2 * len(timed) > len(numeric) else samples):
        raise InputError("found no columns of numbers")
    return found
