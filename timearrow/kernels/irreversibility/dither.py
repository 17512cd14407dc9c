"""Hides the pattern that rounding leaves in a smooth signal, which would pass for an arrow."""

import math

from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, kernel, writes
from timearrow.kernels.simd.algebra import from_rank, rank_of

# In a standardised window, a difference this small is rounding.
_SAME = 1e-7
# The seed sees the values in so many steps to a standard deviation: too few for units to matter.
_SEED_STEPS = 10 * math.pi


@entry(VALUES, OFFSETS, types.boolean, writes(types.float64))
def add_dither(values: Floats, offsets: Integers, own_seed: bool, out: Floats) -> None:
    """Add to `out` uniform noise as wide as the step that each window was rounded to.

    The step is tiny if there is none. Without `own_seed`, all windows get the same noise, as stored
    `multiscale` models expect. With it they share no pattern, which pooling would add up.
    """
    for window in range(len(offsets) - 1):
        x, y = values[offsets[window] : offsets[window + 1]], out[offsets[window] :]
        width, state = _least_gap(x, own_seed), 1
        if own_seed:
            for t in range(len(x)):
                state += (2 * t + 1) * int(_SEED_STEPS * abs(x[t]))
        for t in range(2, len(x)):
            if abs(x[t] - x[t - 1]) > _SAME:
                width = math.copysign(width, x[t] - x[t - 1])  # So that negation changes nothing.
                break
        for t in range(len(x)):
            state = (state * 1664525 + 1013904223) & 0xFFFFFFFF  # A congruential generator.
            y[t] += width * (state / 2**32 - 0.5)


@kernel
def _least_gap(x: Floats, from_first: bool) -> float:
    """The least step or bend. In a fast oscillation all are large, but not all gaps to x[0]."""
    least, first = rank_of(1.0), x[0]
    middle, later = x[1:], x[2:]
    for t in range(len(later)):
        step, bend = later[t] - middle[t], later[t] - 2.0 * middle[t] + x[t]
        gap = later[t] - first if from_first else 0.0
        least = min(least, _rank_if_real(step), _rank_if_real(bend), _rank_if_real(gap))
    return from_rank(least)


@kernel
def _rank_if_real(gap: float) -> int:
    return int(rank_of(abs(gap) if abs(gap) > _SAME else 1.0))
