"""Where each window lies in time, on the two grids over which evidence is pooled.

A series' own grid runs from -1/2 to 1/2 over the samples that its windows cover. The shared grid
gives simultaneous samples of all series the same place, and the longest series a length of 1.
"""

from typing import NamedTuple

import numpy as np

from timearrow.cut.shelf import Records
from timearrow.limits import MIN_WINDOW_POINTS
from timearrow.read.source import Clock
from timearrow.read.spans import Floats, Ints, Spans


class Placing(NamedTuple):
    """The last index of each field is the window."""

    centres: Floats
    """[own or shared grid, window]"""
    widths: Floats
    reach: Floats
    """How far back and ahead of its centre, in window lengths, a window speaks for the samples."""
    from_edge: Ints
    """How many windows lie between it and the nearer end of its stretch."""

    def take(self, windows: Ints | slice) -> "Placing":
        centres, widths, reach = (field[:, windows] for field in self[:3])
        return Placing(centres, widths, reach, self.from_edge[windows])


def lay_grids(plan: Records, pieces: Spans, clock: Clock | None) -> None:
    """Fill in each stretch's first centre, step and window width, on each of the grids."""
    used = ~plan["blank"] & (plan["length"] >= MIN_WINDOW_POINTS)
    if not used.any():
        return
    rows = plan.compress(used)
    owners, count, length, step = rows["series"], rows["count"], rows["length"], rows["step"]
    close_step = np.minimum(step, length)
    covered = (count - 1) * close_step + length
    totals = np.bincount(owners, covered)
    before = covered.cumsum() - covered - (totals.cumsum() - totals)[owners]
    own = np.array([before + (length - totals[owners]) / 2, close_step, length])

    covered = (count - 1) * step + length
    ends = _positions(np.array([rows["kept"], rows["kept"] + covered - 1]), pieces)
    first, last = _times(ends, rows, clock)
    spacing = (last - first) / (covered - 1)
    start, duration = _close_gaps(first - spacing / 2, spacing * covered), spacing * covered
    centre = start + spacing * length / 2 - (start + duration).max() / 2
    shared = np.array([centre, spacing * step, spacing * length])
    longest = np.bincount(owners, duration).max()
    plan["grids"][used] = np.array([own / totals[owners], shared / longest]).transpose(2, 0, 1)


def place_on_grids(plan: Records, ranks: Ints) -> Placing:
    """From each window's row of the plan, and its rank among that row's windows."""
    centres, steps, widths = plan["grids"].T.copy()
    count, length, step = plan["count"], plan["length"], plan["step"]
    from_edge = np.minimum(ranks, count - 1 - ranks)

    # Of overlapping windows, those about half a window apart share out the samples. They are
    # counted from both ends, so that a reversed series is shared out alike.
    every = np.maximum(length // (2 * step), 1)
    to_mirror = count - 1 - 2 * from_edge
    outward = np.where(from_edge > 0, every, np.inf)
    inward = np.where(to_mirror >= 2 * every, every, np.where(to_mirror > 0, to_mirror, outward))
    reach = np.minimum(np.array([outward, inward]) * step / np.maximum(2 * length, 1), 0.5)
    reach = np.where(ranks == from_edge, reach, reach[::-1]) * (from_edge % every == 0)
    return Placing(centres + ranks * steps, widths, reach, from_edge)


def _positions(kept: Ints, pieces: Spans) -> Ints:
    """From places in the pieces laid end to end, to the source's axis."""
    stops = np.cumsum(pieces.lengths)
    return kept + (pieces.stop - stops)[np.searchsorted(stops, kept, side="right")]


def _times(ends: Ints, plan: Records, clock: Clock | None) -> Floats:
    """By the input's clock if it has a usable one. Otherwise all series start together."""
    for times in reversed(clock.at(ends.ravel()) if clock else ()):
        if times is not None and ((found := times.reshape(ends.shape))[0] < found[1]).all():
            return np.asarray(found - found.min())
    return (ends - plan["base"]) / np.where(np.isnan(plan["rate"]), 1, plan["rate"])


def _close_gaps(start: Floats, duration: Floats) -> Floats:
    """The starts, from 0, once the times that no series covers are cut out."""
    order = np.argsort(start, kind="stable")
    reach = np.maximum.accumulate((start + duration)[order])
    gaps = np.append(start.min(), np.maximum(start[order][1:] - reach[:-1], 0))
    closed = start.copy()
    closed[order] -= np.cumsum(gaps)
    return closed
