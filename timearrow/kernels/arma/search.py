"""The search over orders. Each window has four descents, each replaced when it finishes.

A descent has a lane of its own, so sixteen lanes search four windows side by side. Windows can
share the lanes only if they have one length, and none feels another.
"""

import numpy as np
from numba import types
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers, Record
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.descent import DESCENT, advance
from timearrow.kernels.arma.likelihood import (
    RESIDUALS,
    WINDOW,
    WORK_ROWS,
    evaluate,
    evaluate_in_singles,
)
from timearrow.kernels.arma.order_queue import (
    CRITERIA,
    ORDER_QUEUE,
    assign,
    cost_to_win,
    note_progress,
    offer_peak,
    open_queue,
    report,
)
from timearrow.kernels.arma.starts import PAIR_LAGS
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, inlined, kernel, reads, writes
from timearrow.kernels.simd.lanes import SINGLE_WIDTH, WIDTH
from timearrow.kernels.simd.memory import aligned_zeros

# More would stand idle, since most starts wait for another order's fit.
_DESCENTS = 4
_NO_WINDOW = -1
# A share of the window's variance. With less noise, rounding would cost the search some optima.
_LEAST_NOISE_IN_SINGLES = 0.01


@entry(
    VALUES,
    OFFSETS,
    OFFSETS,
    types.boolean,
    types.int64,
    types.int64,
    reads(types.float64, 2),
    writes(types.int64, 3),
    writes(types.float64, 4),
)
def search_orders(
    values: Floats,
    offsets: Integers,
    windows: Integers,
    in_singles: bool,
    max_p: int,
    max_q: int,
    penalties: Floats,
    orders: Integers,
    polynomials: Floats,
) -> None:
    """Find the best model of each listed window by two criteria.

    They charge `penalties` per coefficient. The last three arrays are indexed [criterion, window]:
    `orders` gets (p, q), and `polynomials` a and b. `in_singles`, smooth windows are passed over.
    """
    width = SINGLE_WIDTH if in_singles else WIDTH
    queues = np.empty(width // _DESCENTS, ORDER_QUEUE)
    descents = np.zeros((len(queues), _DESCENTS), DESCENT)
    for queue in queues:
        queue.window, queue.max_p, queue.max_q = _NO_WINDOW, max_p, max_q
    models = aligned_zeros((2, MAX_ORDER + 1, width), np.float64)
    gradients, costs = aligned_zeros((2, MAX_ORDER + 2, width), np.float64), np.empty(width)
    taken, running, n = 0, 0, 0
    while running or taken < len(windows):
        if not running and n != offsets[windows[taken] + 1] - offsets[windows[taken]]:
            n = offsets[windows[taken] + 1] - offsets[windows[taken]]
            doubles = aligned_zeros((WORK_ROWS, n, WIDTH), np.float64)
            singles, work = doubles.view(np.float32), np.empty((2, n + PAIR_LAGS))
        running = 0
        for slot, queue in enumerate(queues):
            lanes = slice(slot * _DESCENTS, (slot + 1) * _DESCENTS)
            while not _start_descents(queue, descents[slot], n, models[:, :, lanes]):
                if queue.window != _NO_WINDOW:
                    _keep_best(queue, orders, polynomials)
                window = windows[min(taken, len(windows) - 1)]
                x = values[offsets[window] : offsets[window + 1]]
                if taken == len(windows) or len(x) != n:
                    queue.window = _NO_WINDOW
                    break
                taken += 1
                noise = open_queue(queue, window, x, penalties, work)
                if not in_singles:
                    _copy_to_lanes(x, doubles, slot)
                elif noise > _LEAST_NOISE_IN_SINGLES:
                    _copy_to_lanes(x, singles, slot)
                else:
                    queue.window = _NO_WINDOW
            running += queue.window != _NO_WINDOW
        if running and in_singles:
            evaluate_in_singles(models, singles, costs, gradients)
        elif running:
            evaluate(models, max(max_p, max_q), doubles, costs, gradients)
        for index in range(width):
            queue, descent = (
                queues[index // _DESCENTS],
                descents[index // _DESCENTS, index % _DESCENTS],
            )
            if descent.running and _advance(
                queue, descent, costs[index], gradients[:, :, index], n
            ):
                residuals = work[0]
                _copy_residuals(singles, index, residuals) if in_singles else _copy_residuals(
                    doubles, index, residuals
                )
                offer_peak(queue, descent, residuals)


@kernel
def _copy_to_lanes(x: Floats, rows: Floats, slot: int) -> None:
    for t in range(len(x)):
        for index in range(slot * _DESCENTS, (slot + 1) * _DESCENTS):
            rows[WINDOW, t, np.uint64(index)] = x[t]


@kernel
def _copy_residuals(rows: Floats, index: int, out: Floats) -> None:
    n = rows.shape[1]
    for t in range(len(out)):
        out[t] = rows[RESIDUALS, t, index] if t < n else 0.0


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
        orders[criterion, queue.window, 0], orders[criterion, queue.window, 1] = p, q
        _spread(queue.points[p, q], p, q, polynomials[criterion, queue.window])


@inlined
def _advance(queue: Record, descent: Record, cost: float, gradient: Floats, n: int) -> bool:
    """Hand a descent the value at its trial point, and have it choose another or finish.

    Returns whether it has finished with a fit that a spectral peak should be added to.
    """
    p, q = descent.p, descent.q
    for i in range(p + q):
        descent.trial_gradient[i] = gradient[0, i + 1] if i < p else gradient[1, i + 1 - p]
    descent.trial_gradient[p + q] = gradient[0, p + 1]
    descent.trial_gradient[p + q + 1] = gradient[1, q + 1]
    descent.running = advance(descent, cost, cost_to_win(queue, p + q), n)
    note_progress(queue, descent)
    return not descent.running and report(queue, descent, n)


@kernel
def _spread(point: Floats, p: int, q: int, polynomials: Floats) -> None:
    """Write a point as the two zero-padded polynomials a and b."""
    polynomials[0, 0] = polynomials[1, 0] = 1.0
    for k in range(MAX_ORDER):
        polynomials[0, k + 1] = point[k] if k < p else 0.0
        polynomials[1, k + 1] = point[p + k] if k < q else 0.0
