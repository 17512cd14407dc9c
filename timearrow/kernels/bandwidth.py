"""The exact median of the non-zero squared distances between points, without listing the pairs.

A sample is `points[coordinate, index]`. One with a single coordinate must be sorted.
"""

import math

import numpy as np
from numba import types

from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, entry, kernel, reads, writes

_SECANT_STEPS = 12
# Unsigned indices spare Numba the check for negative ones.
_ONE = np.uint64(1)


@entry(reads(types.float64, 3), OFFSETS, writes(types.float64))
def median_squared_distances(samples: Floats, sizes: Integers, medians: Floats) -> None:
    """Fill `medians` for the first `sizes` points of each sample: 0 if they all coincide."""
    partners, gaps = np.empty(samples.shape[2], np.int64), np.empty((2, samples.shape[2]))
    for index in range(len(sizes)):
        medians[index] = _median(samples[index], partners[: sizes[index]], gaps)


@kernel
def _median(points: Floats, partners: Integers, gaps: Floats) -> float:
    """Search for the radius that holds half of the pairs, by the secant method in a bracket."""
    size = len(partners)
    for i in range(size):
        partners[i], gaps[0, i], gaps[1, i] = i, 0.0, 0.0
    ties, _, low = _count_within(points, 0.0, partners, gaps)
    apart = size * (size - 1) // 2 - ties
    if apart == 0:
        return 0.0
    rank, high = ties + (apart + 1) // 2, math.inf
    last_radius, last_count, spacing, steps = 0.0, ties, 0.0, 0
    # For Gaussian points this is the answer.
    radius = max(low, 0.707 * abs(points[0, 3 * size // 4] - points[0, size // 4]))
    while True:
        count, inside, outside = _count_within(points, radius, partners, gaps)
        if count == rank:
            return inside**2 if apart % 2 else (inside**2 + outside**2) / 2
        low, high = (outside, high) if count < rank else (low, inside)
        if low >= high:
            return high**2
        # Over a few pairs, the spacing of distances is too noisy to go by.
        if steps == 0 or abs(count - last_count) > 100:
            spacing = (radius - last_radius) / (count - last_count)
        guess = radius + (rank - count) * spacing
        last_radius, last_count, steps = radius, count, steps + 1
        if not (steps < _SECANT_STEPS and 0.0 < guess < high):
            guess = math.sqrt(low) * math.sqrt(min(high, 16.0 * low))
        radius = guess if low < guess < high else low


@kernel
def _count_within(
    points: Floats, radius: float, partners: Integers, gaps: Floats
) -> tuple[int, float, float]:
    """The number of pairs within `radius`, and the nearest distances inside and outside it."""
    if len(points) == 1:
        return _count_on_line(points[0], radius, partners, gaps)
    count, inside, outside = 0, 0.0, math.inf
    for i in range(len(partners)):
        for j in range(i):
            square = 0.0
            for axis in range(len(points)):
                square += (points[axis, i] - points[axis, j]) ** 2
            distance = math.sqrt(square)
            within = distance <= radius
            count += within
            inside = max(inside, distance if within else 0.0)
            outside = min(outside, math.inf if within else distance)
    return count, inside, outside


@kernel
def _count_on_line(
    x: Floats, radius: float, partners: Integers, gaps: Floats
) -> tuple[int, float, float]:
    """`partners[i]` is the last point within reach of point i, `gaps[:, i]` how far it and the next
    one are. As the radius settles, few of them need to move.
    """
    last = len(partners) - 1
    near, far = gaps[0], gaps[1]
    count, inside, outside, j = 0, 0.0, math.inf, np.uint64(0)
    for i in range(last):
        if not near[i] <= radius < far[i]:
            j = max(j, np.uint64(partners[i]))
            while x[j] - x[i] > radius:
                j -= _ONE
            while j < np.uint64(last) and x[j + _ONE] - x[i] <= radius:
                j += _ONE
            partners[i], near[i] = j, x[j] - x[i]
            far[i] = x[j + _ONE] - x[i] if j < np.uint64(last) else math.inf
        count += partners[i] - i
        inside = near[i] if near[i] > inside else inside
        outside = far[i] if far[i] < outside else outside
    return count, inside, outside
