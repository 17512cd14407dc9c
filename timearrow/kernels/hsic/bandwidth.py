"""The exact median of the non-zero squared distances between points, without listing the pairs.

A sample is `points[coordinate, index]`. One with a single coordinate must be sorted. Every distance
in this module is squared.
"""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, entry, inlined, kernel, reads, writes

_SECANT_STEPS = 12
# The first guess is made on one point in so many.
_THINNING = 8
# Near the median, 1% more pairs lie within a limit that is about this many percent higher.
_STRETCH = 2.7
# Unsigned indices spare Numba the check for negative ones.
_ONE = np.uint64(1)


@entry(reads(types.float64, 3), OFFSETS, writes(types.float64))
def median_squared_distances(samples: Floats, sizes: Integers, medians: Floats) -> None:
    """Fill `medians` for the first `sizes` points of each sample: 0 if they all coincide."""
    partners, gaps = np.empty(samples.shape[2], np.int64), np.empty((2, samples.shape[2]))
    for index in range(len(sizes)):
        medians[index] = _median(samples[index], partners[: sizes[index]], gaps)


@inlined
def _median(points: Floats, partners: Integers, gaps: Floats) -> float:
    """Search for the limit that holds half of the pairs, by the secant method in a bracket."""
    size = len(partners)
    # The factor is about right for Gaussian vectors.
    limit = _guess_median(points[0, :size], gaps[0]) * (2.2 * len(points) - 1.2)
    for i in range(size):
        partners[i], gaps[0, i], gaps[1, i] = i, 0.0, 0.0
    ties, _, low = _count_within(points, 0.0, partners, gaps)
    apart = size * (size - 1) // 2 - ties
    if apart == 0:
        return 0.0
    rank, high = ties + (apart + 1) // 2, math.inf
    limit = limit if low < limit < high else low
    last_limit, last_count, spacing, steps = 0.0, 0, _STRETCH * limit / (rank - ties), 0
    while True:
        count, inside, outside = _count_within(points, limit, partners, gaps)
        if count == rank:
            return inside if apart % 2 else (inside + outside) / 2
        low, high = (outside, high) if count < rank else (low, inside)
        if low >= high:
            return high
        # Over a few pairs, the spacing of distances is too noisy to go by.
        if steps > 0 and abs(count - last_count) > 100:
            spacing = (limit - last_limit) / (count - last_count)
        guess = limit + (rank - count) * spacing
        last_limit, last_count, steps = limit, count, steps + 1
        if not (steps < _SECANT_STEPS and 0.0 < guess < high):
            guess = math.sqrt(low) * math.sqrt(min(high, 256.0 * low))
        limit = guess if low < guess < high else low


@kernel
def _guess_median(x: Floats, thinned: Floats) -> float:
    """Only the search's speed depends on this."""
    size = len(x) // _THINNING
    for i in range(size):
        thinned[i] = x[(2 * i + 1) * len(x) // (2 * size)]
    limit = 0.5 * (x[3 * len(x) // 4] - x[len(x) // 4]) ** 2
    for _ in range(3):
        count = 0
        for i in range(size):
            for j in range(i):
                count += (thinned[i] - thinned[j]) ** 2 <= limit
        limit *= ((0.5 + 0.5 / len(x)) * size * size / (2 * count + size)) ** _STRETCH
    return limit


@inlined
def _count_within(
    points: Floats, limit: float, partners: Integers, gaps: Floats
) -> tuple[int, float, float]:
    """The number of pairs within `limit`, and the nearest distances inside and outside it."""
    if len(points) == 1:
        return _count_on_line(points[0], limit, partners, gaps)
    return _count_in_space(points, limit, gaps[0, : len(partners)])


@kernel
def _count_in_space(points: Floats, limit: float, distances: Floats) -> tuple[int, float, float]:
    # Positive floats are ordered as their bits are, and only integers' extremes are vectorised.
    nearest, farthest = np.float64(limit).view(np.int64), np.float64(math.inf).view(np.int64)
    count, inside, outside = 0, np.int64(0), farthest
    for i in range(len(distances)):
        for j in range(i):
            distances[j] = 0.0
        for axis in range(len(points)):
            values, here = points[axis], points[axis, i]
            for j in range(i):
                distances[j] += (here - values[j]) ** 2
        for j in range(i):
            bits = np.float64(distances[j]).view(np.int64)
            within = bits <= nearest
            count += int(within)
            inside = max(inside, bits if within else np.int64(0))
            outside = min(outside, farthest if within else bits)
    return count, np.int64(inside).view(np.float64), np.int64(outside).view(np.float64)


@kernel
def _count_on_line(
    x: Floats, limit: float, partners: Integers, gaps: Floats
) -> tuple[int, float, float]:
    """`partners[i]` is the last point within reach of point i, `gaps[:, i]` how far it and the next
    one are. As the limit settles, few of them need to move.
    """
    last = len(partners) - 1
    near, far = gaps[0], gaps[1]
    count, inside, outside, j = 0, 0.0, math.inf, np.uint64(0)
    for i in range(last):
        if not near[i] <= limit < far[i]:
            j, here = max(j, np.uint64(partners[i])), x[i]
            while (x[j] - here) ** 2 > limit:
                j -= _ONE
            while j < np.uint64(last) and (x[j + _ONE] - here) ** 2 <= limit:
                j += _ONE
            partners[i], near[i] = j, (x[j] - here) ** 2
            far[i] = (x[j + _ONE] - here) ** 2 if j < np.uint64(last) else math.inf
        count += partners[i] - i
        inside = near[i] if near[i] > inside else inside
        outside = far[i] if far[i] < outside else outside
    return count, inside, outside
