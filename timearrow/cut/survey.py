"""An input read once and described briefly, so that any worker can load any of its windows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from timearrow.columns.places import Place, SeriesFacts
from timearrow.columns.schema import schema_of
from timearrow.cut.grids import Placing, lay_grids, place_on_grids
from timearrow.cut.shelf import Records, Shelf
from timearrow.cut.stretches import NO_EVENT, Stretches, choose_series, find_stretches
from timearrow.cut.windows import PLAN, extra_points, plan_windows
from timearrow.read.bids import ENTITY_COLUMNS, entities_of
from timearrow.read.inputs import Input
from timearrow.read.readers import open_source
from timearrow.read.source import Clock, Samples, take
from timearrow.read.spans import Floats, Ints, Spans, offsets_of
from timearrow.settings.reading import ReadSettings

# However short a window is, its row costs about as much as this many points.
_FLOOR_POINTS = 100
# Where each unbroken piece begins when all are laid end to end, and on the source's axis.
_PIECES = np.dtype([("kept", np.int64), ("start", np.int64), ("length", np.int64)])
# The rest of a series' row is the same throughout an input, and is added when it is asked for.
_OWN_FACTS = pa.schema(
    column for column in schema_of(SeriesFacts) if column.name not in ("source", *ENTITY_COLUMNS)
)


@dataclass(frozen=True)
class Windows:
    places: pa.Table
    values: Floats
    """The windows end to end."""
    offsets: Ints
    """Where each begins in `values`, and then where the last ends."""
    rates: Floats
    """Samples a second, or NaN."""
    placing: Placing

    @classmethod
    def join(cls, parts: Sequence["Windows"]) -> "Windows":
        fields = zip(*(part.placing for part in parts), strict=True)
        return cls(
            pa.concat_tables(part.places for part in parts).combine_chunks(),
            np.concatenate([part.values for part in parts]),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.rates for part in parts]),
            Placing(*(np.concatenate(field, axis=-1) for field in fields)),
        )


@dataclass(frozen=True)
class Survey:
    """Windows are numbered from 0, one series after another."""

    window_count: int
    point_count: int
    """Points in all the windows."""
    notes: tuple[str, ...]
    """What was skipped, missing or reordered."""
    details: tuple[str, ...]
    """Routine findings, such as a table's layout."""
    _transform: str
    _identity: dict[str, str]
    _conditions: tuple[str, ...]
    _samples: Samples = field(repr=False)
    _clock: Clock | None = field(repr=False)
    _series: Shelf = field(repr=False)
    _plan: Shelf = field(repr=False)
    _pieces: Shelf = field(repr=False)

    def ranges(self, points: int) -> list[range]:
        """Consecutive ranges that cover all windows, each of about `points` points."""
        plan = self._plan.records(PLAN, 0, self.window_count)
        cost = np.maximum(plan["length"], _FLOOR_POINTS)
        spent = offsets_of(cost * plan["count"])
        if spent[-1] <= points:
            return [range(self.window_count)]
        marks = np.linspace(0, spent[-1], -(-spent[-1] // points), endpoint=False).astype(np.int64)
        row = np.searchsorted(spent, marks, side="right") - 1
        starts = plan["first"][row] + (marks - spent[row]) // cost[row]
        edges = [*np.unique(starts).tolist(), self.window_count]
        return [range(start, stop) for start, stop in pairwise(edges)]

    def load(self, windows: range) -> Windows:
        numbers = np.arange(windows.start, windows.stop)
        plan = self._plan_rows(numbers)
        ranks, lengths, filled = numbers - plan["first"], plan["length"], ~plan["blank"]
        offsets, positions = offsets_of(lengths), plan["base"].copy()
        values = np.empty(0)
        if filled.any():
            starts = (plan["kept"] + ranks * plan["step"])[filled]
            wanted = Spans(starts, starts + lengths[filled] + extra_points(self._transform))
            values, positions[filled] = self._fetch(wanted)
        if not filled.all():
            values, fetched = np.full(offsets[-1], np.nan), values
            values[np.repeat(filled, lengths)] = fetched
        places, placing = self._places(plan, positions), place_on_grids(plan, ranks)
        return Windows(places, values, offsets, plan["rate"].copy(), placing)

    def series_table(self, windows: range | None = None) -> pa.Table:
        """A row for each series, or for each that has some of `windows`."""
        windows = windows or range(self.window_count)
        first, last = self._plan_rows(np.array([windows[0], windows[-1]]))["series"].tolist()
        series = self._series.batch(_OWN_FACTS, first, last)
        return self._table(SeriesFacts, dict(zip(_OWN_FACTS.names, series.columns, strict=True)))

    def _plan_rows(self, windows: Ints) -> Records:
        rows = self._plan.records(PLAN, windows[0], windows[-1])
        return rows.take(rows["first"].searchsorted(windows, side="right") - 1)

    def _places(self, plan: Records, positions: Ints) -> pa.Table:
        owners, starts = plan["series"], positions - plan["base"]
        series = self._series.batch(_OWN_FACTS, owners[0], owners[-1]).select(["series", "labels"])
        if len(series) < len(owners):
            series = series.take(owners - owners[0])
        places = {"series": series["series"], "labels": series["labels"], "start": starts}
        time, onset = self._clock.at(positions) if self._clock else (None, starts / plan["rate"])
        if time is not None:
            whole = pa.array(np.rint(time), from_pandas=True).cast(pa.int64(), safe=False)
            places["time"] = whole.view(pa.timestamp("us"))
        if onset is not None:
            places["onset"] = pa.array(onset, from_pandas=True)
        if self._conditions:
            outside = plan["condition"] == NO_EVENT
            codes = pa.array(plan["condition"], mask=outside)
            places["condition"] = pa.array(self._conditions).take(codes)
            places["trial"] = pa.array(plan["trial"], mask=outside)
        return self._table(Place, places)

    def _fetch(self, wanted: Spans) -> tuple[Floats, Ints]:
        """The values of spans of the kept pieces, and where each begins on the source's axis."""
        pieces = self._pieces.records(_PIECES, wanted.start[0], wanted.stop.max())
        kept, start, length = pieces["kept"], pieces["start"], pieces["length"]
        parts, window, piece = wanted.within(Spans(kept, kept + length))
        shift = (start - kept)[piece]
        stored = Spans(parts.start + shift, parts.stop + shift)
        values = take(self._samples, stored)
        if self._transform.startswith("log"):
            values = np.log(np.where(values > 0, values, np.nan))
        if extra_points(self._transform):
            with np.errstate(over="ignore"):
                values = np.delete(np.diff(values), offsets_of(wanted.lengths)[1:-1] - 1)
        return values, stored.start[np.searchsorted(window, np.arange(len(wanted)))]

    def _table(self, record: type, columns: dict[str, Any]) -> pa.Table:
        """With the input's identity on every row, and nulls in the columns that are not given."""
        schema, rows = schema_of(record), len(columns["series"])
        columns |= {name: pa.repeat(text, rows) for name, text in self._identity.items()}
        arrays = [
            columns[name] if name in columns else pa.nulls(rows, kind)
            for name, kind in zip(schema.names, schema.types, strict=True)
        ]
        return pa.Table.from_arrays(arrays, schema=schema)


def survey(input: Input, settings: ReadSettings, staging: str) -> Survey:
    """Read what is needed to count and place an input's windows.

    What cannot be read again by range is copied to the folder `staging`, which must outlive the
    survey. Raises `InputError` for a bad input, and `OSError` for trouble that may pass.
    """
    source = open_source(input, settings, staging)
    chosen = choose_series(source, settings.series)
    series = source.series if len(chosen) == len(source.series) else source.series.take(chosen)
    stretches = find_stretches(source, chosen, settings)
    plan = plan_windows(series, source.extents.start[chosen], stretches, settings)
    lay_grids(plan, stretches.pieces, source.clock)
    notes = source.notes + stretches.notes
    if blanks := np.count_nonzero(plan["blank"]):
        notes += (f"{blanks:,} of {len(series):,} series have no stretch that fills a window.",)
    return Survey(
        int(plan["count"].sum()),
        int(plan["count"] @ plan["length"]),
        notes,
        source.details,
        settings.transform,
        {"source": input.source, **entities_of(input.file.name if input.file else "")},
        stretches.condition_names,
        source.samples,
        source.clock,
        _shelve_series(series, stretches, plan, staging),
        Shelf.store(plan, plan["first"], staging),
        _shelve_pieces(stretches.pieces, staging),
    )


def _shelve_series(
    series: pa.RecordBatch, stretches: Stretches, plan: Records, staging: str
) -> Shelf:
    counts = {
        "missing_points": stretches.missing_points,
        "breaks": stretches.breaks,
        "windows": np.bincount(plan["series"], plan["count"]).astype(np.int64),
    }
    columns = [counts[name] if name in counts else series[name] for name in _OWN_FACTS.names]
    return Shelf.store(pa.record_batch(columns, schema=_OWN_FACTS), np.arange(len(series)), staging)


def _shelve_pieces(pieces: Spans, staging: str) -> Shelf:
    rows = np.empty(len(pieces), _PIECES)
    rows["start"], rows["length"] = pieces.start, pieces.lengths
    rows["kept"] = offsets_of(pieces.lengths)[:-1]
    return Shelf.store(rows, rows["kept"], staging)
