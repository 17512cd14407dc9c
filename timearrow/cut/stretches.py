"""Which samples may share a window: the chosen series, less what is missing, bad or unasked for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from timearrow.errors import InputError
from timearrow.read.grid import BLOCK_CELLS
from timearrow.read.source import Events, Source, matching
from timearrow.read.spans import Floats, Ints, Spans, run_starts
from timearrow.settings.reading import ReadSettings
from timearrow.wording import listing

NO_EVENT = -1


@dataclass(frozen=True)
class Stretches:
    """A stretch is one unbroken piece of a series, or several under `--gaps join`."""

    pieces: Spans
    """On the source's axis, in the order of their stretches."""
    first_piece: Ints
    series: Ints
    """For each stretch, an index into the chosen series."""
    conditions: Ints
    """For each stretch, an index into `condition_names`. This and `trials` may be `NO_EVENT`."""
    trials: Ints
    condition_names: tuple[str, ...]
    missing_points: Ints
    """For each chosen series, as is `breaks`."""
    breaks: Ints
    notes: tuple[str, ...]


def choose_series(source: Source, patterns: Sequence[str]) -> Ints:
    if not len(source.series):
        raise InputError(" ".join(["it holds no series to score.", *source.notes]))
    if not patterns:
        return np.arange(len(source.series))
    names = source.series["series"].to_pylist()
    chosen = np.unique([index for pattern in patterns for index in matching(names, pattern)])
    if not len(chosen):
        raise InputError(f"no series matches --series {listing(patterns)}; it has {listing(names)}")
    return chosen


def find_stretches(source: Source, chosen: Ints, settings: ReadSettings) -> Stretches:
    extents = source.extents[chosen]
    missing, notes = _scan(source, extents, settings)
    holes = Spans.chain([missing, source.bad, Spans(source.pauses, source.pauses)])
    pieces, series, _ = extents.within(holes.complement(int(source.extents.stop[-1])))
    usable = np.bincount(series, pieces.lengths, len(chosen)).astype(np.int64)
    breaks = np.maximum(np.bincount(series, minlength=len(chosen)) - 1, 0)

    if settings.events or source.epoched:
        events = _choose_events(source.events, settings.events or {"*": ""})
        pieces, group, piece = events.spans.within(pieces)
        series = series[piece]
        encoded = events.labels.dictionary_encode()
        conditions, trials = encoded.indices.to_numpy()[group], events.trials[group]
        condition_names = tuple(encoded.dictionary.to_pylist())
    else:
        group, condition_names = series, ()
        conditions = trials = np.full(len(pieces), NO_EVENT)
    first = run_starts(group) if settings.gaps == "join" else np.arange(len(pieces))
    return Stretches(
        pieces,
        first,
        series[first],
        conditions[first],
        trials[first],
        condition_names,
        extents.lengths - usable,
        breaks,
        notes,
    )


def _choose_events(events: Events | None, conditions: dict[str, str]) -> Events:
    if events is None or not len(events.spans):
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
    kept = kept[np.argsort(events.spans.start[kept], kind="stable")]
    return Events(events.spans[kept], named.take(kept), events.trials[kept])


def _scan(source: Source, extents: Spans, settings: ReadSettings) -> tuple[Spans, tuple[str, ...]]:
    """One pass over the values, for the runs of missing ones."""
    marks, takes_log = settings.missing_numbers, settings.transform.startswith("log")
    if source.all_finite and not marks and not takes_log:
        return Spans(), ()
    runs, not_positive = [], 0
    for start, stop in extents.merged(BLOCK_CELLS // 64).pairs():
        for first in range(start, stop, BLOCK_CELLS):
            values = source.samples.read(first, min(first + BLOCK_CELLS, stop))
            absent = ~np.isfinite(values)
            for mark in marks:
                absent |= _equals(values, mark)
            if absent.any():
                runs.append(Spans.where(absent, first))
            if takes_log:
                not_positive += int(np.count_nonzero((values <= 0) & ~absent))
    missing, notes = Spans.chain(runs), list[str]()
    if runs and (count := missing.within(extents)[0].lengths.sum()):
        action = "were closed up" if settings.gaps == "join" else "end their stretches"
        notes.append(f"{count:,} values are missing, and {action}.")
    if not_positive:
        notes.append("Values of zero or less have no logarithm, so their windows are `missing`.")
    return missing, tuple(notes)


def _equals(values: Floats, mark: float) -> np.ndarray:
    """A mark such as -999.9 is another number once it has been stored in 32 bits."""
    with np.errstate(over="ignore"):
        return np.asarray((values == mark) | (values == np.float32(mark)))
