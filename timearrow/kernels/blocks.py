"""The arithmetic of the test of irreversibility, on features summed in blocks of time."""

import math

import numpy as np
from numba import types

from timearrow.kernels.algebra import dot, mix
from timearrow.kernels.arrays import Floats, Singles
from timearrow.kernels.compiler import VALUES, entry, reads, strict_kernel, writes
from timearrow.kernels.exponential import half_to_the
from timearrow.kernels.lanes import WIDTH
from timearrow.kernels.tuples import store, zero_tuple

# How many ways a half of the blocks is flipped.
_WORDS = 32
_LANES_OF_WORDS = _WORDS // WIDTH
# The statistic is a weighted mean of cosh(2 z): a Bayes factor for one z having a mean of ±2.
_TILT = 2.0
# In powers of 2, no half of the blocks adds more than this to the tilted z.
_HEADROOM = 10.0


@entry(reads(types.float64, 3), VALUES, VALUES, reads(types.float64, 2), writes(types.float64, 3))
def flip_blocks(
    sums: Floats, least_variances: Floats, weights: Floats, half_signs: Floats, out: Floats
) -> None:
    """Fill `out[row, early word, late word]` with the statistic of `sums[row, feature, block]`.

    A word multiplies the blocks of its half, from the outside in, by `half_signs[block, word]`.
    """
    features, half = len(weights), len(half_signs)
    shares, early = np.empty((2, half)), np.empty((_WORDS, 2 * features))
    powers, spare = np.empty((2, 2 * features, _WORDS)), np.empty(2 * features * _WORDS, np.float32)
    zeros = zero_tuple(_LANES_OF_WORDS)
    for row in range(len(sums)):
        for feature in range(features):
            values = sums[row, feature]
            variance = max(dot(values, values), least_variances[row])
            scale = _TILT / math.log(2.0) / math.sqrt(variance)
            for block in range(half):
                shares[0, block] = scale * values[block]
                shares[1, block] = scale * values[-1 - block]
            for side in range(2):
                store(mix(shares[side], half_signs, zeros), powers[side, feature])
        # cosh(a + b) splits into products, so the exponentials of each half serve all its flips.
        for side in range(2):
            _rise_and_fall(powers[side].reshape(-1), spare)
        for term in range(2 * features):
            weight = weights[term % features] * 4.0**_HEADROOM / 2
            for word in range(_WORDS):
                early[word, term] = weight * powers[0, term, word]
        for word in range(_WORDS):
            store(mix(early[word], powers[1], zeros), out[row, word])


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
