"""Stages a table's rows in time order, and finds out on the way whether it is wide or long."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.settings import ReadSettings
from timearrow.io.staging.grid import BLOCK_CELLS, Grid, stage
from timearrow.io.tables.id_columns import further_id, refuse_possible_id
from timearrow.io.tables.layout import find_layout
from timearrow.io.tables.pauses import JITTER_SECONDS
from timearrow.io.tables.rows import LINE, SERIES, TIME, VALUES, Rows
from timearrow.io.tables.sorting import OutOfOrderError, as_stored, sort_rows
from timearrow.io.tables.table import Table
from timearrow.io.tables.tally import Tally

# A few repeated times are a fault in the data. This many are a sign of a further id.
_STACKED_SHARE = 0.2
_MOST_PARTS = 6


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
    arranged = _stage_in_order(Rows(table, layout), staging)
    if twins := arranged.rows.ids.twins():
        # They are one series if no time then has two values.
        merged = _stage_in_order(Rows(table, layout, fold_ids=True), staging)
        is_one = layout.times and merged.tally.repeats == arranged.tally.repeats
        arranged, outcome = (merged, "joined") if is_one else (arranged, "kept apart")
        arranged.rows.notes.add(
            f"Ids that differ only in case or Unicode form were {outcome}: {listing(twins)}."
        )
    tally, key = arranged.tally, [*layout.ids, *layout.time_names]
    is_stacked = tally.repeats >= _STACKED_SHARE * tally.points.sum()
    if is_stacked and not settings.id_column and settings.layout != "wide":
        taken = {*key, layout.event, *layout.values[: len(layout.values) == 1]}
        free = [column for name, column in layout.columns.items() if name not in taken]
        if name := further_id(table, free, key, tally.repeated[LINE:]):
            arranged.grid.file.fs.rm(arranged.grid.file.path)
            return arrange(table, settings, staging, [*layout.ids, name])
    if settings.layout == "long" and not layout.ids:
        raise InputError("found no column that tells the series apart; name it with --id-column")
    if tally.repeats and not _may_repeat(arranged, is_stacked):
        raise InputError(_repeated_time(arranged))
    if not layout.ids and settings.layout == "auto":
        skipped, values = (
            [layout.columns[n] for n in names] for names in (layout.skipped, layout.values)
        )
        refuse_possible_id(table, skipped, values, timed=bool(layout.times))
    return arranged


def _stage_in_order(rows: Rows, staging: str) -> Arranged:
    def staged(chunks: Iterable[Floats]) -> Arranged:
        tally, timed = Tally(len(rows.layout.values)), rows.times is not None
        lanes = [*range(VALUES, rows.width), *[TIME] * timed]
        grid = stage((chunk[lanes] for chunk in tally.watch(chunks)), len(lanes), staging)
        if not grid.length:
            raise InputError("the table has no rows of data")
        return Arranged(rows, tally, grid)

    try:
        return staged(as_stored(rows()))
    except OutOfOrderError:
        return staged(sort_rows(rows(), _jittered_direction(rows)))


def _jittered_direction(rows: Rows) -> int:
    """1 or -1 if each series runs forward or backward but for jitter, and otherwise 0.

    A device's stamps may step back a little while its samples are in order. Sorting by such
    stamps would shuffle the samples.
    """
    unit, slack = rows.times.seconds_per_unit if rows.times else np.nan, None
    rise, fall, forward, last = 0.0, 0.0, True, np.empty((2, 0))
    for chunk in rows():
        keys = np.hstack([last, chunk[[SERIES, TIME]]])
        last = keys[:, -1:]
        if slack is None:
            # Stamps that are even once sorted are exact, and the rows are out of order.
            steps = np.diff(np.sort(keys[TIME, keys[SERIES] == keys[SERIES, 0]]))
            is_fast = len(steps) > 100 and steps.mean() * unit < JITTER_SECONDS / 4
            if not (is_fast and steps.min() <= 0.6 * np.median(steps)):
                return 0
            slack = min(JITTER_SECONDS / unit, steps.sum() / 10)
        series, time = keys[:, np.argsort(keys[SERIES], kind="stable")]
        steps = np.diff(time)[series[1:] == series[:-1]]
        rise, fall = max(rise, steps.max(initial=0)), min(fall, steps.min(initial=0))
        forward = steps.sum() > 0 if len(steps) > 100 else forward
        if (-fall if forward else rise) > slack:
            return 0
    return 1 if forward else -1


def _may_repeat(arranged: Arranged, often: bool) -> bool:
    """A logger's rows may share a coarse stamp. A long table's may not, nor may unsorted ones."""
    rows, grid = arranged.rows, arranged.grid
    if "shuffled" in arranged.tally.orders() or rows.times is None:
        return False
    first = (grid.lanes - 1) * grid.length
    steps = np.diff(np.unique(grid.read(first, first + min(grid.length, BLOCK_CELLS))))
    seconds = np.median(steps) * rows.times.seconds_per_unit if len(steps) else np.inf
    if len(arranged.tally.points) > 1 or (rows.layout.ids and len(rows.layout.values) == 1):
        return not often and bool(seconds < JITTER_SECONDS / 4)
    return not often or bool(seconds <= JITTER_SECONDS)


def _repeated_time(arranged: Arranged) -> str:
    rows, table = arranged.rows, arranged.rows.table
    series, time, *lines = arranged.tally.repeated[:, 0]
    owner = f"series {rows.ids.names[int(series)].as_py()!r}" if rows.layout.ids else "the table"
    advice = (
        "Remove the duplicates, name the columns that tell series apart with --id-column, or "
        "keep the rows' order with --time-column none"
    )
    times, places = next(rows())[[TIME, LINE]]
    steps = np.sign(np.diff(times))
    starts = [0, *np.flatnonzero(steps == -np.sign(steps.sum())) + 1]
    if table.preamble and 1 < len(starts) <= _MOST_PARTS and len(arranged.tally.points) == 1:
        ends = [*(f"{places[start - 1]:.0f}" for start in starts[1:]), ""]
        parts = (f"{places[start]:.0f}:{end}" for start, end in zip(starts, ends, strict=True))
        advice = f"The time starts again, so choose one part with --data-rows {' or '.join(parts)}"
    return (
        f"{owner} has two values for one time, {rows.times.show(time) if rows.times else ''}, on "
        f"{table.row_word}s {int(min(lines))} and {int(max(lines))} (times that repeat: "
        f"{arranged.tally.repeats:,}). {advice}"
    )
