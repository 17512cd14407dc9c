"""When a recording's samples were taken, and where its annotations fall among them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans, no_ints, offsets_of
from timearrow.core.wording import count_of, listing
from timearrow.io.recordings.annotations import roles_of
from timearrow.io.recordings.side_info import EventList, SideInfo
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

_ANONYMOUS = date(1985, 1, 1)  # what EDF+ prescribes in place of a real date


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
    origin: float = 0.0
    """Seconds from the start of the recording to its first stored sample, as after cropping."""

    @classmethod
    def of(
        cls, series: pa.RecordBatch, onsets: Floats, durations: Floats, began: datetime | None
    ) -> "Timeline":
        bases, stored = offsets_of(series["points"].to_numpy()), np.cumsum(np.append(0, durations))
        return cls(bases, rates_of(series), onsets, stored, began)

    def at(self, positions: Integers) -> tuple[Floats | None, Floats]:
        channel = self.bases[:-1].searchsorted(positions, side="right") - 1
        rate = self.rates[channel]
        onset = self.onsets_of((positions - self.bases[channel]) / rate, ROUNDING / rate)
        if self.began is None:
            return None, self.origin + onset
        first = (self.began - datetime(1970, 1, 1)) / timedelta(microseconds=1)
        return first + 1e6 * onset, self.origin + onset

    @property
    def end(self) -> float:
        """The onset at which the last segment ends."""
        return float(self.onsets[-1] + self.stored[-1] - self.stored[-2])

    def onsets_of(self, seconds: Floats, slack: Floats | float) -> Floats:
        """From seconds of stored data to seconds since the start, which count the gaps too."""
        segment = self.stored[:-1].searchsorted(seconds + slack) - 1
        return self.onsets[segment] + seconds - self.stored[segment]

    def stored_seconds(self, onsets: Floats) -> Floats:
        """The inverse of `onsets_of`. An onset in a gap goes to the end of the data before it."""
        segment = np.maximum(np.searchsorted(self.onsets, onsets, side="right") - 1, 0)
        inside = np.clip(onsets - self.onsets[segment], 0, np.diff(self.stored)[segment])
        return np.asarray(self.stored[segment] + inside)

    def positions(self, onsets: Floats) -> Integers:
        if not len(onsets):
            return no_ints()
        return samples_at(self.stored_seconds(onsets), self.bases[:-1], self.rates)

    def spans(self, annotations: Sequence[Annotation], names: Sequence[str]) -> Spans:
        """Each annotation in the channels that it is about, given the names of all channels."""
        onsets, durations = np.array([item[:2] for item in annotations], float).reshape(-1, 2).T
        applies = np.ones((len(names), len(annotations)), bool)
        for index, item in enumerate(annotations):
            if item.channels:
                applies[:, index] = [name in item.channels for name in names]
        return Spans(self.positions(onsets), self.positions(onsets + durations))[applies.ravel()]


def recording(
    series: pa.RecordBatch,
    samples: Samples,
    timeline: Timeline,
    annotations: Sequence[Annotation],
    triggers: Callable[[], Iterable[Annotation]],
    sides: SideInfo,
    settings: ReadSettings,
) -> Source:
    """A source whose gaps, joins, BAD annotations and events are marked in its channels."""
    gaps = timeline.onsets[1:]
    notes = (f"The recording has {count_of(len(gaps), 'gap')} in time.",) if len(gaps) else ()
    source = Source(series, samples, timeline, timeline.positions(gaps), notes=notes)
    return annotate(source, timeline, annotations, triggers, sides.events, settings)


def annotate(
    source: Source,
    timeline: Timeline,
    annotations: Sequence[Annotation],
    triggers: Callable[[], Iterable[Annotation]],
    file: EventList | None,
    settings: ReadSettings,
) -> Source:
    """Events come from a file of events, else from the annotations, else from a trigger channel."""
    listed = _from_file(file, timeline) if file else []
    roles = roles_of(annotations, listed, settings.events or ())
    marks = sorted({*annotations, *listed})
    joins = np.array([item.onset for item in marks if roles[item.label] == "join"])
    bad = [item for item in marks if roles[item.label] == "bad"]
    own = [item for item in annotations if roles[item.label] == "event"]
    listed = [item for item in listed if roles[item.label] == "event"]
    events = _choose_events(listed, own, triggers, file, settings)

    notes = [f"It marks {count_of(len(joins), 'join')} between recordings."] if len(joins) else []
    notes += _notes_on_bad(bad)
    if file and file.problem:
        notes.append(f"No events were taken from {file.name}: {file.problem}.")
    origin = f" in {file.name}" if file and events is listed else ""
    if settings.events and origin:
        notes += _check_overlap(events, origin, timeline)
    labels = sorted({item.label for item in events})
    details = [f"Events to cut by{origin}: {listing(labels, 20)}."] if labels else []
    spoilt = [timeline.spans(bad, source.series["series"].to_pylist())] if bad else []
    return replace(
        source,
        pauses=np.concatenate([source.pauses, timeline.positions(joins)]),
        bad=Spans.chain([source.bad, *spoilt]),
        events=_events(events, timeline) if settings.events else None,
        notes=(*source.notes, *notes),
        details=(*source.details, *details),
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


def biosemi_pauses(status: Iterable[Integers], rate: float, timeline: Timeline) -> list[Annotation]:
    """A join wherever bit 16 of the Status channel rises, as it does when saving is resumed."""
    rises = trigger_events((block >> 16 & 1 for block in status), rate, timeline)
    return [item._replace(label="boundary") for item in rises if item.onset > 0]


def _from_file(file: EventList, timeline: Timeline) -> list[Annotation]:
    """The file's events, with onsets in seconds from the recording's first sample."""
    scale, shift = 1.0, 0.0
    if file.in_samples:
        scale, shift = 1 / timeline.rates.max(), -timeline.origin
    elif file.began and timeline.began:
        are_comparable = (file.began.date() == _ANONYMOUS) == (timeline.began.date() == _ANONYMOUS)
        shift = (file.began - timeline.began).total_seconds() if are_comparable else 0
    return [item._replace(onset=item.onset * scale + shift) for item in file.annotations]


def _choose_events(
    listed: list[Annotation],
    own: list[Annotation],
    triggers: Callable[[], Iterable[Annotation]],
    file: EventList | None,
    settings: ReadSettings,
) -> list[Annotation]:
    """The first of the three kinds that has any of the events asked for."""

    def has_wanted(events: list[Annotation]) -> bool:
        labels = list({item.label for item in events})
        return any(matching(labels, pattern) for pattern in settings.events or ())

    if not settings.events:
        return listed or own
    if has_wanted(listed) or (file and file.was_named):
        return listed
    if has_wanted(own):
        return own
    if has_wanted(codes := list(triggers())):
        return codes
    if file and file.problem:
        raise InputError(f"cannot take events from {file.name}: {file.problem}")
    return listed or own or codes


def _notes_on_bad(bad: list[Annotation]) -> Iterator[str]:
    for is_local in (False, True):
        items = [item for item in bad if bool(item.channels) == is_local]
        if seconds := sum(item.duration for item in items):
            channels = sorted({name for item in items for name in item.channels})
            where = f", in {listing(channels)} only" if is_local else ""
            labels = listing(sorted({item.label for item in items}))
            yield f"Left out {seconds:g} s under BAD annotations ({labels}){where}."


def _check_overlap(events: list[Annotation], origin: str, timeline: Timeline) -> Iterator[str]:
    onsets, ends = _extents(events, timeline)
    outside = np.count_nonzero((ends <= 0) | (onsets >= timeline.end))
    if outside and outside == len(events):
        raise InputError(
            f"no event{origin} falls within the recording, which lasts {timeline.end:g} s; "
            f"they begin from {onsets.min():g} to {onsets.max():g} s after its first sample"
        )
    if outside:
        yield f"{outside:,} of the {len(events):,} events{origin} lie outside the recording."


def _extents(events: Sequence[Annotation], timeline: Timeline) -> tuple[Floats, Floats]:
    """Onsets and ends. An event that marks only an instant lasts until the next event begins."""
    onsets, durations = np.array([item[:2] for item in events], float).reshape(-1, 2).T
    ordered = np.append(np.sort(onsets), np.inf)
    following = ordered[np.searchsorted(ordered, onsets, side="right")]
    return onsets, np.where(durations > 1.5 / timeline.rates.max(), onsets + durations, following)


def _events(annotations: Sequence[Annotation], timeline: Timeline) -> Events:
    events = sorted({item._replace(channels=()) for item in annotations})
    onsets, ends = _extents(events, timeline)
    inside = np.flatnonzero((ends > 0) & (onsets < timeline.end))
    return Events(
        timeline.stored_seconds(onsets[inside]),
        timeline.stored_seconds(ends[inside]),
        pa.array([item.label for item in events], pa.string()).take(inside),
        inside,
        timeline.bases[:-1],
        timeline.rates,
    )
