"""Sums of products of the channels at each lag, in blocks of time. They take one pass.

The channels are followed by rows that hold 1 where a sample is present. So the same matrix product
that sums the lagged products also sums the values and counts them. There is one such row if a
sample counts only where every channel has it, and one for each channel if the sums are pairwise.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from timearrow.analyses.multichannel.channels import VALUES_AT_ONCE, Channels, Profile
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.spread import spread

# A short recording has fewer blocks. None is shorter than the lag, so that blocks which do not
# touch share no sample.
LEAST_BLOCKS, LEAST_BLOCK_PAIRS, _USUAL_BLOCK_PAIRS = 9, 4, 8
# A long recording is shared among workers in this many pieces, unless they would return more sums.
_MOST_PIECES, _MOST_RETURNED_SUMS = 256, 2**24
_SUMS_IN_CACHE = 2**15


def samples_needed(lag: int) -> int:
    return (LEAST_BLOCKS + 1) * max(lag, LEAST_BLOCK_PAIRS)


@dataclass(frozen=True)
class LaggedSums:
    """Sums over the pairs (x[t], x[t + lag]). A row is a channel, or one that marks presence."""

    channels: int
    lagged: Floats
    """[lag, block, row at t, row at t + lag]"""
    early: Floats
    """[lag, row at t, row at t]"""
    late: Floats
    """[lag, row at t + lag, row at t + lag]"""
    powers: Floats
    """[lag, block, channel]: the sum of x[t]² + x[t + lag]², whether or not both are present."""
    artefacts: int
    """Samples that were left out as artefacts."""
    completeness: float
    """The share of the channels' values that lie at times which have every channel."""

    def of_lags(self, lags: slice) -> Self:
        fields = ("lagged", "early", "late", "powers")
        return replace(self, **{name: getattr(self, name)[lags] for name in fields})

    def counts(self, products: Floats) -> Floats:
        """How many terms each of the sums has."""
        return products[..., self.channels :, self.channels :]

    def centred(self, products: Floats) -> Floats:
        """Centre any of these sums of products on the channels' means, and drop the other rows."""
        size = self.channels
        first, second = products[..., :size, size:], products[..., size:, :size]
        return products[..., :size, :size] - first * (second / np.maximum(self.counts(products), 1))

    def asymmetries(self, own_means: float) -> Floats:
        """Each block's lagged sums less their transpose, [lag, block, channel, channel].

        They are taken about the means of all blocks if `own_means` is 0, and about each block's own
        if it is 1.
        """
        size, counts = self.channels, self.counts(self.lagged)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        first, second = self.lagged[..., :size, size:], self.lagged[..., size:, :size]
        shifts = [each - shares * each.sum(axis=1, keepdims=True) for each in (first, second)]
        lefts, rights = [-first, (1 - own_means) * shifts[0]], [second, shifts[1]]
        rights = [each / np.maximum(counts, 1) for each in rights]
        if counts.shape[-1] > 1:
            blocks = self.lagged[..., :size, :size] + lefts[0] * rights[0] + lefts[1] * rights[1]
            return np.subtract(blocks, blocks.mT, order="C")
        left, right = np.concatenate(lefts, axis=3), np.concatenate(rights, axis=2)
        asymmetries = np.empty((*counts.shape[:2], size, size))
        step = _SUMS_IN_CACHE // (len(counts) * size**2) + 1
        for some in (np.s_[:, first : first + step] for first in range(0, BLOCKS, step)):
            blocks = left[some] @ right[some]
            blocks += self.lagged[some][..., :size, :size]
            np.subtract(blocks, blocks.mT, out=asymmetries[some])
        return asymmetries

    def block_variances(self) -> Floats:
        """The variance of each channel within each block, [lag, block, channel]."""
        size = self.channels
        totals = self.lagged[..., :size, size:] + self.lagged[..., size:, :size].mT
        counts = 2 * np.maximum(self.counts(self.lagged).diagonal(axis1=2, axis2=3), 1)
        means = (totals[..., 0] if totals.shape[-1] == 1 else totals.diagonal(0, 2, 3)) / counts
        return np.maximum(self.powers / counts - means**2, 0)


class _Piece(NamedTuple):
    """What a range of time adds to `LaggedSums`."""

    first_block: int
    lagged: Floats
    """Of only the blocks that it touches."""
    early_and_late: Floats
    powers: Floats
    sample_counts: Integers
    """Artefacts, values at complete times, and all values."""


def lagged_sums(
    channels: Channels, profile: Profile, lags: Integers, *, by_pair: bool = False
) -> LaggedSums:
    """The sums of the channels that vary. With `by_pair`, each pair uses all its own times."""
    size = int(profile.varies.sum())
    rows = 2 * size if by_pair else size + 1
    starts = range(0, channels.length, max(VALUES_AT_ONCE // channels.count, int(lags[-1])))
    count = min(_MOST_PIECES, _MOST_RETURNED_SUMS // (4 * len(lags) * rows**2) + 1)
    reads = -(-len(starts) // count)
    pieces = [starts[first : first + reads] for first in range(0, len(starts), reads)]
    found = spread(partial(_sum_piece, channels, profile, lags, by_pair), pieces)
    _, lagged, squares, powers, sample_counts = next(found)
    if lagged.shape[1] < BLOCKS:
        lagged = np.pad(lagged, [(0, 0), (0, BLOCKS - lagged.shape[1]), (0, 0), (0, 0)])
    for piece in found:
        lagged[:, piece.first_block :][:, : piece.lagged.shape[1]] += piece.lagged
        squares, powers = squares + piece.early_and_late, powers + piece.powers
        sample_counts = sample_counts + piece.sample_counts
    artefacts, complete, present = sample_counts.tolist()
    return LaggedSums(
        size, lagged, squares[0], squares[1], powers, artefacts, complete / max(present, 1)
    )


@np.errstate(invalid="ignore", over="ignore")
def _sum_piece(
    channels: Channels, profile: Profile, lags: Integers, by_pair: bool, starts: range
) -> _Piece:
    """Sum the pairs whose first sample is in one of the reads that begin at `starts`."""
    size, edges = int(profile.varies.sum()), _block_edges(channels.length, lags)
    rows = 2 * size if by_pair else size + 1
    first_block = int((edges[:, 1:] <= starts[0]).sum(axis=1).min()) if starts[0] else 0
    touched = (edges[:, first_block:-1] <= starts[-1] + starts.step).sum(axis=1).max()
    piece = _Piece(
        first_block,
        np.zeros((len(lags), touched, rows, rows)),
        np.zeros((2, len(lags), rows, rows)),
        np.zeros((len(lags), BLOCKS, size)),
        np.zeros(3, np.int64),
    )
    for start in starts:
        stop = min(start + starts.step + int(lags[-1]), channels.length)
        values, counted = _standardised(channels.read(start, stop), profile, by_pair, starts.step)
        piece.sample_counts[:] += counted
        counts = np.clip(stop - start - lags, 0, starts.step)
        places = np.clip(edges - start, 0, counts[:, None])
        breaks = channels.breaks[(channels.breaks > start) & (channels.breaks < stop)] - start
        _add_products(piece, values, lags, places[:, first_block:][:, : touched + 1], breaks)
        # Squared in place, since fresh memory of this size costs more than the arithmetic.
        piece.powers[:] += _powers(np.square(values[:size], out=values[:size]), places, lags)
    return piece


def _add_products(
    piece: _Piece, values: Floats, lags: Integers, places: Integers, breaks: Integers
) -> None:
    """`places` are the edges of the piece's blocks among the values, for each lag."""
    present = values[piece.powers.shape[-1] :] > 0
    segments = breaks.searchsorted(np.arange(values.shape[1]), "right") if len(breaks) else None
    squares = values @ values.T if len(present) == 1 else None
    for index, (lag, edges) in enumerate(zip(lags.tolist(), places.tolist(), strict=True)):
        sides = slice(0, edges[-1]), slice(lag, lag + edges[-1])
        first, second = (values[:, side] for side in sides)
        paired = present[:, sides[0]] & present[:, sides[1]]
        if segments is not None:
            paired &= segments[sides[0]] == segments[sides[1]]
        if squares is None:
            first, second = (each * np.tile(paired, (2, 1)) for each in (first, second))
            piece.early_and_late[:, index] += first @ first.T, second @ second.T
        else:
            first = first if segments is None else first * paired
            for total, side in zip(piece.early_and_late, sides, strict=True):
                total[index] += squares - _squares_outside(values, side, paired[0])
        later = second.T
        for block, (low, high) in zip(piece.lagged[index], pairwise(edges), strict=True):
            if low < high:
                block += first[:, low:high] @ later[low:high]


def _powers(squares: Floats, places: Integers, lags: Integers) -> Floats:
    """[lag, block, channel]: the terms of `LaggedSums.powers`."""
    sides = np.minimum([places, places + lags[:, None]], squares.shape[1])
    cuts = np.unique(sides)
    running = np.zeros((len(cuts), len(squares)))
    if len(cuts) > 1:
        between = np.add.reduceat(squares[:, : cuts[-1]], cuts[:-1], axis=1)
        np.cumsum(between.T, axis=0, out=running[1:])
    at_edges = running[cuts.searchsorted(sides)].sum(axis=0)
    return at_edges[:, 1:] - at_edges[:, :-1]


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
    varying, size = profile.varies, int(profile.varies.sum())
    rows = np.empty((2 * size if by_pair else size + 1, raw.shape[1]))
    values, limits = rows[:size], (profile.limits / profile.scales)[varying]
    np.subtract(
        raw if size == len(raw) else raw[varying], profile.centres[varying, None], out=values
    )
    values *= 1 / profile.scales[varying, None]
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
    others = values.take(outside.nonzero()[0], axis=1)
    return others @ others.T
