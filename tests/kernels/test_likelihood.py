"""The search's own cost and gradient, which no result shows directly."""

import numba
import numpy as np
import pytest
from scipy.signal import lfilter

from tests.analyses import dense
from timearrow.analyses.direction.arma import filter_with
from timearrow.core.batch import Batch
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.likelihood import DAMPING, WINDOW
from timearrow.kernels.arma.trials import empty_trials, evaluate
from timearrow.kernels.simd.lanes import SINGLE_WIDTH, WIDTH
from timearrow.simulate import simulate


@numba.njit(error_model="numpy")
def fill(trials, shortest, longest):
    evaluate(trials, shortest, longest)


def costs_and_gradients(x, models, order, lengths=None):
    lengths = np.full(models.shape[2], len(x)) if lengths is None else lengths
    trials = empty_trials(len(x), order, len(lengths) > WIDTH)
    rows = trials.singles if trials.in_singles else trials.doubles
    rows[WINDOW], trials.lengths[:] = x[:, None], lengths
    points = trials.models.reshape(2, -1, len(lengths))
    points[:] = models[:, 1 : 1 + points.shape[1]]
    fill(trials, lengths.min(), lengths.max())
    return trials.costs, trials.gradients.reshape(points.shape)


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
    costs, gradients = costs_and_gradients(x, models, order)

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
            assert gradients[side, lag, lane] == pytest.approx(slope, rel=1e-3, abs=1e-2)


def test_cost_stays_accurate_where_ma_roots_crowd_the_unit_circle():
    """A dense factor fails here, so the reference is the innovations' likelihood."""
    length, b = 500, np.poly([-0.97] * 4)
    x = dense.standardised(lfilter(b, 1, np.random.default_rng(0).normal(size=length + 4))[4:])
    model = np.zeros((1, 2, MAX_ORDER + 1))
    model[0, 0, 0], model[0, 1, :5] = 1, b
    exact = filter_with(Batch(x, np.array([0, length])), np.array([[0, 4]]), model).log_likelihood
    costs, _ = costs_and_gradients(x, model[0, ..., None].repeat(WIDTH, axis=2), 5)
    assert costs[0] == pytest.approx(-exact[0] - length / 2 * (np.log(2 * np.pi) + 1), abs=0.1)


@pytest.mark.parametrize("length", [30, 500, 2**14])
def test_single_precision_is_well_within_a_descents_tolerance(length):
    generator = np.random.default_rng(length)
    x = dense.standardised(simulate(count=1, length=length)[0])
    models = np.empty((2, MAX_ORDER + 1, SINGLE_WIDTH))
    for lane, ma_radius in enumerate([0.3, 0.8, 0.97, 0.9999] * (SINGLE_WIDTH // 4)):
        models[0, :, lane] = polynomial(generator, 5, 0.7)
        models[1, :, lane] = polynomial(generator, 5 - lane % 2, ma_radius)
    costs, gradients = costs_and_gradients(x, models, 5)
    exact_costs, exact_gradients = costs_and_gradients(x, models[..., -WIDTH:].copy(), 5)
    from_rounded_coefficients = 2e-7 * np.abs(exact_gradients).sum(axis=(0, 1))
    assert (np.abs(costs[-WIDTH:] - exact_costs) < 2e-3 + from_rounded_coefficients).all()
    errors = np.abs(gradients[..., -WIDTH:] - exact_gradients)
    assert (errors < 1e-3 * np.abs(exact_gradients).max(axis=(0, 1))).all()


@pytest.mark.parametrize("width", [WIDTH, SINGLE_WIDTH])
@pytest.mark.parametrize("least", [16, 256])
def test_a_lane_does_not_feel_the_lengths_of_the_others(width, least):
    generator = np.random.default_rng(least)
    x = simulate(count=1, length=2 * least)[0]
    lengths = np.r_[least, 2 * least - 1, generator.integers(least, 2 * least, width - 2)]
    models = np.empty((2, MAX_ORDER + 1, width))
    for lane in range(width):
        models[:, :, lane] = [polynomial(generator, 5, radius) for radius in (0.7, 0.99)]
    costs, gradients = costs_and_gradients(x, models, 5, lengths)
    for lane, length in enumerate(lengths):
        alone, their_gradients = costs_and_gradients(x[:length], models, 5)
        assert costs[lane] == alone[lane]
        assert (gradients[..., lane] == their_gradients[..., lane]).all()
