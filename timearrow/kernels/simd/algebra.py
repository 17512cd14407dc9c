"""Arithmetic on vectors and small dense matrices. The matrices may hold floats or `Lanes`."""

import math
from typing import Any

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import kernel
from timearrow.kernels.simd.lanes import LANE_NUMBERS, Lanes, if_above, total_of, width_of
from timearrow.kernels.simd.memory import lanes_at
from timearrow.kernels.simd.tuples import LaneTuple, add_scaled, as_tuple, zero_tuple

# Keeps a divisor from zero.
_TINY = 1e-20


@kernel
def padded(count: int) -> int:
    """The next multiple of 16. A vectorised loop of that length has no scalar remainder."""
    return (count + 15) // 16 * 16


@kernel
def first_lanes(vector: Lanes, count: int) -> Lanes:
    """The vector with zeros after its first `count` lanes, whatever those held."""
    return if_above(float(count), lanes_at(LANE_NUMBERS, 0, vector), vector, 0.0)


@kernel
def longest(offsets: Integers) -> int:
    """The length of the longest window."""
    length = 0
    for window in range(len(offsets) - 1):
        length = max(length, offsets[window + 1] - offsets[window])
    return length


@kernel
def rank_of(size: float) -> Any:
    """An integer that orders floats from 0 up. LLVM vectorises only the extremes of integers."""
    return np.float64(size).view(np.int64)


@kernel
def from_rank(rank: Any) -> float:
    return np.int64(rank).view(np.float64)


@kernel
def dot(left: Floats, right: Floats) -> float:
    """The inner product over the length of `left`."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def inner_products(left: Any, right: Any, count: int, out: Floats) -> None:
    """Add to `out[i, j]` the inner product of rows i and j, over their first `count` terms.

    Zeros follow those, to fill a vector. Three rows by three share their loads, so the number of
    rows is a multiple of 3.
    """
    zeros = zero_tuple(3, left)
    for i in range(0, len(left), 3):
        a, b, c = left[i], left[i + 1], left[i + 2]
        for j in range(0, len(right), 3):
            u, v, w = right[j], right[j + 1], right[j + 2]
            with_a = with_b = with_c = zeros
            for t in range(0, count, width_of(left)):
                others = lanes_at(u, t, u), lanes_at(v, t, v), lanes_at(w, t, w)
                with_a = add_scaled(with_a, lanes_at(a, t, a), others)
                with_b = add_scaled(with_b, lanes_at(b, t, b), others)
                with_c = add_scaled(with_c, lanes_at(c, t, c), others)
            for k in range(3):
                out[i, j + k] += total_of(with_a[k])
                out[i + 1, j + k] += total_of(with_b[k])
                out[i + 2, j + k] += total_of(with_c[k])


@kernel
def mix(weights: Any, matrix: Any, zeros: LaneTuple) -> LaneTuple:
    """`weights @ matrix`, for as many columns as `zeros` holds."""
    mixed = zeros
    for row in range(len(matrix)):
        mixed = add_scaled(mixed, weights[row], as_tuple(matrix[row], zeros, 0))
    return mixed


@kernel
def sum_of(x: Floats) -> float:
    """Numba's own `sum` has every process import `scipy.linalg`."""
    total = 0.0
    for i in range(len(x)):
        total += x[i]
    return total


@kernel
def mean(x: Floats) -> float:
    return sum_of(x) / len(x)


@kernel
def remove_mean(x: Floats) -> None:
    centre = mean(x)
    for i in range(len(x)):
        x[i] -= centre


@kernel
def standardise(x: Floats) -> None:
    """Bring x to mean 0 and variance 1 (divisor n), in place."""
    remove_mean(x)
    scale = math.sqrt(len(x) / dot(x, x))
    for i in range(len(x)):
        x[i] *= scale


@kernel
def squash(x: Floats, out: Floats) -> None:
    """Map x into (-1, 1) by a smooth odd function, so that no outlier has much leverage."""
    size = _TINY
    for t in range(len(x)):
        size += abs(x[t])
    scale = len(x) / (1.5 * size)
    for t in range(len(x)):
        value = np.float32(scale * x[t])
        out[t] = value / np.sqrt(np.float32(1.0) + value * value)


@kernel
def burg_step(later: Floats, earlier: Floats) -> float:
    """Regress each of two residual series out of the other, by one reflection coefficient."""
    cross, energy = 0.0, _TINY
    for t in range(len(later)):
        cross += later[t] * earlier[t]
        energy += later[t] * later[t] + earlier[t] * earlier[t]
    reflection = -2.0 * cross / energy
    for t in range(len(later)):
        ahead, behind = later[t], earlier[t]
        later[t], earlier[t] = ahead + reflection * behind, behind + reflection * ahead
    return reflection


@kernel
def multiply(left: Any, right: Any, product: Any) -> None:
    """`product = left @ right`, all square."""
    size = len(product)
    for i in range(size):
        for j in range(size):
            total = left[i, 0] * right[0, j]
            for k in range(1, size):
                total += left[i, k] * right[k, j]
            product[i, j] = total


@kernel
def invert(matrix: Any, size: int) -> Any:
    """Invert the leading block of a positive definite matrix in place, by Gauss-Jordan steps.

    Returns the square root of its determinant, which is NaN if it was not positive definite.
    """
    root_determinant = 1.0
    for k in range(size):
        root_determinant *= math.sqrt(matrix[k, k])
        reciprocal = 1.0 / matrix[k, k]
        matrix[k, k] = 1.0
        for j in range(size):
            matrix[k, j] *= reciprocal
        for i in range(size):
            if i != k:
                factor = matrix[i, k]
                matrix[i, k] = 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]
    return root_determinant


@kernel
def eliminate(products: Floats, k: int) -> None:
    """Regress variable k out of those after it, in the lower triangle of their inner products."""
    for i in range(k + 1, len(products)):
        slope = products[i, k] / products[k, k]
        for j in range(k + 1, i + 1):
            products[i, j] -= slope * products[j, k]
