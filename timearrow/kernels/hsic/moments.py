"""HSIC with Gaussian kernels, and its moments under independence (Peters 2008, section 3.3.4).

Each is a sum over two pairs of F(x, x') G(y, y'), where F and G are the centred kernels or their
squares. With the grid's weights W from chebyshev.py, that sum is trace(F W G W') on the grid,
f'Wg between it and an outlier, and taken term by term among the outliers.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers, Singles
from timearrow.kernels.compiler import OFFSETS, entry, inlined, kernel, reads, strict_kernel, writes
from timearrow.kernels.hsic.chebyshev import NODES, PAIRS_AT_ONCE, fill_masses, summarise
from timearrow.kernels.simd.algebra import dot, mix, padded
from timearrow.kernels.simd.exponential import half_to_the
from timearrow.kernels.simd.lanes import DOUBLES, WIDTH, total_of
from timearrow.kernels.simd.tuples import LaneTuple, add_dot, as_tuple, zero_tuple

_SAMPLES = reads(types.float64, 3)
_LANES_IN_A_ROW = NODES // WIDTH


class _Side(NamedTuple):
    """The work arrays of x, or of y. Each has a place for every node and outlier."""

    points: Floats
    """[coordinate, point]"""
    masses: Floats
    shifts: Floats
    """What centring takes from the point's row of the Gram matrix, and again from its column."""
    row: Floats
    """One centred row of that matrix, then its square."""
    spare: Singles


@entry(_SAMPLES, _SAMPLES, OFFSETS, writes(types.float64, 2))
def hsic_moments(xs: Floats, ys: Floats, sizes: Integers, out: Floats) -> None:
    """Fill `out[sample]` with HSIC, and its mean and variance were x and y independent.

    A sample is `xs[sample, coordinate, :size]`, about its middle, and its kernel 2^-distance².
    """
    room = padded(NODES + xs.shape[2])
    spare, rows = np.zeros(room, np.float32), np.zeros((2, 4, room))
    x = _Side(np.zeros((xs.shape[1], room)), rows[0, 0], rows[0, 1], rows[0, 2:], spare)
    y = _Side(np.zeros((ys.shape[1], room)), rows[1, 0], rows[1, 1], rows[1, 2:], spare)
    joint, y_nodes = np.empty((NODES, NODES)), np.empty((2, NODES, NODES))
    work = np.zeros((2, NODES + 2, PAIRS_AT_ONCE), np.float32)
    for index in range(len(sizes)):
        m = sizes[index]
        count = summarise(xs[index], ys[index], m, x.points, y.points, joint, work)
        fill_masses(joint, m, x.masses[:count], y.masses[:count])
        x_mean, y_mean = _centre(x, count, m), _centre(y, count, m)
        total, off_diagonal = _sum_products(x, y, joint, count, y_nodes)
        size = float(m)
        pairs = size * (size - 1)
        out[index, 0] = total / size**2
        out[index, 1] = (1.0 - x_mean) * (1.0 - y_mean) * size / (size - 1) ** 2
        factor = 2.0 * (size - 4) * (size - 5) / (pairs * (size - 2) * (size - 3))
        out[index, 2] = factor * off_diagonal / pairs


@kernel
def _centre(side: _Side, count: int, m: int) -> float:
    """Fill the shifts, and return the mean of the Gram matrix."""
    sums, masses, values = side.shifts, side.masses, side.spare
    for i in range(count):
        _fill_kernel(side.points, i, i, values)
        total = mass = masses[i]
        for j in range(i):
            total += masses[j] * values[j]
            sums[j] += mass * values[j]
        sums[i] = total
    mean = dot(masses[:count], sums) / m / m
    for i in range(count):
        sums[i] = sums[i] / m - mean / 2
    return mean


@inlined
def _sum_products(
    x: _Side, y: _Side, joint: Floats, count: int, y_nodes: Floats
) -> tuple[float, float]:
    """The sum of the centred matrices' products, and that of their squares off the diagonal."""
    for h in range(NODES):
        _fill_row(y, h, len(joint))
        for g in range(NODES):
            y_nodes[0, h, g], y_nodes[1, h, g] = y.row[0, g], y.row[1, g]
    total = squares = 0.0
    for g in range(NODES):
        _fill_row(x, g, len(joint))
        total += total_of(add_dot(0.0, _mix(x.row[0], joint), _mix(joint[g], y_nodes[0])))
        squares += total_of(add_dot(0.0, _mix(x.row[1], joint), _mix(joint[g], y_nodes[1])))
        for h in range(NODES):  # The grid's own diagonal.
            squares -= joint[g, h] * x.row[1, g] * y_nodes[1, h, h]
    for i in range(NODES, count):
        _fill_row(x, i, i)
        _fill_row(y, i, i)
        total += (1.0 - 2.0 * x.shifts[i]) * (1.0 - 2.0 * y.shifts[i])
        total += 2.0 * _with_earlier(x.row[0], y.row[0, :i], joint)
        squares += 2.0 * _with_earlier(x.row[1], y.row[1, :i], joint)
    return total, squares


@kernel
def _with_earlier(f: Floats, g: Floats, joint: Floats) -> float:
    """An outlier's sum with the grid and with the outliers before it, from its rows of F and G."""
    mixed = _mix(f, joint)
    return total_of(add_dot(0.0, mixed, as_tuple(g, mixed, 0))) + dot(g[NODES:], f[NODES:])


@kernel
def _mix(weights: Floats, matrix: Floats) -> LaneTuple:
    return mix(weights, matrix, zero_tuple(_LANES_IN_A_ROW, DOUBLES))


@kernel
def _fill_row(side: _Side, i: int, count: int) -> None:
    values, shifts, centred, squared = side.spare, side.shifts, side.row[0], side.row[1]
    _fill_kernel(side.points, i, count, values)
    shift = shifts[i]
    for j in range(count):
        value = values[j] - shift - shifts[j]
        centred[j], squared[j] = value, value * value


@strict_kernel
def _fill_kernel(points: Floats, i: int, count: int, out: Singles) -> None:
    """The kernel between point i and the first `count`."""
    last = len(points) - 1
    for axis in range(last):
        values, here = points[axis], points[axis, i]
        for j in range(padded(count)):
            out[j] = np.float32(values[j] - here) ** 2 + (out[j] if axis else np.float32(0.0))
    values, here = points[last], points[last, i]
    for j in range(padded(count)):
        earlier = out[j] if last else np.float32(0.0)
        out[j] = half_to_the(np.float32(values[j] - here) ** 2 + earlier)
