"""The exact median of the non-zero squared distances between points, without listing the pairs.

A sample is `points[coordinate, index]`. One with a single coordinate must be sorted.
"""

import math

import numpy as np
from numba import types

from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, entry, kernel, reads, writes

_SECANT_STEPS = 12


@entry(reads(types.float64, 3), OFFSETS, writes(types.float64))
def median_squared_distances(samples: Floats, sizes: Integers, medians: Floats) -> None:
    """Fill `medians` for the first `sizes` points of each sample: 0 if they all coincide."""
    partners = np.empty(samples.shape[2], np.int64)
    for index in range(len(sizes)):
        medians[index] = _median(samples[index], partners[: sizes[index]])


@kernel
def _median(points: Floats, partners: Integers) -> float:
    """Search for the radius that holds half of the pairs, by the secant method in a bracket."""
    size = len(partners)
    for i in range(size):
        partners[i] = i
    ties, _, low = _count_within(points, 0.0, partners)
    apart = size * (size - 1) // 2 - ties
    if apart == 0:
        return 0.0
    rank, high = ties + (apart + 1) // 2, math.inf
    last_radius, last_count, steps = 0.0, ties, 0
    # For Gaussian points this is the answer.
    radius = max(low, 0.707 * abs(points[0, 3 * size // 4] - points[0, size // 4]))
    while True:
        count, inside, outside = _count_within(points, radius, partners)
        if count == rank:
            return inside**2 if apart % 2 else (inside**2 + outside**2) / 2
        low, high = (outside, high) if count < rank else (low, inside)
        if low >= high:
            return high**2
        guess = radius + (rank - count) * (radius - last_radius) / (count - last_count)
        last_radius, last_count, steps = radius, count, steps + 1
        if not (steps < _SECANT_STEPS and 0.0 < guess < high):
            guess = math.sqrt(low) * math.sqrt(min(high, 16.0 * low))
        radius = guess if low < guess < high else low


@kernel
def _count_within(points: Floats, radius: float, partners: Integers) -> tuple[int, float, float]:
    """The number of pairs within `radius`, and the nearest distances inside and outside it."""
    if len(points) == 1:
        return _count_on_line(points[0], radius, partners)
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
def _count_on_line(x: Floats, radius: float, partners: Integers) -> tuple[int, float, float]:
    """`partners[i]` is the last point within reach of point i. It moves little between calls."""
    last = len(partners) - 1
    count, inside, outside, j = 0, 0.0, math.inf, 0
    for i in range(last):
        j = max(j, partners[i], i)
        while x[j] - x[i] > radius:
            j -= 1
        while j < last and x[j + 1] - x[i] <= radius:
            j += 1
        partners[i] = j
        count += j - i
        inside = max(inside, x[j] - x[i])
        if j < last:
            outside = min(outside, x[j + 1] - x[i])
    return count, inside, outside
