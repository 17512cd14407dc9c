"""Which samples may share a window: those of one unbroken piece, and of one event."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Integers
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.source import Events, matching
from timearrow.io.spans import Spans, run_starts
from timearrow.preprocess.prepare import Prepared
from timearrow.preprocess.settings import InputSettings

NO_EVENT = -1


@dataclass(frozen=True)
class Segments:
    """A segment is one unbroken piece of a series, or several under `--gaps join`."""

    pieces: Spans
    """On the source's axis, in the order of their segments."""
    first_piece: Integers
    series: Integers
    """For each segment, an index into the chosen series."""
    conditions: Integers
    """For each segment, an index into `condition_names`. This and `trials` may be `NO_EVENT`."""
    trials: Integers
    condition_names: tuple[str, ...]


def find_segments(prepared: Prepared, settings: InputSettings) -> Segments:
    source, pieces, series = prepared.source, prepared.unbroken.pieces, prepared.unbroken.series
    if settings.events or source.epoched:
        events = _choose_events(source.events, settings.events or {"*": ""})
        pieces, group, piece = events.spans(np.arange(len(events.bases))).within(pieces)
        series = series[piece]
        encoded = events.labels.dictionary_encode()
        event = group % len(events.labels)
        conditions, trials = encoded.indices.to_numpy()[event], events.trials[event]
        condition_names = tuple(encoded.dictionary.to_pylist())
    else:
        group, condition_names = series, ()
        conditions = trials = np.full(len(pieces), NO_EVENT)
    first = run_starts(group) if settings.gaps == "join" else np.arange(len(pieces))
    return Segments(
        pieces,
        first,
        series[first],
        conditions[first],
        trials[first],
        condition_names,
    )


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
    chosen = events.start[kept], events.stop[kept], named.take(kept), events.trials[kept]
    return Events(*chosen, events.bases, events.rates)
