"""The median of the non-zero squared distances between points, without listing the pairs.

A sample is `points[coordinate, index]`. One with a single coordinate must be sorted. Every distance
in this module is squared.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import typeof, types
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, entry, inlined, kernel, reads, strict_kernel, writes
from timearrow.kernels.simd.algebra import dot, from_rank, mean, rank_of

_SECANT_STEPS = 12
# The first guess is improved on so many evenly ranked points, and again on the next number.
_GUESS_POINTS = (32, 32, 128)
# Near the median, 1% more pairs lie within a limit that is about this many percent higher.
_STRETCH = 2.7
# Rounded samples have many distances that differ only by rounding. Within this factor they tie.
_TIE = 1.0 + 1e-7
# Points closer than this coincide, since the square of their distance would round to 0.
_CLOSEST = 1e-150
# Taking this share from a float gives the float before it.
_EPSILON = 1.2e-16
# Unsigned indices spare Numba the check for negative ones.
_ONE = np.uint64(1)
Indices = NDArray[np.uint64]


class _Work(NamedTuple):
    """The work arrays of a count on a line. The first three are kept from one count to the next."""

    partners: Indices
    """The last point within the limit of each."""
    near: Floats
    """The distance to that partner."""
    far: Floats
    """The distance to the point after it."""
    moving: Indices
    """The numbers of the points whose partner is being sought."""
    targets: Floats
    """The greatest value within the limit of each."""
    reached: Indices
    """How far each search has come."""


def _empty_work(size: int) -> _Work:
    indices, floats = np.empty((3, size), np.uint64), np.empty((3, size))
    return _Work(indices[0], floats[0], floats[1], indices[1], floats[2], indices[2])


def median_squared_distances(samples: Floats, sizes: Integers, medians: Floats) -> None:
    """Fill `medians` for the first `sizes` points of each sample: 0 if they all coincide."""
    _fill_medians(samples, sizes, medians, _empty_work(samples.shape[2]))


@entry(
    reads(types.float64, 3), OFFSETS, writes(types.float64), typeof(_empty_work(1)), allocates=False
)
def _fill_medians(samples: Floats, sizes: Integers, medians: Floats, work: _Work) -> None:
    for index in range(len(sizes)):
        medians[index] = _median(samples[index], sizes[index], work)


@inlined
def _median(points: Floats, size: int, work: _Work) -> float:
    """Search for the limit that holds half of the pairs, by the secant method in a bracket."""
    x = points[0, :size]
    if len(points) == 1:
        limit = _guess_median(x, work)
    else:
        limit = 2.0 * len(points) * (dot(x, x) / size - mean(x) ** 2)
    for i in range(size - 1):
        work.partners[i], work.near[i], work.far[i] = i, 0.0, (x[i + 1] - x[i]) ** 2
    ties, _, low = _count_within(points, size, 0.0, work)
    apart = size * (size - 1) // 2 - ties
    if apart == 0:
        return 0.0
    rank, high = ties + (apart + 1) // 2, math.inf
    limit = limit if low < limit < high else low
    last_limit, last_count, spacing, steps = 0.0, 0, _STRETCH * limit / (rank - ties), 0
    while True:
        count, inside, outside = _count_within(points, size, limit, work)
        if count == rank:
            return inside if apart % 2 else (inside + outside) / 2
        if count == rank - 1 and apart % 2:
            return outside
        low, high = (outside, high) if count < rank else (low, inside)
        if low * _TIE >= high:
            return high
        # Over a few pairs, the spacing of distances is too noisy to go by.
        if steps > 0 and abs(count - last_count) > 100:
            spacing = (limit - last_limit) / (count - last_count)
        guess = limit + (rank - count) * spacing
        last_limit, last_count, steps = limit, count, steps + 1
        if not (steps < _SECANT_STEPS and 0.0 < guess < high):
            guess = math.sqrt(low) * math.sqrt(min(high, 256.0 * low))
        limit = guess if low * _TIE < guess < high / _TIE else low * _TIE


@kernel
def _guess_median(x: Floats, work: _Work) -> float:
    """Only the search's speed depends on this."""
    n = len(x)
    limit = 0.5 * (x[3 * n // 4] - x[n // 4]) ** 2
    for most in _GUESS_POINTS:
        count, pairs = min(n, most), 1.0
        for k in range(count):
            work.moving[k] = int((k + 0.5) * n / count)
        _find_partners(x, limit, count, work)
        for k in range(count):
            pairs += float(work.reached[k] - work.moving[k])
        limit *= (count * (n - 1) / 4 / pairs) ** _STRETCH
    return limit


@inlined
def _count_within(points: Floats, size: int, limit: float, work: _Work) -> tuple[int, float, float]:
    """The number of pairs within `limit`, and the nearest distances inside and outside it."""
    if len(points) == 1:
        return _count_on_line(points[0, :size], limit, work)
    return _count_in_space(points, limit, work.near[:size])


@kernel
def _count_in_space(points: Floats, limit: float, distances: Floats) -> tuple[int, float, float]:
    count, inside, outside = 0, rank_of(0.0), rank_of(math.inf)
    for i in range(len(distances)):
        for j in range(i):
            distances[j] = 0.0
        for axis in range(len(points)):
            values, here = points[axis], points[axis, i]
            for j in range(i):
                distances[j] += (here - values[j]) ** 2
        for j in range(i):
            ranked = rank_of(distances[j])
            within = ranked <= rank_of(limit)
            count += int(within)
            inside = max(inside, ranked if within else rank_of(0.0))
            outside = min(outside, rank_of(math.inf) if within else ranked)
    return count, from_rank(inside), from_rank(outside)


@kernel
def _count_on_line(x: Floats, limit: float, work: _Work) -> tuple[int, float, float]:
    """As the limit settles, few points need another partner."""
    partners, near, far, moving, _, reached = work
    count, last = np.uint64(0), np.uint64(len(x) - 1)
    for i in range(len(x) - 1):
        reached[i] = (near[i] > limit) | (far[i] <= limit)
    for i in range(len(x) - 1):
        moving[count] = i
        count += reached[i]
    _find_partners(x, limit, int(np.int64(count)), work)
    for k in range(np.int64(count)):
        i, j = moving[k], reached[k]
        partners[i], near[i] = j, (x[j] - x[i]) ** 2
        far[i] = (x[j + _ONE] - x[i]) ** 2 if j < last else math.inf

    pairs, inside, outside = np.int64(0), rank_of(0.0), rank_of(math.inf)
    for i in range(len(x) - 1):
        pairs += np.int64(partners[i]) - i
        inside, outside = max(inside, rank_of(near[i])), min(outside, rank_of(far[i]))
    return int(pairs), from_rank(inside), from_rank(outside)


@strict_kernel
def _find_partners(x: Floats, limit: float, count: int, work: _Work) -> None:
    """Bisect for the first `count` moving points side by side, with no branch to mispredict."""
    targets, reached, reach = work.targets, work.reached, max(math.sqrt(limit), _CLOSEST)
    for k in range(count):
        origin = x[work.moving[k]]
        # Rounded down, so that every point up to it is within reach.
        target = origin + reach
        targets[k] = target - _EPSILON * abs(target) if target - origin > reach else target
        reached[k] = 0
    left = np.uint64(len(x))
    while left > _ONE:
        half = left >> _ONE
        later, left = x[half:], left - half
        for k in range(count):
            reached[k] += half * np.uint64(later[reached[k]] <= targets[k])
