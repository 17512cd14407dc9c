"""G[i, j], the sum of h[t - i] h[t - j] over a window, without a pass over time.

h is the impulse response of 1/b(B). A step down a diagonal of G loses one term at the window's end,
so G follows from its first row and the last values of h. The first row solves the Yule-Walker
equations, that G b is the first unit vector. They hold for roots on either side of the unit circle,
but are singular for one exactly on it. Where several come near it, the row is summed after all.
"""

import math
from typing import NamedTuple

from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.filters import FLOOR, TERMS, correlate
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.algebra import invert
from timearrow.kernels.simd.lanes import Lanes, if_above
from timearrow.kernels.simd.memory import LaneArray, stack_lanes
from timearrow.kernels.simd.tuples import LaneTuple, add_dot, as_tuple

# Up to this length the responses are followed step by step. Half of it must exceed every order.
_STEPPED = 32
_HISTORY = _STEPPED + MAX_ORDER
# A mean square of h. Above it, the equations are too nearly singular for double precision.
_MOST_ENERGY = 100.0


class Gram(NamedTuple):
    """G, and what its gradient needs. The matrices have a row for each coefficient of b."""

    products: LaneArray
    solver: LaneArray
    """The inverse of the equations' matrix."""
    response: LaneArray
    """The last values of h, newest first."""
    refiltered: LaneArray
    """The same of g, which is h filtered by 1/b(B). h[t] changes with b[k] by -g[t - k]."""


@inlined
def empty_gram(m: int, like: LaneArray) -> Gram:
    return Gram(
        stack_lanes(TERMS, (m + 1, m + 1), like),
        stack_lanes(TERMS, (m + 1, m + 1), like),
        stack_lanes(_HISTORY, (_HISTORY,), like),
        stack_lanes(_HISTORY, (_HISTORY,), like),
    )


@kernel
def fill_gram(zeros: LaneTuple, b: LaneArray, n: Lanes, longest: int, gram: Gram) -> None:
    """Each lane's length n has as many binary digits as the longest."""
    products, solver, last, refiltered = gram
    size = len(zeros) + 1
    _follow_responses(zeros, b, n, longest, last, refiltered)
    constants, first_row = stack_lanes(TERMS, (size,), b), stack_lanes(TERMS, (size,), b)
    for i in range(size):
        constants[i] = 0.0 if i else 1.0
        for j in range(size):
            solver[i, j] = 0.0
        for j in range(size):
            solver[i, abs(i - j)] += b[j]
            # For now, only what is lost.
            products[i, j] = products[i - 1, j - 1] - last[i - 1] * last[j - 1] if i and j else 0.0
            constants[i] -= products[i, j] * b[j]
    invert(solver, size)
    for i in range(size):
        first_row[i] = 0.0
        for j in range(size):
            first_row[i] += solver[i, j] * constants[j]
    for i in range(size):
        for j in range(size):
            products[i, j] += first_row[abs(i - j)]


@inlined
def is_rough(gram: Gram, n: Lanes) -> Lanes:
    """1 or 0 in each lane: whether several roots crowd the unit circle, or rounding has won."""
    energy = gram.products[0, 0]
    return if_above(energy, 0.0, if_above(energy, _MOST_ENERGY * n, 1.0, 0.0), 1.0)


@kernel
def sum_where_rough(zeros: LaneTuple, h: LaneArray, n: Lanes, gram: Gram) -> None:
    """Make G again in those lanes, from a first row that is summed over time."""
    products, _, last, _ = gram
    rough, m = is_rough(gram, n), len(zeros)
    lagged, energy = correlate(h[1:], h, zeros), zeros[0]
    for t in range(len(h)):
        energy += h[t] * h[t]
    products[0, 0] = if_above(rough, 0.0, energy, products[0, 0])
    for j in range(m):
        products[0, j + 1] = products[j + 1, 0] = if_above(
            rough, 0.0, lagged[j], products[0, j + 1]
        )
    for i in range(m):
        for j in range(m):
            summed = products[i, j] - last[i] * last[j]
            products[i + 1, j + 1] = if_above(rough, 0.0, summed, products[i + 1, j + 1])


@inlined
def _follow_responses(
    zeros: LaneTuple, b: LaneArray, n: Lanes, longest: int, h: LaneArray, g: LaneArray
) -> None:
    """Fill h and g with their last 2m values before time n, by doubling the time.

    From any time on, h is its own response to m inputs, which stand for its values before then.
    """
    m = len(zeros)
    taps = stack_lanes(_HISTORY, (2 * m,), b)
    inputs, more_inputs = stack_lanes(MAX_ORDER, (m,), b), stack_lanes(MAX_ORDER, (m,), b)
    for k in range(m):
        taps[k], taps[m + k] = -b[k + 1], 0.0
    feedback, doublings = as_tuple(taps, zeros, 0), 0
    while longest >> doublings >= _STEPPED:
        doublings += 1
    for k in range(m):
        h[_STEPPED - 1 + k] = g[_STEPPED - 1 + k] = 0.0
    time = math.floor(n / float(1 << doublings))
    _step(feedback, _STEPPED - 1, time - 1.0, h, g)
    for left in range(doublings - 1, -1, -1):
        for k in range(m):
            inputs[k] = add_dot(0.0, as_tuple(taps, zeros, k), as_tuple(h, zeros, m))
            more_inputs[k] = add_dot(0.0, as_tuple(taps, zeros, k), as_tuple(g, zeros, m))
        of_h, of_g = as_tuple(inputs, zeros, 0), as_tuple(more_inputs, zeros, 0)
        for k in range(m - 1, -1, -1):
            h_then, g_then = as_tuple(h, zeros, k), as_tuple(g, zeros, k)
            h[m + 1 + k] = add_dot(0.0, of_h, h_then)
            g[m + 1 + k] = add_dot(add_dot(0.0, of_h, g_then), of_g, h_then)
        _step(feedback, m + 1, -time, h, g)
        # That was one step too many in the lanes whose next digit is 0.
        doubled, time = 2.0 * time, math.floor(n / float(1 << left))
        for k in range(2 * m):
            h[k] = if_above(time, doubled, h[k], h[k + 1])
            g[k] = if_above(time, doubled, g[k], g[k + 1])


@kernel
def _step(feedback: LaneTuple, steps: int, impulse: Lanes, h: LaneArray, g: LaneArray) -> None:
    """Fill the first places from those after them, with an impulse at one if it is not negative."""
    for k in range(steps - 1, -1, -1):
        given = if_above(abs(impulse - float(k)), 0.0, FLOOR, 1.0)
        h[k] = add_dot(given, feedback, as_tuple(h, feedback, k + 1))
        g[k] = add_dot(h[k], feedback, as_tuple(g, feedback, k + 1))


@kernel
def add_gram_gradient(
    zeros: LaneTuple, b: LaneArray, gram: Gram, by_products: LaneArray, by_b: LaneArray
) -> None:
    """`fill_gram` in reverse: from derivatives by G, which are spoilt, to those by b."""
    products, solver, last, refiltered = gram
    size = len(zeros) + 1
    by_row, multipliers = stack_lanes(TERMS, (size,), b), stack_lanes(TERMS, (size,), b)
    by_last = stack_lanes(TERMS, (size,), b)
    for i in range(size):
        by_row[i] = multipliers[i] = by_last[i] = 0.0
    for i in range(size):
        for j in range(size):
            by_row[abs(i - j)] += by_products[i, j]
    for i in range(size):
        for j in range(size):
            multipliers[i] += solver[j, i] * by_row[j]
    for i in range(size - 1, 0, -1):
        for j in range(1, size):
            by_lost = by_products[i, j] - multipliers[i] * b[j]
            by_products[i - 1, j - 1] += by_lost
            by_last[i - 1] -= by_lost * last[j - 1]
            by_last[j - 1] -= by_lost * last[i - 1]
    for k in range(1, size):
        by_b[k] -= add_dot(0.0, as_tuple(by_last, zeros, 0), as_tuple(refiltered, zeros, k))
        for i in range(size):
            by_b[k] -= multipliers[i] * products[i, k]
