"""The search over orders. Each window has four descents, each replaced when it finishes.

A descent has a lane of its own, so several windows are searched side by side. None feels another.
"""

import numpy as np
from numba import from_dtype, typeof, types
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers, Record, Singles
from timearrow.kernels.arma.descent import DESCENTS, aim, goes_on, learn, propose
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
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, inlined, reads, writes
from timearrow.kernels.simd.lanes import DOUBLES, WIDTH
from timearrow.kernels.simd.memory import aligned_zeros, lanes_at, vectors_of

# More would stand idle, since most starts wait for another order's fit.
_LANES_EACH = 4
_NO_WINDOW = -1
# A share of the window's variance. With less noise, rounding would cost the search some optima.
_LEAST_NOISE_IN_SINGLES = 0.01
# A long AR fit has a large gain where a band was filtered out. Several MA roots then meet on the
# unit circle, and magnify the rounding.
_MOST_GAIN_IN_SINGLES = 20.0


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
    `in_singles`, smooth and band-limited windows are passed over. The last three arrays are indexed
    [criterion, window]: `orders` gets (p, q), and `polynomials`, which holds zeros, a and b.
    """
    room = offsets[windows[-1] + 1] - offsets[windows[-1]]
    trials = empty_trials(room, max(max_p, max_q), in_singles)
    queues = np.empty(len(trials.costs) // _LANES_EACH, ORDER_QUEUE)
    memory = aligned_zeros((len(trials.costs) // WIDTH * DESCENTS.itemsize,), np.uint8)
    descents, queues["m"] = memory.view(DESCENTS), len(trials.models) // 2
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
    writes(from_dtype(DESCENTS)),
    typeof(empty_trials(2, 0, True)),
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
            lanes = range(slot * _LANES_EACH, (slot + 1) * _LANES_EACH)
            while not _start_descents(queue, descents, lanes):
                _close(queue, orders, polynomials)
                if taken == len(windows):
                    break
                window, taken = windows[taken], taken + 1
                x = values[offsets[window] : offsets[window + 1]]
                _open(queue, window, x, penalties[:, window], trials, lanes, work)
            if queue.window != _NO_WINDOW:
                shortest, longest = min(shortest, queue.length), max(longest, queue.length)
        if not longest:
            return
        _try_next_points(descents, trials, shortest, longest)
        for lane in range(len(trials.costs)):
            queue, some = queues[lane // _LANES_EACH], descents[lane // WIDTH]
            if some.running[lane % WIDTH]:
                _judge(queue, some, lane, trials, residuals)


@inlined
def _try_next_points(
    descents: NDArray[np.void], trials: Trials, shortest: int, longest: int
) -> None:
    """Each record holds a vector of descents. In single precision, two share one evaluation."""
    models, gradients = vectors_of(trials.models), vectors_of(trials.gradients)
    for k, some in enumerate(descents):
        aim(some, len(models))
        propose(some, lanes_at(trials.lengths, k * WIDTH, DOUBLES), models[:, k])
    evaluate(trials, shortest, longest)
    for k, some in enumerate(descents):
        learn(some, models[:, k], lanes_at(trials.costs, k * WIDTH, DOUBLES), gradients[:, k])
        aim(some, len(models))


@inlined
def _open(
    queue: Record,
    window: int,
    x: Floats,
    penalties: Floats,
    trials: Trials,
    lanes: range,
    work: Floats,
) -> None:
    """Begin the search of a window, unless it needs more precision."""
    noise, gain = open_queue(queue, x, penalties, work)
    bears_singles = noise > _LEAST_NOISE_IN_SINGLES and gain < _MOST_GAIN_IN_SINGLES
    if bears_singles or not trials.in_singles:
        queue.window = window
        for lane in lanes:
            put_window(trials, lane, x)


@inlined
def _start_descents(queue: Record, descents: NDArray[np.void], lanes: range) -> bool:
    """Give a window's idle descents a start. False if none is running."""
    any_running = False
    for lane in lanes:
        some, index = descents[lane // WIDTH], lane % WIDTH
        if queue.window != _NO_WINDOW and not some.running[index]:
            assign(queue, some, index)
        any_running |= some.running[index] > 0
    return any_running


@inlined
def _judge(queue: Record, descents: Record, lane: int, trials: Trials, spare: Singles) -> None:
    """After a trial, let a descent go on or finish it."""
    index, n = lane % WIDTH, queue.length
    p, q = descents.p[index], descents.q[index]
    descents.running[index] = goes_on(descents, index, cost_to_win(queue, p + q), queue.m, n)
    note_progress(queue, p, q, descents.cost[index])
    if not descents.running[index] and report(queue, descents, index):
        get_residuals(trials, lane, spare[:n])
        offer_peak(queue, p, q, spare[: n + PEAK_PADDING])


@inlined
def _close(queue: Record, orders: Integers, polynomials: Floats) -> None:
    """Keep the best models of the queue's window, if it has one."""
    window, queue.window = queue.window, _NO_WINDOW
    if window == _NO_WINDOW:
        return
    for criterion in range(CRITERIA):
        p, q = queue.best_orders[criterion, 0], queue.best_orders[criterion, 1]
        orders[criterion, window, 0], orders[criterion, window, 1] = p, q
        a, b = polynomials[criterion, window, 0], polynomials[criterion, window, 1]
        a[0] = b[0] = 1.0
        for k in range(queue.m):
            a[k + 1], b[k + 1] = queue.points[p, q, k], queue.points[p, q, queue.m + k]
