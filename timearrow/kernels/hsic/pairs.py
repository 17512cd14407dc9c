"""Pairs each residual with the values before it, in both directions."""

import math

from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, reads, writes

_SAMPLES = writes(types.float64, 4)


@entry(VALUES, reads(types.float64, 2), OFFSETS, OFFSETS, OFFSETS, _SAMPLES, _SAMPLES)
def pair_with_past(
    values: Floats,
    residuals: Floats,
    offsets: Integers,
    strides: Integers,
    sizes: Integers,
    present: Floats,
    pasts: Floats,
) -> None:
    """Fill `present` and `pasts`, which are indexed [direction, window, lag, pair].

    A window has `sizes` pairs, `strides` samples apart. The places after them hold infinity, which
    sorts last.
    """
    lags, room = pasts.shape[2:]
    for window in range(len(sizes)):
        start, stop, size = offsets[window], offsets[window + 1], sizes[window]
        for direction in range(2):
            x = values[start:stop][:: 1 - 2 * direction]
            for row in range(lags + 1):
                if row == 0:
                    source, out = (
                        residuals[direction, start + lags : stop],
                        present[direction, window, 0],
                    )
                else:
                    source, out = x[lags - row :], pasts[direction, window, row - 1]
                taken = source[:: strides[window]]
                for pair in range(size):
                    out[pair] = taken[pair]
                for pair in range(size, room):
                    out[pair] = math.inf
