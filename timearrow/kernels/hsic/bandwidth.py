"""The median of the non-zero squared distances between points, without listing the pairs.

A sample is `points[coordinate, index]`. One with a single coordinate must be sorted. Every distance
in this module is squared.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers, Singles
from timearrow.kernels.compiler import OFFSETS, entry, inlined, kernel, reads, writes

_SECANT_STEPS = 12
# The first guess is made on so many evenly ranked points.
_GUESS_POINTS = 64
# Near the median, 1% more pairs lie within a limit that is about this many percent higher.
_STRETCH = 2.7
# Rounded samples have many distances that differ only by rounding. Within this factor they tie.
_TIE = 1.0 + 1e-7
# Unsigned indices spare Numba the check for negative ones.
_ONE = np.uint64(1)
Indices = NDArray[np.uint64]


class _Work(NamedTuple):
    """Work arrays. The first three are kept between the counts on a line."""

    partners: Indices
    """The last point within the limit of each."""
    moving: Indices
    """The points whose partner has to be sought again, and how far each search has come."""
    gaps: Floats
    """The distances to the partner and to the point after it, and a spare row."""
    thinned: Singles


@entry(reads(types.float64, 3), OFFSETS, writes(types.float64))
def median_squared_distances(samples: Floats, sizes: Integers, medians: Floats) -> None:
    """Fill `medians` for the first `sizes` points of each sample: 0 if they all coincide."""
    room = samples.shape[2]
    work = _Work(
        np.empty(room, np.uint64),
        np.empty((2, room), np.uint64),
        np.empty((3, room)),
        np.empty(_GUESS_POINTS, np.float32),
    )
    for index in range(len(sizes)):
        medians[index] = _median(samples[index], sizes[index], work)


@inlined
def _median(points: Floats, size: int, work: _Work) -> float:
    """Search for the limit that holds half of the pairs, by the secant method in a bracket."""
    x = points[0, :size]
    # The factor is about right for Gaussian vectors.
    limit = _guess_median(x, work.thinned) * (2.2 * len(points) - 1.2)
    for i in range(size - 1):
        work.partners[i], work.gaps[0, i], work.gaps[1, i] = i, 0.0, (x[i + 1] - x[i]) ** 2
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
def _guess_median(x: Floats, thinned: Singles) -> float:
    """Only the search's speed depends on this."""
    size = min(len(x), _GUESS_POINTS)
    for i in range(size):
        thinned[i] = x[(2 * i + 1) * len(x) // (2 * size)] - x[len(x) // 2]
    limit = 0.5 * (x[3 * len(x) // 4] - x[len(x) // 4]) ** 2
    for _ in range(3):
        # Over the whole square, since rows of one length are quicker than half as many pairs.
        count, reach = np.float32(0.0), np.float32(math.sqrt(limit))
        for i in range(size):
            for j in range(size):
                count += np.float32(abs(thinned[i] - thinned[j]) <= reach)
        limit *= ((0.5 + 0.5 / len(x)) * size * size / count) ** _STRETCH
    return limit


@inlined
def _count_within(points: Floats, size: int, limit: float, work: _Work) -> tuple[int, float, float]:
    """The number of pairs within `limit`, and the nearest distances inside and outside it."""
    if len(points) == 1:
        return _count_on_line(points[0, :size], limit, work)
    return _count_in_space(points, limit, work.gaps[0, :size])


@kernel
def _count_in_space(points: Floats, limit: float, distances: Floats) -> tuple[int, float, float]:
    count, inside, outside = 0, _bits(0.0), _bits(math.inf)
    for i in range(len(distances)):
        for j in range(i):
            distances[j] = 0.0
        for axis in range(len(points)):
            values, here = points[axis], points[axis, i]
            for j in range(i):
                distances[j] += (here - values[j]) ** 2
        for j in range(i):
            bits = _bits(distances[j])
            within = bits <= _bits(limit)
            count += int(within)
            inside = max(inside, bits if within else _bits(0.0))
            outside = min(outside, _bits(math.inf) if within else bits)
    return count, _from_bits(inside), _from_bits(outside)


@kernel
def _count_on_line(x: Floats, limit: float, work: _Work) -> tuple[int, float, float]:
    """As the limit settles, few points need another partner.

    Those that do are bisected side by side, which leaves the processor no branch to mispredict.
    """
    partners, near, far, origins = work.partners, work.gaps[0], work.gaps[1], work.gaps[2]
    moving, reached, last = work.moving[0], work.moving[1], np.uint64(len(x) - 1)
    count = np.uint64(0)
    for i in range(len(x) - 1):
        moving[count] = i
        count += np.uint64((near[i] > limit) | (far[i] <= limit))
    for k in range(np.int64(count)):
        reached[k], origins[k] = moving[k], x[moving[k]]
    step = last + _ONE
    while step > _ONE:
        step = (step + _ONE) >> _ONE
        for k in range(np.int64(count)):
            probe = min(reached[k] + step, last)
            reached[k] += (probe - reached[k]) * np.uint64((x[probe] - origins[k]) ** 2 <= limit)
    for k in range(np.int64(count)):
        i, j = moving[k], reached[k]
        partners[i], near[i] = j, (x[j] - origins[k]) ** 2
        far[i] = (x[j + _ONE] - origins[k]) ** 2 if j < last else math.inf

    pairs, inside, outside = np.int64(0), _bits(0.0), _bits(math.inf)
    for i in range(len(x) - 1):
        pairs += np.int64(partners[i]) - i
        inside, outside = max(inside, _bits(near[i])), min(outside, _bits(far[i]))
    return int(pairs), _from_bits(inside), _from_bits(outside)


@kernel
def _bits(distance: float) -> Any:
    """Positive floats are ordered as their bits are, and only integers' extremes are vectorised."""
    return np.float64(distance).view(np.int64)


@kernel
def _from_bits(bits: Any) -> float:
    return np.int64(bits).view(np.float64)
