"""How strongly a window follows a straight line."""

import math

from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, writes


@entry(VALUES, OFFSETS, writes(types.float64))
def correlate_with_time(values: Floats, offsets: Integers, out: Floats) -> None:
    """Fill `out[window]`, from standardised values."""
    for window in range(len(out)):
        x, moment = values[offsets[window] : offsets[window + 1]], 0.0
        n = len(x)
        for t in range(n):
            moment += (t - (n - 1) / 2) * x[t]
        out[window] = moment / (n * math.sqrt((n * n - 1) / 12))
