"""Correlations with time and with the past, for the facts that are reported beside the scores."""

import math

from numba import types

from timearrow.kernels.algebra import dot
from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, reads, writes


@entry(VALUES, reads(types.float64, 2), OFFSETS, OFFSETS, writes(types.float64, 2))
def correlate(
    values: Floats, residuals: Floats, offsets: Integers, lags: Integers, out: Floats
) -> None:
    """Fill `out[:2]` with each direction's Ljung-Box statistic and `out[2]` with the trend.

    The trend is the window's correlation with time. Values and residuals are standardised.
    """
    for window in range(len(lags)):
        start, stop = offsets[window], offsets[window + 1]
        n = stop - start
        for direction in range(2):
            noise, total = residuals[direction, start:stop], 0.0
            for lag in range(1, lags[window] + 1):
                total += dot(noise[lag:], noise) ** 2 / (n - lag)
            out[direction, window] = total * (n + 2) / n
        x, moment = values[start:stop], 0.0
        for t in range(n):
            moment += (t - (n - 1) / 2) * x[t]
        out[2, window] = moment / (n * math.sqrt((n * n - 1) / 12))
