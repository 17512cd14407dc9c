"""The first inverse Hessian of a descent, from the Fisher information.

Rows are padded with zeros to `SIZE`, so that each is a few whole vectors and no loop is short.
"""

import math

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.filters import FLOOR, USUAL_ORDER
from timearrow.kernels.compiler import kernel
from timearrow.kernels.simd.lanes import DOUBLES, WIDTH, lane, lanes_of
from timearrow.kernels.simd.memory import stack_lanes
from timearrow.kernels.simd.tuples import (
    LaneTuple,
    add_dot,
    add_scaled,
    as_tuple,
    push,
    store,
    zero_tuple,
)

_ROW = math.ceil(2 * MAX_ORDER / WIDTH)
SIZE = _ROW * WIDTH
_IDENTITY = np.eye(SIZE)
# A start whose a and b share a root has a singular Hessian.
_RIDGE = 1e-5


@kernel
def inverse_information(point: Floats, p: int, q: int, n: int, reach: int, out: Floats) -> None:
    """Fill `out`, with no padding between a and b, from responses that are cut at `reach`."""
    zeros = zero_tuple(_ROW, DOUBLES)
    for i in range(p + q):
        store(zeros, out[i])
    if len(point) == 2 * USUAL_ORDER:
        _fill_information(zero_tuple(USUAL_ORDER, DOUBLES), point, p, q, reach, out)
    else:
        _fill_information(zero_tuple(MAX_ORDER, DOUBLES), point, p, q, reach, out)
    for i in range(p + q):
        out[i, i] += _RIDGE + 1e-13 * out[i, i]
    _invert(out, p + q)
    for i in range(p + q):
        store(add_scaled(zeros, 1.0 / n, as_tuple(out[i], zeros, 0)), out[i])


@kernel
def _fill_information(
    zeros: LaneTuple, point: Floats, p: int, q: int, reach: int, out: Floats
) -> None:
    """Lagged products of the responses of 1/a(B) and -1/b(B), which give the noise's derivatives.

    Four lanes hold the four blocks of the matrix: aa, bb, ba and ab.
    """
    m = len(zeros)
    taps, products = stack_lanes(MAX_ORDER, (m,), zeros), stack_lanes(MAX_ORDER, (m,), zeros)
    for k in range(m):
        a, b = -point[k], -point[m + k]
        taps[k] = lanes_of(a, b, a, b)
    feedback, value = as_tuple(taps, zeros, 0), lanes_of(1.0, -1.0, 1.0, -1.0)
    recent, sums = zeros, zeros
    for _ in range(reach):
        recent = push(value, recent)
        by_a, by_b = lane(value, 0), lane(value, 1)
        sums = add_scaled(sums, lanes_of(by_a, by_b, by_b, by_a), recent)
        value = add_dot(FLOOR, feedback, recent)
    store(sums, products)
    store(recent, taps)
    # Each step down a diagonal of a block loses one term at the responses' end.
    for i in range(max(p, q)):
        by_a, by_b = lane(taps[i], 0), lane(taps[i], 1)
        for j in range(i, max(p, q)):
            blocks = products[j - i]
            if j < p:
                out[i, j] = out[j, i] = lane(blocks, 0)
            if j < q:
                out[p + i, p + j] = out[p + j, p + i] = lane(blocks, 1)
            if i < q and j < p:
                out[p + i, j] = out[j, p + i] = lane(blocks, 2)
            if i < p and j < q:
                out[i, p + j] = out[p + j, i] = lane(blocks, 3)
            products[j - i] = blocks - lanes_of(by_a, by_b, by_b, by_a) * taps[j]


@kernel
def _invert(matrix: Floats, size: int) -> None:
    """In place, by Gauss-Jordan steps on whole rows."""
    zeros = zero_tuple(_ROW, DOUBLES)
    for k in range(size):
        unit, pivot = as_tuple(_IDENTITY[k], zeros, 0), matrix[k, k]
        cleared = add_scaled(as_tuple(matrix[k], zeros, 0), -pivot, unit)
        row = add_scaled(zeros, 1.0 / pivot, add_scaled(cleared, 1.0, unit))
        for i in range(size):
            factor = -matrix[i, k]
            cleared = add_scaled(as_tuple(matrix[i], zeros, 0), factor, unit)
            store(add_scaled(cleared, factor, row), matrix[i])
        store(row, matrix[k])
