"""Where each window lies in time, on the axes along which evidence is pooled.

A series' own axis runs from -1/2 to 1/2 over the samples that its windows cover. The shared axis
gives simultaneous samples of all series the same place, and the longest series a length of 1. The
third is like the first, over the samples of the window's condition alone.
"""

from typing import NamedTuple

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.spans import Spans
from timearrow.io.source import Clock
from timearrow.io.staging.paged_table import Records
from timearrow.windows.plan import series_conditions
from timearrow.windows.segments import NO_EVENT


class Placement(NamedTuple):
    """The last index of each field is the window."""

    centres: Floats
    """[axis, window]"""
    widths: Floats
    reach: Floats
    """[back or ahead, window]: how far from its centre, in window lengths, its samples are pooled.

    It is less than 1/2 where windows overlap, so that each sample counts once.
    """
    from_edge: Integers
    """How many windows lie between it and the nearer end of its segment."""

    def take(self, windows: Integers | slice) -> "Placement":
        centres, widths, reach = (field[:, windows] for field in self[:3])
        return Placement(centres, widths, reach, self.from_edge[windows])

    def in_conditions(self) -> "Placement":
        """With the axis of each window's condition in place of the other two."""
        return self._replace(centres=self.centres[[2, 2]], widths=self.widths[[2, 2]])


class TimeAxes:
    """The time axes of one input. Call `cover` on every block of its plan, then `place` on each."""

    def __init__(self, clock: Clock | None) -> None:
        self._clock = clock
        self._origin: float | None = None
        self._covered = np.empty((2, 0))
        """The starts and the ends of the times that any series covers."""
        self._longest = 0.0
        self._latest: tuple[Records, tuple[Floats, Floats, Floats]] | None = None
        """The last block to be covered, and its times, which may have been costly to read."""

    def cover(self, plan: Records, pieces: Spans) -> None:
        """Note the times that these rows' windows cover."""
        if len(rows := plan.compress(_is_pooled(plan))):
            start, duration, _ = times = self._times_of(rows, pieces)
            self._latest = plan, times
            self._longest = max(self._longest, np.bincount(rows["series"], duration).max())
            start, stop = np.concatenate([self._covered, [start, start + duration]], axis=1)
            order = start.argsort(kind="stable")
            start, reach = start[order], np.maximum.accumulate(stop[order])
            apart = np.concatenate([[True], start[1:] > reach[:-1], [True]])
            self._covered = np.array([start[apart[:-1]], reach[apart[1:]]])

    def place(self, plan: Records, pieces: Spans) -> None:
        """Fill in each segment's first centre, step and window width, on each of the axes."""
        used = _is_pooled(plan)
        if not len(rows := plan.compress(used)):
            return
        times = self._latest[1] if self._latest and self._latest[0] is plan else None
        start, _, spacing = times or self._times_of(rows, pieces)
        # The times that no series covers are cut out.
        begins, ends = self._covered
        before = np.concatenate([[0], (ends - begins).cumsum()])
        period = begins.searchsorted(start, side="right") - 1
        start = start + (before[period] - begins[period] - before[-1] / 2)
        width = spacing * rows["length"]
        shared = np.array([start + width / 2, spacing * rows["step"], width]) / self._longest
        own, has_conditions = _own_axis(rows, rows["series"]), rows["condition"][0] != NO_EVENT
        in_condition = _own_axis(rows, series_conditions(rows)) if has_conditions else own
        plan["axes"][used] = np.array([own, shared, in_condition]).transpose(2, 0, 1)

    def _times_of(self, rows: Records, pieces: Spans) -> tuple[Floats, Floats, Floats]:
        """When the windows of each row begin, how long they last, and the time between samples."""
        covered = (rows["count"] - 1) * rows["step"] + rows["length"]
        ends = positions_of(
            np.array([rows["joined_start"], rows["joined_start"] + covered - 1]), pieces
        )
        first, last = _times(ends, rows, self._clock)
        if self._origin is None:
            self._origin = first.min()
        spacing = (last - first) / (covered - 1)
        return first - self._origin - spacing / 2, spacing * covered, spacing


def _is_pooled(plan: Records) -> Flags:
    return np.asarray(~plan["placeholder"] & (plan["length"] >= MIN_WINDOW_POINTS))


def _own_axis(rows: Records, owners: Integers) -> Floats:
    """Lay each owner's segments end to end, with no gap between windows."""
    length, order = rows["length"], owners.argsort(kind="stable")
    step = np.minimum(rows["step"], length)
    covered = (rows["count"] - 1) * step + length
    totals, before = np.bincount(owners, covered), np.empty(len(rows))
    before[order], total = covered[order].cumsum(), totals[owners]
    before -= covered + totals.cumsum()[owners] - total
    return np.asarray(np.array([before + (length - total) / 2, step, length]) / total)


def place_windows(plan: Records, ranks: Integers) -> Placement:
    """Place windows, given each one's row of the plan and its rank within its segment."""
    centres, steps, widths = plan["axes"].T.copy()
    count, length, step = plan["segment_windows"], plan["length"], plan["step"]
    from_edge = np.minimum(ranks, count - 1 - ranks)

    # Where windows overlap, only those about half a window apart are pooled, each as far as
    # halfway to the next. They are counted from both ends, so reversal picks the same ones.
    every = pooled_every(length, step)
    to_mirror = count - 1 - 2 * from_edge
    outward = np.where(from_edge > 0, every, np.inf)
    inward = np.where(to_mirror >= 2 * every, every, np.where(to_mirror > 0, to_mirror, outward))
    reach = np.minimum(np.array([outward, inward]) * step / np.maximum(2 * length, 1), 0.5)
    reach = np.where(ranks == from_edge, reach, reach[::-1]) * (from_edge % every == 0)
    return Placement(centres + ranks * steps, widths, reach, from_edge)


def pooled_every(length: Integers, step: Integers) -> Integers:
    """Of windows that overlap, one in so many is pooled."""
    return np.maximum(length // (2 * step), 1)


def positions_of(joined: Integers, pieces: Spans) -> Integers:
    """Convert positions in the pieces laid end to end to positions on the source's axis."""
    stops = pieces.lengths.cumsum()
    return joined + (pieces.stop - stops)[stops.searchsorted(joined, side="right")]


def _times(ends: Integers, plan: Records, clock: Clock | None) -> Floats:
    """The times at these positions, by the input's clock. Without one, series start together."""
    for times in reversed(clock.at(ends.ravel()) if clock else ()):
        if times is not None and ((found := times.reshape(ends.shape))[0] < found[1]).all():
            return found
    return (ends - plan["base"]) / np.where(np.isnan(plan["rate"]), 1, plan["rate"])
