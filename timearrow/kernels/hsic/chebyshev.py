"""Approximates the kernel sums on a Chebyshev grid, for pairs near the median.

A Gaussian kernel is smooth, so over a few bandwidths it is all but a polynomial in each point. A
sum over points then equals a weighted sum over that polynomial's nodes. Pairs outside the grid are
outliers and stay as they are. So are all pairs of vectors, and all of a small sample.
"""

import numpy as np

from timearrow.core.arrays import Floats, Singles
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.algebra import first_lanes, inner_products, mean
from timearrow.kernels.simd.lanes import SINGLE_WIDTH, SINGLES, as_type
from timearrow.kernels.simd.memory import lanes_at, put_lanes, stack_lanes

NODES = 24
# With the kernel 2^-distance², its square is interpolated to 1e-5, and itself to rounding.
_REACH = 3.0
_CHEBYSHEV = _REACH * np.cos(np.pi * (np.arange(NODES) + 0.5) / NODES)
# Shifted to put a node on 0, the sample's middle.
_MIDDLE = -_CHEBYSHEV[NODES // 2]
_PLACES = (_MIDDLE + _CHEBYSHEV).astype(np.float32)
_SCALES = (1 / np.prod(_PLACES[:, None] - _PLACES + np.eye(NODES), axis=1)).astype(np.float32)
# If more than this share tie there, the centred kernel is too small to bear any interpolation.
_MOSTLY = 0.75
# So many pairs at a time stay in the cache, and their float32 sums are exact enough.
PAIRS_AT_ONCE = 256


@inlined
def summarise(
    x: Floats, y: Floats, m: int, x_points: Floats, y_points: Floats, joint: Floats, work: Singles
) -> int:
    """Fill the points with the nodes and then the outliers, and return how many those are together.

    `joint[g, h]` gets the grid's weight at x's node g and y's node h. Samples and points are
    indexed [coordinate, pair], and `work` is 2 by NODES + 1 by PAIRS_AT_ONCE.
    """
    for g in range(NODES):
        for axis in range(len(x)):
            x_points[axis, g] = _PLACES[g]
        for axis in range(len(y)):
            y_points[axis, g] = _PLACES[g]
        for h in range(NODES):
            joint[g, h] = 0.0
    if len(x) > 1 or len(y) > 1 or m <= 2 * NODES:
        _copy_after_nodes(x, m, x_points)
        _copy_after_nodes(y, m, y_points)
        return NODES + m
    (x_low, x_high), (y_low, y_high) = _extent(x[0, :m]), _extent(y[0, :m])
    count = np.uint64(NODES)
    for start in range(0, m, PAIRS_AT_ONCE):
        xs, ys, gridded = x[0, start : min(start + PAIRS_AT_ONCE, m)], y[0, start:], np.uint64(0)
        for i in range(len(xs)):
            # Written to both lists and kept in one, since a branch would often be mispredicted.
            work[0, NODES, gridded] = x_points[0, count] = xs[i]
            work[1, NODES, gridded] = y_points[0, count] = ys[i]
            inside = (x_low <= xs[i]) & (xs[i] <= x_high) & (y_low <= ys[i]) & (ys[i] <= y_high)
            gridded, count = gridded + np.uint64(inside), count + np.uint64(not inside)
        used = int(np.int64(gridded))
        _weigh_nodes(work[0], used)
        _weigh_nodes(work[1], used)
        inner_products(work[0, :NODES], work[1, :NODES], used, joint)
    return int(np.int64(count))


@kernel
def _copy_after_nodes(sample: Floats, m: int, points: Floats) -> None:
    for axis in range(len(sample)):
        for i in range(m):
            points[axis, NODES + i] = sample[axis, i]


@kernel
def _extent(values: Floats) -> tuple[float, float]:
    """The least and the greatest value that may go on the grid."""
    ties = 0
    for i in range(len(values)):
        ties += values[i] == 0.0
    return (0.0, 0.0) if ties > _MOSTLY * len(values) else (_MIDDLE - _REACH, _MIDDLE + _REACH)


@kernel
def fill_masses(joint: Floats, m: int, x_masses: Floats, y_masses: Floats) -> None:
    """How many of the m values each node and outlier stands for. Also mends `joint`'s rounding."""
    gridded, weights = m + NODES - len(x_masses), joint.reshape(-1)
    correction = gridded / (len(weights) * mean(weights)) if gridded else 0.0
    for i in range(len(weights)):
        weights[i] *= correction
    for i in range(len(x_masses)):
        x_masses[i] = y_masses[i] = i >= NODES
    for g in range(NODES):
        total = 0.0
        for h in range(NODES):
            total += joint[g, h]
            y_masses[h] += joint[g, h]
        x_masses[g] = total


@kernel
def _weigh_nodes(rows: Singles, count: int) -> None:
    """Fill row g with Lagrange's polynomial of node g, at the values in the row after the last.

    Zeros fill the last vector.
    """
    before = stack_lanes(NODES, (NODES,), SINGLES)
    for start in range(0, count, SINGLE_WIDTH):
        values = first_lanes(lanes_at(rows[NODES], start, SINGLES), count - start)
        product = is_used = first_lanes(as_type(1.0, SINGLES), count - start)
        for g in range(NODES):
            before[g] = product
            product *= values - _PLACES[g]
        product = is_used
        for g in range(NODES - 1, -1, -1):
            put_lanes(rows[g], start, before[g] * _SCALES[g] * product)
            product *= values - _PLACES[g]
