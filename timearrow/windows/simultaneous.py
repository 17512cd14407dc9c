"""Which series of an input were recorded at the same time, and how their samples line up."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.spans import Spans
from timearrow.io.source import Clock, rates_of
from timearrow.preprocess.prepare import Prepared

# Series of one length share a clock if it agrees at this many places and after every break.
_PROBES = 128
# Series that fill less of their common time axis than this do not share a clock in earnest.
_LEAST_FILL = 0.1


class Alignment(NamedTuple):
    """Where the usable samples of some channels lie on their common time axis."""

    channels: int
    length: int
    """Positions on that axis."""
    stored: Spans
    """Pieces of the source's axis, in order."""
    placed: Integers
    """Where each piece begins, with the channels' time axes laid end to end."""


def recordings_of(prepared: Prepared) -> pa.Array | None:
    """For each chosen series, the name of its recording, if the input holds several."""
    recordings, extents = prepared.source.recordings, prepared.source.extents
    if recordings is None:
        return None
    chosen = prepared.as_read.start + prepared.as_read.stop
    return recordings.take((extents.start + extents.stop).searchsorted(chosen)).fill_null("")


def find_groups(prepared: Prepared) -> Integers:
    """For each chosen series, its group's number. An unrelated series is a group of one.

    A group has one recording, type and rate, and its series overlap in time.
    """
    series, clock = prepared.series, prepared.source.clock
    alone, points = np.arange(len(series)), series["points"].to_numpy()
    if prepared.source.unrelated or len(series) == 1:
        return alone
    names = filter(None, [series["type"], recordings_of(prepared)])
    codes = [each.dictionary_encode().indices.to_numpy() for each in names]
    kinds = _numbered(*codes, np.nan_to_num(rates_of(series)), np.where(points > 1, -1, alone))
    ends = np.array([prepared.bases, prepared.bases + points - 1]).T[points > 1]
    first, last = np.zeros((2, len(series)))
    is_dated = False
    if len(ends) and (timed := _times(clock, ends.ravel())):
        (first[points > 1], last[points > 1]), is_dated = timed[0].reshape(-1, 2).T, timed[1]
    if is_dated or len(np.unique(first[points > 1])) > 1:
        return _overlapping(kinds, first, last)

    # Times that only count from the start say nothing, so the lengths must. Where most differ,
    # the input is a collection in which a few are equal by chance.
    groups = _numbered(kinds, points)
    commonest = np.zeros(kinds.max() + 1, np.int64)
    np.maximum.at(commonest, kinds, np.bincount(groups)[groups])
    is_collection = (2 * commonest < np.bincount(kinds))[kinds]
    return _numbered(groups, np.where(is_collection, alone, -1))


def align(prepared: Prepared, members: Integers) -> Alignment | None:
    """None if the series have too few times in common."""
    unbroken, clock = prepared.unbroken, prepared.source.clock
    own = unbroken.pieces_of(members)
    pieces, channel = unbroken.pieces[own.positions()], own.owners()
    bases, points = prepared.bases[members], prepared.series["points"].to_numpy()[members]
    starts, length = pieces.start - bases[channel], int(points[0])
    if (points == length).all() and _share_times(clock, bases, length, starts):
        return Alignment(len(members), length, pieces, channel * length + starts)

    def times_of(index: int) -> Floats:
        timed = _times(clock, bases[index] + np.arange(points[index]))
        return timed[0] if timed else np.arange(float(points[index]))

    common = np.empty(0)
    for index in range(len(members)):
        common = np.union1d(common, times_of(index))
        if points.mean() < _LEAST_FILL * len(common):
            return None
    runs, placed = [], []
    for index, base in enumerate(bases):
        places = common.searchsorted(times_of(index))
        # Of rows that repeat a time, the first stands.
        rows = np.flatnonzero(places > np.maximum.accumulate(np.append(-1, places[:-1])))
        cuts = np.flatnonzero((np.diff(rows) > 1) | (np.diff(places[rows]) > 1))
        firsts, lasts = rows[np.append(0, cuts + 1)], rows[np.append(cuts, -1)]
        runs.append(Spans(base + firsts, base + lasts + 1))
        placed.append(index * len(common) + places[firsts])
    even = Spans.chain(runs)
    stored, run, _ = even.within(pieces)
    shifts = np.concatenate(placed) - even.start
    return Alignment(len(members), len(common), stored, stored.start + shifts[run])


def _times(clock: Clock | None, positions: Integers) -> tuple[Floats, bool] | None:
    """The times of some samples, and whether they are dates."""
    for times, is_dated in zip(clock.at(positions) if clock else (), (True, False), strict=False):
        if times is not None and not np.isnan(times).any():
            return times, is_dated
    return None


def _share_times(clock: Clock | None, bases: Integers, length: int, starts: Integers) -> bool:
    if clock is None:
        return True
    starts = np.unique(starts)
    evenly = np.linspace(0, length - 1, min(_PROBES, length)).astype(np.int64)
    probes = np.union1d(evenly, starts[:: len(starts) // _PROBES + 1])
    if (timed := _times(clock, np.add.outer(bases, probes).ravel())) is None:
        return True
    times = timed[0].reshape(len(bases), -1)
    return bool((times == times[0]).all())


def _numbered(*keys: Integers | Floats) -> Integers:
    """A number from 0 for each combination of the keys."""
    order = np.lexsort(table := np.array(keys))
    numbers = np.zeros(len(order), np.int64)
    numbers[order[1:]] = np.diff(table[:, order]).any(axis=0).cumsum()
    return numbers


def _overlapping(kinds: Integers, first: Floats, last: Floats) -> Integers:
    """Part each kind wherever none of its series is running."""
    ranks = np.unique([first, last], return_inverse=True)[1].reshape(2, -1)
    start, stop = ranks + kinds * (ranks.max() + 2)
    return Spans(start, stop).merged().start.searchsorted(start, side="right") - 1
