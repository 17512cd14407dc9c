"""When a recording's samples were taken, and where its annotations fall among them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.wording import listing
from timearrow.io.bids import SideFacts
from timearrow.io.settings import ReadSettings
from timearrow.io.source import (
    ROUNDING,
    Annotation,
    Events,
    Samples,
    Source,
    matching,
    rates_of,
    samples_at,
)
from timearrow.io.spans import Spans, offsets_of

_BAD = re.compile(r"BAD|[Bb]ad(?![a-z])")
_JOIN = re.compile(r"edge(?![a-z])|boundary$|new segment|comment/edge", re.IGNORECASE)
_NOT_A_SIGNAL = re.compile(
    r"(status|trig(ger)?s?|stim?|(event[ _]?)?markers?|events?|[be]df annotations)[ _]?\d*",
    re.IGNORECASE,
)


def is_trigger(channel: str) -> bool:
    return _NOT_A_SIGNAL.fullmatch(channel.strip(" .")) is not None


@dataclass(frozen=True)
class Timeline:
    """Unbroken segments, stored one after another in every channel."""

    bases: Integers
    """Where each channel begins on the source's axis, and then where the last ends."""
    rates: Floats
    onsets: Floats
    """When each segment begins, in seconds."""
    stored: Floats
    """Seconds of data before each segment, and then in all."""
    began: datetime | None = None

    @classmethod
    def of(
        cls, series: pa.RecordBatch, onsets: Floats, durations: Floats, began: datetime | None
    ) -> "Timeline":
        bases, stored = offsets_of(series["points"].to_numpy()), np.cumsum(np.append(0, durations))
        return cls(bases, rates_of(series), onsets, stored, began)

    def at(self, positions: Integers) -> tuple[Floats | None, Floats]:
        channel = np.searchsorted(self.bases[:-1], positions, side="right") - 1
        rate = self.rates[channel]
        onset = self.onsets_of((positions - self.bases[channel]) / rate, ROUNDING / rate)
        if self.began is None:
            return None, onset
        return (self.began - datetime(1970, 1, 1)) / timedelta(microseconds=1) + 1e6 * onset, onset

    def onsets_of(self, seconds: Floats, slack: Floats | float) -> Floats:
        """From seconds of stored data to seconds since the start, which count the gaps too."""
        segment = np.searchsorted(self.stored[:-1], seconds + slack) - 1
        return self.onsets[segment] + seconds - self.stored[segment]

    def stored_seconds(self, onsets: Floats) -> Floats:
        """The inverse of `onsets_of`. An onset in a gap goes to the end of the data before it."""
        segment = np.maximum(np.searchsorted(self.onsets, onsets, side="right") - 1, 0)
        inside = np.clip(onsets - self.onsets[segment], 0, np.diff(self.stored)[segment])
        return np.asarray(self.stored[segment] + inside)

    def positions(self, onsets: Floats) -> Integers:
        return samples_at(self.stored_seconds(onsets), self.bases[:-1], self.rates)

    def spans(self, annotations: Sequence[Annotation]) -> Spans:
        onsets, durations = np.array([item[:2] for item in annotations], float).reshape(-1, 2).T
        return Spans(self.positions(onsets), self.positions(onsets + durations))


def recording(
    series: pa.RecordBatch,
    samples: Samples,
    timeline: Timeline,
    annotations: Sequence[Annotation],
    triggers: Callable[[], Iterable[Annotation]],
    sides: SideFacts,
    settings: ReadSettings,
) -> Source:
    """A source whose gaps, joins and BAD annotations are marked in every channel.

    Events come from a BIDS side file, else from the annotations, else from a trigger channel.
    """
    events = list(annotations if sides.events is None else sides.events)
    annotations = sorted({*annotations, *events})
    labels = [item.label for item in events if _is_event(item)]
    if settings.events and not any(matching(labels, pattern) for pattern in settings.events):
        events = list(triggers()) or events
    joins = [item.onset for item in annotations if _JOIN.match(item.label)]
    bad = [item for item in annotations if _BAD.match(item.label)]
    notes = []
    if len(timeline.onsets) > 1:
        notes.append(f"The recording has {len(timeline.onsets) - 1:,} gaps in time.")
    if joins:
        notes.append(f"{len(joins):,} joins between recordings are marked.")
    if seconds := sum(item.duration for item in bad):
        notes.append(f"Left out {seconds:g} s under BAD annotations.")
    labels = sorted({item.label for item in events if _is_event(item)})
    return Source(
        series,
        samples,
        timeline,
        pauses=timeline.positions(np.append(timeline.onsets[1:], joins)),
        bad=timeline.spans(bad),
        events=_events(events, timeline) if settings.events else None,
        notes=tuple(notes),
        details=(f"Events to cut by: {listing(labels, 20)}.",) if labels else (),
    )


def trigger_events(
    codes: Iterable[Integers], rate: float, timeline: Timeline
) -> Iterator[Annotation]:
    """An instant wherever a trigger channel, given in blocks, changes to a code other than 0."""
    done, last = 0, 0
    for block in codes:
        changes = np.flatnonzero((np.diff(block, prepend=last) != 0) & (block != 0))
        onsets = timeline.onsets_of((done + changes) / rate, ROUNDING / rate)
        for onset, code in zip(onsets.tolist(), block[changes].tolist(), strict=True):
            yield Annotation(onset, 0.0, str(code))
        done, last = done + len(block), block[-1]


def _is_event(item: Annotation) -> bool:
    return not (_BAD.match(item.label) or _JOIN.match(item.label))


def _events(annotations: Sequence[Annotation], timeline: Timeline) -> Events:
    """An event that marks only an instant lasts until the next event begins."""
    events = sorted(set(filter(_is_event, annotations)))
    onsets = np.array([*(item.onset for item in events), np.inf])
    following = onsets[np.searchsorted(onsets, onsets[:-1], side="right")]
    instant = 1.5 / timeline.rates.max()
    durations = np.array([item.duration for item in events])
    ends = np.where(durations > instant, onsets[:-1] + durations, following)
    return Events(
        timeline.stored_seconds(onsets[:-1]),
        timeline.stored_seconds(ends),
        pa.array([item.label for item in events], pa.string()),
        np.arange(len(events)),
        timeline.bases[:-1],
        timeline.rates,
    )
