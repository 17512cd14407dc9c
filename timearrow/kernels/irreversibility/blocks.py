"""The arithmetic of the test of irreversibility, on features summed in blocks of time."""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers, Singles
from timearrow.kernels.compiler import VALUES, entry, kernel, reads, strict_kernel, writes
from timearrow.kernels.simd.algebra import sum_of
from timearrow.kernels.simd.exponential import half_to_the
from timearrow.kernels.simd.lanes import DOUBLES, WIDTH
from timearrow.kernels.simd.memory import aligned_zeros
from timearrow.kernels.simd.tuples import add_scaled, as_tuple, store, zero_tuple

WORDS = 32
"""How many ways a half of the blocks is flipped. Every matrix here has this many columns."""
_VECTORS_OF_WORDS = WORDS // WIDTH
# The statistic is a weighted mean of cosh(2 z): a Bayes factor for one z having a mean of ±2.
_TILT = 2.0
# In powers of 2, no half of the blocks adds more than this to the tilted z.
_HEADROOM = 10.0
# Statistics this close are equal but for rounding.
_TIE = 1e-5

_STRIDED_SUMS = types.Array(types.float64, 4, "A", readonly=True)


@entry(
    _STRIDED_SUMS,
    VALUES,
    reads(types.float64, 2),
    reads(types.float64, 2),
    types.float64,
    writes(types.float64, 4),
    writes(types.float64, 2),
    writes(types.int64, 3),
)
def flip_blocks(
    sums: Floats,
    least_variances: Floats,
    weights: Floats,
    half_signs: Floats,
    quantum: float,
    moments: Floats,
    statistics: Floats,
    ranks: Integers,
) -> None:
    """Fill the last three arrays from `sums[row, scale, feature, block]` and `weights[row, scale]`.

    A word multiplies the blocks of its half, from the outside in, by `half_signs[block, word]`.
    `moments[:, row, scale, feature]` gets the sum of the blocks and that of their squares.
    `statistics[row, flip]`, unless it has no rows, gets the statistic in multiples of `quantum`,
    for each early word with each late word. `ranks[:, row, test]` is as in `rank_flips`, for all
    scales together and then for each alone.
    """
    rows, scales, count, _ = sums.shape
    shares, spare = np.empty((2 * count, len(half_signs))), np.empty(2 * count * WORDS, np.float32)
    halves = aligned_zeros((3, 2 * count, WORDS), np.float64)
    tests = aligned_zeros((2, WORDS * WORDS), np.float64)
    exponents, early, late, alone, together = halves[0], halves[1], halves[2], tests[0], tests[1]
    for row in range(rows):
        for flip in range(len(together)):
            together[flip] = 0.0
        for scale in range(scales):
            totals, squares = moments[0, row, scale], moments[1, row, scale]
            _split(sums[row, scale], least_variances[row], totals, squares, shares)
            _multiply(shares, half_signs, exponents)
            # cosh(a + b) splits into products, so the exponentials of a half serve all its flips.
            factor = 4.0**_HEADROOM / (2 * count)
            _rise_and_fall(exponents[:count].reshape(-1), factor, spare, early.reshape(-1))
            _rise_and_fall(exponents[count:].reshape(-1), 1.0, spare, late.reshape(-1))
            _multiply(early.T, late, alone.reshape(WORDS, WORDS))
            ranks[0, row, 1 + scale], ranks[1, row, 1 + scale] = _rank(alone)
            weight = weights[row, scale]
            for flip in range(len(together)):
                together[flip] += weight * alone[flip]
        ranks[0, row, 0], ranks[1, row, 0] = _rank(together)
        if len(statistics):
            for flip in range(len(together)):
                statistics[row, flip] = np.rint(together[flip] / quantum) * quantum


@entry(reads(types.float64, 2), writes(types.int64, 2))
def rank_flips(statistics: Floats, ranks: Integers) -> None:
    """Fill `ranks[:, row]` with how many of a row's statistics reach its first, and exceed it."""
    for row in range(len(statistics)):
        ranks[0, row], ranks[1, row] = _rank(statistics[row])


@entry(
    _STRIDED_SUMS,
    reads(types.float64, 2),
    reads(types.float64, 2),
    reads(types.float64, 3),
    reads(types.int64),
    writes(types.float64, 4),
)
def distant_products(
    sums: Floats, points: Floats, weights: Floats, are_distant: Floats, rules: Integers, out: Floats
) -> None:
    """Multiply each block by the blocks far from it, and divide by the row's points.

    `out[row, test, :, block]` gets the mean of that over the features of `sums`, and then the same
    for `points[row, block]`. The tests are all scales together, and then each alone.
    `are_distant[rules[row], block, other]` is 1 or 0, and is padded to `WORDS` columns.
    """
    rows, scales, count, blocks = sums.shape
    spare = aligned_zeros((count, WORDS), np.float64)
    for row in range(rows):
        mask, together, gain = are_distant[rules[row]], out[row, 0], 1 / max(sum_of(points[row]), 1)
        _mean_products(points[row : row + 1], mask, gain, spare, together[1])
        for block in range(blocks):
            together[0, block] = 0.0
        for scale in range(scales):
            alone = out[row, 1 + scale]
            _mean_products(sums[row, scale], mask, gain, spare, alone[0])
            for block in range(blocks):
                together[0, block] += weights[row, scale] * alone[0, block]
                alone[1, block] = together[1, block]


@strict_kernel
def _mean_products(sums: Floats, mask: Floats, gain: float, spare: Floats, out: Floats) -> None:
    _multiply(sums, mask, spare)
    gain /= len(sums)
    for block in range(len(out)):
        total = 0.0
        for k in range(len(sums)):
            total += sums[k, block] * spare[k, block]
        out[block] = gain * total


@strict_kernel
def _split(
    sums: Floats, least_variance: float, totals: Floats, squares: Floats, shares: Floats
) -> None:
    """Fill `shares[half and feature, block]` with what each block adds to the tilted z."""
    count, blocks = sums.shape
    for k in range(count):
        total = square = 0.0
        for block in range(blocks):
            total += sums[k, block]
            square += sums[k, block] * sums[k, block]
        totals[k], squares[k] = total, square
    for k in range(count):
        gain = _TILT / math.log(2.0) / math.sqrt(max(squares[k], least_variance))
        for block in range(shares.shape[1]):
            shares[k, block] = gain * sums[k, block]
            shares[count + k, block] = gain * sums[k, np.uint64(blocks - 1 - block)]


@kernel
def _multiply(left: Floats, right: Floats, out: Floats) -> None:
    """`out = left @ right`, two rows at a time: one row's sums would wait on each other."""
    for row in range(0, len(left), 2):
        other = min(row + 1, len(left) - 1)
        first = second = zero_tuple(_VECTORS_OF_WORDS, DOUBLES)
        for term in range(len(right)):
            terms = as_tuple(right[term], first, 0)
            first = add_scaled(first, left[row, term], terms)
            second = add_scaled(second, left[other, term], terms)
        store(first, out[row])
        store(second, out[other])


@strict_kernel
def _rise_and_fall(exponents: Floats, factor: float, spare: Singles, out: Floats) -> None:
    """Fill `out` with the factor times each 2^(e - headroom), then times each 2^(-e - headroom)."""
    falling = spare[len(exponents) :]
    for i in range(len(exponents)):
        spare[i], falling[i] = _HEADROOM - exponents[i], _HEADROOM + exponents[i]
    for i in range(len(spare)):
        spare[i] = half_to_the(spare[i])
    for i in range(len(spare)):
        out[i] = factor * spare[i]


@kernel
def _rank(statistics: Floats) -> tuple[int, int]:
    low, high = statistics[0] * (1.0 - _TIE), statistics[0] * (1.0 + _TIE)
    reaching = exceeding = 0
    for flip in range(len(statistics)):
        reaching += statistics[flip] >= low
        exceeding += statistics[flip] > high
    return reaching, exceeding
