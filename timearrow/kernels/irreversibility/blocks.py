"""The arithmetic of the test of irreversibility, on features summed in blocks of time."""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers, Singles
from timearrow.kernels.compiler import VALUES, entry, inlined, kernel, reads, strict_kernel, writes
from timearrow.kernels.simd.algebra import mix
from timearrow.kernels.simd.exponential import half_to_the
from timearrow.kernels.simd.lanes import WIDTH
from timearrow.kernels.simd.tuples import store, zero_tuple

# How many ways a half of the blocks is flipped.
_WORDS = 32
_LANES_OF_WORDS = _WORDS // WIDTH
# The statistic is a weighted mean of cosh(2 z): a Bayes factor for one z having a mean of ±2.
_TILT = 2.0
# In powers of 2, no half of the blocks adds more than this to the tilted z.
_HEADROOM = 10.0
# Statistics this close are equal but for rounding.
_TIE = 1e-5


@entry(
    types.Array(types.float64, 3, "A", readonly=True),
    VALUES,
    reads(types.float64, 2),
    reads(types.float64, 2),
    writes(types.float64, 3),
    writes(types.int64, 2),
)
def flip_blocks(
    sums: Floats,
    least_variances: Floats,
    weights: Floats,
    half_signs: Floats,
    statistics: Floats,
    ranks: Integers,
) -> None:
    """Fill the last two arrays from `sums[row, feature, block]` and `weights[row, feature]`.

    A word multiplies the blocks of its half, from the outside in, by `half_signs[block, word]`.
    `statistics[row, early word, late word]` gets the statistic under that flip, unless it has a
    single row, which is then scratch space. `ranks` is as in `rank_flips`.
    """
    _, features, blocks = sums.shape
    values, shares = np.empty(blocks), np.empty((2, len(half_signs)))
    powers, spare = np.empty((2, 2 * features, _WORDS)), np.empty(2 * features * _WORDS, np.float32)
    early = np.empty((_WORDS, 2 * features))
    for row in range(len(sums)):
        for feature in range(features):
            squares = 0.0
            for block in range(blocks):
                value = values[block] = sums[row, feature, block]
                squares += value * value
            scale = _TILT / math.log(2.0) / math.sqrt(max(squares, least_variances[row]))
            for block in range(len(half_signs)):
                shares[0, block] = scale * values[block]
                shares[1, block] = scale * values[blocks - 1 - block]
            for side in range(2):
                exponents = mix(shares[side], half_signs, zero_tuple(_LANES_OF_WORDS))
                store(exponents, powers[side, feature])
        flipped = statistics[min(row, len(statistics) - 1)]
        _combine_halves(powers, weights[row], early, spare, flipped)
        ranks[0, row], ranks[1, row] = _rank(flipped.reshape(-1))


@entry(reads(types.float64, 2), writes(types.int64, 2))
def rank_flips(statistics: Floats, ranks: Integers) -> None:
    """Fill `ranks[:, row]` with how many of a row's statistics reach its first, and exceed it."""
    for row in range(len(statistics)):
        ranks[0, row], ranks[1, row] = _rank(statistics[row])


@entry(
    types.Array(types.float64, 3, "A", readonly=True),
    reads(types.float64, 2),
    reads(types.int64),
    reads(types.int64),
    writes(types.float64, 2),
)
def distant_products(
    sums: Floats, weights: Floats, gaps: Integers, ends: Integers, out: Floats
) -> None:
    """Fill `out[row, block]` with its sums times those of the blocks over `gaps[row]` away.

    None of the first `ends[row]` blocks is multiplied with any of as many at the other end.
    """
    _, features, blocks = sums.shape
    totals = np.zeros(blocks + 1)
    for row in range(len(sums)):
        gap, end, products = gaps[row], ends[row], out[row]
        for block in range(blocks):
            products[block] = 0.0
        for feature in range(features):
            for block in range(blocks):
                totals[block + 1] = totals[block] + sums[row, feature, block]
            for block in range(blocks):
                first = end if block >= blocks - end else 0
                last = blocks - end if block < end else blocks
                before = totals[max(block - gap, first)] - totals[first]
                after = totals[last] - totals[min(block + gap + 1, last)]
                weighted = weights[row, feature] * sums[row, feature, block]
                products[block] += weighted * (before + after)


@kernel
def _rank(statistics: Floats) -> tuple[int, int]:
    low, high = statistics[0] * (1.0 - _TIE), statistics[0] * (1.0 + _TIE)
    reaching = exceeding = 0
    for flip in range(len(statistics)):
        reaching += statistics[flip] >= low
        exceeding += statistics[flip] > high
    return reaching, exceeding


@inlined
def _combine_halves(
    powers: Floats, weights: Floats, early: Floats, spare: Singles, statistics: Floats
) -> None:
    """cosh(a + b) splits into products, so the exponentials of each half serve all its flips."""
    for side in range(2):
        _rise_and_fall(powers[side].reshape(-1), spare)
    for term in range(2 * len(weights)):
        weight = weights[term % len(weights)] * 4.0**_HEADROOM / 2
        for word in range(_WORDS):
            early[word, term] = weight * powers[0, term, word]
    for word in range(_WORDS):
        store(mix(early[word], powers[1], zero_tuple(_LANES_OF_WORDS)), statistics[word])


@strict_kernel
def _rise_and_fall(powers: Floats, spare: Singles) -> None:
    """From exponents in the first half, to 2^(e - headroom) there and 2^(-e - headroom) after."""
    count = len(powers) // 2
    rising, falling = spare[:count], spare[count:]
    for i in range(count):
        rising[i], falling[i] = _HEADROOM - powers[i], _HEADROOM + powers[i]
    for i in range(count):
        rising[i], falling[i] = half_to_the(rising[i]), half_to_the(falling[i])
    for i in range(len(powers)):
        powers[i] = spare[i]
