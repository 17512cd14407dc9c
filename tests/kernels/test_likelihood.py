"""The search's own cost and gradient, which no result shows directly."""

import numba
import numpy as np
import pytest

from tests.analyses import dense
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.likelihood import WINDOW, WORK_ROWS, evaluate
from timearrow.kernels.simd.lanes import WIDTH
from timearrow.simulate import simulate


@numba.njit(error_model="numpy")
def costs_and_gradients(x, models, order):
    costs, gradients = np.empty(WIDTH), np.empty((2, MAX_ORDER + 2, WIDTH))
    work = np.empty((WORK_ROWS, len(x), WIDTH))
    for t in range(len(x)):
        work[WINDOW, t] = x[t]
    evaluate(models, order, work, costs, gradients)
    return costs, gradients, work


def polynomial(generator, order, radius):
    """Its roots are well apart, or the dense factor would be too rough to differentiate."""
    angles = np.linspace(0.3, 2.8, order // 2, endpoint=False) + generator.uniform(0, 0.3)
    pairs = radius * np.exp(1j * angles)
    roots = np.r_[pairs, pairs.conj(), [-radius] * (order % 2)]
    return np.pad(np.atleast_1d(np.poly(roots).real), (0, MAX_ORDER - order))


@pytest.mark.parametrize("length", [30, 200])
@pytest.mark.parametrize("order", [2, 5, 7])
def test_cost_and_gradient_match_a_dense_cholesky(order, length):
    generator = np.random.default_rng(order)
    x = dense.standardised(simulate(count=1, length=length)[0])
    models = np.empty((2, MAX_ORDER + 1, WIDTH))
    for lane, ma_radius in enumerate([0.3, 0.8, 0.97, 1.0] * (WIDTH // 4)):
        models[0, :, lane] = polynomial(generator, order, 0.7)
        models[1, :, lane] = polynomial(generator, order - lane % 2, ma_radius)
    costs, gradients, _ = costs_and_gradients(x, models, order)

    def dense_cost(model):
        constant = length / 2 * (np.log(2 * np.pi) + 1)
        return -dense.log_likelihood(x, -model[0, 1:], model[1, 1:]) - constant

    for lane, model in list(enumerate(np.moveaxis(models, 2, 0)))[-4:]:
        assert costs[lane] == pytest.approx(dense_cost(model), abs=1e-5)
        for side, lag in np.ndindex(2, order):
            nudge = np.zeros_like(model)
            nudge[side, lag + 1] = 1e-6
            slope = (dense_cost(model + nudge) - dense_cost(model - nudge)) / 2e-6
            assert gradients[side, lag + 1, lane] == pytest.approx(slope, rel=1e-3, abs=1e-2)
