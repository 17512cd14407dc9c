"""HSIC with Gaussian kernels, and its moments under independence (Peters 2008, section 3.3.4).

Each is a sum over two pairs of F(x, x') G(y, y'), where F and G are the centred kernels or their
squares. With the grid's weights W from chebyshev.py, that sum is trace(F W G W') on the grid,
f'Wg between it and an outlier, and taken term by term among the outliers.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, entry, inlined, kernel, reads, writes
from timearrow.kernels.hsic.chebyshev import NODES, PAIRS_AT_ONCE, fill_masses, summarise
from timearrow.kernels.simd.algebra import dot, mix, padded
from timearrow.kernels.simd.exponential import half_to_the
from timearrow.kernels.simd.lanes import (
    DOUBLES,
    SINGLE_WIDTH,
    SINGLES,
    WIDENED,
    WIDTH,
    Lanes,
    as_type,
    total_of,
)
from timearrow.kernels.simd.memory import aligned_zeros, lanes_at, put_lanes, stack_lanes
from timearrow.kernels.simd.tuples import LaneTuple, add_dot, zero_tuple

_SAMPLES = reads(types.float64, 3)
_LANES_IN_A_ROW = NODES // WIDTH


class _Side(NamedTuple):
    """The work arrays of x, or of y. Each has a place for every node and outlier."""

    points: Floats
    """[coordinate, point]"""
    masses: Floats
    shifts: Floats
    """What centring takes from the point's row of the Gram matrix, and again from its column."""
    on_grid: Floats
    """[2, node, node]: the centred Gram matrix of the nodes, then its square."""


@entry(_SAMPLES, _SAMPLES, OFFSETS, writes(types.float64, 2))
def hsic_moments(xs: Floats, ys: Floats, sizes: Integers, out: Floats) -> None:
    """Fill `out[sample]` with HSIC, and its mean and variance were x and y independent.

    A sample is `xs[sample, coordinate, :size]`, about its middle, and its kernel 2^-distance².
    """
    room = padded(NODES + xs.shape[2] + SINGLE_WIDTH)
    rows = aligned_zeros((4, room), np.float64)
    grids = aligned_zeros((2, 2, NODES, padded(NODES)), np.float64)
    x = _Side(aligned_zeros((xs.shape[1], room), np.float64), rows[0], rows[1], grids[0])
    y = _Side(aligned_zeros((ys.shape[1], room), np.float64), rows[2], rows[3], grids[1])
    joint = aligned_zeros((NODES, NODES), np.float64)
    # An odd number of cache lines, so that the rows do not compete for the same few sets.
    work = aligned_zeros((2, NODES + 1, PAIRS_AT_ONCE + 16), np.float32)
    for index in range(len(sizes)):
        m = sizes[index]
        count = summarise(xs[index], ys[index], m, x.points, y.points, joint, work)
        fill_masses(joint, m, x.masses[:count], y.masses[:count])
        x_mean, y_mean = _centre(x, count, m), _centre(y, count, m)
        total, off_diagonal = _sum_on_grid(x.on_grid, y.on_grid, joint)
        for start in range(NODES, count, SINGLE_WIDTH):
            products, squares = _sum_for_outliers(x, y, joint, start, count)
            total, off_diagonal = total + products, off_diagonal + squares
        size = float(m)
        pairs = size * (size - 1)
        out[index, 0] = total / size**2
        out[index, 1] = (1.0 - x_mean) * (1.0 - y_mean) * size / (size - 1) ** 2
        factor = 2.0 * (size - 4) * (size - 5) / (pairs * (size - 2) * (size - 3))
        out[index, 2] = factor * off_diagonal / pairs


@kernel
def _centre(side: _Side, count: int, m: int) -> float:
    """Fill the shifts and the grid's matrices, and return the mean of the Gram matrix."""
    points, masses, sums, on_grid = side
    put_lanes(masses, count, as_type(0.0, WIDENED))
    for i in range(count):
        own = i - i % SINGLE_WIDTH
        total = lanes_at(masses, own, WIDENED) * _kernel(points, i, own)
        for start in range(0, own, SINGLE_WIDTH):
            values = _kernel(points, i, start)
            total += lanes_at(masses, start, WIDENED) * values
            put_lanes(sums, start, lanes_at(sums, start, WIDENED) + masses[i] * values)
        sums[i] = total_of(total)
    mean = dot(masses[:count], sums) / m / m
    for i in range(count):
        sums[i] = sums[i] / m - mean / 2
    for g in range(NODES):
        for start in range(0, NODES, SINGLE_WIDTH):
            values = _centred(points, sums, g, start)
            put_lanes(on_grid[0, g], start, values)
            put_lanes(on_grid[1, g], start, values * values)
    return mean


@kernel
def _sum_on_grid(f: Floats, g: Floats, joint: Floats) -> tuple[float, float]:
    """The sum of the centred matrices' products, and that of their squares off the diagonal."""
    products = squares = as_type(0.0, DOUBLES)
    diagonal = 0.0
    for node in range(NODES):
        products = add_dot(products, _mix(f[0, node], joint), _mix(joint[node], g[0]))
        squares = add_dot(squares, _mix(f[1, node], joint), _mix(joint[node], g[1]))
        for other in range(NODES):
            diagonal += joint[node, other] * f[1, node, node] * g[1, other, other]
    return total_of(products), total_of(squares) - diagonal


@inlined
def _mix(weights: Floats, matrix: Floats) -> LaneTuple:
    return mix(weights, matrix, zero_tuple(_LANES_IN_A_ROW, DOUBLES))


@kernel
def _sum_for_outliers(
    x: _Side, y: _Side, joint: Floats, start: int, count: int
) -> tuple[float, float]:
    """The same two sums, for a vector of outliers with itself and with every point before it."""
    f, f_squared = stack_lanes(NODES, (NODES,), WIDENED), stack_lanes(NODES, (NODES,), WIDENED)
    for node in range(NODES):
        f[node] = _centred(x.points, x.shifts, node, start)
        f_squared[node] = f[node] * f[node]
    products = squares = as_type(0.0, WIDENED)
    for node in range(NODES):
        mixed = mixed_squares = as_type(0.0, WIDENED)
        for other in range(NODES):
            mixed += joint[other, node] * f[other]
            mixed_squares += joint[other, node] * f_squared[other]
        g = _centred(y.points, y.shifts, node, start)
        products += 2.0 * mixed * g
        squares += 2.0 * mixed_squares * g * g
    for i in range(NODES, min(start + SINGLE_WIDTH, count)):
        product = _centred(x.points, x.shifts, i, start) * _centred(y.points, y.shifts, i, start)
        counted = (2.0 if i < start else 1.0) * product
        products += counted
        squares += counted * product
    diagonal = _diagonal(x.shifts, start) * _diagonal(y.shifts, start)
    present = lanes_at(x.masses, start, WIDENED)
    return total_of(present * products), total_of(present * (squares - diagonal * diagonal))


@inlined
def _diagonal(shifts: Floats, start: int) -> Lanes:
    return 1.0 - 2.0 * lanes_at(shifts, start, WIDENED)


@inlined
def _centred(points: Floats, shifts: Floats, i: int, start: int) -> Lanes:
    return _kernel(points, i, start) - shifts[i] - lanes_at(shifts, start, WIDENED)


@inlined
def _kernel(points: Floats, i: int, start: int) -> Lanes:
    """The kernel between point i and a vector of points."""
    squares = as_type(0.0, SINGLES)
    for axis in range(len(points)):
        gaps = as_type(lanes_at(points[axis], start, WIDENED) - points[axis, i], SINGLES)
        squares += gaps * gaps
    return as_type(half_to_the(squares), WIDENED)
