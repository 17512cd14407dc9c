"""From a table, wide or long, to a source."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans, no_ints, offsets_of, run_starts
from timearrow.core.wording import listing
from timearrow.io.missing_codes import note_on, without_codes
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Events, Source, as_labels, describe_series, take
from timearrow.io.staging.stored_array import BLOCK_VALUES, TimeChannel
from timearrow.io.tables.arrange import Rows, StagedRows, arrange
from timearrow.io.tables.layout import Layout
from timearrow.io.tables.melt import as_long
from timearrow.io.tables.pauses import find_pauses
from timearrow.io.tables.table import Table
from timearrow.io.tables.typed import typed

_OBSERVATION = r"(subj(ect)?|participant|patient|session|run|trial|epoch|recording)(\W?_?id)?"


def table_source(table: Table, settings: ReadSettings, staging: str) -> Source:
    table, settings = as_long(typed(table, settings), settings)
    staged = arrange(Layout(table, settings), settings, staging)
    rows, stored, points = staged.rows, staged.stored, staged.points
    layout, times, channels = rows.layout, rows.times, len(rows.layout.values)
    (pauses, rates), found = _spacing(staged, settings), layout.labels
    labels = {n: found[n].take(pc.index_in(rows.ids.names, found[""])) for n in found if n}
    channel, group = np.divmod(np.arange(channels * len(points)), len(points))
    extents = Spans.between(offsets_of(points[group]))
    samples, codes = without_codes(stored, extents, staged.extremes)
    samples, codes = (stored, []) if "none" in settings.missing else (samples, codes)
    shape = f"A long table of {listing(layout.values)} by {listing(layout.ids)}"
    timing = f"timed by {listing(times.names)}" if times else "taken in the order stored"
    details = [*table.details, f"{shape if layout.ids else 'A wide table'}, {timing}."]
    details += [f"Carried into labels: {listing([*labels])}."] if labels else []

    names = pa.array(layout.values, pa.string()).take(channel)
    ids = rows.ids.names.take(group) if layout.ids else None
    has_flags = any(c.is_numeric and c.role == "flag" for c in layout.columns.values())
    if layout.ids and len(points) == 1 and (channels > 1 or has_flags):
        labels["/".join(layout.ids)] = rows.ids.names  # one subject's channels keep their names
    elif layout.ids:
        names = ids if channels == 1 else pc.binary_join_element_wise(ids, names, "/")
    units = pa.array([table.units.get(name) or None for name in layout.values], pa.string())
    series = describe_series(
        names,
        points[group],
        rate=rates[group],
        unit=units.take(channel),
        time_order=staged.orders[group] if times else "as_stored",
        labels=as_labels(labels, len(points)).take(group) if labels else {},
    )
    return Source(
        series,
        samples,
        TimeChannel(stored, times.dated and not layout.backward) if times else None,
        pauses=(np.arange(channels)[:, None] * stored.length + pauses).ravel(),
        events=_events(staged) if layout.event else None,
        recordings=None if len(points) == 1 else ids if channels > 1 else _observations(rows),
        all_finite=stored.all_finite and not codes,
        notes=tuple(dict.fromkeys([*table.notes, *_notes(staged, codes)])),
        details=tuple(details),
    )


def _spacing(staged: StagedRows, settings: ReadSettings) -> tuple[Integers, Floats]:
    """The rows that follow a pause, and each series' rate."""
    rows, points, declared = staged.rows, staged.points, settings.rate or staged.rows.table.rate
    if not (times := rows.times):
        return no_ints(), np.full(len(points), declared or np.nan)
    pauses, steps, uneven = find_pauses(staged.stored, points, times.seconds_per_unit, times.dated)
    is_guess = not (times.dated or rows.layout.ids or settings.time_column)
    # Uneven numbers in no order may be lap or reaction times, and sorting would invent a trend.
    if uneven and is_guess and "shuffled" in staged.orders:
        raise InputError(
            f"column {times.names[0]!r} is unevenly spaced and out of order, as readings are; "
            f"set --time-column {times.names[0]!r} to sort by it, or else --time-column none"
        )
    if len(pauses):
        rows.notes.add(f"Found {len(pauses):,} pauses in time.")
    if uneven and not rows.table.rate:
        rows.notes.add("The times are unevenly spaced; the values count as evenly spaced.")
    rates = np.full(len(points), declared) if declared else 1 / steps / times.seconds_per_unit
    scale = 10 ** (8 - np.floor(np.log10(rates)))  # or 250 Hz would be 249.99999999999997
    return pauses, np.rint(rates * scale) / scale


def _observations(rows: Rows) -> pa.Array | None:
    """For each series, the parts of its id that name a separate observation, such as a subject."""
    ids, names = rows.layout.ids, rows.ids.names
    places = [i for i, name in enumerate(ids) if re.fullmatch(_OBSERVATION, name.lower())]
    if len(places) in (0, len(ids)):
        return names if places else None
    parts = pc.split_pattern(pc.replace_substring(names, r"\/", "\0"), "/")
    return pc.binary_join_element_wise(*(pc.list_element(parts, i) for i in places), "/")


def _notes(staged: StagedRows, codes: list[float]) -> Iterator[str]:
    layout = staged.rows.layout
    for order, words in (("newest_first", "newest first"), ("shuffled", "out of order")):
        if count := np.count_nonzero(staged.orders == order):
            subject = f"{count:,} series were" if layout.ids else "The rows were"
            yield f"{subject} {words}, and were sorted by time."
    if staged.repeats:
        yield f"{staged.repeats:,} rows repeat a time, and were kept in their order."
    if layout.backward and layout.times:
        yield f"Larger values of {listing(layout.time_names)} were taken as older."
    yield from sorted(staged.rows.notes | ({note_on(codes)} if codes else set()))
    for reason in dict.fromkeys(layout.skipped.values()):
        names = [name for name, own in layout.skipped.items() if own == reason]
        yield f"Skipped {listing(names, 20)}: {reason}."


def _events(staged: StagedRows) -> Events:
    """Runs of one label. A marker on a single row lasts until the next marker."""
    stored, names = staged.stored, staged.rows.events.names
    channels, edges = len(staged.rows.layout.values), offsets_of(staged.points)
    first, changes = channels * stored.length, [edges]
    for start in range(0, stored.length, BLOCK_VALUES):
        codes = stored.read(first + start, first + min(start + BLOCK_VALUES + 1, stored.length))
        changes.append(start + run_starts(codes)[1:])
    runs = Spans.between(np.unique(np.concatenate(changes)))
    labels = names.take(take(stored, Spans(first + runs.start, first + runs.start + 1)).astype(int))
    idle = np.asarray(pc.is_in(labels, pa.array(["", "0"])))
    if (runs.lengths[~idle] == 1).all():
        runs, labels = runs[~idle], labels.filter(~idle)
        ends = edges[np.searchsorted(edges, runs.start, side="right")]
        runs = Spans(runs.start, np.minimum(np.append(runs.start[1:], stored.length), ends))
    spans, numbers = (runs.start.astype(float), runs.stop.astype(float)), np.arange(len(runs))
    return Events(*spans, labels, numbers, np.arange(channels) * stored.length, np.ones(channels))
