"""Puts each window in a form that is the same whichever way round, and however scaled, it came.

Rounding decides which local optimum a fit finds, so a window and its reversal must be fitted as
the very same numbers. The stored order then cannot leak into a score either.
"""

import math

from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, kernel, strict_kernel, writes
from timearrow.kernels.simd.algebra import standardise

STATUSES = ("ok", "too_short", "missing", "constant", "deterministic", "failed")
OK, TOO_SHORT, MISSING, CONSTANT, DETERMINISTIC, FAILED = range(len(STATUSES))

# Relative to the window's size: a range this small is rounding, not signal.
_ROUNDING = 1e-15
# Relative to its range: steps this close count as equal, so that rescaling cannot break a tie.
_TIE = 1e-9


@entry(VALUES, OFFSETS, writes(types.float64), writes(types.int64), writes(types.int64))
def canonicalise(
    values: Floats, offsets: Integers, out: Floats, statuses: Integers, orientations: Integers
) -> None:
    """Fill `out` with each usable window in canonical order, at mean 0 and variance 1.

    An orientation is 1 if the order was kept, -1 if it was reversed, and 0 if the window equals
    plus or minus its reversal.
    """
    for window in range(len(statuses)):
        start, stop = offsets[window], offsets[window + 1]
        statuses[window], orientations[window] = _canonicalise(values[start:stop], out[start:stop])


@strict_kernel
def _canonicalise(x: Floats, out: Floats) -> tuple[int, int]:
    n = len(x)
    low, high = math.inf, -math.inf
    for value in x:
        if not math.isfinite(value):
            return MISSING, 0
        low, high = min(low, value), max(high, value)
    if n < MIN_WINDOW_POINTS:
        return TOO_SHORT, 0
    size, half_range = max(-low, high), high / 2 - low / 2
    if half_range <= _ROUNDING * size:
        return CONSTANT, 0

    orientation = _orientation(x, _TIE * half_range)
    keep = orientation > 0 if orientation else _precedes_reversal(x)
    # Dividing by the size first keeps the squares in range at any scale.
    for t in range(n):
        out[t] = x[t if keep else n - 1 - t] / size
    standardise(out)
    return OK, orientation


@kernel
def _orientation(x: Floats, tie: float) -> int:
    """Compare the steps read from either end, each with the sign that makes its first step rise."""
    last = len(x) - 1
    sign_ahead = sign_behind = 0.0
    for t in range(last):
        ahead, behind = x[t + 1] - x[t], x[last - t - 1] - x[last - t]
        if sign_ahead == 0.0 and abs(ahead) > tie:
            sign_ahead = math.copysign(1.0, ahead)
        if sign_behind == 0.0 and abs(behind) > tie:
            sign_behind = math.copysign(1.0, behind)
        ahead, behind = sign_ahead * ahead, sign_behind * behind
        if abs(ahead - behind) > tie:
            return 1 if ahead < behind else -1
    return 0


@kernel
def _precedes_reversal(x: Floats) -> bool:
    for t in range(len(x) // 2):
        if x[t] != x[len(x) - 1 - t]:
            return bool(x[t] < x[len(x) - 1 - t])
    return True
