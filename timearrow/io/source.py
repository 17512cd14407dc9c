"""The one interface that every input stands behind.

A source lays its series end to end on one axis, each oldest first: if the first has 1,000 samples,
the second begins at position 1,000. Every position of a sample, a pause or an event is on that
axis, so that array operations handle a million series at once.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.arrow import schema_of
from timearrow.core.places import SeriesMetadata
from timearrow.core.spans import Spans, no_ints, offsets_of, run_starts

# Skipping fewer samples than this costs more than reading them.
SKIP_POINTS = 16_384
# Reads take in the gaps between spans, so only about this many values are held at a time.
_HELD_POINTS = 2**21
# Spans this long are copied faster one by one than through an index of all their samples.
_SLICED_POINTS = 100
# In samples. An onset written to a few decimals may fall just after the sample that it means.
ROUNDING = 0.1
_NO_LABELS = pa.scalar({}, schema_of(SeriesMetadata).field("labels").type)


class Samples(Protocol):
    """Small, picklable access to the values."""

    def read(self, start: int, stop: int) -> Floats:
        """A new array, which the caller may write to."""


class BatchedSamples(ABC):
    """`Samples` for which each call has a cost of its own, so `take` asks for all spans at once."""

    @abstractmethod
    def read_spans(self, spans: Spans) -> Floats:
        """The values of each of some sorted and disjoint spans in turn, in a new array."""

    def read(self, start: int, stop: int) -> Floats:
        return self.read_spans(Spans.one(start, stop))


class Clock(Protocol):
    """Small, picklable access to the times."""

    def at(self, positions: Integers) -> tuple[Floats | None, Floats | None]:
        """Microseconds since 1970 and onsets, each None or NaN where unknown."""


class Annotation(NamedTuple):
    onset: float
    duration: float
    label: str
    channels: tuple[str, ...] = ()
    """The channels that it is about, if not all."""


@dataclass(frozen=True)
class Events:
    """Each event is held once, however many channels it applies to.

    The channels repeat one time line along the source's axis, each from its base and at its rate.
    """

    start: Floats
    """Where each event begins on that time line. `stop` is where it ends."""
    stop: Floats
    labels: pa.Array
    trials: Integers
    bases: Integers
    rates: Floats
    """For each channel, its samples in one unit of the time line."""
    trial_labels: pa.Array | None = None
    """For each event, a map of whatever else is known about it, such as a reaction time."""

    def spans(self, channels: Integers) -> Spans:
        """Every event in each of these channels in turn."""
        bases, rates = self.bases[channels], self.rates[channels]
        return Spans(samples_at(self.start, bases, rates), samples_at(self.stop, bases, rates))


def samples_at(times: Floats, bases: Integers, rates: Floats) -> Integers:
    """The first sample at or after each time, in one channel after another."""
    return (bases[:, None] + np.ceil(np.outer(rates, times) - ROUNDING).astype(np.int64)).ravel()


@dataclass(frozen=True)
class Source:
    series: pa.RecordBatch
    """A row for each series, from `describe_series`."""
    samples: Samples
    clock: Clock | None = None
    pauses: Integers = field(default_factory=no_ints)
    """Positions of the samples that follow a pause."""
    bad: Spans = field(default_factory=Spans)
    """Samples that the input marks as bad."""
    events: Events | None = None
    epoched: bool = False
    """Whether the events are separate pieces of data, which no window may ever span."""
    unrelated: bool = False
    """Whether the series are known to be separate observations, not simultaneous channels."""
    recordings: pa.Array | None = None
    """For each series, the name of its recording, if the input holds several. Only the series of
    one recording can be simultaneous."""
    all_finite: bool = False
    """Whether it is known, without looking, that no value is NaN or infinite."""
    entities: dict[str, str] = field(default_factory=dict)
    """The input's `subject`, `session`, `task` and `run`, where they are known."""
    notes: tuple[str, ...] = ()
    """What was skipped, missing or reordered. Every run reports these."""
    details: tuple[str, ...] = ()
    """Routine findings, which only `inspect` shows."""

    @cached_property
    def extents(self) -> Spans:
        """Where each series lies on the axis."""
        return Spans.between(offsets_of(self.series["points"].to_numpy()))

    def with_column(self, name: str, values: pa.Array) -> "Source":
        """A copy with one column of `series` replaced."""
        index = self.series.schema.get_field_index(name)
        column = values.cast(self.series.schema.field(index).type)
        return replace(self, series=self.series.set_column(index, name, column))


def describe_series(
    names: Sequence[str] | pa.Array, points: Any, **metadata: Any
) -> pa.RecordBatch:
    """The columns of `SeriesMetadata` that a reader knows. A lone value holds for every series."""
    given: dict[str, Any] = dict.fromkeys(["rate", "unit", "declared_filter"])
    given |= {"series": names, "points": points, "type": "misc", "time_order": "as_stored"}
    given |= {"labels": {}, **metadata}
    return series_batch(given, _schema_with(tuple(given)), len(names))


def series_batch(columns: Mapping[str, Any], schema: pa.Schema, count: int) -> pa.RecordBatch:
    """From arrays, lists and lone values. NaN, None and absent columns become nulls."""
    arrays = []
    for column in schema:
        value, kind = columns.get(column.name), column.type
        if isinstance(value, pa.Array):
            arrays.append(value if value.type == kind else value.cast(kind))
        elif isinstance(value, list | np.ndarray):
            arrays.append(pa.array(value, kind, from_pandas=True))
        elif value is None:
            arrays.append(pa.nulls(count, kind))
        else:
            arrays.append(pa.repeat(_NO_LABELS if value == {} else pa.scalar(value, kind), count))
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


@cache
def _schema_with(names: tuple[str, ...]) -> pa.Schema:
    return pa.schema(map(schema_of(SeriesMetadata).field, names))


def as_labels(columns: dict[str, pa.Array], count: int) -> pa.Array:
    """For each of `count` rows, a map from the columns' names to their values, nulls left out."""
    cells = pa.concat_arrays([pa.array([], pa.string()), *columns.values()])
    present = np.asarray(cells.is_valid()).reshape(len(columns), count).T
    row, column = np.nonzero(present)
    keys = pa.array(list(columns), pa.string()).take(column)
    offsets = offsets_of(present.sum(axis=1)).astype(np.int32)
    return pa.MapArray.from_arrays(offsets, keys, cells.take(column * count + row))


def rates_of(series: pa.RecordBatch) -> Floats:
    """Samples a second, or NaN."""
    return series["rate"].to_numpy(zero_copy_only=False)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Number the names that repeat, as MNE does: F1-0, F1-1."""
    counts, used = Counter(names), Counter[str]()
    distinct = []
    for name in names:
        candidate = name
        while counts[name] > 1 and candidate in counts:
            candidate = f"{name}-{used[name]}"
            used[name] += 1
        distinct.append(candidate)
    return distinct


def matching(names: Sequence[str], pattern: str) -> list[int]:
    """The names that fit a glob, in any letter case. A name that is there stands for itself."""
    if pattern in names:
        return [names.index(pattern)]
    wanted = pattern.casefold()
    plain = (name.casefold().rstrip(".") for name in names)  # EDF labels are padded: "Cz.."
    return [i for i, name in enumerate(plain) if name == wanted or fnmatchcase(name, wanted)]


def matching_any(names: Sequence[str], patterns: Sequence[str]) -> Integers:
    """The names that fit any of the globs, in their own order."""
    found = [index for pattern in patterns for index in matching(names, pattern)]
    return np.unique(np.array(found, np.int64))


def take(samples: Samples, spans: Spans) -> Floats:
    """The values of each span in turn, fetched in few reads."""
    spans = spans[spans.start < spans.stop]
    if not len(spans):
        return np.empty(0)
    if len(spans) == 1 or (spans.start[1:] == spans.stop[:-1]).all():
        return samples.read(int(spans.start[0]), int(spans.stop[-1]))
    first, stop = int(spans.start.min()), int(spans.stop.max())
    if stop - first <= SKIP_POINTS:
        return samples.read(first, stop)[spans.positions() - first]
    reads = spans.merged(SKIP_POINTS)
    found, places = places_in(reads, spans), Spans.between(offsets_of(spans.lengths))
    if (found.start == places.start).all():
        return _read_spans(samples, reads)
    values, regions = np.empty(places.stop[-1]), found.start // _HELD_POINTS
    order = np.argsort(regions, kind="stable")
    for group in np.split(order, run_starts(regions[order])[1:]):
        fetched, found = fetch_nearby(samples, spans[group])
        if len(values) < _SLICED_POINTS * len(spans):
            values[places[group].positions()] = fetched[found.positions()]
            continue
        for (low, high), (start, stop) in zip(places[group].pairs(), found.pairs(), strict=True):
            values[low:high] = fetched[start:stop]
    return values


def fetch_nearby(samples: Samples, spans: Spans) -> tuple[Floats, Spans]:
    """Values that take in all the spans, and where each span lies among them."""
    reads = spans.merged(SKIP_POINTS)
    return _read_spans(samples, reads), places_in(reads, spans)


def places_in(outer: Spans, spans: Spans) -> Spans:
    """Where each span lies, once the sorted, disjoint spans that hold them are laid end to end."""
    shifts = offsets_of(outer.lengths)[:-1] - outer.start
    shift = shifts[outer.start.searchsorted(spans.start, side="right") - 1]
    return Spans(spans.start + shift, spans.stop + shift)


def _read_spans(samples: Samples, spans: Spans) -> Floats:
    if isinstance(samples, BatchedSamples):
        return samples.read_spans(spans)
    parts = [samples.read(*pair) for pair in spans.pairs()]
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts])
