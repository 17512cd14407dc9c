"""BFGS descents, one in each lane, advanced a trial point at a time.

A point is the m coefficients of a, then the m of b, without their leading 1s and padded with zeros.
The padding stays 0, since the inverse Hessian has zeros in its rows.
"""

import math

import numpy as np

from timearrow.core.arrays import Floats, Record
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.curvature import SIZE, inverse_information
from timearrow.kernels.arma.region import is_allowed
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.lanes import (
    DOUBLES,
    LANE_NUMBERS,
    WIDTH,
    Lanes,
    as_type,
    if_above,
    total_of,
)
from timearrow.kernels.simd.memory import LaneArray, as_lanes, lanes_at, put_lanes, stack_lanes

POINT = 2 * MAX_ORDER
DESCENTS = np.dtype(
    [
        ("p", np.int64, WIDTH),
        ("q", np.int64, WIDTH),
        ("trials", np.int64, WIDTH),
        # 1 or 0.
        ("running", np.float64, WIDTH),
        # It is dropped when this many times its expected gain would not make it the best.
        ("patience", np.float64, WIDTH),
        # Infinite until its start has been evaluated.
        ("cost", np.float64, WIDTH),
        ("cost_at_hessian", np.float64, WIDTH),
        ("last_gain", np.float64, WIDTH),
        ("step", np.float64, WIDTH),
        ("slope", np.float64, WIDTH),
        ("point", np.float64, (POINT, WIDTH)),
        ("gradient", np.float64, (POINT, WIDTH)),
        ("direction", np.float64, (POINT, WIDTH)),
        ("inverse_hessian", np.float64, (POINT, POINT, WIDTH)),
        ("spare_matrix", np.float64, (SIZE, SIZE)),
    ]
)

# Costs are in units of log-likelihood. Gains below this do not move AIC.
_TOLERANCE = 0.01
# After so large a gain, the Hessian is too stale to say that nothing more can be had.
_STALE, _STALE_IN_THE_LEAD = 20.0, 1.0
_MAX_TRIALS = 100
# A share of Newton's step. The whole of it is rejected too often.
_FIRST_STEP = 0.8
# A descent whose step has shrunk to this has run into the edge of the allowed region.
LEAST_STEP = 1e-7


@kernel
def begin(
    descents: Record, index: int, point: Floats, gradient: Floats, cost: float, n: int
) -> None:
    """Start a descent whose orders are set. With an infinite cost, the gradient must be 0."""
    for k in range(len(point)):
        descents.point[k, index], descents.gradient[k, index] = point[k], gradient[k]
    descents.cost[index], descents.trials[index] = cost, cost < math.inf
    descents.running[index] = 1.0
    _reset_hessian(descents, index, len(point) // 2, n)


@kernel
def _reset_hessian(descents: Record, index: int, m: int, n: int) -> None:
    """To the Fisher information at the point."""
    _forget_steps(descents, index)
    p, q, inverse = descents.p[index], descents.q[index], descents.spare_matrix
    # Cutting the responses short costs no more trials than the exact information does.
    reach = min(n, max(64, n // 8))
    inverse_information(descents.point[: 2 * m, index], p, q, n, reach, inverse)
    padded = descents.inverse_hessian[:, :, index]
    every = as_lanes(descents.inverse_hessian, DOUBLES)
    is_other = abs(lanes_at(LANE_NUMBERS, 0, DOUBLES) - float(index))
    for i in range(2 * m):
        for j in range(2 * m):
            every[i, j] = if_above(is_other, 0.0, every[i, j], 0.0)
    for i in range(p + q):
        row = padded[np.uint64(i if i < p else i - p + m)]
        for j in range(p + q):
            row[np.uint64(j if j < p else j - p + m)] = inverse[i, j]


@kernel
def _forget_steps(descents: Record, index: int) -> None:
    descents.cost_at_hessian[index] = descents.cost[index]
    descents.last_gain[index], descents.step[index] = 0.0, _FIRST_STEP


@kernel
def aim(descents: Record, size: int) -> None:
    """Set each direction to Newton's, and the slope along it."""
    inverse = as_lanes(descents.inverse_hessian, DOUBLES)
    gradient = as_lanes(descents.gradient, DOUBLES)[:size]
    direction = as_lanes(descents.direction, DOUBLES)
    for i in range(size):
        direction[i] = -_dot(gradient, inverse[i])
    put_lanes(descents.slope, 0, _dot(gradient, direction))


@kernel
def propose(descents: Record, lengths: Lanes, trial: LaneArray) -> None:
    """Fill `trial` with a step that stays in the allowed region, or with none if none does."""
    point, direction = as_lanes(descents.point, DOUBLES), as_lanes(descents.direction, DOUBLES)
    step, running = lanes_at(descents.step, 0, DOUBLES), lanes_at(descents.running, 0, DOUBLES)
    m, spare = len(trial) // 2, stack_lanes(POINT, (len(trial),), DOUBLES)
    while True:
        for k in range(2 * m):
            moved = if_above(step, LEAST_STEP, point[k] + step * direction[k], point[k])
            trial[k] = if_above(running, 0.0, moved, 0.0)
        outside = if_above(step, LEAST_STEP, 1.0 - is_allowed(trial, lengths, spare), 0.0)
        if total_of(outside) == 0.0:
            break
        step = if_above(outside, 0.0, 0.3 * step, step)
    put_lanes(descents.step, 0, step)


@kernel
def learn(descents: Record, trial: LaneArray, new_cost: Lanes, new_gradient: LaneArray) -> None:
    """Move to the trial point where it is better, and elsewhere shorten the step."""
    point, gradient = as_lanes(descents.point, DOUBLES), as_lanes(descents.gradient, DOUBLES)
    cost, step = lanes_at(descents.cost, 0, DOUBLES), lanes_at(descents.step, 0, DOUBLES)
    gain, change = cost - new_cost, stack_lanes(POINT, (len(trial),), DOUBLES)
    for k in range(len(trial)):
        change[k] = if_above(gain, 0.0, new_gradient[k] - gradient[k], 0.0)
        point[k] = if_above(gain, 0.0, trial[k], point[k])
        gradient[k] = if_above(gain, 0.0, new_gradient[k], gradient[k])
    _update_hessian(descents, step, change)

    # The minimum of the parabola through both costs and the slope. NaN takes the lower bound.
    fall = -lanes_at(descents.slope, 0, DOUBLES) * step
    fraction = fall / (2.0 * (fall - gain))
    shorter = step * if_above(fraction, 0.2, if_above(fraction, 0.5, 0.5, fraction), 0.2)
    longer = if_above(5.0 * step, 1.0, 1.0, 5.0 * step)
    last_gain = lanes_at(descents.last_gain, 0, DOUBLES)
    put_lanes(descents.step, 0, if_above(gain, 0.0, longer, shorter))
    put_lanes(descents.cost, 0, if_above(gain, 0.0, new_cost, cost))
    put_lanes(descents.last_gain, 0, if_above(gain, 0.0, gain, last_gain))


@inlined
def _update_hessian(descents: Record, step: Lanes, change: LaneArray) -> None:
    """BFGS, for a step over which the gradient grew by `change`: H += d v' + v d'."""
    inverse = as_lanes(descents.inverse_hessian, DOUBLES)
    direction = as_lanes(descents.direction, DOUBLES)
    size, other = len(change), stack_lanes(POINT, (len(change),), DOUBLES)
    for i in range(size):
        other[i] = _dot(change, inverse[i])
    curvature = _dot(change, direction)
    reciprocal = 1.0 / curvature
    share = 0.5 * (step + _dot(change, other) * reciprocal)
    for i in range(size):
        other[i] = if_above(curvature, 0.0, (share * direction[i] - other[i]) * reciprocal, 0.0)
    for i in range(size):
        row, along, across = inverse[i], direction[i], other[i]
        for j in range(size):
            row[j] = row[j] + along * other[j] + across * direction[j]


@kernel
def _dot(left: LaneArray, right: LaneArray) -> Lanes:
    """Over the length of `left`, which is even."""
    even = odd = as_type(0.0, DOUBLES)
    for k in range(0, len(left), 2):
        even += left[np.uint64(k)] * right[np.uint64(k)]
        odd += left[np.uint64(k + 1)] * right[np.uint64(k + 1)]
    return even + odd


@kernel
def goes_on(descents: Record, index: int, cost_to_win: float, m: int, n: int) -> bool:
    """Count a trial. False if the descent has converged, is stuck or cannot win."""
    descents.trials[index] += 1
    trials, cost, slope = descents.trials[index], descents.cost[index], descents.slope[index]
    if trials == 1:
        _forget_steps(descents, index)
    expected_gain = max(-0.5 * slope, 0.15 * descents.last_gain[index])
    hopeless = trials > 1 and cost - descents.patience[index] * expected_gain > cost_to_win
    converged = expected_gain < _TOLERANCE or not math.isfinite(slope)
    stuck = descents.step[index] <= LEAST_STEP
    if trials >= _MAX_TRIALS:
        return False
    if not (converged or hopeless or stuck):
        return True
    leads_with_ma = cost < cost_to_win + _TOLERANCE and descents.q[index] > 0
    stale = _STALE_IN_THE_LEAD if leads_with_ma else _STALE
    if not descents.cost_at_hessian[index] - cost > stale:
        return False
    _reset_hessian(descents, index, m, n)
    return True
