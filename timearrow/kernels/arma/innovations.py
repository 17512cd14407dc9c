"""Exact one-step prediction errors of a fitted model, forward and backward.

The residual from rest, e0[t], is noise less (H C u)[t]. Predicting it is recursive least squares
on the unseen values u, done here with Gentleman's square-root-free Givens rotations, which stay
accurate at MA unit roots. A window's two directions run in two lanes, beside those of other
windows that have its length and order.
"""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.filters import TERMS, impulse_response, whiten
from timearrow.kernels.arma.presample import describe_presample
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, inlined, kernel, reads, writes
from timearrow.kernels.simd.algebra import dot, standardise
from timearrow.kernels.simd.lanes import DOUBLES, WIDTH, Lanes, lane
from timearrow.kernels.simd.memory import LaneArray, aligned_zeros, as_lanes, stack_lanes
from timearrow.kernels.simd.tuples import as_tuple, zero_tuple

_WINDOWS_AT_ONCE = WIDTH // 2


@entry(
    VALUES,
    OFFSETS,
    OFFSETS,
    reads(types.float64, 3),
    writes(types.float64, 2),
    writes(types.float64),
)
def filter_both_ways(
    values: Floats,
    offsets: Integers,
    orders: Integers,
    polynomials: Floats,
    innovations: Floats,
    log_likelihoods: Floats,
) -> None:
    """Fill `innovations[0]` for the windows and `innovations[1]` for their reversals.

    Each is in its own direction's time order and divided by its own standard deviation. Each
    window's are then brought to mean 0 and variance 1. An order is the larger of p and q, or -1 to
    skip the window.
    """
    models, log_determinants = aligned_zeros((2, TERMS, WIDTH), np.float64), np.empty(WIDTH)
    windows, work = np.empty(_WINDOWS_AT_ONCE, np.int64), aligned_zeros((3, 0, WIDTH), np.float64)
    for m in range(MAX_ORDER + 1):
        candidate = 0
        while candidate < len(orders):
            count, candidate = _gather_alike(offsets, orders, m, candidate, windows)
            if count == 0:
                break
            n = offsets[windows[0] + 1] - offsets[windows[0]]
            if work.shape[1] != n:
                work = aligned_zeros((3, n, WIDTH), np.float64)
            for slot in range(_WINDOWS_AT_ONCE):
                window = windows[min(slot, count - 1)]
                x = values[offsets[window] : offsets[window + 1]]
                _load(x, polynomials[window], 2 * slot, work[0], models)
            _filter(as_lanes(models, DOUBLES), m, as_lanes(work, DOUBLES), log_determinants)
            for slot in range(count):
                window = windows[slot]
                start, stop = offsets[window], offsets[window + 1]
                forward, backward = innovations[0, start:stop], innovations[1, start:stop]
                variance = _unload(work[1], 2 * slot, forward, backward)
                log_likelihoods[window] = -0.5 * (
                    n * (math.log(2.0 * math.pi * variance) + 1.0) + log_determinants[2 * slot]
                )


@inlined
def _gather_alike(
    offsets: Integers, orders: Integers, m: int, first: int, windows: Integers
) -> tuple[int, int]:
    """List the next windows of order m and one length. Returns how many, and where it ended."""
    count, length = 0, 0
    for window in range(first, len(orders)):
        if orders[window] == m:
            n = offsets[window + 1] - offsets[window]
            if count == len(windows) or (count > 0 and n != length):
                return count, window
            windows[count], count, length = window, count + 1, n
    return count, len(orders)


@kernel
def _load(x: Floats, model: Floats, index: int, samples: Floats, models: Floats) -> None:
    """Put a window into lane `index` and its reversal into the next."""
    for t in range(len(x)):
        samples[t, index], samples[t, index + 1] = x[t], x[len(x) - 1 - t]
    for side in range(2):
        for k in range(TERMS):
            models[side, k, index] = models[side, k, index + 1] = model[side, k]


@kernel
def _unload(errors: Floats, index: int, forward: Floats, backward: Floats) -> float:
    """Standardise the errors of two lanes, and return the mean square of the first."""
    for t in range(len(forward)):
        forward[t], backward[t] = errors[t, index], errors[t, index + 1]
    variance = dot(forward, forward) / len(forward)
    standardise(forward)
    standardise(backward)
    return variance


@kernel
def _filter(models: LaneArray, m: int, work: LaneArray, log_determinants: Floats) -> None:
    """Fill `work[1]` with the innovations of `work[0]`, and sum each lane's log variances."""
    a, b, samples, errors, response = models[0], models[1], work[0], work[1], work[2]
    minus_b = stack_lanes(TERMS, (TERMS,), DOUBLES)
    for k in range(TERMS):
        minus_b[k] = -b[k]
    zeros = zero_tuple(MAX_ORDER, DOUBLES)
    feedback = as_tuple(minus_b, zeros, 1)
    whiten(as_tuple(a, zeros, 1), feedback, zeros, samples, errors)
    reach, _ = impulse_response(feedback, zeros, errors, response)

    precision = stack_lanes(MAX_ORDER, (m, m), DOUBLES)
    loading = stack_lanes(MAX_ORDER, (m, m), DOUBLES)
    describe_presample(a, b, precision, loading)
    volume = _remove_predictable(precision, loading, response[:reach], errors)
    for index in range(WIDTH):
        log_determinants[index] = 2.0 * math.log(lane(volume, index))


@kernel
def _remove_predictable(
    factor: LaneArray, loading: LaneArray, response: LaneArray, errors: LaneArray
) -> Lanes:
    """Turn `errors` from e0 into standardised innovations. Returns the product of their scales.

    `factor` enters as Q and becomes R'DR, with D on the diagonal and the unit triangle R above it.
    """
    m = len(factor)
    row, fitted = stack_lanes(MAX_ORDER, (m,), DOUBLES), stack_lanes(MAX_ORDER, (m,), DOUBLES)
    volume = 1.0
    for i in range(m):
        fitted[i] = 0.0
        volume /= math.sqrt(factor[i, i])
        for j in range(i + 1, m):
            ratio = factor[i, j] / factor[i, i]
            for k in range(j, m):
                factor[j, k] -= ratio * factor[i, k]
            factor[i, j] = ratio
    for t in range(len(response)):
        for j in range(m):
            total = 0.0
            for k in range(min(m, t + 1)):
                total += response[t - k] * loading[k, j]
            row[j] = total
        weight, error = 1.0, errors[t]
        for i in range(m):
            entry_i, weighted = row[i], weight * row[i]
            pivot = factor[i, i] + weighted * entry_i
            # By division, the cosine is exactly 1 in a lane whose response has died out.
            cosine, sine = factor[i, i] / pivot, weighted / pivot
            factor[i, i], weight = pivot, weight * cosine
            for j in range(i + 1, m):
                above, below = factor[i, j], row[j]
                factor[i, j], row[j] = cosine * above + sine * below, below - entry_i * above
            error, fitted[i] = error - entry_i * fitted[i], cosine * fitted[i] + sine * error
        errors[t] = error * math.sqrt(weight)
    for i in range(m):
        volume *= math.sqrt(factor[i, i])
    return volume
