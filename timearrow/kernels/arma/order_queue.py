"""Which order to fit next, and from where.

Every order is started from its best smaller neighbour. Besides that, each pure AR order starts
from Burg's fit, the largest order from a regression, and orders near the diagonal from a smaller
model with a spectral peak added. A fit that is close to the best is offered to all its neighbours.
"""

import math

import numpy as np

from timearrow.core.arrays import Floats, Record, Singles
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.descent import LEAST_STEP, POINT, begin
from timearrow.kernels.arma.region import bring_back, pull_inside
from timearrow.kernels.arma.starts import (
    LONG_AR_ORDER,
    add_spectral_peak,
    burg,
    drop_coefficient,
    hannan_rissanen,
)
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.algebra import dot, mean

CRITERIA = 2
_ORDERS = (MAX_ORDER + 1, MAX_ORDER + 1)
_QUEUE = 256
ORDER_QUEUE = np.dtype(
    [
        ("window", np.int64),
        ("length", np.int64),
        # The order that points are padded to.
        ("m", np.int64),
        ("max_p", np.int64),
        ("max_q", np.int64),
        # For each criterion: what one more coefficient must gain, and who leads with what total.
        ("penalties", np.float64, CRITERIA),
        ("best", np.float64, CRITERIA),
        ("best_orders", np.int64, (CRITERIA, 2)),
        ("costs", np.float64, _ORDERS),
        ("points", np.float64, (*_ORDERS, POINT)),
        ("gradients", np.float64, (*_ORDERS, POINT)),
        # The cost of the neighbour that an order was last started from.
        ("inherited", np.float64, _ORDERS),
        # False once no order could inherit, until another fit is reported.
        ("may_inherit", np.bool_),
        ("queued", np.int64),
        ("taken", np.int64),
        ("queue_orders", np.int64, (_QUEUE + 1, 2)),
        ("queue_points", np.float64, (_QUEUE + 1, POINT)),
        ("ar_fits", np.float64, (LONG_AR_ORDER + 1, LONG_AR_ORDER)),
        ("spare_matrix", np.float64, (POINT, POINT)),
        ("spare", np.float64, POINT),
    ],
    align=True,
)

# In log-likelihood: a fit this close to the best is a contender, and a gain this large is news.
_CONTENDER = 2.5
_NEWS = 0.3
_MAX_LOSS_FROM_DROPPING = 4.0
# A start from a neighbour's fit seldom leads further than its first step promises.
_PATIENCE, _PATIENCE_WHEN_INHERITED = 4.0, 1.5


@kernel
def open_queue(queue: Record, x: Floats, penalties: Floats, work: Floats) -> tuple[float, float]:
    """Forget the last window, and queue the starts that need no other fit.

    Returns the variance of the noise that a long AR fit leaves, and that fit's gain in power: on
    white noise or on a constant, whichever is more.
    """
    for criterion in range(CRITERIA):
        queue.best[criterion], queue.penalties[criterion] = math.inf, penalties[criterion]
    queue.may_inherit = False
    queue.length, queue.queued, queue.taken = len(x), 0, 0
    for p in range(queue.max_p + 1):
        for q in range(queue.max_q + 1):
            queue.costs[p, q] = queue.inherited[p, q] = math.inf
    long_order = max(min(LONG_AR_ORDER, len(x) // 4), queue.max_p)
    burg(x, long_order, queue.ar_fits, work[0], work[1])
    p, q, noise = queue.max_p, queue.max_q, work[0, long_order : len(x)]
    if q > 0:
        point = _next_point(queue)
        hannan_rissanen(x[long_order:], noise, p, q, point, queue.spare_matrix, queue.spare)
        _enqueue(queue, p, q)
    for p in range(queue.max_p + 1):
        point = _next_point(queue)
        for k in range(p):
            point[k] = queue.ar_fits[p, k]
        _enqueue(queue, p, 0)
    long_fit = queue.ar_fits[long_order, :long_order]
    gain = max(1.0 + dot(long_fit, long_fit), (1.0 + long_order * mean(long_fit)) ** 2)
    return dot(noise, noise) / len(noise), gain


@inlined
def _next_point(queue: Record) -> Floats:
    """Zeros past the queue's end, which `_enqueue` keeps."""
    point: Floats = queue.queue_points[queue.queued][: 2 * queue.m]
    for k in range(len(point)):
        point[k] = 0.0
    return point


@kernel
def _enqueue(queue: Record, p: int, q: int) -> None:
    """A full queue bounds the search."""
    if queue.queued < _QUEUE:
        queue.queue_orders[queue.queued, 0], queue.queue_orders[queue.queued, 1] = p, q
        queue.queued += 1


@kernel
def assign(queue: Record, descents: Record, index: int) -> None:
    """Give an idle descent its next start, if one is ready."""
    m, n = queue.m, queue.length
    if queue.taken < queue.queued:
        p, q = queue.queue_orders[queue.taken, 0], queue.queue_orders[queue.taken, 1]
        point, queue.taken = queue.queue_points[queue.taken][: 2 * m], queue.taken + 1
        pull_inside(point[:p], point[m : m + q], n, queue.spare)
        gradient, cost, patience = _next_point(queue), math.inf, _PATIENCE
    else:
        p, q = _next_to_inherit(queue) if queue.may_inherit else (0, 0)
        queue.may_inherit = p + q > 0
        if not queue.may_inherit:
            return
        # With a zero added it is the same model, so it need not be evaluated again.
        fewer_ar, fewer_ma = _smaller_neighbours(queue, p, q)
        parent = (p - 1, q) if fewer_ar < fewer_ma else (p, q - 1)
        point, gradient = queue.points[parent][: 2 * m], queue.gradients[parent][: 2 * m]
        cost = queue.inherited[p, q] = queue.costs[parent]
        patience = _PATIENCE_WHEN_INHERITED
    descents.p[index], descents.q[index], descents.patience[index] = p, q, patience
    begin(descents, index, point, gradient, cost, n)


@inlined
def _next_to_inherit(queue: Record) -> tuple[int, int]:
    """The smallest order that has something to gain from a smaller neighbour, or (0, 0)."""
    for size in range(1, queue.max_p + queue.max_q + 1):
        for p in range(max(0, size - queue.max_q), min(size, queue.max_p) + 1):
            q = size - p
            fewer_ar, fewer_ma = _smaller_neighbours(queue, p, q)
            cost = min(fewer_ar, fewer_ma)
            if cost >= min(queue.costs[p, q], queue.inherited[p, q] - _NEWS):
                continue
            if queue.inherited[p, q] < math.inf:
                ready = cost < cost_to_win(queue, size - 1) + _CONTENDER
            else:
                # A first start waits for both neighbours, or on the AR edge for Burg's fit.
                ready = p == 0 or (fewer_ma if q else queue.costs[p, q]) + fewer_ar < math.inf
            if ready:
                return p, q
    return 0, 0


@kernel
def _smaller_neighbours(queue: Record, p: int, q: int) -> tuple[float, float]:
    """The costs with one AR coefficient fewer, and with one MA coefficient fewer."""
    return queue.costs[p - 1, q] if p else math.inf, queue.costs[p, q - 1] if q else math.inf


@kernel
def cost_to_win(queue: Record, size: int) -> float:
    """The cost below which a model with `size` coefficients would lead by some criterion."""
    cost = -math.inf
    for criterion in range(CRITERIA):
        cost = max(cost, queue.best[criterion] - queue.penalties[criterion] * size)
    return cost


@kernel
def note_progress(queue: Record, p: int, q: int, cost: float) -> None:
    """Let a descent take the lead while it still runs, so that others give up sooner."""
    for criterion in range(CRITERIA):
        total = cost + queue.penalties[criterion] * (p + q)
        if total < queue.best[criterion]:
            queue.best[criterion] = total
            queue.best_orders[criterion, 0], queue.best_orders[criterion, 1] = p, q


@kernel
def report(queue: Record, descents: Record, index: int) -> bool:
    """Record a finished descent, and queue the starts that follow from it.

    Returns whether one more should come from `offer_peak`.
    """
    p, q, m, cost = descents.p[index], descents.q[index], queue.m, descents.cost[index]
    earlier = queue.costs[p, q]
    if not cost < earlier:
        return False
    queue.costs[p, q], queue.may_inherit = cost, True
    for k in range(2 * m):
        queue.points[p, q, k] = descents.point[k, index]
        queue.gradients[p, q, k] = descents.gradient[k, index]
    if earlier - cost < _NEWS:
        return False
    fit, to_win = queue.points[p, q], cost_to_win(queue, p + q)
    # The best MA root may lie just inside the unit circle, while a descent chases its mirror image
    # outside until it is stopped. It then goes on from inside.
    if q > 0 and descents.step[index] <= LEAST_STEP and cost + descents.slope[index] < to_win:
        point = _next_point(queue)
        for k in range(2 * m):
            point[k] = fit[k]
        bring_back(point[m:], queue.length)
        _enqueue(queue, p, q)
    contender = cost < to_win + _CONTENDER
    inverse_hessian = descents.inverse_hessian[:, :, index]
    for smaller, dropped in (((p - 1, q), p - 1), ((p, q - 1), m + q - 1)):
        if contender and min(smaller) >= 0:
            loss = drop_coefficient(fit, inverse_hessian, dropped, _next_point(queue))
            if loss < _MAX_LOSS_FROM_DROPPING and cost + loss + _NEWS < queue.costs[smaller]:
                _enqueue(queue, *smaller)
    room_p, room_q = queue.max_p - p, queue.max_q - q
    is_near_diagonal = min(room_p, room_q) >= 2 and abs(room_p - room_q) <= 1
    return bool(is_near_diagonal and (contender or (earlier == math.inf and p + q > 1)))


@kernel
def offer_peak(queue: Record, p: int, q: int, residuals: Singles) -> None:
    """Queue an order's fit with a pair of roots at its residuals' highest peak."""
    add_spectral_peak(queue.points[p, q], residuals, _next_point(queue))
    _enqueue(queue, p + 2, q + 2)
