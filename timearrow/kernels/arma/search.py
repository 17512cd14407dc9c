"""The search over orders: four descents run side by side, each replaced when it finishes."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers, Record
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.descent import DESCENT, advance
from timearrow.kernels.arma.likelihood import RESIDUALS, WORK_ROWS, evaluate
from timearrow.kernels.arma.order_queue import (
    CRITERIA,
    ORDER_QUEUE,
    assign,
    cost_to_win,
    note_progress,
    open_queue,
    report,
)
from timearrow.kernels.arma.starts import PAIR_LAGS
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, inlined, kernel, reads, writes
from timearrow.kernels.simd.lanes import WIDTH


@entry(
    VALUES,
    OFFSETS,
    types.int64,
    types.int64,
    reads(types.float64, 2),
    writes(types.int64, 3),
    writes(types.float64, 4),
)
def search_orders(
    values: Floats,
    offsets: Integers,
    max_p: int,
    max_q: int,
    penalties: Floats,
    orders: Integers,
    polynomials: Floats,
) -> None:
    """Find the best model by each of two criteria, which charge `penalties` per coefficient.

    The last three arrays are indexed [criterion, window]: `orders` gets (p, q), `polynomials` a, b.
    """
    queues, descents = np.empty(1, ORDER_QUEUE), np.zeros(WIDTH, DESCENT)
    models, costs = np.empty((2, MAX_ORDER + 1, WIDTH)), np.empty(WIDTH)
    gradients = np.full((2, MAX_ORDER + 2, WIDTH), np.nan)
    for window in range(len(offsets) - 1):
        x = values[offsets[window] : offsets[window + 1]]
        queue = queues[0]  # Taken in the loop, since a record does not keep its array alive.
        queue.max_p, queue.max_q = max_p, max_q
        for criterion in range(CRITERIA):
            queue.penalties[criterion] = penalties[criterion, window]
        lane_work, work = np.empty((WORK_ROWS, len(x), WIDTH)), np.empty((2, len(x) + PAIR_LAGS))
        _search(x, queue, descents, models, gradients, costs, lane_work, work)
        for criterion in range(CRITERIA):
            p, q = queue.best_orders[criterion, 0], queue.best_orders[criterion, 1]
            orders[criterion, window, 0], orders[criterion, window, 1] = p, q
            _spread(queue.points[p, q], p, q, polynomials[criterion, window])


@inlined
def _search(
    x: Floats,
    queue: Record,
    descents: NDArray[np.void],
    models: Floats,
    gradients: Floats,
    costs: Floats,
    lane_work: Floats,
    work: Floats,
) -> None:
    open_queue(queue, x, work)
    for index in range(WIDTH):
        descents[index].running = False
    while True:
        order = -1
        for index in range(WIDTH):
            descent = descents[index]
            if not descent.running:
                descent.running, descent.trials = assign(queue, descent, len(x)), 0
                if descent.running and descent.is_evaluated:
                    advance(descent, descent.cost, np.inf, len(x))
            p, q = (descent.p, descent.q) if descent.running else (0, 0)
            _spread(descent.trial, p, q, models[:, :, index])
            if descent.running:
                order = max(order, p, q)
        if order < 0:
            return
        evaluate(x, models, order, lane_work, costs, gradients)
        for index in range(WIDTH):
            if descents[index].running:
                residuals, gradient = lane_work[RESIDUALS, :, index], gradients[:, :, index]
                _advance(queue, descents[index], costs[index], gradient, residuals, work)


@inlined
def _advance(
    queue: Record, descent: Record, cost: float, gradient: Floats, residuals: Floats, work: Floats
) -> None:
    """Hand a descent the value at its trial point, and have it choose another or finish."""
    p, q = descent.p, descent.q
    for i in range(p + q):
        descent.trial_gradient[i] = gradient[0, i + 1] if i < p else gradient[1, i + 1 - p]
    descent.trial_gradient[p + q] = gradient[0, p + 1]
    descent.trial_gradient[p + q + 1] = gradient[1, q + 1]
    descent.running = advance(descent, cost, cost_to_win(queue, p + q), len(residuals))
    note_progress(queue, descent)
    if not descent.running:
        report(queue, descent, residuals, work[0])


@kernel
def _spread(point: Floats, p: int, q: int, polynomials: Floats) -> None:
    """Write a point as the two zero-padded polynomials a and b."""
    polynomials[0, 0] = polynomials[1, 0] = 1.0
    for k in range(MAX_ORDER):
        polynomials[0, k + 1] = point[k] if k < p else 0.0
        polynomials[1, k + 1] = point[p + k] if k < q else 0.0
