"""Which samples may share a window: those of one unbroken piece, and of one event."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Integers
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans, run_starts
from timearrow.core.wording import listing
from timearrow.io.source import Events, matching, rates_of
from timearrow.preprocess.prepare import Prepared
from timearrow.preprocess.settings import InputSettings

NO_EVENT = -1
# Series times events can be tens of millions, so only this many segments are held at a time.
_SEGMENTS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Segments:
    """A segment is one unbroken piece of a series, or several under `--gaps join`."""

    pieces: Spans
    """On the source's axis, in the order of their segments."""
    first_piece: Integers
    """For each segment, an index into `pieces`."""
    series: Integers
    """For each segment, an index into the chosen series."""
    conditions: Integers
    """For each segment, an index into `Segmenter.condition_names`, or `NO_EVENT`."""
    trials: Integers
    """For each segment, its event's number, or `NO_EVENT`."""


class Segmenter:
    """Finds the segments of any of an input's chosen series."""

    def __init__(self, prepared: Prepared, settings: InputSettings) -> None:
        self._prepared, self._settings, source = prepared, settings, prepared.source
        self.events: Events | None = None
        """The events that were asked for, labelled with their conditions."""
        self.condition_names: tuple[str, ...] = ()
        if settings.events or source.epoched:
            self.events = _choose_events(source.events, settings.events or {"*": ""})
            encoded = self.events.labels.dictionary_encode()
            self._conditions = encoded.indices.to_numpy()
            self.condition_names = tuple(encoded.dictionary.to_pylist())
        if settings.tmin is not None or settings.tmax is not None:
            self._check_span()

    def blocks(self) -> Iterator[Integers]:
        """All the chosen series, some at a time."""
        count, events = len(self._prepared.series), self.events
        spans = len(events.labels) * len(events.bases) if events else 0
        size = max(int(_SEGMENTS_AT_ONCE / (1 + spans / len(self._prepared.source.series))), 1)
        return (np.arange(first, min(first + size, count)) for first in range(0, count, size))

    def segments_of(self, members: Integers) -> Segments:
        """`members` are indexes into the chosen series, in rising order."""
        unbroken = self._prepared.unbroken
        own = unbroken.pieces_of(members).positions()
        pieces, series = unbroken.pieces[own], unbroken.series[own]
        if self.events:
            spans, owners, event = self._event_spans(self.events, members)
            pieces, group, _ = spans.within(pieces)
            series, event = owners[group], event[group]
            conditions, trials = self._conditions[event], self.events.trials[event]
        else:
            group, conditions = series, np.full(len(pieces), NO_EVENT)
            trials = conditions
        first = run_starts(group) if self._settings.gaps == "join" else np.arange(len(pieces))
        return Segments(pieces, first, series[first], conditions[first], trials[first])

    def trials_of(self, members: Integers) -> Integers:
        """The trials that belong to these series, whether or not they give a window."""
        if not self.events:
            return np.empty(0, np.int64)
        if len(self.events.bases) == len(self._prepared.source.series):
            return self.events.trials
        return self.events.trials[self._event_spans(self.events, members)[2]]

    def trial_labels(self) -> dict[int, dict[str, str]]:
        """By trial, the labels that differ from one to the next."""
        if not (self.events and self.events.trial_labels):
            return {}
        labels = map(dict, self.events.trial_labels.to_pylist())
        return dict(zip(self.events.trials.tolist(), labels, strict=True))

    def _event_spans(self, events: Events, members: Integers) -> tuple[Spans, Integers, Integers]:
        """The span of each event in each series, with the series and the event."""
        prepared, as_read = self._prepared, self._prepared.as_read[members]
        spans = events.spans(np.unique(events.bases.searchsorted(as_read.start, "right") - 1))
        spans, which, member = spans.within(as_read)
        owners, event = members[member], which % len(events.labels)
        if prepared.new_axis:
            spans = prepared.new_axis.spans(spans, owners)
        tmin, tmax = self._settings.tmin, self._settings.tmax
        if tmin is not None or tmax is not None:
            rates, low = np.nan_to_num(rates_of(prepared.series))[owners], prepared.bases[owners]
            high = low + prepared.series["points"].to_numpy()[owners]
            start = spans.start + np.rint((tmin or 0) * rates)
            stop = spans.stop if tmax is None else spans.start + np.rint(tmax * rates)
            spans = Spans(*np.clip([start, stop], low, high).astype(np.int64))
        return spans, owners, event

    def _check_span(self) -> None:
        if self._prepared.source.epoched:
            raise InputError("--tmin and --tmax are for continuous data; crop epochs with MNE")
        if np.isnan(rates_of(self._prepared.series)).all():
            raise InputError("--tmin and --tmax need a sampling rate; set --rate")


def _choose_events(events: Events | None, conditions: dict[str, str]) -> Events:
    if events is None or not len(events.labels):
        raise InputError("--events is given, but it has no events (in a table, see --event-column)")
    encoded = events.labels.dictionary_encode()
    labels = encoded.dictionary.to_pylist()
    renamed: list[str | None] = [None] * len(labels)
    for pattern, condition in conditions.items():
        for index in matching(labels, pattern):
            renamed[index] = renamed[index] or condition or labels[index]
    if not any(renamed):
        asked = listing(list(conditions))
        raise InputError(f"no event matches --events {asked}; it has {listing(sorted(labels), 20)}")
    named = pa.array(renamed, pa.string()).take(encoded.indices)
    kept = np.flatnonzero(named.is_valid().to_numpy(zero_copy_only=False))
    kept = kept[np.argsort(events.start[kept], kind="stable")]
    start, stop, trials = events.start[kept], events.stop[kept], events.trials[kept]
    more = events.trial_labels.take(kept) if events.trial_labels else None
    return Events(start, stop, named.take(kept), trials, events.bases, events.rates, more)
