"""Where each window lies in time, on the two grids over which evidence is pooled.

A series' own grid runs from -1/2 to 1/2 over the samples that its windows cover. The shared grid
gives simultaneous samples of all series the same place, and the longest series a length of 1.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from timearrow.limits import MIN_WINDOW_POINTS
from timearrow.read.source import Clock
from timearrow.read.spans import Floats, Ints, Spans

# For each stretch: the centre of its first window, the step to the next, and their width.
_COLUMNS = [f"{grid}_{what}" for grid in ("own", "shared") for what in ("centre", "step", "width")]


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


def with_grids(plan: pa.Table, pieces: Spans, series: pa.Table, clock: Clock | None) -> pa.Table:
    """The plan of windows, with the columns that `place_on_grids` reads."""
    columns = np.zeros((len(_COLUMNS), len(plan)))
    used = ~plan["blank"].to_numpy() & (plan["length"].to_numpy() >= MIN_WINDOW_POINTS)
    if used.any():
        owners, count, length, step, kept = (
            plan[name].to_numpy()[used] for name in ("series", "count", "length", "step", "kept")
        )
        close_step = np.minimum(step, length)
        covered = (count - 1) * close_step + length
        totals = np.bincount(owners, covered)
        before = np.cumsum(covered) - covered - (np.cumsum(totals) - totals)[owners]
        own = np.array([before + (length - totals[owners]) / 2, close_step, length])

        covered = (count - 1) * step + length
        ends = _positions(np.stack([kept, kept + covered - 1]), pieces)
        first, last = _times(ends, series.select(["base", "rate"]).take(owners), clock)
        spacing = (last - first) / (covered - 1)
        start, duration = _close_gaps(first - spacing / 2, spacing * covered), spacing * covered
        centre = start + spacing * length / 2 - (start + duration).max() / 2
        shared = np.array([centre, spacing * step, spacing * length])
        longest = np.bincount(owners, duration).max()
        columns[:, used] = np.concatenate([own / totals[owners], shared / longest])
    for name, column in zip(_COLUMNS, columns, strict=True):
        plan = plan.append_column(name, pa.array(column))
    return plan


def place_on_grids(plan: pa.Table, ranks: Ints) -> Placing:
    """From each window's row of the plan, and its rank among that row's windows."""
    grids = np.array([plan[name].to_numpy() for name in _COLUMNS]).reshape(2, 3, len(plan))
    count, length, step = (plan[name].to_numpy() for name in ("count", "length", "step"))
    from_edge = np.minimum(ranks, count - 1 - ranks)

    # Of overlapping windows, those about half a window apart share out the samples. They are
    # counted from both ends, so that a reversed series is shared out alike.
    every = np.maximum(length // (2 * step), 1)
    to_mirror = count - 1 - 2 * from_edge
    outward = np.where(from_edge > 0, every, np.inf)
    inward = np.where(to_mirror >= 2 * every, every, np.where(to_mirror > 0, to_mirror, outward))
    reach = np.minimum(np.array([outward, inward]) * step / np.maximum(2 * length, 1), 0.5)
    reach = np.where(ranks == from_edge, reach, reach[::-1]) * (from_edge % every == 0)
    return Placing(grids[:, 0] + ranks * grids[:, 1], grids[:, 2], reach, from_edge)


def _positions(kept: Ints, pieces: Spans) -> Ints:
    """From places in the pieces laid end to end, to the source's axis."""
    stops = np.cumsum(pieces.lengths)
    return kept + (pieces.stop - stops)[np.searchsorted(stops, kept, side="right")]


def _times(ends: Ints, series: pa.Table, clock: Clock | None) -> Floats:
    """By the input's clock if it has a usable one. Otherwise all series start together."""
    for times in reversed(clock.at(ends.ravel()) if clock else ()):
        if times is not None and ((found := times.reshape(ends.shape))[0] < found[1]).all():
            return np.asarray(found - found.min())
    rates = np.nan_to_num(series["rate"].to_numpy(), nan=1.0)
    return np.asarray((ends - series["base"].to_numpy()) / rates)


def _close_gaps(start: Floats, duration: Floats) -> Floats:
    """The starts, from 0, once the times that no series covers are cut out."""
    order = np.argsort(start, kind="stable")
    reach = np.maximum.accumulate((start + duration)[order])
    gaps = np.append(start.min(), np.maximum(start[order][1:] - reach[:-1], 0))
    closed = start.copy()
    closed[order] -= np.cumsum(gaps)
    return closed
