"""Which order to fit next, and from where.

Every order is started from its best smaller neighbour. Besides that, each pure AR order starts
from Burg's fit, the largest order from a regression, and orders near the diagonal from a smaller
model with a spectral peak added. A fit that is close to the best is offered to all its neighbours.
"""

import math

import numpy as np

from timearrow.core.arrays import Floats, Record, Singles
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.curvature import SIZE
from timearrow.kernels.arma.descent import LEAST_STEP
from timearrow.kernels.arma.region import bring_back, pull_inside
from timearrow.kernels.arma.starts import (
    LONG_AR_ORDER,
    add_spectral_peak,
    burg,
    drop_coefficient,
    hannan_rissanen,
)
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.algebra import dot

CRITERIA = 2
_ORDERS = (MAX_ORDER + 1, MAX_ORDER + 1)
_QUEUE = 256
ORDER_QUEUE = np.dtype(
    [
        ("window", np.int64),
        ("length", np.int64),
        ("max_p", np.int64),
        ("max_q", np.int64),
        # For each criterion: what one more coefficient must gain, and who leads with what total.
        ("penalties", np.float64, CRITERIA),
        ("best", np.float64, CRITERIA),
        ("best_orders", np.int64, (CRITERIA, 2)),
        ("costs", np.float64, _ORDERS),
        ("points", np.float64, (*_ORDERS, SIZE)),
        ("gradients", np.float64, (*_ORDERS, SIZE + 2)),
        # The cost of the neighbour that an order was last started from.
        ("inherited", np.float64, _ORDERS),
        ("queued", np.int64),
        ("taken", np.int64),
        ("queue_orders", np.int64, (_QUEUE + 1, 2)),
        ("queue_points", np.float64, (_QUEUE + 1, SIZE)),
        ("ar_fits", np.float64, (LONG_AR_ORDER + 1, LONG_AR_ORDER)),
        ("spare_matrix", np.float64, (SIZE, SIZE)),
        ("spare", np.float64, SIZE),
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
def open_queue(queue: Record, x: Floats, penalties: Floats, work: Floats) -> float:
    """Forget the last window, and queue the starts that need no other fit.

    Returns the variance of the noise that a long AR fit leaves.
    """
    for criterion in range(CRITERIA):
        queue.best[criterion], queue.penalties[criterion] = math.inf, penalties[criterion]
    queue.length, queue.queued, queue.taken = len(x), 0, 0
    for p in range(queue.max_p + 1):
        for q in range(queue.max_q + 1):
            queue.costs[p, q] = queue.inherited[p, q] = math.inf
    long_order = max(min(LONG_AR_ORDER, len(x) // 4), queue.max_p)
    burg(x, long_order, queue.ar_fits, work[0], work[1])
    p, q, noise = queue.max_p, queue.max_q, work[0, long_order : len(x)]
    if q > 0:
        point = queue.queue_points[0]
        hannan_rissanen(x[long_order:], noise, p, q, point, queue.spare_matrix, queue.spare)
        _enqueue(queue, p, q)
    for p in range(queue.max_p + 1):
        for k in range(p):
            queue.queue_points[queue.queued, k] = queue.ar_fits[p, k]
        _enqueue(queue, p, 0)
    return dot(noise, noise) / len(noise)


@kernel
def _enqueue(queue: Record, p: int, q: int) -> None:
    """Keep the point that was written past the queue's end. A full queue bounds the search."""
    if queue.queued < _QUEUE:
        queue.queue_orders[queue.queued, 0], queue.queue_orders[queue.queued, 1] = p, q
        queue.queued += 1


@kernel
def assign(queue: Record, descent: Record) -> bool:
    """Give an idle descent its next start, if one is ready."""
    if queue.taken < queue.queued:
        p, q = queue.queue_orders[queue.taken, 0], queue.queue_orders[queue.taken, 1]
        for i in range(p + q):
            descent.trial[i] = queue.queue_points[queue.taken, i]
        pull_inside(descent.trial[:p], descent.trial[p : p + q], queue.length, queue.spare)
        queue.taken += 1
        descent.p, descent.q, descent.patience, descent.is_evaluated = p, q, _PATIENCE, False
        return True
    return _inherit(queue, descent)


@kernel
def _inherit(queue: Record, descent: Record) -> bool:
    """Start the smallest order that has something to gain from a smaller neighbour."""
    for size in range(1, queue.max_p + queue.max_q + 1):
        for p in range(max(0, size - queue.max_q), min(size, queue.max_p) + 1):
            q = size - p
            fewer_ar = queue.costs[p - 1, q] if p > 0 else math.inf
            fewer_ma = queue.costs[p, q - 1] if q > 0 else math.inf
            cost = min(fewer_ar, fewer_ma)
            if cost >= min(queue.costs[p, q], queue.inherited[p, q] - _NEWS):
                continue
            if queue.inherited[p, q] < math.inf:
                ready = cost < cost_to_win(queue, size - 1) + _CONTENDER
            else:
                # A first start waits for both neighbours, or on the AR edge for Burg's fit.
                ready = p == 0 or (fewer_ma if q else queue.costs[p, q]) + fewer_ar < math.inf
            if not ready:
                continue
            queue.inherited[p, q] = cost
            descent.p, descent.q, descent.patience = p, q, _PATIENCE_WHEN_INHERITED
            _add_zero(queue, descent, fewer_ar < fewer_ma)
            return True
    return False


@inlined
def _add_zero(queue: Record, descent: Record, to_a: bool) -> None:
    """Start from the neighbour's fit. It is the same model, so it need not be evaluated again."""
    p, q = (descent.p - 1, descent.q) if to_a else (descent.p, descent.q - 1)
    added = p if to_a else p + q
    for i in range(p + q):
        descent.trial[i + (i >= added)] = queue.points[p, q, i]
        descent.trial_gradient[i + (i >= added)] = queue.gradients[p, q, i]
    slope = queue.gradients[p, q, p + q + (not to_a)]
    descent.trial[added], descent.trial_gradient[added] = 0.0, slope
    descent.trial_gradient[p + q + 1] = descent.trial_gradient[p + q + 2] = math.nan
    descent.cost, descent.is_evaluated = queue.costs[p, q], math.isfinite(slope)


@kernel
def cost_to_win(queue: Record, size: int) -> float:
    """The cost below which a model with `size` coefficients would lead by some criterion."""
    cost = -math.inf
    for criterion in range(CRITERIA):
        cost = max(cost, queue.best[criterion] - queue.penalties[criterion] * size)
    return cost


@kernel
def note_progress(queue: Record, descent: Record) -> None:
    """Let a descent take the lead while it still runs, so that others give up sooner."""
    for criterion in range(CRITERIA):
        total = descent.cost + queue.penalties[criterion] * (descent.p + descent.q)
        if total < queue.best[criterion]:
            queue.best[criterion] = total
            queue.best_orders[criterion, 0] = descent.p
            queue.best_orders[criterion, 1] = descent.q


@kernel
def report(queue: Record, descent: Record) -> bool:
    """Record a finished descent, and queue the starts that follow from it.

    Returns whether one more should come from `offer_peak`.
    """
    p, q, cost = descent.p, descent.q, descent.cost
    earlier = queue.costs[p, q]
    if not cost < earlier:
        return False
    queue.costs[p, q] = cost
    for i in range(p + q):
        queue.points[p, q, i] = descent.point[i]
    for i in range(p + q + 2):
        queue.gradients[p, q, i] = descent.gradient[i]
    if earlier - cost < _NEWS:
        return False
    contender = cost < cost_to_win(queue, p + q) + _CONTENDER
    # The best MA root may lie just inside the unit circle, while a descent chases its mirror image
    # outside until it is stopped. It then goes on from inside.
    if q > 0 and descent.step <= LEAST_STEP and cost + descent.slope < cost_to_win(queue, p + q):
        point = queue.queue_points[queue.queued]
        for i in range(p + q):
            point[i] = descent.point[i]
        bring_back(point[p : p + q], queue.length)
        _enqueue(queue, p, q)
    if contender and p > 0:
        _offer_smaller(queue, descent, p - 1, q, p - 1)
    if contender and q > 0:
        _offer_smaller(queue, descent, p, q - 1, p + q - 1)
    room_p, room_q = queue.max_p - p, queue.max_q - q
    is_near_diagonal = min(room_p, room_q) >= 2 and abs(room_p - room_q) <= 1
    return bool(is_near_diagonal and (contender or (earlier == math.inf and p + q > 1)))


@kernel
def offer_peak(queue: Record, descent: Record, residuals: Singles) -> None:
    """Queue a finished descent's fit with a pair of roots at its residuals' highest peak."""
    point = queue.queue_points[queue.queued]
    add_spectral_peak(descent.point, descent.p, descent.q, residuals, point)
    _enqueue(queue, descent.p + 2, descent.q + 2)


@kernel
def _offer_smaller(queue: Record, descent: Record, p: int, q: int, dropped: int) -> None:
    point = queue.queue_points[queue.queued]
    loss = drop_coefficient(descent.point, descent.inverse_hessian, p + q + 1, dropped, point)
    if loss < _MAX_LOSS_FROM_DROPPING and descent.cost + loss + _NEWS < queue.costs[p, q]:
        _enqueue(queue, p, q)
