"""The coefficients that the search may visit. Polynomials come without their leading 1."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from timearrow.core.arrays import Floats
from timearrow.kernels.compiler import entry, kernel, reads, writes

# The least ratio of noise variance to that of 1/a(B). Below it, rounding swamps the likelihood.
_MIN_NOISE_SHARE = 1e-12
# The likelihood is unchanged when an MA root crosses the unit circle, so one may stray a little,
# until the impulse response grows by exp(this) over the window. Else it would jam the others.
_MA_OVERSHOOT = 4.0


@kernel
def ar_allowed(a: Floats, spare: Floats) -> bool:
    return _noise_share(a, 1.0, spare) > _MIN_NOISE_SHARE


@kernel
def ma_allowed(b: Floats, n: int, spare: Floats) -> bool:
    return _noise_share(b, 1.0 + _MA_OVERSHOOT / n, spare) > 0.0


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
        if not ar_allowed(a, spare):
            _scale_roots(a, 1.0 - shrink, a)
        if not ma_allowed(b, n, spare):
            _scale_roots(b, 1.0 - shrink, b)
        elif ar_allowed(a, spare):
            return
        shrink *= 1.5


@kernel
def bring_back(b: Floats, n: int) -> None:
    """Shrink the roots so that one that has overshot as far as it may lands on its reflection."""
    _scale_roots(b, (1.0 + _MA_OVERSHOOT / n) ** -2, b)


@kernel
def _scale_roots(coefficients: Floats, factor: float, out: Floats) -> None:
    power = 1.0
    for k in range(len(coefficients)):
        power *= factor
        out[k] = coefficients[k] * power


@kernel
def _noise_share(coefficients: Floats, radius: float, spare: Floats) -> float:
    """The product of 1 - k² over the reflection coefficients k, or 0 for a root beyond `radius`."""
    _scale_roots(coefficients, 1.0 / radius, spare)
    share = 1.0
    for last in range(len(coefficients) - 1, -1, -1):
        reflection = spare[last]
        if not abs(reflection) < 1.0:
            return 0.0
        share *= 1.0 - reflection * reflection
        scale = 1.0 / (1.0 - reflection * reflection)
        for i in range((last + 1) // 2):
            low, high = spare[i], spare[last - 1 - i]
            spare[i] = (low - reflection * high) * scale
            spare[last - 1 - i] = (high - reflection * low) * scale
    return share
