"""Approximates the kernel sums on a Chebyshev grid, for pairs near the median.

A Gaussian kernel is smooth, so over a few bandwidths it is all but a polynomial in each point. A
sum over points then equals a weighted sum over that polynomial's nodes. Pairs outside the grid are
outliers and stay as they are. So are all pairs of vectors, and all of a small sample.
"""

import numpy as np

from timearrow.core.arrays import Floats, Singles
from timearrow.kernels.compiler import inlined, kernel, strict_kernel
from timearrow.kernels.simd.algebra import inner_products, mean, padded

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
# Keeps a value that lies on a node from dividing zero by zero.
_TINY = np.float32(1e-20)
# So many pairs at a time stay in the cache, and their float32 sums are exact enough.
PAIRS_AT_ONCE = 256


@inlined
def summarise(
    x: Floats, y: Floats, m: int, x_points: Floats, y_points: Floats, joint: Floats, work: Singles
) -> int:
    """Fill the points with the nodes and then the outliers, and return how many those are together.

    `joint[g, h]` gets the grid's weight at x's node g and y's node h. Samples and points are
    indexed [coordinate, pair], and `work` is 2 by NODES + 2 by PAIRS_AT_ONCE.
    """
    for g in range(NODES):
        for axis in range(len(x)):
            x_points[axis, g] = _PLACES[g]
        for axis in range(len(y)):
            y_points[axis, g] = _PLACES[g]
        for h in range(NODES):
            joint[g, h] = 0.0
    uses_grid = len(x) == len(y) == 1 and m > 2 * NODES
    (x_low, x_high), (y_low, y_high) = _extent(x[0, :m]), _extent(y[0, :m])
    count, waiting = len(joint), 0
    for i in range(m):
        if uses_grid and x_low <= x[0, i] <= x_high and y_low <= y[0, i] <= y_high:
            work[0, NODES, waiting], work[1, NODES, waiting] = x[0, i], y[0, i]
            waiting += 1
        else:
            for axis in range(len(x)):
                x_points[axis, count] = x[axis, i]
            for axis in range(len(y)):
                y_points[axis, count] = y[axis, i]
            count += 1
        if waiting == PAIRS_AT_ONCE or (waiting and i == m - 1):
            _weigh_nodes(work[0], waiting)
            _weigh_nodes(work[1], waiting)
            inner_products(work[0, :NODES], work[1, :NODES], waiting, joint)
            waiting = 0
    return count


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


@strict_kernel
def _weigh_nodes(rows: Singles, count: int) -> None:
    """Fill row g with Lagrange's polynomial of node g, at the values in the row after the last."""
    values, product = rows[NODES], rows[NODES + 1]
    for i in range(padded(count)):
        total = np.float32(1.0)
        for g in range(NODES):
            total *= values[i] - _PLACES[g] + _TINY
        product[i] = total
    for g in range(NODES):
        weights, place, scale = rows[g], _PLACES[g], _SCALES[g]
        for i in range(padded(count)):
            weights[i] = scale * product[i] / (values[i] - place + _TINY)
