"""Hides the pattern that rounding leaves in a smooth signal, which would pass for an arrow."""

import math

from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, writes

# In a standardised window, a difference this small is rounding.
_SAME = 1e-7


@entry(VALUES, OFFSETS, types.boolean, writes(types.float64))
def add_dither(values: Floats, offsets: Integers, own_seed: bool, out: Floats) -> None:
    """Add to `out` uniform noise as wide as the step that each window was rounded to.

    The step is tiny if there is none. With `own_seed`, the noise is seeded by the times at which
    the window rises, so that different windows share no pattern.
    """
    for window in range(len(offsets) - 1):
        x, y = values[offsets[window] : offsets[window + 1]], out[offsets[window] :]
        width, polarity, state = 1.0, 0.0, 1
        for t in range(2, len(x)):
            step, bend = x[t] - x[t - 1], x[t] - 2.0 * x[t - 1] + x[t - 2]
            for gap in (abs(step), abs(bend)):
                if _SAME < gap < width:
                    width = gap
            if polarity == 0.0 and abs(step) > _SAME:
                polarity = math.copysign(1.0, step)
            if own_seed:
                state = (31 * state + (polarity * step > _SAME)) & 0xFFFFFFFF
        for t in range(len(x)):
            state = (state * 1664525 + 1013904223) & 0xFFFFFFFF  # A congruential generator.
            y[t] += polarity * width * (state / 2**32 - 0.5)
