"""The exact Gaussian likelihood and its gradient, for a model in every lane, with no Kalman filter.

The residuals are e = e0 + H C u: e0 are those from rest, H holds the impulse response of 1/b(B),
and u, with precision Q, is what came before the window. With G = H'H and A = Q + C'GC,

    S = min over u of (u'Qu + e'e),    cost = n/2 log(S/n) + (log det A - log det Q)/2,

which is -log L up to a constant.
"""

import math

from timearrow.core.arrays import Floats
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.filters import (
    USUAL_ORDER,
    add_convolved,
    correlate,
    filter_backward,
    filter_forward,
    impulse_response,
    whiten,
)
from timearrow.kernels.arma.presample import add_presample_gradient, describe_presample
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.algebra import invert, multiply
from timearrow.kernels.simd.lanes import WIDTH, LaneArray, Lanes, as_lanes, lane, stack_lanes
from timearrow.kernels.simd.tuples import LaneTuple, as_tuple, zero_tuple

_TWICE_MAX_ORDER = 2 * MAX_ORDER

# The rows of the work array that `evaluate` needs, each as long as the windows.
WINDOW, RESIDUALS, _RESPONSE, _SPARE, WORK_ROWS = range(5)


@inlined
def evaluate(models: Floats, order: int, work: Floats, costs: Floats, gradients: Floats) -> None:
    """Fill `costs[lane]` and `gradients` for `models[a or b, lag, lane]`, none above `order`.

    Each lane's samples are in `work[WINDOW]`, and its residuals stay in `work[RESIDUALS]`. A cost
    is NaN if its model is not stationary. The gradient covers the zeros that the models were padded
    with, and the entry after them is NaN.
    """
    polynomials, rows, slopes = as_lanes(models), as_lanes(work), as_lanes(gradients)
    if order <= USUAL_ORDER:
        variance, volume = _evaluate(zero_tuple(USUAL_ORDER), polynomials, rows, slopes)
    else:
        variance, volume = _evaluate(zero_tuple(MAX_ORDER), polynomials, rows, slopes)
    half_length = work.shape[1] / 2
    for index in range(WIDTH):
        costs[index] = half_length * math.log(lane(variance, index)) + math.log(lane(volume, index))


@kernel
def _evaluate(
    zeros: LaneTuple, models: LaneArray, work: LaneArray, gradients: LaneArray
) -> tuple[Lanes, Lanes]:
    """Returns S/n and sqrt(det A / det Q)."""
    x = work[WINDOW]
    n, m = len(x), len(zeros)
    a, b, by_a, by_b = models[0], models[1], gradients[0], gradients[1]
    residuals, adjoint = work[RESIDUALS], work[_SPARE]
    taps, unseen = stack_lanes(MAX_ORDER, (m,)), stack_lanes(MAX_ORDER, (m,))
    precision, loading = stack_lanes(MAX_ORDER, (m, m)), stack_lanes(MAX_ORDER, (m, m))
    gram, posterior = stack_lanes(MAX_ORDER, (m, m)), stack_lanes(MAX_ORDER, (m, m))
    gram_loading, by_gram = stack_lanes(MAX_ORDER, (m, m)), stack_lanes(MAX_ORDER, (m, m))
    by_loading = stack_lanes(MAX_ORDER, (m, m))

    for k in range(m):
        taps[k] = -b[k + 1]
    feedback = as_tuple(taps, zeros, 0)
    whiten(as_tuple(a, zeros, 1), feedback, zeros, x, residuals)
    reach, response_products, overlaps = impulse_response(
        feedback, zeros, residuals, work[_RESPONSE]
    )
    response, refiltered = work[_RESPONSE][:reach], work[_SPARE][:reach]
    for k in range(m):
        gram[0, k], taps[k] = response_products[k], overlaps[k]
    _complete_gram(response, gram)

    describe_presample(a, b, precision, loading)
    multiply(gram, loading, gram_loading)
    root_determinant, penalty = _estimate_unseen(
        precision, loading, gram_loading, posterior, taps, unseen
    )
    volume = root_determinant / invert(precision, m)
    add_convolved(as_tuple(taps, zeros, 0), zeros, response, residuals)
    with_residuals, energy = filter_backward(feedback, zeros, residuals, adjoint)
    variance = (penalty + energy) / float(n)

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

    # The gradient of log det A through G, and so through the impulse response.
    _sandwich(loading, posterior, by_gram)
    products = filter_forward(feedback, zeros, response, refiltered)
    _add_gram_gradient(b, gram, by_gram, response, refiltered, products, by_b)
    by_a[m + 1] = by_b[m + 1] = math.nan
    return variance, volume


@kernel
def _complete_gram(response: LaneArray, gram: LaneArray) -> None:
    """Fill G from its first row: each step down a diagonal loses one term at the window's end."""
    last = len(response) - 1
    for i in range(1, len(gram)):
        gram[i, 0] = gram[0, i]
        for j in range(1, len(gram)):
            gram[i, j] = gram[i - 1, j - 1] - response[last - i + 1] * response[last - j + 1]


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
    pull = stack_lanes(MAX_ORDER, (m,))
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
def _sandwich(bread: LaneArray, filling: LaneArray, out: LaneArray) -> None:
    """`out = bread @ filling @ bread.T`, for a symmetric filling."""
    m = len(out)
    half = stack_lanes(MAX_ORDER, (m, m))
    multiply(bread, filling, half)
    for i in range(m):
        for j in range(i + 1):
            total = 0.0
            for k in range(m):
                total += half[i, k] * bread[j, k]
            out[i, j] = out[j, i] = total


@kernel
def _add_gram_gradient(
    b: LaneArray,
    gram: LaneArray,
    by_gram: LaneArray,
    response: LaneArray,
    refiltered: LaneArray,
    products: LaneTuple,
    by_b: LaneArray,
) -> None:
    """The response h changes with b[k] by -g[t - k], where g is h `refiltered` by 1/b(B).

    So the gradient needs M[i, s], the sum of h[t - i] g[t - s]. `products` holds M[0, 1 : m + 1].
    The rest follows from the two recursions, and since a step down a diagonal loses one term.
    """
    m, n = len(gram), len(response)
    sums = stack_lanes(_TWICE_MAX_ORDER, (m + 1, 2 * m))
    for s in range(m):
        sums[0, s + 1] = products[s]
    for i in range(m):
        total = gram[i, 0]
        for s in range(m, 0, -1):
            total -= b[s] * sums[i, s]
        sums[i, 0] = total
        for s in range(1, m + 1):
            sums[i + 1, s] = sums[i, s - 1] - response[n - 1 - i] * refiltered[n - s]
    for s in range(m + 1, 2 * m):
        total = 0.0
        for i in range(m, 0, -1):
            sums[i, s] = sums[i - 1, s - 1] - response[n - i] * refiltered[n - s]
            total -= b[i] * sums[i, s]
        sums[0, s] = total
    for k in range(1, m + 1):
        for i in range(m):
            total = 0.0
            for j in range(m):
                total += by_gram[i, j] * sums[i, j + k]
            by_b[k] -= total
