"""The search over orders. Each window has four descents, each replaced when it finishes.

A descent has a lane of its own, so eight lanes search two windows side by side. Windows can share
the lanes only if they have one length, and neither feels the other.
"""

import numpy as np
from numba import types
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers, Record
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.descent import DESCENT, advance
from timearrow.kernels.arma.likelihood import RESIDUALS, WINDOW, WORK_ROWS, evaluate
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
from timearrow.kernels.simd.lanes import WIDTH, zero_lanes

# More would stand idle, since most starts wait for another order's fit.
_DESCENTS = 4
_WINDOWS_AT_ONCE = WIDTH // _DESCENTS
_NO_WINDOW = -1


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
    queues = np.empty(_WINDOWS_AT_ONCE, ORDER_QUEUE)
    descents = np.zeros((_WINDOWS_AT_ONCE, _DESCENTS), DESCENT)
    for slot in range(_WINDOWS_AT_ONCE):
        queue = queues[slot]
        queue.window, queue.max_p, queue.max_q = _NO_WINDOW, max_p, max_q
    models, gradients = zero_lanes(2, MAX_ORDER + 1), zero_lanes(2, MAX_ORDER + 2)
    costs, taken, count = np.empty(WIDTH), 0, len(offsets) - 1
    while taken < count:
        n = offsets[taken + 1] - offsets[taken]
        lane_work, work = zero_lanes(WORK_ROWS, n), np.empty((2, n + PAIR_LAGS))
        while True:
            running = 0
            for slot in range(_WINDOWS_AT_ONCE):
                queue, lanes = queues[slot], slice(slot * _DESCENTS, (slot + 1) * _DESCENTS)
                while not _start_descents(queue, descents[slot], n, models[:, :, lanes]):
                    if queue.window != _NO_WINDOW:
                        _keep_best(queue, orders[:, queue.window], polynomials[:, queue.window])
                    if taken == count or offsets[taken + 1] - offsets[taken] != n:
                        queue.window = _NO_WINDOW
                        break
                    x = values[offsets[taken] : offsets[taken + 1]]
                    _open(queue, x, penalties[:, taken], lane_work[WINDOW, :, lanes], work)
                    queue.window, taken = taken, taken + 1
                running += queue.window != _NO_WINDOW
            if not running:
                break
            evaluate(models, max(max_p, max_q), lane_work, costs, gradients)
            for index in range(WIDTH):
                slot = index // _DESCENTS
                descent = descents[slot, index % _DESCENTS]
                if descent.running:
                    residuals, gradient = lane_work[RESIDUALS, :, index], gradients[:, :, index]
                    _advance(queues[slot], descent, costs[index], gradient, residuals, work)


@inlined
def _open(queue: Record, x: Floats, penalties: Floats, in_lanes: Floats, work: Floats) -> None:
    """Begin the search of a window, and copy it into its descents' lanes."""
    for criterion in range(CRITERIA):
        queue.penalties[criterion] = penalties[criterion]
    open_queue(queue, x, work)
    for t in range(len(x)):
        for index in range(_DESCENTS):
            in_lanes[t, index] = x[t]


@inlined
def _start_descents(queue: Record, descents: NDArray[np.void], n: int, models: Floats) -> bool:
    """Give idle descents a start, and write each one's trial model. False if none is running."""
    has_starts, any_running = queue.window != _NO_WINDOW, False
    for index in range(_DESCENTS):
        descent = descents[index]
        if has_starts and not descent.running:
            has_starts = descent.running = assign(queue, descent, n)
            descent.trials = 0
            if descent.running and descent.is_evaluated:
                advance(descent, descent.cost, np.inf, n)
        p, q = (descent.p, descent.q) if descent.running else (0, 0)
        _spread(descent.trial, p, q, models[:, :, index])
        any_running |= descent.running
    return any_running


@inlined
def _keep_best(queue: Record, orders: Integers, polynomials: Floats) -> None:
    for criterion in range(CRITERIA):
        p, q = queue.best_orders[criterion, 0], queue.best_orders[criterion, 1]
        orders[criterion, 0], orders[criterion, 1] = p, q
        _spread(queue.points[p, q], p, q, polynomials[criterion])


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
