"""Exact one-step prediction errors of a fitted model, forward and backward.

The residual from rest, e0[t], is noise less (H C u)[t]. Predicting it is recursive least squares
on the unseen values u, done here with Gentleman's square-root-free Givens rotations, which stay
accurate at MA unit roots. The two directions run in two lanes.
"""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.filters import impulse_response, whiten
from timearrow.kernels.arma.presample import describe_presample
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, kernel, reads, writes
from timearrow.kernels.simd.algebra import standardise
from timearrow.kernels.simd.lanes import WIDTH, LaneArray, as_lanes, lane, stack_lanes
from timearrow.kernels.simd.tuples import as_tuple, zero_tuple

_TERMS = MAX_ORDER + 1


@entry(
    VALUES,
    OFFSETS,
    reads(types.int64, 2),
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
    window's are then brought to mean 0 and variance 1.
    """
    for window in range(len(orders)):
        start, stop = offsets[window], offsets[window + 1]
        work = np.empty((3, stop - start, WIDTH))
        log_likelihoods[window] = _filter_window(
            values[start:stop],
            polynomials[window],
            max(orders[window, 0], orders[window, 1]),
            work,
            innovations[0, start:stop],
            innovations[1, start:stop],
        )


@kernel
def _filter_window(
    x: Floats, model: Floats, m: int, work: Floats, forward: Floats, backward: Floats
) -> float:
    n = len(x)
    for t in range(n):
        for index in range(WIDTH):
            work[0, t, index] = x[n - 1 - t] if index == 1 else x[t]
    rows = as_lanes(work)
    both_ways, errors, response = rows[0], rows[1], rows[2]
    a, b = stack_lanes(_TERMS, (_TERMS,)), stack_lanes(_TERMS, (_TERMS,))
    minus_b = stack_lanes(_TERMS, (_TERMS,))
    for k in range(_TERMS):
        a[k], b[k], minus_b[k] = model[0, k], model[1, k], -model[1, k]
    zeros = zero_tuple(MAX_ORDER)
    feedback = as_tuple(minus_b, zeros, 1)
    whiten(as_tuple(a, zeros, 1), feedback, zeros, both_ways, errors)
    reach, _, _ = impulse_response(feedback, zeros, errors, response)

    precision, loading = stack_lanes(MAX_ORDER, (m, m)), stack_lanes(MAX_ORDER, (m, m))
    describe_presample(a, b, precision, loading)
    log_determinant = _remove_predictable(precision, loading, response[:reach], errors)
    energy = 0.0
    for t in range(n):
        forward[t], backward[t] = work[1, t, 0], work[1, t, 1]
        energy += forward[t] * forward[t]
    standardise(forward)
    standardise(backward)
    return -0.5 * (n * (math.log(2.0 * math.pi * energy / n) + 1.0) + log_determinant)


@kernel
def _remove_predictable(
    factor: LaneArray, loading: LaneArray, response: LaneArray, errors: LaneArray
) -> float:
    """Turn `errors` from e0 into standardised innovations. Returns the sum of log variances.

    `factor` enters as Q and becomes R'DR, with D on the diagonal and the unit triangle R above it.
    """
    m = len(factor)
    row, fitted = stack_lanes(MAX_ORDER, (m,)), stack_lanes(MAX_ORDER, (m,))
    log_determinant = 0.0
    for i in range(m):
        fitted[i] = 0.0
        log_determinant -= math.log(lane(factor[i, i], 0))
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
            reciprocal = 1.0 / pivot
            cosine, sine = factor[i, i] * reciprocal, weighted * reciprocal
            factor[i, i], weight = pivot, weight * cosine
            for j in range(i + 1, m):
                row[j], factor[i, j] = (
                    row[j] - entry_i * factor[i, j],
                    cosine * factor[i, j] + sine * row[j],
                )
            error, fitted[i] = error - entry_i * fitted[i], cosine * fitted[i] + sine * error
        errors[t] = error * math.sqrt(weight)
    for i in range(m):
        log_determinant += math.log(lane(factor[i, i], 0))
    return log_determinant
