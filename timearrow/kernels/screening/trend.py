"""Measures a window's trend, and takes it out."""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, kernel, writes
from timearrow.kernels.simd.algebra import dot

# A higher degree would swallow an oscillation of two cycles.
_MAX_DEGREE = 6
# Each degree must cut the drift by this factor. For a random walk, chance gives 1.03.
_GAIN = 1.1
_DRIFT_BLOCKS = 21


@entry(VALUES, OFFSETS, writes(types.float64))
def correlate_with_time(values: Floats, offsets: Integers, out: Floats) -> None:
    """Fill `out[window]`, from standardised values."""
    for window in range(len(out)):
        x, moment = values[offsets[window] : offsets[window + 1]], 0.0
        n = len(x)
        for t in range(n):
            moment += (t - (n - 1) / 2) * x[t]
        out[window] = moment / (n * math.sqrt((n * n - 1) / 12))


@entry(VALUES, OFFSETS, writes(types.float64, 2))
def block_means(values: Floats, offsets: Integers, out: Floats) -> None:
    """Fill `out[window, block]` with the means of equal blocks."""
    for window in range(len(out)):
        _block_means(values[offsets[window] : offsets[window + 1]], out[window])


@entry(writes(types.float64), OFFSETS)
def remove_trends(values: Floats, offsets: Integers) -> None:
    """Subtract from each standardised window the polynomial, if any, that best steadies it.

    Least squares alone would also bend the window around an outlier or a jump, which adds drift.
    """
    means = np.empty(_DRIFT_BLOCKS)
    for window in range(len(offsets) - 1):
        x = values[offsets[window] : offsets[window + 1]]
        n = len(x)
        rest, previous, current = x.copy(), np.zeros(n), np.ones(n)
        least = _drift(x, means)
        for k in range(_MAX_DEGREE):
            # Gram's polynomials, which are orthogonal on evenly spaced points.
            back = k * k * (1.0 - (k / n) ** 2) / (4.0 * k * k - 1.0)
            for t in range(n):
                following = (2 * t + 1 - n) / n * current[t] - back * previous[t]
                previous[t], current[t] = current[t], following
            slope = dot(rest, current) / dot(current, current)
            for t in range(n):
                rest[t] -= slope * current[t]
            drift = _drift(rest, means)
            if drift * _GAIN ** (k + 1) < least:
                least = drift * _GAIN ** (k + 1)
                for t in range(n):
                    x[t] = rest[t]


@kernel
def _drift(x: Floats, means: Floats) -> float:
    """How far the mean moves from block to block, in all."""
    _block_means(x, means)
    total = 0.0
    for block in range(1, len(means)):
        total += abs(means[block] - means[block - 1])
    return total


@kernel
def _block_means(x: Floats, means: Floats) -> None:
    """A point on an edge is shared, so that reversal only reverses the means."""
    n, blocks = len(x), len(means)
    start, carried = 0, 0.0
    for block in range(blocks):
        stop, part = divmod((block + 1) * n, blocks)
        total = -carried
        for t in range(start, stop):
            total += x[np.uint64(t)]  # Unsigned, so that no test for wrapping slows the loop.
        start, carried = stop, x[stop] * part / blocks if part else 0.0
        means[block] = (total + carried) * blocks / n
