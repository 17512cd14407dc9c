"""The coefficients that the search may visit. Polynomials come without their leading 1."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from timearrow.core.arrays import Floats
from timearrow.kernels.compiler import entry, inlined, kernel, reads, writes
from timearrow.kernels.simd.lanes import Lanes, if_above
from timearrow.kernels.simd.memory import LaneArray

# The least ratio of noise variance to that of 1/a(B). Below it, rounding swamps the likelihood.
_MIN_NOISE_SHARE = 1e-12
# The likelihood is unchanged when an MA root crosses the unit circle, so one may stray a little,
# until the impulse response grows by exp(this) over the window. Else it would jam the others.
_MA_OVERSHOOT = 4.0


@kernel
def is_allowed(point: LaneArray, n: Lanes, spare: LaneArray) -> Lanes:
    """1 or 0 in each lane. The two halves of a point are a and b."""
    m = len(point) // 2
    return _ar_allowed(point[:m], spare[:m]) * _ma_allowed(point[m:], n, spare[m:])


@inlined
def _ar_allowed(a: LaneArray, spare: LaneArray) -> Lanes:
    return if_above(_noise_share(a, 1.0, spare), _MIN_NOISE_SHARE, 1.0, 0.0)


@inlined
def _ma_allowed(b: LaneArray, n: Lanes, spare: LaneArray) -> Lanes:
    return if_above(_noise_share(b, 1.0 + _MA_OVERSHOOT / n, spare), 0.0, 1.0, 0.0)


@entry(reads(types.float64, 2), writes(types.boolean))
def find_outside(polynomials: Floats, outside: NDArray[np.bool_]) -> None:
    """Flag the rows that have a root on or past the unit circle."""
    spare = np.empty(polynomials.shape[1])
    for row in range(len(polynomials)):
        outside[row] = not _noise_share(polynomials[row], 1.0, spare) > 0.0


@kernel
def pull_inside(a: Floats, b: Floats, n: int, spare: Floats) -> None:
    """Shrink the roots of each polynomial together until it is allowed."""
    shrink = 0.005
    while shrink < 1.0:
        fix_a, fix_b = not _ar_allowed(a, spare), not _ma_allowed(b, n, spare)
        if not (fix_a or fix_b):
            return
        _scale_roots(a, 1.0 - shrink * fix_a, a)
        _scale_roots(b, 1.0 - shrink * fix_b, b)
        shrink *= 1.5


@kernel
def bring_back(b: Floats, n: int) -> None:
    """Shrink the roots so that one that has overshot as far as it may lands on its reflection."""
    _scale_roots(b, (1.0 + _MA_OVERSHOOT / n) ** -2, b)


@kernel
def _scale_roots(coefficients: LaneArray, factor: Lanes, out: LaneArray) -> None:
    power = 1.0
    for k in range(len(coefficients)):
        power *= factor
        out[k] = coefficients[k] * power


@kernel
def _noise_share(coefficients: LaneArray, radius: Lanes, spare: LaneArray) -> Lanes:
    """The product of 1 - k² over the reflection coefficients k, or 0 for a root beyond `radius`."""
    _scale_roots(coefficients, 1.0 / radius, spare)
    share = 1.0
    for last in range(len(coefficients) - 1, -1, -1):
        reflection = spare[last]
        kept = 1.0 - reflection * reflection
        share, scale = if_above(kept, 0.0, share * kept, 0.0), 1.0 / kept
        for i in range((last + 1) // 2):
            low, high = spare[i], spare[last - 1 - i]
            spare[i] = (low - reflection * high) * scale
            spare[last - 1 - i] = (high - reflection * low) * scale
    return share
