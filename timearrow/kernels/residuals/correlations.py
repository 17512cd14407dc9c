"""The Ljung-Box statistic: how far residuals are from white noise."""

from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, entry, reads, writes
from timearrow.kernels.simd.algebra import dot


@entry(reads(types.float64, 2), OFFSETS, OFFSETS, writes(types.float64, 2))
def ljung_box(residuals: Floats, offsets: Integers, lags: Integers, out: Floats) -> None:
    """Fill `out[direction, window]`, from standardised residuals."""
    for window in range(len(lags)):
        start, stop = offsets[window], offsets[window + 1]
        n = stop - start
        for direction in range(2):
            noise, total = residuals[direction, start:stop], 0.0
            for lag in range(1, lags[window] + 1):
                total += dot(noise[lag:], noise) ** 2 / (n - lag)
            out[direction, window] = total * (n + 2) / n
