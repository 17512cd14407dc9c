"""How far standardised residuals are from Gaussian."""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, entry, writes
from timearrow.kernels.residuals.embedding import WAVES_SHAPE, embed, max_frequencies
from timearrow.kernels.simd.memory import aligned_zeros


@entry(writes(types.float64), OFFSETS, writes(types.float64, 2))
def shape_of_residuals(residuals: Floats, offsets: Integers, out: Floats) -> None:
    """Fill `out[:, window]` with the third moment, the fourth, and the MMD to the Gaussian."""
    waves = aligned_zeros(WAVES_SHAPE, np.float32)
    for window in range(len(offsets) - 1):
        u = residuals[offsets[window] : offsets[window + 1]]
        n = len(u)
        third = fourth = 0.0
        for t in range(n):
            cube = u[t] * u[t] * u[t]
            third += cube
            fourth += cube * u[t]
        squared_mmd, _, _ = embed(u, waves, np.empty((max_frequencies(n), 2)))
        out[0, window], out[1, window] = third / n, fourth / n
        out[2, window] = math.sqrt(squared_mmd)
