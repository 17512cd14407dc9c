"""From a table, wide or long, to a source."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.missing_codes import note_on, without_codes
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Events, Source, as_labels, describe_series, take
from timearrow.io.spans import Spans, no_ints, offsets_of, run_starts
from timearrow.io.staging.grid import BLOCK_CELLS, TimeLane
from timearrow.io.tables.arrange import Arranged, arrange
from timearrow.io.tables.layout import Layout
from timearrow.io.tables.melt import as_long
from timearrow.io.tables.pauses import find_pauses
from timearrow.io.tables.rows import Rows
from timearrow.io.tables.table import Table
from timearrow.io.tables.typed import typed

_OBSERVATION = re.compile(
    r"(subj(ect)?|participant|patient|session|run|trial|epoch|recording)(\W?_?id)?"
)


def table_source(table: Table, settings: ReadSettings, staging: str) -> Source:
    table, settings = as_long(typed(table, settings), settings)
    arranged = arrange(table, settings, staging)
    rows, grid, points = arranged.rows, arranged.grid, arranged.tally.points
    layout, times, lanes = rows.layout, rows.times, len(rows.layout.values)
    labels, (pauses, rates) = _labels(arranged), _spacing(arranged, settings)
    group = np.tile(np.arange(len(points)), lanes)
    lane = np.repeat(np.arange(lanes), len(points))

    samples, codes = without_codes(
        grid, Spans.between(offsets_of(points[group])), arranged.tally.reach
    )
    if "none" in settings.missing:
        samples, codes = grid, []
    elif codes:
        rows.notes.add(note_on(codes))

    names = pa.array(layout.values).take(lane)
    ids = rows.ids.names.take(group) if layout.ids else None
    has_flags = any(c.is_numeric and c.role == "flag" for c in layout.columns.values())
    if layout.ids and len(points) == 1 and (lanes > 1 or has_flags):
        labels["/".join(layout.ids)] = rows.ids.names  # one subject's channels keep their names
    elif layout.ids:
        names = ids if lanes == 1 else pc.binary_join_element_wise(ids, names, "/")
    units = pa.array([table.units.get(name) or None for name in layout.values], pa.string())
    series = describe_series(
        names,
        points[group],
        rate=_rounded(rates)[group],
        unit=units.take(lane),
        time_order=pa.array(arranged.tally.orders()).take(group) if times else "as_stored",
        labels=as_labels(labels, len(points)).take(group) if labels else {},
    )
    return Source(
        series,
        samples,
        TimeLane(grid, times.dated and not layout.backward) if times else None,
        pauses=(np.arange(lanes)[:, None] * grid.length + pauses).ravel(),
        events=_events(arranged) if layout.event else None,
        recordings=None if len(points) == 1 else ids if lanes > 1 else _observations(rows),
        all_finite=grid.all_finite and not codes,
        notes=tuple(dict.fromkeys([*table.notes, *_notes(arranged)])),
        details=(*table.details, *_details(layout, list(labels))),
    )


def _spacing(arranged: Arranged, settings: ReadSettings) -> tuple[Integers, Floats]:
    """The rows that follow a pause, and each series' rate."""
    rows, grid, points = arranged.rows, arranged.grid, arranged.tally.points
    pauses, rates, times = no_ints(), np.full(len(points), np.nan), rows.times
    if times:
        first = (grid.lanes - 1) * grid.length
        spacing = find_pauses(grid, first, points, times.seconds_per_unit, times.dated)
        pauses, rates = spacing.pauses, 1 / spacing.steps / times.seconds_per_unit
        is_guess = not (times.dated or rows.layout.ids or settings.time_column)
        # Uneven numbers in no order may be lap or reaction times, and sorting would invent a trend.
        if spacing.uneven and is_guess and "shuffled" in arranged.tally.orders():
            raise InputError(
                f"column {times.names[0]!r} is unevenly spaced and out of order, so it may be a "
                f"measurement; set --time-column {times.names[0]!r} to sort by it, or "
                "--time-column none to keep the rows' order"
            )
        if len(pauses):
            rows.notes.add(f"Found {len(pauses):,} pauses in time.")
        if spacing.uneven and not rows.table.rate:
            rows.notes.add("The times are unevenly spaced; the values count as evenly spaced.")
    declared = settings.rate or rows.table.rate
    return pauses, np.full(len(points), declared) if declared else rates


def _observations(rows: Rows) -> pa.Array | None:
    """For each series, the parts of its id that name a separate observation, such as a subject."""
    ids, names = rows.layout.ids, rows.ids.names
    places = [i for i, name in enumerate(ids) if _OBSERVATION.fullmatch(name.lower())]
    if len(places) in (0, len(ids)):
        return names if places else None
    parts = pc.split_pattern(pc.replace_substring(names, r"\/", "\0"), "/")
    return pc.binary_join_element_wise(*(pc.list_element(parts, i) for i in places), "/")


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
    timing = (
        f"timed by {listing(layout.time_names)}" if layout.times else "taken in the order stored"
    )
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
    if layout.backward and layout.times:
        notes.append(f"Larger values of {listing(layout.time_names)} were taken as older.")
    notes += sorted(arranged.rows.notes)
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
