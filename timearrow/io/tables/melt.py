"""A table with one series in each row, presented as a long one."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.dates import is_date
from timearrow.io.tables.numbers import is_number
from timearrow.io.tables.table import LINE_COLUMN, Table, floats, is_numeric
from timearrow.io.tables.vocabulary import role_of

# No column that was read can have a name with a space at its end.
_ROW, _TIME, _VALUE = "row ", "column name ", "value "
# R puts X before a name that begins with a digit, and the World Bank writes 2020 [YR2020].
_DRESSING = re.compile(r"^(X|YR|Y|F)(?=(19|20)\d\d(\D|$))| \[YR\d+\]$")


def refuse_times_as_names(table: Table) -> None:
    names = [_bare(name) for name in table.names[-MIN_WINDOW_POINTS:]]
    if len(names) == MIN_WINDOW_POINTS and all(map(is_date, names)):
        years = [int(name) for name in names if name.isdecimal()]
        if not years or (max(years) < 2200 and np.ptp(years) < len(years) and min(years) > 1600):
            raise InputError(
                f"its columns are named by times ({names[-2]!r}, {names[-1]!r}); set --layout "
                "rows for a series in each row, or --layout wide for one in each column"
            )


def melt(table: Table, settings: ReadSettings) -> tuple[Table, ReadSettings]:
    """The long table, and the settings under which to read it."""
    ids = [table.find(name, "--id-column") for name in settings.id_column]
    cells = [table.find(name, "--value-column") for name in settings.value_column]
    cells = cells or _sample_columns(table, ids)
    others = [name for name in table.names if name not in set(cells)]
    head = table.head
    ids = ids or [n for n in others if len(head[n].unique()) == len(head)][:1] or [_ROW]
    for name in cells:
        if not is_numeric(head[name]):
            raise InputError(f"column {name!r} holds text; name the samples with --value-column")
    stamps = [_bare(name) for name in cells]
    if all(re.fullmatch(r"-?\d+\.?\d*", stamp) for stamp in stamps):
        times = pa.array(map(float, stamps))
    else:
        times = pa.array(stamps if all(map(is_date, stamps)) else np.arange(len(cells)))

    def chunks(names: Sequence[str]) -> Iterator[pa.Table]:
        done = 0
        for chunk in table.chunks([*others, *cells]):
            for fault in (table.faults[name] for name in cells if name in table.faults):
                raise InputError(fault)
            values = np.stack([floats(chunk[name]) for name in cells], axis=1)
            # Empty cells at the end of a row pad a shorter series; they are not missing values.
            kept = np.logical_or.accumulate(~np.isnan(values[:, ::-1]), axis=1)[:, ::-1]
            kept[:, 0] |= ids != [_ROW]
            row, column = np.nonzero(kept)
            made = {_ROW: pa.array(done + row), _TIME: times.take(column), _VALUE: values[kept]}
            wanted = [*dict.fromkeys(names), LINE_COLUMN]
            yield pa.table({n: made[n] if n in made else chunk[n].take(row) for n in wanted})
            done += len(chunk)

    names = [*dict.fromkeys([*ids, *others]), _TIME, _VALUE]
    long = Table(names, table.rows * len(cells), chunks, table.row_word, rate=table.rate)
    long.notes = table.notes
    long.details = [*table.details, f"Each row is a series, from {cells[0]!r} to {cells[-1]!r}."]
    columns = {"id_column": tuple(ids), "time_column": (_TIME,), "value_column": (_VALUE,)}
    return long, settings.model_copy(update={"layout": "long", **columns})


def _bare(name: str) -> str:
    return _DRESSING.sub("", name)


def _sample_columns(table: Table, ids: list[str]) -> list[str]:
    numeric = [name for name in table.names if is_numeric(table.head[name]) and name not in ids]
    timed = [name for name in table.names if is_date(_bare(name)) or is_number(name)]
    if 2 * len(timed) > len(numeric):
        return timed
    is_index = len(table.unnamed) < len(table.names)
    index = table.unnamed & {table.names[0]} if is_index else set()
    roles = ("index", "series id", "id", "maybe id", "event")
    if samples := [name for name in numeric if role_of(name) not in roles and name not in index]:
        return samples
    raise InputError("found no columns of numbers")
