"""Stages a table's rows in time order, and finds out on the way whether it is wide or long."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.io.binary import BLOCK_CELLS, Grid, stage
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.id_columns import further_id, refuse_possible_id
from timearrow.io.tables.layout import find_layout, without
from timearrow.io.tables.rows import LINE, TIME, VALUES, Rows
from timearrow.io.tables.sorting import OutOfOrderError, as_stored, sort_rows
from timearrow.io.tables.table import Table
from timearrow.io.tables.tally import Tally

# A few repeated times are a fault in the data. This many are a sign of a further id.
_STACKED_SHARE = 0.2
_JITTER_SECONDS = 0.25
_COARSEST_STAMP_SECONDS = 1


@dataclass(frozen=True)
class Arranged:
    rows: Rows
    tally: Tally
    grid: Grid
    """A lane for each value column, then the events if any, and last the times if any."""


def arrange(
    table: Table, settings: ReadSettings, staging: str, ids: Sequence[str] = ()
) -> Arranged:
    layout = find_layout(table, settings, ids)
    arranged = _stage_in_order(Rows(table, layout, settings), staging)
    tally, key = arranged.tally, [*layout.ids, *layout.times]
    is_stacked = tally.repeats >= _STACKED_SHARE * tally.points.sum()
    if is_stacked and not settings.id_column and settings.layout != "wide":
        later, earlier = tally.repeated[LINE:].astype(np.int64)
        lone_value = layout.values[0] if len(layout.values) == 1 else None
        free = without(table.names, *key, layout.event, lone_value)
        if name := further_id(table, free, key, earlier, later):
            arranged.grid.file.fs.rm(arranged.grid.file.path)
            return arrange(table, settings, staging, [*layout.ids, name])
    if settings.layout == "long" and not layout.ids:
        raise InputError("found no column that tells the series apart; name it with --id-column")
    if tally.repeats and not _may_repeat(arranged, is_stacked):
        raise InputError(_repeated_time(arranged))
    if not layout.ids and settings.layout == "auto":
        refuse_possible_id(table, list(layout.skipped), layout.values, timed=bool(layout.times))
    return arranged


def _stage_in_order(rows: Rows, staging: str) -> Arranged:
    def staged(chunks: Iterable[Floats]) -> Arranged:
        tally, timed = Tally(), rows.times is not None
        lanes = [*range(VALUES, rows.width), *[TIME] * timed]
        grid = stage((chunk[lanes] for chunk in tally.watch(chunks)), len(lanes), staging)
        if not grid.length:
            raise InputError("the table has no rows of data")
        return Arranged(rows, tally, grid)

    try:
        return staged(as_stored(rows()))
    except OutOfOrderError:
        direction = 0 if len(rows.ids.names) > 1 else _direction(rows)
    if len(rows.ids.names) > 1:  # a second id may only have come to light just now
        direction = 0
    if direction > 0:
        return staged(rows())
    return staged(sort_rows(rows(), LINE if direction else TIME))


def _direction(rows: Rows) -> int:
    """1 or -1 if a wide table's rows run forward or backward but for jitter, and otherwise 0.

    A device's stamps may step back a little while its samples are in order. Sorting by such
    stamps would shuffle the samples.
    """
    chunks = (chunk[TIME] for chunk in rows())
    first = next(chunks)
    steps = np.diff(np.sort(first))
    unit = rows.times.seconds_per_unit if rows.times else None
    slack = 0.0
    if unit and len(steps) > 100 and np.quantile(abs(steps / steps.mean() - 1), 0.8) > 0.5:
        slack = min(_JITTER_SECONDS / unit, 30 * steps.mean(), steps.sum() / 10)
        slack *= steps.mean() * unit < _JITTER_SECONDS
    rise = fall = 0.0
    last = first[0]
    for time in chain([first], chunks):
        steps = np.diff(time, prepend=last)
        rise, fall, last = max(rise, steps.max()), max(fall, -steps.min()), time[-1]
    forward = last > first[0]
    return (1 if forward else -1) if (fall if forward else rise) <= slack else 0


def _may_repeat(arranged: Arranged, often: bool) -> bool:
    """A logger's rows may share a coarse stamp. A long table's may not, nor may unsorted ones."""
    rows, grid = arranged.rows, arranged.grid
    is_long = len(arranged.tally.points) > 1 or (rows.layout.ids and len(rows.layout.values) == 1)
    if is_long or "shuffled" in arranged.tally.orders() or rows.times is None:
        return False
    first = (grid.lanes - 1) * grid.length
    steps = np.diff(np.unique(grid.read(first, first + min(grid.length, BLOCK_CELLS))))
    seconds = np.median(steps) * (rows.times.seconds_per_unit or np.inf) if len(steps) else np.inf
    return not often or bool(seconds <= _COARSEST_STAMP_SECONDS)


def _repeated_time(arranged: Arranged) -> str:
    rows, table = arranged.rows, arranged.rows.table
    series, time, *lines = arranged.tally.repeated[:, 0]
    owner = f"series {rows.ids.names[int(series)].as_py()!r}" if rows.layout.ids else "the table"
    return (
        f"{owner} has two values for one time, {rows.times.show(time) if rows.times else ''}, on "
        f"{table.row_word}s {min(lines):.0f} and {max(lines):.0f} (times that repeat: "
        f"{arranged.tally.repeats:,}). Remove the duplicates, name the columns that tell series "
        "apart with --id-column, or keep the rows' order with --time-column none"
    )
