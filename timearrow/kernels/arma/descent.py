"""One BFGS descent, advanced a trial point at a time so that several can share each evaluation.

A point is the p coefficients of a, then the q of b, both without their leading 1. A gradient
ends with two more derivatives, by the next coefficient of a and of b, which are NaN if unknown.
"""

import math

import numpy as np

from timearrow.core.arrays import Record
from timearrow.kernels.arma.curvature import ROW, SIZE, inverse_information, times, update
from timearrow.kernels.arma.region import ar_allowed, ma_allowed
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.lanes import DOUBLES
from timearrow.kernels.simd.tuples import add_scaled, as_tuple, store, zero_tuple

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
# A descent whose step has shrunk to this has run into the edge of the allowed region.
LEAST_STEP = 1e-7


@kernel
def advance(descent: Record, cost: float, cost_to_win: float, n: int) -> bool:
    """Take the cost at the trial point and choose the next one. False if the descent is over."""
    descent.trials += 1
    needs_hessian = descent.trials == 1
    if needs_hessian:
        _accept(descent, cost)
    else:
        _learn(descent, cost)
    while True:
        if needs_hessian:
            _reset_hessian(descent, n)
        if _propose(descent, n, cost_to_win):
            return True
        needs_hessian = descent.cost_at_hessian - descent.cost > _STALE
        if not needs_hessian:
            return False


@inlined
def _reset_hessian(descent: Record, n: int) -> None:
    """To the Fisher information at the point."""
    descent.cost_at_hessian, descent.last_gain, descent.step = descent.cost, 0.0, _FIRST_STEP
    # Cutting the responses short costs no more trials than the exact information does.
    reach = min(n, max(64, n // 8))
    inverse_information(descent.point, descent.p, descent.q, n, reach, descent.inverse_hessian)


@inlined
def _learn(descent: Record, cost: float) -> None:
    """Move to the trial point if it is better, and otherwise shorten the step."""
    if cost < descent.cost:
        size, change = descent.p + descent.q, descent.spare
        for i in range(SIZE):
            change[i] = descent.trial_gradient[i] - descent.gradient[i] if i < size else 0.0
        update(descent.inverse_hessian, size, descent.direction, descent.step, change)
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
    for i in range(SIZE):
        descent.point[i] = descent.trial[i]
    for i in range(SIZE + 2):
        descent.gradient[i] = descent.trial_gradient[i]


@inlined
def _propose(descent: Record, n: int, cost_to_win: float) -> bool:
    """Choose the next trial point. Returns False if the descent has converged or cannot win."""
    p, size = descent.p, descent.p + descent.q
    zeros = zero_tuple(ROW, DOUBLES)
    direction = add_scaled(zeros, -1.0, times(descent.inverse_hessian, size, descent.gradient))
    store(direction, descent.direction)
    descent.slope = 0.0
    for i in range(size):
        descent.slope += descent.direction[i] * descent.gradient[i]
    expected_gain = max(-0.5 * descent.slope, 0.15 * descent.last_gain)
    hopeless = descent.trials > 1 and descent.cost - descent.patience * expected_gain > cost_to_win
    converged = expected_gain < _TOLERANCE or not math.isfinite(descent.slope)
    if converged or hopeless or descent.trials >= _MAX_TRIALS:
        return False
    while descent.step > LEAST_STEP:
        store(add_scaled(as_tuple(descent.point, zeros, 0), descent.step, direction), descent.trial)
        a, b = descent.trial[:p], descent.trial[p:size]
        if ar_allowed(a, descent.spare) and ma_allowed(b, n, descent.spare):
            return True
        descent.step *= 0.3
    return False
