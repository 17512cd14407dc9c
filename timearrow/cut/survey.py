"""An input read once and described briefly, so that any worker can load any of its windows."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa

from timearrow.columns.places import Place, SeriesFacts
from timearrow.columns.schema import schema_of
from timearrow.cut.grids import Placing, place_on_grids, with_grids
from timearrow.cut.shelf import Shelf
from timearrow.cut.stretches import choose_series, find_stretches
from timearrow.cut.windows import extra_points, plan_windows
from timearrow.read.bids import entities_of
from timearrow.read.inputs import Input
from timearrow.read.readers import open_source
from timearrow.read.source import Clock, Samples, take
from timearrow.read.spans import Floats, Ints, Spans, offsets_of
from timearrow.settings.reading import ReadSettings

# However short a window is, its row costs about as much as this many points.
_FLOOR_POINTS = 100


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
    _identity: dict[str, str | None]
    _samples: Samples = field(repr=False)
    _clock: Clock | None = field(repr=False)
    _series: Shelf = field(repr=False)
    _plan: Shelf = field(repr=False)
    _pieces: Shelf = field(repr=False)

    def ranges(self, points: int) -> list[range]:
        """Consecutive ranges that cover all windows, each of about `points` points."""
        plan = self._plan.whole()
        cost = np.maximum(plan["length"].to_numpy(), _FLOOR_POINTS)
        spent = offsets_of(cost * plan["count"].to_numpy())
        marks = np.linspace(0, spent[-1], -(-spent[-1] // points), endpoint=False).astype(np.int64)
        row = np.searchsorted(spent, marks, side="right") - 1
        starts = plan["first"].to_numpy()[row] + (marks - spent[row]) // cost[row]
        edges = [*np.unique(starts).tolist(), self.window_count]
        return [range(start, stop) for start, stop in pairwise(edges)]

    def load(self, windows: range) -> Windows:
        numbers = np.arange(windows.start, windows.stop)
        plan = self._plan_rows(numbers)
        first, step, kept, lengths, blank, owners = (
            plan[name].to_numpy() for name in ("first", "step", "kept", "length", "blank", "series")
        )
        series = self._series_rows(owners)
        bases = series["base"].to_numpy()
        positions = bases.copy()
        offsets = offsets_of(lengths)
        values = np.full(offsets[-1], np.nan)
        if not blank.all():
            starts = (kept + (numbers - first) * step)[~blank]
            wanted = Spans(starts, starts + lengths[~blank] + extra_points(self._transform))
            values[np.repeat(~blank, lengths)], positions[~blank] = self._fetch(wanted)

        time, onset = self._clock.at(positions) if self._clock else (None, None)
        if time is None and onset is None:
            onset = (positions - bases) / series["rate"].to_numpy()
        if time is not None:
            time = pa.array(np.rint(time), from_pandas=True).cast(pa.int64(), safe=False)
        places = {"series": series["series"], "labels": series["labels"]}
        places |= {"start": pa.array(positions - bases), "time": time}
        places |= {"onset": None if onset is None else pa.array(onset, from_pandas=True)}
        places |= {"condition": plan["condition"], "trial": plan["trial"]}
        rates, placing = series["rate"].to_numpy(), place_on_grids(plan, numbers - first)
        return Windows(self._table(Place, places), values, offsets, rates, placing)

    def series_table(self, windows: range | None = None) -> pa.Table:
        """A row for each series, or for each that has some of `windows`."""
        if windows is None:
            series = self._series.whole()
        else:
            first, last = self._plan_rows(np.array([windows[0], windows[-1]]))["series"].to_pylist()
            series = self._series_rows(np.arange(first, last + 1))
        return self._table(SeriesFacts, dict(zip(series.column_names, series.columns, strict=True)))

    def stretch_table(self) -> pa.Table:
        """The unbroken ranges of samples: `series` (a row of `series_table`), `start`, `stop`."""
        pieces = self._pieces.whole()
        bases = self._series.whole()["base"].to_numpy()
        series = np.searchsorted(bases, pieces["start"].to_numpy(), side="right") - 1
        start = pieces["start"].to_numpy() - bases[series]
        stop = start + pieces["length"].to_numpy()
        return pa.table({"series": series, "start": start, "stop": stop})

    def read(self, series: int, start: int, stop: int) -> Floats:
        """A range of samples of one row of `series_table`, as they are stored."""
        base = self._series_rows(np.array([series]))["base"].to_numpy()
        return take(self._samples, Spans(base + start, base + stop))

    def _plan_rows(self, windows: Ints) -> pa.Table:
        rows = self._plan.around(windows[0], windows[-1])
        return rows.take(np.searchsorted(rows["first"].to_numpy(), windows, side="right") - 1)

    def _series_rows(self, indices: Ints) -> pa.Table:
        rows = self._series.around(indices[0], indices[-1])
        return rows.take(indices - rows["index"][0].as_py())

    def _fetch(self, wanted: Spans) -> tuple[Floats, Ints]:
        """The values of spans of the kept pieces, and where each begins on the source's axis."""
        pieces = self._pieces.around(wanted.start[0], wanted.stop.max())
        kept, start, length = (pieces[name].to_numpy() for name in ("kept", "start", "length"))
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

    def _table(self, record: type, columns: dict[str, pa.Array | None]) -> pa.Table:
        schema, rows = schema_of(record), len(columns["series"] or ())
        arrays = [
            pa.repeat(pa.scalar(self._identity.get(column.name), column.type), rows)
            if (array := columns.get(column.name)) is None
            else array.cast(column.type)
            for column in schema
        ]
        return pa.Table.from_arrays(arrays, schema=schema)


def survey(input: Input, settings: ReadSettings, staging: str) -> Survey:
    """Read what is needed to count and place an input's windows.

    What cannot be read again by range is copied to the folder `staging`, which must outlive the
    survey. Raises `InputError` for a bad input, and `OSError` for trouble that may pass.
    """
    source = open_source(input, settings, staging)
    chosen = choose_series(source, settings.series)
    series = source.series.take(chosen)
    stretches = find_stretches(source, chosen, settings)
    plan = plan_windows(series, stretches, settings)
    counts, pieces = plan["count"].to_numpy(), stretches.pieces
    facts = {
        "index": np.arange(len(chosen)),
        "base": source.extents.start[chosen],
        "missing_points": stretches.missing_points,
        "breaks": stretches.breaks,
        "windows": np.bincount(plan["series"].to_numpy(), counts).astype(np.int64),
    }
    for name, column in facts.items():
        series = series.append_column(name, pa.array(column))
    notes = source.notes + stretches.notes
    if blanks := np.count_nonzero(plan["blank"].to_numpy()):
        notes += (f"{blanks:,} of {len(series):,} series have no stretch that fills a window.",)
    kept = {"kept": offsets_of(pieces.lengths)[:-1], "start": pieces.start}
    return Survey(
        int(counts.sum()),
        int(counts @ plan["length"].to_numpy()),
        notes,
        source.details,
        settings.transform,
        {"source": input.source, **entities_of(input.file.name if input.file else "")},
        source.samples,
        source.clock,
        Shelf.store(series, "index", staging),
        Shelf.store(with_grids(plan, pieces, series, source.clock), "first", staging),
        Shelf.store(pa.table(kept | {"length": pieces.lengths}), "kept", staging),
    )
