"""Sums of products of the channels at each lag, in blocks of time. They take one pass.

The channels are followed by rows that hold 1 where a sample is present. So the same matrix product
that sums the lagged products also sums the values and counts them. There is one such row if a
sample counts only where every channel has it, and one for each channel if the sums are pairwise.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from timearrow.analyses.multichannel.channels import VALUES_AT_ONCE, Channels, Profile
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Flags, Floats, Integers

# A short recording has fewer blocks. None is shorter than the lag, so that blocks which do not
# touch share no sample.
LEAST_BLOCKS, LEAST_BLOCK_PAIRS, _USUAL_BLOCK_PAIRS = 9, 4, 8


def samples_needed(lag: int) -> int:
    return (LEAST_BLOCKS + 1) * max(lag, LEAST_BLOCK_PAIRS)


@dataclass(frozen=True)
class LaggedSums:
    """Over the pairs of samples (x[t], x[t + lag]). The last two axes are the rows named above."""

    channels: int
    lagged: Floats
    """[lag, block, row at t, row at t + lag]"""
    early: Floats
    """[lag, row at t, row at t]"""
    late: Floats
    """[lag, row at t + lag, row at t + lag]"""
    artefacts: int
    """Samples that were left out as artefacts."""
    completeness: float
    """The share of the channels' values that lie at times which have every channel."""

    def of_lags(self, lags: slice) -> Self:
        return replace(self, lagged=self.lagged[lags], early=self.early[lags], late=self.late[lags])

    def centred(self, products: Floats) -> Floats:
        """From any of these sums to that of the channels about their means in it."""
        size = self.channels
        first, second = products[..., :size, size:], products[..., size:, :size]
        return products[..., :size, :size] - first * (second / np.maximum(self.counts(products), 1))

    def asymmetries(self, own_means: float) -> Floats:
        """Each block's lagged sums less their transpose, [lag, block, channel, channel].

        They are taken about the means of all blocks if `own_means` is 0, and about each block's own
        if it is 1.
        """
        size, counts = self.channels, np.maximum(self.counts(self.lagged), 1)
        whole = self.lagged.sum(axis=1, keepdims=True)
        shares = self.counts(self.lagged) / np.maximum(self.counts(whole), 1)
        first, second = self.lagged[..., :size, size:], self.lagged[..., size:, :size]
        blocks = self.lagged[..., :size, :size] - first * (second / counts)
        if own_means < 1:
            first, second = (
                first - shares * whole[..., :size, size:],
                second - shares * whole[..., size:, :size],
            )
            blocks += first * (second * ((1 - own_means) / counts))
        return blocks - blocks.mT

    def counts(self, products: Floats) -> Floats:
        """How many terms each of the sums has."""
        return products[..., self.channels :, self.channels :]


def lagged_sums(
    channels: Channels, profile: Profile, lags: Integers, *, by_pair: bool = False
) -> LaggedSums:
    """Of the live channels. `by_pair` keeps the times at which only other channels are missing."""
    size, longest = int(profile.is_live.sum()), int(lags.max())
    rows = 2 * size if by_pair else size + 1
    lagged = np.zeros((len(lags), BLOCKS, rows, rows))
    early, late = np.zeros((2, len(lags), rows, rows))
    edges, tally = _block_edges(channels.length, lags), np.zeros(3, np.int64)
    step = max(VALUES_AT_ONCE // channels.count, longest)
    for start in range(0, channels.length, step):
        stop = min(start + step + longest, channels.length)
        values, counted = _standardised(channels.read(start, stop), profile, by_pair, step)
        tally += counted
        has_breaks = ((channels.breaks > start) & (channels.breaks < stop)).any()
        segments = (
            channels.breaks.searchsorted(np.arange(start, stop), "right") if has_breaks else 0
        )
        present = values[size:] > 0
        squares = None if by_pair else values @ values.T
        for index, lag in enumerate(lags.tolist()):
            if (count := min(step, stop - start - lag)) <= 0:
                continue
            now, then = slice(0, count), slice(lag, lag + count)
            first, second = values[:, now], values[:, then]
            paired = present[:, now] & present[:, then]
            if isinstance(segments, np.ndarray):
                paired &= segments[now] == segments[then]
            if squares is None:
                first, second = (each * np.tile(paired, (2, 1)) for each in (first, second))
                early[index] += first @ first.T
                late[index] += second @ second.T
            else:
                first = first * paired if has_breaks else first
                early[index] += squares - _squares_outside(values, now, paired[0])
                late[index] += squares - _squares_outside(values, then, paired[0])
            places = np.clip(edges[index] - start, 0, count).tolist()
            for block, (low, high) in zip(lagged[index], pairwise(places), strict=True):
                if low < high:
                    block += first[:, low:high] @ second[:, low:high].T
    artefacts, complete, found = tally.tolist()
    return LaggedSums(size, lagged, early, late, artefacts, complete / max(found, 1))


def _block_edges(length: int, lags: Integers) -> Integers:
    """[lag, edge], among the first samples of the pairs. Unused blocks lie empty at both ends."""
    pairs = (length - lags)[:, None]
    fitting = pairs // np.maximum(lags, _USUAL_BLOCK_PAIRS)[:, None]
    # An odd number, so that no edge falls halfway and reversal maps the blocks onto each other.
    blocks = np.clip(fitting - 1 | 1, LEAST_BLOCKS, BLOCKS)
    ranks = np.clip(np.arange(BLOCKS + 1) - (BLOCKS - blocks) // 2, 0, blocks)
    return (2 * ranks * pairs + blocks) // (2 * blocks)


def _standardised(
    raw: Floats, profile: Profile, by_pair: bool, own: int
) -> tuple[Floats, tuple[int, int, int]]:
    """The rows, with 0 for what is absent, and counts over the first `own` times.

    Those are of artefacts, of values at complete times, and of all values.
    """
    live, size = profile.is_live, int(profile.is_live.sum())
    rows = np.empty((2 * size if by_pair else size + 1, raw.shape[1]))
    values, limits = rows[:size], (profile.limits / profile.scales)[live]
    np.subtract(raw if size == len(raw) else raw[live], profile.centres[live, None], out=values)
    values *= 1 / profile.scales[live, None]
    rows[size:] = 1
    extremes = np.maximum(values.max(axis=1), -values.min(axis=1))
    suspects = np.flatnonzero(~(extremes < limits))
    times = min(own, raw.shape[1])
    if not len(suspects):
        return rows, (0, size * times, size * times)

    missing = ~np.isfinite(values[suspects])
    too_far = (np.abs(values[suspects]) > limits[suspects, None]) & ~missing
    is_artefact, is_incomplete = np.logical_or.reduce(too_far), np.logical_or.reduce(missing)
    if by_pair:
        values[suspects] = np.where(missing, 0, values[suspects])
        rows[size + suspects] = ~missing
    rows[:, is_artefact if by_pair else is_artefact | is_incomplete] = 0
    complete, found = (
        size * (times - is_incomplete[:own].sum()),
        size * times - missing[:, :own].sum(),
    )
    return rows, (is_artefact[:own].sum(), complete, found)


def _squares_outside(values: Floats, within: slice, kept: Flags) -> Floats:
    """The sum of products over all times but the `kept` ones of a range."""
    outside = np.ones(values.shape[1], bool)
    outside[within] = ~kept
    others = values[:, outside]
    return others @ others.T
