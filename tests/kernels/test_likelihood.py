"""The search's own cost and gradient, which no result shows directly."""

import numba
import numpy as np
import pytest

from tests.analyses import dense
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.likelihood import (
    DAMPING,
    WINDOW,
    WORK_ROWS,
    evaluate,
    evaluate_in_singles,
)
from timearrow.kernels.simd.lanes import SINGLE_WIDTH, WIDTH
from timearrow.simulate import simulate


@numba.njit(error_model="numpy")
def costs_and_gradients(x, models, order):
    costs, gradients = np.empty(WIDTH), np.empty((2, MAX_ORDER + 2, WIDTH))
    work = np.empty((WORK_ROWS, len(x), WIDTH))
    for t in range(len(x)):
        work[WINDOW, t] = x[t]
    evaluate(models, order, work, costs, gradients)
    return costs, gradients, work


@numba.njit(error_model="numpy")
def costs_and_gradients_in_singles(x, models):
    costs, gradients = np.empty(SINGLE_WIDTH), np.empty((2, MAX_ORDER + 2, SINGLE_WIDTH))
    work = np.empty((WORK_ROWS, len(x), SINGLE_WIDTH), np.float32)
    for t in range(len(x)):
        work[WINDOW, t] = x[t]
    evaluate_in_singles(models, work, costs, gradients)
    return costs, gradients, work


def polynomial(generator, order, radius):
    """Its roots are well apart, or the dense factor would be too rough to differentiate."""
    angles = np.linspace(0.3, 2.8, order // 2, endpoint=False) + generator.uniform(0, 0.3)
    pairs = radius * np.exp(1j * angles)
    roots = np.r_[pairs, pairs.conj(), [-radius] * (order % 2)]
    return np.pad(np.atleast_1d(np.poly(roots).real), (0, MAX_ORDER - order))


@pytest.mark.parametrize("length", [20, 63, 200])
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
        model[1] *= 1 - DAMPING * np.arange(MAX_ORDER + 1) / length  # Where the gradient is taken.
        for side, lag in np.ndindex(2, order):
            nudge = np.zeros_like(model)
            nudge[side, lag + 1] = 1e-6
            slope = (dense_cost(model + nudge) - dense_cost(model - nudge)) / 2e-6
            assert gradients[side, lag + 1, lane] == pytest.approx(slope, rel=1e-3, abs=1e-2)


@pytest.mark.parametrize("length", [30, 500, 2048])
def test_single_precision_is_well_within_a_descents_tolerance(length):
    generator = np.random.default_rng(length)
    x = dense.standardised(simulate(count=1, length=length)[0])
    models = np.empty((2, MAX_ORDER + 1, SINGLE_WIDTH))
    for lane, ma_radius in enumerate([0.3, 0.8, 0.97, 0.9999] * (SINGLE_WIDTH // 4)):
        models[0, :, lane] = polynomial(generator, 5, 0.7)
        models[1, :, lane] = polynomial(generator, 5 - lane % 2, ma_radius)
    costs, gradients, _ = costs_and_gradients_in_singles(x, models)
    exact_costs, exact_gradients, _ = costs_and_gradients(x, models[..., -WIDTH:].copy(), 5)
    assert costs[-WIDTH:] == pytest.approx(exact_costs, rel=2e-6, abs=4e-3)
    assert gradients[:, 1:6, -WIDTH:] == pytest.approx(exact_gradients[:, 1:6], rel=1e-3, abs=0.1)
