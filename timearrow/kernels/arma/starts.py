"""Where descents begin. The likelihood has many local optima, so this decides the fit's quality."""

import math

import numpy as np

from timearrow.core.arrays import Floats, Singles
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.algebra import burg_step, dot, invert, mix
from timearrow.kernels.simd.lanes import SINGLE_WIDTH, SINGLES, as_type, if_above, lane
from timearrow.kernels.simd.tuples import add_scaled, as_tuple, store, zero_tuple

LONG_AR_ORDER = 20

# A new pair of roots goes at this radius, and so reaches about this many lags.
_PAIR_RADIUS = 0.96
_PAIR_LAGS = 40
PEAK_PADDING = 48
"""The lags, rounded up to whole vectors."""
# The last is repeated to fill a vector.
_FREQUENCIES = (np.minimum(np.arange(128), 119) + 0.5) * math.pi / 120
_DAMPED_COSINES = np.array(
    [_PAIR_RADIUS**lag * np.cos((lag + 1) * _FREQUENCIES) for lag in range(_PAIR_LAGS)], np.float32
)
_VECTORS_OF_LAGS = math.ceil(_PAIR_LAGS / SINGLE_WIDTH)
_VECTORS_OF_FREQUENCIES = len(_FREQUENCIES) // SINGLE_WIDTH


@kernel
def burg(x: Floats, order: int, models: Floats, forward: Floats, backward: Floats) -> None:
    """Burg's AR fits. Row k of `models` gets order k, and `forward` the last fit's residuals."""
    n = len(x)
    for t in range(n):
        forward[t] = backward[t] = x[t]
    for k in range(1, order + 1):
        reflection = burg_step(forward[k:n], backward[: n - k])
        for i in range(k - 1):
            models[k, i] = models[k - 1, i] + reflection * models[k - 1, k - 2 - i]
        models[k, k - 1] = reflection


@kernel
def hannan_rissanen(
    x: Floats, noise: Floats, p: int, q: int, point: Floats, normal: Floats, spare: Floats
) -> None:
    """Regress x on its own past and on the past of `noise`, a long AR fit's residuals."""
    n, size, skip = len(x), p + q, max(p, q)
    for i in range(size):
        left = x[skip - 1 - i : n - 1 - i] if i < p else noise[skip - 1 - i + p : n - 1 - i + p]
        spare[i] = dot(left, x[skip:]) - dot(left, noise[skip:])
        for j in range(i + 1):
            right = x[skip - 1 - j :] if j < p else noise[skip - 1 - j + p :]
            normal[i, j] = normal[j, i] = dot(left, right)
        normal[i, i] *= 1.0 + 1e-10
    solvable = invert(normal, size) > 0.0
    for i in range(size):
        coefficient = dot(spare[:size], normal[i]) if solvable else 0.0
        point[i if i < p else i - p + len(point) // 2] = -coefficient if i < p else coefficient


@kernel
def add_spectral_peak(parent: Floats, residuals: Singles, point: Floats) -> None:
    """`parent`, with another pair of roots at its residuals' top peak.

    `residuals` ends in PEAK_PADDING spare places.
    """
    frequency, height = _top_peak(residuals)
    # The MA pair sits behind the AR pair, by as much as the peak is high.
    zero_radius = _PAIR_RADIUS - 0.6 * (1.0 - _PAIR_RADIUS**2) * height
    m = len(point) // 2
    _add_roots(parent[:m], _PAIR_RADIUS, frequency, point[:m])
    _add_roots(parent[m:], zero_radius, frequency, point[m:])


@inlined
def _top_peak(residuals: Singles) -> tuple[float, float]:
    n = len(residuals) - PEAK_PADDING
    padding, squares = residuals[n:], np.float32(0.0)
    for t in range(PEAK_PADDING):
        padding[t] = 0.0
    for t in range(n):
        squares += residuals[t] * residuals[t]
    # Two sets of sums take turns, so that neither waits for its last term.
    even = odd = zero_tuple(_VECTORS_OF_LAGS, SINGLES)
    for t in range(n):
        even, odd = odd, add_scaled(even, residuals[t], as_tuple(residuals, even, t + 1))
    store(add_scaled(even, 1.0, odd), padding)
    spectrum = mix(padding, _DAMPED_COSINES, zero_tuple(_VECTORS_OF_FREQUENCIES, SINGLES))
    heights, places = spectrum[0], as_type(0.0, SINGLES)
    for k in range(1, len(spectrum)):
        places = if_above(spectrum[k], heights, float(k * SINGLE_WIDTH), places)
        heights = if_above(spectrum[k], heights, spectrum[k], heights)
    top = 0
    for index in range(SINGLE_WIDTH):
        top = index if lane(heights, index) > lane(heights, top) else top
    return _FREQUENCIES[int(lane(places, top)) + top], lane(heights, top) / squares


@kernel
def _add_roots(coefficients: Floats, radius: float, frequency: float, product: Floats) -> None:
    linear, square = -2.0 * radius * math.cos(frequency), radius * radius
    previous, before = 1.0, 0.0
    for k in range(len(product)):
        current = coefficients[k]
        product[k] = current + linear * previous + square * before
        previous, before = current, previous


@kernel
def drop_coefficient(parent: Floats, inverse_hessian: Floats, dropped: int, point: Floats) -> float:
    """The best point without one coefficient, by the parent's quadratic model. Returns its loss."""
    pull = parent[dropped] / inverse_hessian[dropped, dropped]
    for i in range(len(point)):
        point[i] = parent[i] - pull * inverse_hessian[i, dropped]
    point[dropped] = 0.0
    return 0.5 * pull * parent[dropped]
