"""One source made of several, for files whose series do not all share a clock."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.spans import Spans, offsets_of
from timearrow.io.source import Clock, Events, Samples, Source

MOST_DETAILS = 20


@dataclass(frozen=True)
class JoinedSamples:
    parts: tuple[Samples, ...]
    offsets: Integers
    """Where each part begins, and then where the last ends."""

    def read(self, start: int, stop: int) -> Floats:
        wanted, _, parts = Spans.one(start, stop).within(Spans.between(self.offsets))
        inside = Spans(wanted.start - self.offsets[parts], wanted.stop - self.offsets[parts])
        values = [self.parts[i].read(*pair) for i, pair in zip(parts, inside.pairs(), strict=True)]
        return values[0] if len(values) == 1 else np.concatenate([np.empty(0), *values])


@dataclass(frozen=True)
class JoinedClock:
    parts: tuple[Clock | None, ...]
    offsets: Integers

    def at(self, positions: Integers) -> tuple[Floats, Floats]:
        owners = np.searchsorted(self.offsets[:-1], positions, side="right") - 1
        dates, onsets = np.full((2, len(positions)), np.nan)
        for index in np.unique(owners):
            if clock := self.parts[index]:
                own = owners == index
                found = clock.at(positions[own] - self.offsets[index])
                dates[own], onsets[own] = (np.nan if times is None else times for times in found)
        return dates, onsets


def join_sources(sources: Sequence[Source]) -> Source:
    """The series of each source in turn. Their names must differ."""
    if len(sources) == 1:
        return sources[0]
    offsets = offsets_of(np.array([source.extents.stop[-1] for source in sources]))
    placed = list(zip(sources, offsets[:-1].tolist(), strict=True))
    clocks = tuple(source.clock for source in sources)
    details = dict.fromkeys(detail for source in sources for detail in source.details)
    return Source(
        pa.concat_batches([source.series for source in sources]),
        JoinedSamples(tuple(source.samples for source in sources), offsets),
        JoinedClock(clocks, offsets) if any(clocks) else None,
        pauses=np.concatenate([source.pauses + base for source, base in placed]),
        bad=Spans.chain([Spans(s.bad.start + base, s.bad.stop + base) for s, base in placed]),
        events=_joined_events([(s.events, base) for s, base in placed if s.events]),
        epoched=all(source.epoched for source in sources),
        recordings=pa.concat_arrays(
            [s.recordings or pa.repeat("", len(s.series)) for s in sources]
        ),
        all_finite=all(source.all_finite for source in sources),
        notes=tuple(dict.fromkeys(note for source in sources for note in source.notes)),
        details=tuple(details)[:MOST_DETAILS],
    )


def _joined_events(placed: list[tuple[Events, int]]) -> Events | None:
    """The parts share no time line, so each event is listed once for each of its channels."""
    if not placed:
        return None
    starts, stops, labels, trials = [], [], [], []
    for events, base in placed:
        channels = len(events.bases)
        spans = events.spans(np.arange(channels))
        starts.append(spans.start + base)
        stops.append(spans.stop + base)
        labels += [events.labels] * channels
        trials.append(np.tile(events.trials, channels))
    return Events(
        np.concatenate(starts).astype(float),
        np.concatenate(stops).astype(float),
        pa.concat_arrays(labels),
        np.concatenate(trials),
        np.zeros(1, np.int64),
        np.ones(1),
    )
