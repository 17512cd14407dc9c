"""An exponential that the compiler can vectorise. `np.exp` calls the C library once per value."""

import numpy as np

from timearrow.kernels.compiler import strict_kernel

# Adding this rounds to a whole number, and leaves that number's float32 exponent in the low bits.
_ROUNDER = np.float32(1.5 * 2**23 + 127)
# Beyond this the result is as good as 0, and its square is not yet denormal.
_CUTOFF = np.float32(30.0)
# The Chebyshev interpolant of 2^-f on [-1/2, 1/2].
_C0, _C1, _C2, _C3, _C4 = (
    np.polynomial.Chebyshev.interpolate(lambda f: 2.0**-f, 4, (-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


@strict_kernel
def half_to_the(power: np.float32) -> np.float32:
    """2^-power for power >= 0, to a relative error of 4e-6."""
    power = power if power < _CUTOFF else _CUTOFF
    rounded = np.float32(_ROUNDER - power)
    f = power + (rounded - _ROUNDER)
    whole = np.int32(rounded.view(np.int32) << 23).view(np.float32)
    return whole * (_C0 + f * (_C1 + f * (_C2 + f * (_C3 + f * _C4))))
