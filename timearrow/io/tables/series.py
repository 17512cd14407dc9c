"""From a table, wide or long, to a source."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.binary import BLOCK_CELLS, Grid, TimeLane
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Events, Source, as_labels, describe_series, take
from timearrow.io.spans import Spans, no_ints, offsets_of, run_starts
from timearrow.io.tables.arrange import Arranged, arrange
from timearrow.io.tables.layout import Layout
from timearrow.io.tables.melt import melt, refuse_times_as_names
from timearrow.io.tables.pauses import find_pauses
from timearrow.io.tables.table import Table
from timearrow.io.tables.typed import typed


def table_source(table: Table, settings: ReadSettings, staging: str) -> Source:
    table = typed(table, settings)
    if settings.layout == "rows":
        table, settings = melt(table, settings)
    elif settings.layout == "auto":
        refuse_times_as_names(table)
    arranged = arrange(table, settings, staging)
    rows, grid, points = arranged.rows, arranged.grid, arranged.tally.points
    layout, times, lanes = rows.layout, rows.times, len(rows.layout.values)
    labels = _labels(arranged)
    notes = [*table.notes, *_notes(arranged)]

    pauses, rates = no_ints(), np.full(len(points), np.nan)
    if times:
        spacing = find_pauses(grid, (grid.lanes - 1) * grid.length, points, times.dated)
        pauses, rates = spacing.pauses, 1 / spacing.steps / (times.seconds_per_unit or np.nan)
        if spacing.uneven and not (times.dated or layout.ids or settings.time_column):
            _refuse_measured_time(arranged)
        if len(pauses):
            notes.append(f"Found {len(pauses):,} pauses in time.")
        if spacing.uneven and not table.rate:
            notes.append("The times are unevenly spaced; the values count as evenly spaced.")
    if declared := settings.rate or table.rate:
        rates[:] = declared

    group = np.tile(np.arange(len(points)), lanes)
    lane = np.repeat(np.arange(lanes), len(points))
    names = pa.array(layout.values).take(lane)
    if layout.ids and len(points) == 1 and lanes > 1:  # one subject's channels keep their names
        labels["/".join(layout.ids)] = rows.ids.names
    elif layout.ids:
        ids = rows.ids.names.take(group)
        names = ids if lanes == 1 else pc.binary_join_element_wise(ids, names, "/")
    series = describe_series(
        names,
        points[group],
        rate=_rounded(rates)[group],
        unit=pa.array([table.units.get(name) or None for name in layout.values], pa.string()).take(
            lane
        ),
        time_order=pa.array(arranged.tally.orders()).take(group) if times else "as_stored",
        labels=as_labels(labels, len(points)).take(group) if labels else {},
    )
    return Source(
        series,
        grid,
        TimeLane(grid, times.dated) if times else None,
        pauses=_in_every_lane(pauses, lanes, grid),
        events=_events(arranged) if layout.event else None,
        all_finite=grid.all_finite,
        notes=tuple(notes),
        details=(*table.details, *_details(layout, list(labels))),
    )


def _refuse_measured_time(arranged: Arranged) -> None:
    """Uneven numbers in no order may be lap or reaction times, and sorting would invent a trend."""
    if "shuffled" in arranged.tally.orders():
        name = arranged.rows.layout.times[0]
        raise InputError(
            f"column {name!r} is unevenly spaced and out of order, so it may be a measurement; set "
            f"--time-column {name!r} to sort by it, or --time-column none to keep the rows' order"
        )


def _in_every_lane(rows: Integers, lanes: int, grid: Grid) -> Integers:
    return (np.arange(lanes)[:, None] * grid.length + rows).ravel()


def _rounded(rates: Floats) -> Floats:
    """To nine digits, so that 250 Hz does not come out as 249.99999999999997."""
    scale = 10 ** (8 - np.floor(np.log10(rates)))
    return np.asarray(np.rint(rates * scale) / scale)


def _labels(arranged: Arranged) -> dict[str, pa.Array]:
    labels = arranged.rows.layout.labels
    if labels is None:
        return {}
    index = pc.index_in(arranged.rows.ids.names, labels.column(0))
    return {name: labels[name].combine_chunks().take(index) for name in labels.column_names[1:]}


def _details(layout: Layout, labels: list[str]) -> Iterator[str]:
    shape = f"A long table of {listing(layout.values)} by {listing(layout.ids)}"
    timing = f"timed by {listing(layout.times)}" if layout.times else "taken in the order stored"
    yield f"{shape if layout.ids else 'A wide table'}, {timing}."
    if labels:
        yield f"Carried into labels: {listing(labels)}."


def _notes(arranged: Arranged) -> list[str]:
    layout, tally, notes = arranged.rows.layout, arranged.tally, []
    orders = tally.orders()
    for order, words in (("newest_first", "newest first"), ("shuffled", "out of order")):
        if count := np.count_nonzero(orders == order):
            subject = f"{count:,} series were" if layout.ids else "The rows were"
            notes.append(f"{subject} {words}, and were sorted by time.")
    if tally.repeats:
        notes.append(f"{tally.repeats:,} rows repeat a time, and were kept in their order.")
    if arranged.rows.repeats_an_hour:
        notes.append("An hour repeats where clocks went back; its rows were kept in their order.")
    reasons = defaultdict(list)
    for name, reason in layout.skipped.items():
        reasons[reason].append(name)
    return notes + [f"Skipped {listing(names, 20)}: {reason}." for reason, names in reasons.items()]


def _events(arranged: Arranged) -> Events:
    """Runs of one label. A marker on a single row lasts until the next marker."""
    grid, names = arranged.grid, arranged.rows.events.names
    lanes, edges = len(arranged.rows.layout.values), offsets_of(arranged.tally.points)
    first, changes = lanes * grid.length, [edges]
    for start in range(0, grid.length, BLOCK_CELLS):
        codes = grid.read(first + start, first + min(start + BLOCK_CELLS + 1, grid.length))
        changes.append(start + run_starts(codes)[1:])
    runs = Spans.between(np.unique(np.concatenate(changes)))
    labels = names.take(take(grid, Spans(first + runs.start, first + runs.start + 1)).astype(int))
    idle = np.asarray(pc.is_in(labels, pa.array(["", "0"])))
    if (runs.lengths[~idle] == 1).all():
        runs, labels = runs[~idle], labels.filter(~idle)
        ends = edges[np.searchsorted(edges, runs.start, side="right")]
        runs = Spans(runs.start, np.minimum(np.append(runs.start[1:], grid.length), ends))
    spans = runs.start.astype(float), runs.stop.astype(float)
    bases = np.arange(lanes) * grid.length
    return Events(*spans, labels, np.arange(len(runs)), bases, np.ones(lanes))
