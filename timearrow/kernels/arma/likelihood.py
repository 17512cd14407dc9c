"""The exact Gaussian likelihood and its gradient, for a model in every lane, with no Kalman filter.

The residuals are e = e0 + H C u: e0 are those from rest, H holds the impulse response of 1/b(B),
and u, with precision Q, is what came before the window. With G = H'H and A = Q + C'GC,

    S = min over u of (u'Qu + e'e),    cost = n/2 log(S/n) + (log det A - log det Q)/2,

which is -log L up to a constant.
"""

import math

from timearrow.core.arrays import Floats, Singles
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.filters import (
    TERMS,
    add_convolved,
    correlate,
    filter_backward,
    impulse_response,
    whiten,
)
from timearrow.kernels.arma.gram import (
    add_gram_gradient,
    empty_gram,
    fill_gram,
    is_rough,
    sum_where_rough,
)
from timearrow.kernels.arma.presample import add_presample_gradient, describe_presample
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.algebra import invert, multiply
from timearrow.kernels.simd.lanes import WIDTH, Lanes, as_type, if_above, lane, total_of, width_of
from timearrow.kernels.simd.memory import LaneArray, as_lanes, lanes_at, stack_lanes
from timearrow.kernels.simd.tuples import LaneTuple, as_tuple, store

# Many optima have an MA root on the unit circle, where `fill_gram` fails. So the response is damped
# by this share over the window, and the gradient there corrects the cost.
DAMPING = 1e-5

# The rows of the work array that `fill_costs` needs, each as long as the windows.
WINDOW, RESIDUALS, _RESPONSE, _SPARE, WORK_ROWS = range(5)


@kernel
def fill_costs(
    zeros: LaneTuple,
    exact_zeros: LaneTuple,
    rows: Floats | Singles,
    shortest: int,
    longest: int,
    models: Floats,
    lengths: Floats,
    costs: Floats,
    gradients: Floats,
) -> None:
    """The arrays are those of `Trials`. The order and the precisions are those of the zeros.

    The passes over time may round to single precision, but the small matrices never do.
    """
    point, gradient = as_lanes(models, zeros), as_lanes(gradients, zeros)
    work = as_lanes(rows, zeros)
    x = work[WINDOW][:longest]
    residuals = work[RESIDUALS][:longest]
    adjoint = work[_SPARE][:longest]
    n, m = lanes_at(lengths, 0, point), len(zeros)
    a, b = stack_lanes(TERMS, (m + 1,), n), stack_lanes(TERMS, (m + 1,), n)
    by_a, by_b = stack_lanes(TERMS, (m + 1,), n), stack_lanes(TERMS, (m + 1,), n)
    taps, unseen = stack_lanes(MAX_ORDER, (m,), a), stack_lanes(MAX_ORDER, (m,), a)
    precision, loading, posterior = _square(m, a), _square(m, a), _square(m, a)
    gram_loading, by_loading, by_gram = _square(m, a), _square(m, a), _square(m + 1, a)
    gram = empty_gram(m, a)

    a[0] = b[0] = 1.0
    by_a[0] = by_b[0] = 0.0
    damping = DAMPING / n
    for k in range(m):
        a[k + 1], b[k + 1] = point[k], point[m + k] * (1.0 - damping * (k + 1.0))
        taps[k] = -b[k + 1]
    feedback = as_tuple(taps, zeros, 0)
    whiten(as_tuple(a, zeros, 1), feedback, zeros, x, residuals)
    _clear_past_ends(residuals, shortest, n)
    reach, overlaps = impulse_response(feedback, zeros, residuals, work[_RESPONSE][:longest])
    store(overlaps, taps)
    response = work[_RESPONSE][:reach]

    fill_gram(exact_zeros, b, n, longest, gram)
    # Sums in single precision would be rougher still.
    if width_of(zeros) == WIDTH and total_of(is_rough(gram, n)) > 0.0:
        _clear_past_ends(response, shortest, n)
        sum_where_rough(zeros, response, n, gram)
    describe_presample(a, b, precision, loading)
    multiply(gram.products, loading, gram_loading)
    root_determinant, penalty = _estimate_unseen(
        precision, loading, gram_loading, posterior, taps, unseen
    )
    volume = root_determinant / invert(precision, m)
    add_convolved(as_tuple(taps, zeros, 0), zeros, response, residuals)
    _clear_past_ends(residuals, shortest, n)
    with_residuals, energy = filter_backward(feedback, zeros, residuals, adjoint, penalty)
    variance = energy / n

    # The gradient of n/2 log S. At its minimum over u, S does not feel u move.
    with_series = correlate(adjoint[1:], x, zeros)
    weight = 1.0 / variance
    multiply(gram_loading, posterior, by_loading)
    by_precision = precision
    for i in range(m):
        by_a[i + 1], by_b[i + 1] = weight * with_series[i], -weight * with_residuals[i]
        for j in range(m):
            by_loading[i, j] += weight * adjoint[i] * unseen[j]
            by_precision[i, j] = 0.5 * (
                weight * unseen[i] * unseen[j] + posterior[i, j] - precision[i, j]
            )
    add_presample_gradient(a, b, by_precision, by_loading, by_a, by_b)

    # The gradient of log det A through G.
    _half_sandwich(loading, posterior, by_gram)
    add_gram_gradient(exact_zeros, b, gram, by_gram, by_b)
    undamping = 0.0
    for k in range(m):
        gradient[k], gradient[m + k] = by_a[k + 1], by_b[k + 1]
        undamping += by_b[k + 1] * (point[m + k] - b[k + 1])
    for index in range(len(costs)):
        costs[index] = lengths[index] / 2 * math.log(lane(variance, index))
        costs[index] += math.log(lane(volume, index)) + lane(undamping, index)


@kernel
def _clear_past_ends(series: LaneArray, shortest: int, lengths: Lanes) -> None:
    """Zeros add nothing to any sum, so a lane does not feel how long the others are."""
    for t in range(shortest, len(series)):
        series[t] = if_above(as_type(lengths, series), float(t), series[t], 0.0)


@inlined
def _square(m: int, like: LaneArray) -> LaneArray:
    return stack_lanes(TERMS, (m, m), like)


@kernel
def _estimate_unseen(
    precision: LaneArray,
    loading: LaneArray,
    gram_loading: LaneArray,
    posterior: LaneArray,
    inputs: LaneArray,
    unseen: LaneArray,
) -> tuple[Lanes, Lanes]:
    """Fill `posterior` with the inverse of A and `unseen` with u, turning `inputs` from H'e0 to Cu.

    Returns sqrt(det A) and u'Qu.
    """
    m = len(precision)
    pull = stack_lanes(MAX_ORDER, (m,), precision)
    for i in range(m):
        pull[i] = 0.0
        for j in range(m):
            pull[i] -= loading[j, i] * inputs[j]
        for j in range(i + 1):
            total = precision[i, j]
            for k in range(m):
                total += loading[k, i] * gram_loading[k, j]
            posterior[i, j] = posterior[j, i] = total
    root_determinant = invert(posterior, m)
    for i in range(m):
        unseen[i] = 0.0
        for j in range(m):
            unseen[i] += posterior[i, j] * pull[j]
    penalty = 0.0
    for i in range(m):
        inputs[i] = 0.0
        for j in range(m):
            inputs[i] += loading[i, j] * unseen[j]
            penalty += unseen[i] * precision[i, j] * unseen[j]
    return root_determinant, penalty


@kernel
def _half_sandwich(bread: LaneArray, filling: LaneArray, out: LaneArray) -> None:
    """`out = bread @ filling @ bread.T / 2` for a symmetric filling, with a last row of zeros."""
    m = len(bread)
    left = _square(m, out)
    multiply(bread, filling, left)
    for i in range(m + 1):
        out[i, m] = out[m, i] = 0.0
    for i in range(m):
        for j in range(i + 1):
            total = 0.0
            for k in range(m):
                total += left[i, k] * bread[j, k]
            out[i, j] = out[j, i] = 0.5 * total
