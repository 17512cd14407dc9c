"""Measures whether a window is the kind of process for which a direction can be trusted."""

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, kernel, reads, writes
from timearrow.kernels.simd.algebra import (
    dot,
    eliminate,
    inner_products,
    padded,
    remove_mean,
    squash,
)
from timearrow.kernels.simd.memory import aligned_zeros

# The regression's rows: a constant and two lags, which the ARMA model has dealt with; the
# nonlinear features; then the residual's location and spread; and zeros, to make a multiple of 3.
_LINEAR, _FEATURES = 3, 15
_LOCATION, _SPREAD, _, _ROWS = range(_FEATURES, _FEATURES + 4)
_LAGS = 2


@entry(VALUES, reads(types.float64, 2), OFFSETS, writes(types.float64, 3), writes(types.float64))
def examine_residuals(
    values: Floats, residuals: Floats, offsets: Integers, dependence: Floats, contrast: Floats
) -> None:
    """Fill `dependence[direction, :, window]` and `contrast[window]`.

    The first holds the shares of the residuals' location and spread that the past explains, then
    the regression's two degrees of freedom. The second is 1 - r² of the two directions' residuals.
    """
    products = np.empty((_ROWS, _ROWS))
    for window in range(len(contrast)):
        start, stop = offsets[window], offsets[window + 1]
        n = stop - start
        x, rows = np.empty(n), aligned_zeros((_ROWS, padded(n - _LAGS)), np.float64)
        for direction in range(2):
            for t in range(n):
                x[t] = values[stop - 1 - t if direction else start + t]
            _fill_rows(x, residuals[direction, start:stop], rows)
            _regress(rows, n - _LAGS, products, dependence[direction, :, window])
        contrast[window] = _contrast(residuals[0, start:stop], residuals[1, start:stop], x)


@kernel
def _fill_rows(x: Floats, residuals: Floats, rows: Floats) -> None:
    """Polynomials in the last level and the last step, then the two targets."""
    level, step, location = rows[_LINEAR], rows[_LINEAR + 6], rows[_LOCATION]
    raw = rows[_LINEAR + 1 :]  # Free until the powers are taken.
    count = len(x) - _LAGS
    for t in range(count):
        rows[0, t], rows[1, t], rows[2, t] = 1.0, x[t + 1], x[t]
        raw[0, t], raw[1, t], raw[2, t] = x[t + 1], x[t + 1] - x[t], residuals[t + _LAGS]
    for index, row in enumerate((level, step, location)):
        remove_mean(raw[index, :count])
        squash(raw[index, :count], row)
    powers, mixed = rows[_LINEAR:], rows[_LINEAR + 6 :]
    for k in range(1, 6):
        _product(level, powers[k - 1], powers[k])
    _product(step, step, mixed[1])
    _product(step, mixed[1], mixed[2])
    _product(level, step, mixed[3])
    _product(level, mixed[1], mixed[4])
    _product(level, mixed[3], mixed[5])
    _product(location, location, rows[_SPREAD])


@kernel
def _product(left: Floats, right: Floats, out: Floats) -> None:
    for t in range(len(out)):
        out[t] = left[t] * right[t]


@kernel
def _regress(rows: Floats, count: int, products: Floats, out: Floats) -> None:
    for i in range(len(rows)):
        for j in range(len(rows)):
            products[i, j] = 0.0
    for i in range(0, len(rows), 3):
        inner_products(rows[i : i + 3], rows[: i + 3], count, products[i:])
    used, location, spread = 0, 0.0, 0.0
    for k in range(_FEATURES):
        if k == _LINEAR:
            location, spread = products[_LOCATION, _LOCATION], products[_SPREAD, _SPREAD]
        # With few distinct values, higher powers repeat the lower ones.
        if products[k, k] > 1e-10 * count:
            eliminate(products, k)
            used += k >= _LINEAR
    out[0] = 1.0 - products[_LOCATION, _LOCATION] / location
    out[1] = 1.0 - products[_SPREAD, _SPREAD] / spread
    out[2], out[3] = used, count - _LINEAR - used


@kernel
def _contrast(forward: Floats, backward: Floats, aligned: Floats) -> float:
    """1 - r² at the shift where the two residuals are most alike."""
    n = len(forward)
    for t in range(n):
        aligned[t] = backward[n - 1 - t]
    closest = 0.0
    for shift in range(MAX_ORDER + 1):
        closest = max(
            closest,
            _squared_correlation(forward[shift:], aligned[: n - shift]),
            _squared_correlation(forward[: n - shift], aligned[shift:]),
        )
    return 1.0 - closest


@kernel
def _squared_correlation(left: Floats, right: Floats) -> float:
    return dot(left, right) ** 2 / (dot(left, left) * dot(right, right))
