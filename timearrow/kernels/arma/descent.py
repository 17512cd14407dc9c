"""One BFGS descent, advanced a trial point at a time so that four can share each evaluation.

A point is the p coefficients of a, then the q of b, both without their leading 1. A gradient
ends with two more derivatives, by the next coefficient of a and of b, which are NaN if unknown.
"""

import math

import numpy as np

from timearrow.core.arrays import Floats, Record
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.filters import FLOOR
from timearrow.kernels.arma.region import ar_allowed, ma_allowed
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.algebra import invert, lagged_products
from timearrow.kernels.simd.lanes import lane, pair, stack_lanes
from timearrow.kernels.simd.tuples import add_dot, as_tuple, push, zero_tuple

SIZE = 2 * MAX_ORDER
DESCENT = np.dtype(
    [
        ("running", np.bool_),
        # Whether its start came with a cost and a gradient.
        ("is_evaluated", np.bool_),
        ("p", np.int64),
        ("q", np.int64),
        ("trials", np.int64),
        # It is dropped when this many times its expected gain would not make it the best.
        ("patience", np.float64),
        ("cost", np.float64),
        ("cost_at_hessian", np.float64),
        ("last_gain", np.float64),
        ("step", np.float64),
        ("slope", np.float64),
        ("point", np.float64, SIZE),
        ("gradient", np.float64, SIZE + 2),
        ("direction", np.float64, SIZE),
        ("trial", np.float64, SIZE),
        ("trial_gradient", np.float64, SIZE + 2),
        ("spare", np.float64, SIZE),
        ("inverse_hessian", np.float64, (SIZE, SIZE)),
    ],
    align=True,
)

# Costs are in units of log-likelihood. Gains below this do not move AIC.
_TOLERANCE = 0.01
# After so large a gain, the Hessian is too stale to say that nothing more can be had.
_STALE = 20.0
_MAX_TRIALS = 100
# A share of Newton's step. The whole of it is rejected too often.
_FIRST_STEP = 0.8
# A start whose a and b share a root has a singular Hessian.
_RIDGE = 1e-5


@kernel
def advance(descent: Record, cost: float, cost_to_win: float, n: int, work: Floats) -> bool:
    """Take the cost at the trial point and choose the next one. False if the descent is over."""
    descent.trials += 1
    needs_hessian = descent.trials == 1
    if needs_hessian:
        _accept(descent, cost)
    else:
        _learn(descent, cost)
    while True:
        if needs_hessian:
            _reset_hessian(descent, n, work)
        if _propose(descent, n, cost_to_win):
            return True
        needs_hessian = descent.cost_at_hessian - descent.cost > _STALE
        if not needs_hessian:
            return False


@inlined
def _reset_hessian(descent: Record, n: int, work: Floats) -> None:
    """To the Fisher information at the point."""
    descent.cost_at_hessian, descent.last_gain, descent.step = descent.cost, 0.0, _FIRST_STEP
    p, q, hessian = descent.p, descent.q, descent.inverse_hessian
    # Cutting the responses short costs no more trials than the exact information does.
    reach = min(n, max(64, n // 8))
    by_a, by_b = work[0, :reach], work[1, :reach]
    _impulse_responses(descent.point, p, q, by_a, by_b)
    lagged_products(by_a, by_a, p, p, hessian[:, :])
    lagged_products(by_b, by_a, q, p, hessian[p:, :])
    lagged_products(by_b, by_b, q, q, hessian[p:, p:])
    for i in range(p + q):
        for j in range(i + 1):
            hessian[i, j] = hessian[j, i] = n * hessian[i, j]
        hessian[i, i] += _RIDGE * n + 1e-13 * hessian[i, i]
    invert(hessian, p + q)


@kernel
def _impulse_responses(point: Floats, p: int, q: int, by_a: Floats, by_b: Floats) -> None:
    """Those of 1/a(B) and -1/b(B), which turn the noise into its derivatives by a and b."""
    taps, recent = stack_lanes(MAX_ORDER, (MAX_ORDER,)), zero_tuple(MAX_ORDER)
    for k in range(MAX_ORDER):
        taps[k] = pair(-point[k] if k < p else 0.0, -point[p + k] if k < q else 0.0)
    feedback, value = as_tuple(taps, recent, 0), pair(1.0, -1.0)
    for t in range(len(by_a)):
        by_a[t], by_b[t] = lane(value, 0), lane(value, 1)
        recent = push(value, recent)
        value = add_dot(FLOOR, feedback, recent)


@inlined
def _learn(descent: Record, cost: float) -> None:
    """Move to the trial point if it is better, and otherwise shorten the step."""
    if cost < descent.cost:
        _update_inverse_hessian(descent)
        _accept(descent, cost)
        descent.step = min(1.0, 5.0 * descent.step)
    else:
        # The minimum of the parabola through both costs and the slope. NaN takes the lower bound.
        fall = -descent.slope * descent.step
        fraction = fall / (2.0 * (cost - descent.cost + fall))
        descent.step *= min(fraction, 0.5) if fraction > 0.2 else 0.2


@kernel
def _accept(descent: Record, cost: float) -> None:
    descent.last_gain = descent.cost - cost
    descent.cost = cost
    for i in range(descent.p + descent.q):
        descent.point[i] = descent.trial[i]
    for i in range(descent.p + descent.q + 2):
        descent.gradient[i] = descent.trial_gradient[i]


@kernel
def _update_inverse_hessian(descent: Record) -> None:
    size, inverse, image = descent.p + descent.q, descent.inverse_hessian, descent.spare
    curvature = quadratic = 0.0
    for i in range(size):
        total = 0.0
        for j in range(size):
            total += inverse[i, j] * (descent.trial_gradient[j] - descent.gradient[j])
        change = descent.trial_gradient[i] - descent.gradient[i]
        image[i] = total
        curvature += change * descent.direction[i]
        quadratic += change * total
    if not curvature > 0.0:
        return
    # BFGS as two outer products, H += d v' + v d', for the step along direction d.
    along = 0.5 * (descent.step + quadratic / curvature)
    for i in range(size):
        image[i] = (along * descent.direction[i] - image[i]) / curvature
    for i in range(size):
        for j in range(size):
            inverse[i, j] += descent.direction[i] * image[j] + image[i] * descent.direction[j]


@inlined
def _propose(descent: Record, n: int, cost_to_win: float) -> bool:
    """Choose the next trial point. Returns False if the descent has converged or cannot win."""
    p, size = descent.p, descent.p + descent.q
    descent.slope = 0.0
    for i in range(size):
        total = 0.0
        for j in range(size):
            total -= descent.inverse_hessian[i, j] * descent.gradient[j]
        descent.direction[i] = total
        descent.slope += total * descent.gradient[i]
    expected_gain = max(-0.5 * descent.slope, 0.15 * descent.last_gain)
    hopeless = descent.trials > 1 and descent.cost - descent.patience * expected_gain > cost_to_win
    converged = expected_gain < _TOLERANCE or not math.isfinite(descent.slope)
    if converged or hopeless or descent.trials >= _MAX_TRIALS:
        return False
    while descent.step > 1e-7:
        for i in range(size):
            descent.trial[i] = descent.point[i] + descent.step * descent.direction[i]
        a, b = descent.trial[:p], descent.trial[p:size]
        if ar_allowed(a, descent.spare) and ma_allowed(b, n, descent.spare):
            return True
        descent.step *= 0.3
    return False
