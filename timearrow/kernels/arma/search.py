"""The search over orders. Each window has four descents, each replaced when it finishes.

A descent has a lane of its own, so several windows are searched side by side. None feels another.
"""

import numpy as np
from numba import from_dtype, typeof, types
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers, Record, Singles
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.descent import DESCENT, advance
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
from timearrow.kernels.arma.starts import PEAK_PADDING
from timearrow.kernels.arma.trials import Trials, empty_trials, evaluate, get_residuals, put_window
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, inlined, kernel, reads, writes

# More would stand idle, since most starts wait for another order's fit.
_DESCENTS = 4
_NO_WINDOW = -1
# A share of the window's variance. With less noise, rounding would cost the search some optima.
_LEAST_NOISE_IN_SINGLES = 0.01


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
    """Find the best model of each listed window, by two criteria that charge per coefficient.

    The list is sorted by length, and all lengths have the same number of binary digits. With
    `in_singles`, smooth windows are passed over. The last three arrays are indexed [criterion,
    window]: `orders` gets (p, q), and `polynomials` a and b.
    """
    room = offsets[windows[-1] + 1] - offsets[windows[-1]]
    trials = empty_trials(room, in_singles)
    queues = np.empty(len(trials.costs) // _DESCENTS, ORDER_QUEUE)
    descents = np.zeros((len(queues), _DESCENTS), DESCENT)
    queues["window"], queues["max_p"], queues["max_q"] = _NO_WINDOW, max_p, max_q
    work = queues, descents, trials, np.empty((2, room)), np.empty(room + PEAK_PADDING, np.float32)
    _search(values, offsets, windows, penalties, orders, polynomials, *work)


@entry(
    VALUES,
    OFFSETS,
    OFFSETS,
    reads(types.float64, 2),
    writes(types.int64, 3),
    writes(types.float64, 4),
    writes(from_dtype(ORDER_QUEUE)),
    writes(from_dtype(DESCENT), 2),
    typeof(empty_trials(2, True)),
    writes(types.float64, 2),
    writes(types.float32),
    allocates=False,
)
def _search(
    values: Floats,
    offsets: Integers,
    windows: Integers,
    penalties: Floats,
    orders: Integers,
    polynomials: Floats,
    queues: NDArray[np.void],
    descents: NDArray[np.void],
    trials: Trials,
    work: Floats,
    residuals: Singles,
) -> None:
    taken = 0
    while True:
        shortest, longest = work.shape[1], 0
        for slot, queue in enumerate(queues):
            while not _start_descents(queue, descents[slot], trials.models, slot * _DESCENTS):
                _close(queue, orders, polynomials)
                if taken == len(windows):
                    break
                window, taken = windows[taken], taken + 1
                x = values[offsets[window] : offsets[window + 1]]
                noise = open_queue(queue, x, penalties[:, window], work)
                if noise > _LEAST_NOISE_IN_SINGLES or not trials.in_singles:
                    queue.window = window
                    for index in range(slot * _DESCENTS, (slot + 1) * _DESCENTS):
                        put_window(trials, index, x)
            if queue.window != _NO_WINDOW:
                shortest, longest = min(shortest, queue.length), max(longest, queue.length)
        if not longest:
            return
        evaluate(trials, max(queues[0].max_p, queues[0].max_q), shortest, longest)
        for slot, queue in enumerate(queues):
            for index, descent in enumerate(descents[slot], slot * _DESCENTS):
                if descent.running:
                    _advance(queue, descent, trials, index, residuals)


@inlined
def _start_descents(queue: Record, descents: NDArray[np.void], models: Floats, first: int) -> bool:
    """Give idle descents a start, and write each one's trial model. False if none is running."""
    has_starts, any_running = queue.window != _NO_WINDOW, False
    for index, descent in enumerate(descents, first):
        if has_starts and not descent.running:
            has_starts = descent.running = assign(queue, descent)
            descent.trials = 0
            if descent.running and descent.is_evaluated:
                advance(descent, descent.cost, np.inf, queue.length)
        p, q = (descent.p, descent.q) if descent.running else (0, 0)
        _spread(descent.trial, p, q, models[:, :, index])
        any_running |= descent.running
    return any_running


@inlined
def _close(queue: Record, orders: Integers, polynomials: Floats) -> None:
    """Keep the best models of the queue's window, if it has one."""
    window, queue.window = queue.window, _NO_WINDOW
    if window == _NO_WINDOW:
        return
    for criterion in range(CRITERIA):
        p, q = queue.best_orders[criterion, 0], queue.best_orders[criterion, 1]
        orders[criterion, window, 0], orders[criterion, window, 1] = p, q
        _spread(queue.points[p, q], p, q, polynomials[criterion, window])


@inlined
def _advance(queue: Record, descent: Record, trials: Trials, index: int, spare: Singles) -> None:
    """Hand a descent the value at its trial point, and have it choose another or finish."""
    p, q, n, gradient = descent.p, descent.q, queue.length, trials.gradients[:, :, index]
    for i in range(p + q):
        descent.trial_gradient[i] = gradient[0, i + 1] if i < p else gradient[1, i + 1 - p]
    descent.trial_gradient[p + q] = gradient[0, p + 1]
    descent.trial_gradient[p + q + 1] = gradient[1, q + 1]
    descent.running = advance(descent, trials.costs[index], cost_to_win(queue, p + q), n)
    note_progress(queue, descent)
    if not descent.running and report(queue, descent):
        get_residuals(trials, index, spare[:n])
        offer_peak(queue, descent, spare[: n + PEAK_PADDING])


@kernel
def _spread(point: Floats, p: int, q: int, polynomials: Floats) -> None:
    """Write a point as the two zero-padded polynomials a and b."""
    polynomials[0, 0] = polynomials[1, 0] = 1.0
    for k in range(MAX_ORDER):
        polynomials[0, k + 1] = point[k] if k < p else 0.0
        polynomials[1, k + 1] = point[p + k] if k < q else 0.0
