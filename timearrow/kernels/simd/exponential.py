"""An exponential that the compiler can vectorise. `np.exp` calls the C library once per value."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from timearrow.kernels.compiler import strict_kernel
from timearrow.kernels.simd.lanes import if_above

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
def half_to_the(power: Any) -> Any:
    """2^-power for a float32 or `SINGLES` that is not negative, to a relative error of 4e-6."""
    power = if_above(_CUTOFF, power, power, _CUTOFF)
    rounded = _ROUNDER - power
    f = power + (rounded - _ROUNDER)
    return _low_bits_as_exponent(rounded) * (_C0 + f * (_C1 + f * (_C2 + f * (_C3 + f * _C4))))


@intrinsic
def _low_bits_as_exponent(context: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats, bits = arguments[0].type, ir.IntType(32)
        if isinstance(floats, ir.VectorType):
            bits = ir.VectorType(bits, floats.count)
        return builder.bitcast(builder.shl(builder.bitcast(arguments[0], bits), bits(23)), floats)

    return value(value), lower
