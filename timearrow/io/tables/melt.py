"""A table whose time runs across its columns, presented as a long one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.columns import FEWEST_ROWS, Column, is_key
from timearrow.io.tables.dates import is_date, month_number
from timearrow.io.tables.numbers import is_number
from timearrow.io.tables.table import LINE_COLUMN, Table, floats, is_numeric, is_text
from timearrow.io.tables.vocabulary import role_of

# No column that was read can have a name with a space at its end.
_ROW, _TIME = "row ", "column name "
# R puts X before a name that begins with a digit, and the World Bank writes 2020 [YR2020].
_DRESSING = re.compile(r"^(X|YR|Y|F)(?=(19|20)\d\d(\D|$))| \[YR\d+\]$")
# Each part of a time that columns may number: the part above it, how many, and how they are named.
_CYCLES = {
    "month": ("year", 12, r"(?:m|mon|month)?\W?(\d\d?)"),
    "day": ("month", 31, r"(?:d|day|value)?\W?(\d\d?)"),
    "hour": ("date", 24, r"(?:(?:h|he|hr|hour)[\W_]?|(?=\d+:00))(\d\d?)(?::00)?"),
}
_MOST_SUMMARIES = 2  # such as the annual mean, after December


def as_long(table: Table, settings: ReadSettings) -> tuple[Table, ReadSettings]:
    """The table with one time in each row, and the settings under which to read it."""
    if settings.layout == "rows" or (settings.layout == "auto" and _is_named_by_times(table)):
        return _series_in_rows(table, settings)
    is_open = settings.layout == "auto" and not (settings.value_column or settings.time_column)
    for part in _CYCLES if is_open and 12 < len(table.names) < 48 else ():
        if numbers := _numbered_parts(table, part):
            cells = [*numbers]
            others = table.names[: table.names.index(cells[0])]
            long = _melted(table, others, cells, f"{part} ", pa.array(numbers.values()))
            long.notes.append(f"Read {cells[0]!r} to {cells[-1]!r} along the rows, as {part}s.")
            if after := table.names[len(others) + len(cells) :]:
                long.notes.append(f"Skipped {listing(after)}: summaries of each row.")
            return long, settings.model_copy(update={"value_column": long.names[-1:]})
    return table, settings


def _is_named_by_times(table: Table) -> bool:
    """Whether most columns are named by dates or years, and no other one gives a time."""
    stamps = [_DRESSING.sub("", name) for name in table.names[-FEWEST_ROWS - 2 :]]
    stamps = [s for s in stamps if s[0].isdigit() or s[-1].isdigit()]
    stamps = [s for s in stamps if is_date(s) and (not s.isdecimal() or 1600 < int(s[:4]) < 2200)]
    if len(stamps) < FEWEST_ROWS:
        return False
    others = (Column(table, name) for name in table.names if not is_date(_DRESSING.sub("", name)))
    return not any(c.distinct == table.rows > 30 and (c.kind or c.role == "time") for c in others)


def _numbered_parts(table: Table, part: str) -> dict[str, int]:
    """The columns that are a row's months, days or hours, each with its number."""
    (above, count, pattern), names = _CYCLES[part], table.names
    numbers = {n: int(m[1]) for n in names if (m := re.fullmatch(pattern, n, re.IGNORECASE))}
    if part == "month":
        numbers = numbers or {
            name: n for name in names[1:] if (n := month_number(name)) and not role_of(name)
        }
        if table.unnamed.issuperset(names) and all(is_numeric(table.head[name]) for name in names):
            sizes = [np.median(abs(Column(table, name).steps)) for name in names[1:13]]
            numbers = (
                dict(zip(names[1:], range(1, 13), strict=False))
                if max(sizes) < 20 * min(sizes)
                else {}
            )
    first = min(numbers.values(), default=2)
    if (
        first > 1
        or (first == 0 and part != "hour")
        or [*numbers.values()] != [*range(first, first + count)]
    ):
        return {}
    start = names.index(next(iter(numbers)))
    before = (Column(table, name) for name in names[:start])
    found = (
        "year" if c.is_whole and 1600 < c.low < c.high < 2200 else c.kind or c.role for c in before
    )
    return numbers if above in found and len(names) - start - count <= _MOST_SUMMARIES else {}


def _series_in_rows(table: Table, settings: ReadSettings) -> tuple[Table, ReadSettings]:
    ids = [table.find(name, "--id-column") for name in settings.id_column]
    cells = [table.find(name, "--value-column") for name in settings.value_column]
    cells = cells or _sample_columns(table, ids)
    others = [name for name in table.names if name not in set(cells)]
    texts = [name for name in others if is_text(table.head[name])]
    keys = [*([name] for name in texts), texts[:2], texts[:3], *([name] for name in others)]
    ids = ids or next((key for key in keys if key and is_key(table, key)), [_ROW])
    stamps = [_DRESSING.sub("", name) for name in cells]
    if all(re.fullmatch(r"-?\d+\.?\d*", stamp) for stamp in stamps):
        times = pa.array(map(float, stamps))
    else:
        times = pa.array(stamps if all(map(is_date, stamps)) else np.arange(len(cells)))
    is_padded = not is_date(stamps[-1]) or stamps[0] in ("0", "1")
    long = _melted(table, [*dict.fromkeys([*ids, *others])], cells, _TIME, times, is_padded)
    long.details.append(f"Each row is a series, from {cells[0]!r} to {cells[-1]!r}.")
    columns = {"id_column": ids, "time_column": [_TIME], "value_column": long.names[-1:]}
    return long, settings.model_copy(update={"layout": "long", **columns})


def _melted(
    table: Table,
    others: list[str],
    cells: list[str],
    time: str,
    times: pa.Array,
    padded: bool = False,
) -> Table:
    """If `padded`, empty cells at the end of a row follow a shorter series, and are left out."""
    value = "value " if "value" in others else "value"
    for name in (name for name in cells if not is_numeric(table.head[name])):
        raise InputError(f"column {name!r} holds text; name the samples with --value-column")

    def chunks(names: Sequence[str]) -> Iterator[pa.Table]:
        done = 0
        for chunk in table.chunks([name for name in [*others, *cells] if name != _ROW]):
            for fault in (table.faults[name] for name in cells if name in table.faults):
                raise InputError(fault)
            values = np.stack([floats(chunk[name]) for name in cells], axis=1)
            kept = np.logical_or.accumulate(~np.isnan(values[:, ::-1]), axis=1)[:, ::-1] | (
                not padded
            )
            kept[:, 0] |= _ROW not in others
            row, column = np.nonzero(kept)
            made = {_ROW: done + row, time: times.take(column), value: values[kept]}
            # The fraction of a line keeps its cells in the order in which they were stored.
            made[LINE_COLUMN] = floats(chunk[LINE_COLUMN])[row] + column / len(cells)
            wanted = [*dict.fromkeys(names), LINE_COLUMN]
            yield pa.table({n: made[n] if n in made else chunk[n].take(row) for n in wanted})
            done += len(chunk)

    return replace(table, names=[*others, time, value], rows=table.rows * len(cells), chunks=chunks)


def _sample_columns(table: Table, ids: list[str]) -> list[str]:
    numeric = [name for name in table.names if is_numeric(table.head[name]) and name not in ids]
    timed = [name for name in table.names if is_date(_DRESSING.sub("", name)) or is_number(name)]
    if 2 * len(timed) > len(numeric):
        return timed
    is_index = len(table.unnamed) < len(table.names)
    index = table.unnamed & {table.names[0]} if is_index else set()
    roles = ("index", "series id", "id", "maybe id", "event")
    if samples := [name for name in numeric if role_of(name) not in roles and name not in index]:
        return samples
    raise InputError("found no columns of numbers")
