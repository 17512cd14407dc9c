"""Finds the windows that hold no noise, and so nothing for an ARMA model to examine."""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, kernel, writes
from timearrow.kernels.screening.canonical import DETERMINISTIC, OK
from timearrow.kernels.simd.algebra import dot, eliminate, mean

# In standard deviations. Exact curves leave far less, and measured series over 4e-4.
_NOISE_FLOOR = 1e-6
_RECURRENCE_ORDER = 10
# An exact recurrence leaves at least this much unexplained until its last lag. Each further lag of
# a smooth random signal explains only a little more.
_BEFORE_LAST_LAG = 1e-4
# A spike makes three bends and a step two.
_MAX_BENDS = 6


@entry(VALUES, OFFSETS, writes(types.int64))
def mark_deterministic(values: Floats, offsets: Integers, statuses: Integers) -> None:
    """Change the status of the standardised windows that follow an exact rule."""
    products = np.empty((_RECURRENCE_ORDER + 1, _RECURRENCE_ORDER + 1))
    means = np.empty(_RECURRENCE_ORDER + 1)
    for window in range(len(statuses)):
        x = values[offsets[window] : offsets[window + 1]]
        if statuses[window] == OK and (
            _is_broken_line(x) or _repeats(x) or _obeys_recurrence(x, products, means)
        ):
            statuses[window] = DETERMINISTIC


@kernel
def _is_broken_line(x: Floats) -> bool:
    """A straight line, but for a spike, step or corner or two."""
    bends = 0
    for t in range(2, len(x)):
        bends += abs(x[t] - 2.0 * x[t - 1] + x[t - 2]) > _NOISE_FLOOR
        if bends > _MAX_BENDS:
            return False
    return True


@kernel
def _repeats(x: Floats) -> bool:
    """At least two whole periods, of any shape."""
    n = len(x)
    # Trying the last mismatch first rejects most periods at once, even on long flat segments.
    suspect = 0
    for period in range(1, n // 2 + 1):
        other = suspect + period if suspect + period < n else suspect - period
        if abs(x[suspect] - x[other]) > _NOISE_FLOOR:
            continue
        t = 0
        while t + period < n and abs(x[t] - x[t + period]) <= _NOISE_FLOOR:
            t += 1
        if t + period == n:
            return True
        suspect = t if abs(x[t]) > abs(x[t + period]) else t + period
    return False


@kernel
def _obeys_recurrence(x: Floats, products: Floats, means: Floats) -> bool:
    """Sums of polynomials, sines and exponentials: some lag is a linear function of the others.

    Steeply filtered noise also follows from its last few values, but not from distant ones.
    """
    order = min(_RECURRENCE_ORDER, len(x) // 5)
    distant = max(len(x) // (2 * order), 1)
    return (
        _unexplained_before_exact(x, order, 1, products, means) > 0.0
        and _unexplained_before_exact(x, order, distant, products, means) > _BEFORE_LAST_LAG
    )


@kernel
def _unexplained_before_exact(
    x: Floats, order: int, spacing: int, products: Floats, means: Floats
) -> float:
    """Regress each lag on the earlier ones, until one is explained exactly.

    Returns the share of the lag before it that was not, in standard deviations, or 0 if none is.
    """
    count = len(x) - order * spacing
    for i in range(order + 1):
        lagged = x[i * spacing : i * spacing + count]
        means[i], products[i, 0] = mean(lagged), dot(lagged, x)
        for j in range(1, i + 1):
            # One lag further on, a product has lost its first terms and gained as many at the end.
            products[i, j] = products[i - 1, j - 1]
            for t in range((j - 1) * spacing, j * spacing):
                later = t + (i - j) * spacing
                products[i, j] += x[t + count] * x[later + count] - x[t] * x[later]
    for i in range(order + 1):
        for j in range(i + 1):
            products[i, j] -= count * means[i] * means[j]
    variances, unexplained = means, 1.0
    for k in range(order + 1):
        variances[k] = products[k, k]
    # Each pivot of the elimination is what the earlier lags leave unexplained.
    for k in range(order + 1):
        if products[k, k] < count * _NOISE_FLOOR**2:
            return unexplained
        unexplained = math.sqrt(products[k, k] / variances[k])
        eliminate(products[: order + 1], k)
    return 0.0
