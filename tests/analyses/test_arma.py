import numpy as np
import pandas as pd
import pytest
from scipy import linalg
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.innovations.arma_innovations import arma_innovations

import timearrow
from tests.analyses import dense
from timearrow.analyses.direction.arma import fit_arma
from timearrow.analyses.settings import ScoreSettings
from timearrow.core.batch import Batch
from timearrow.kernels.arma.innovations import filter_both_ways
from timearrow.simulate import simulate

PROCESSES = ["arma", "random-walk", "symmetric-ma", "noisy-sine", "outliers", "lorenz-z"]


def likelihood_errors(windows, **options):
    rows = timearrow.score(windows, **options).itertuples()
    return [
        abs(row.log_likelihood - dense.log_likelihood(dense.standardised(x), row.ar, row.ma))
        for x, row in zip(windows, rows, strict=True)
    ]


@pytest.mark.parametrize("process", PROCESSES)
@pytest.mark.parametrize(("length", "max_order"), [(30, (5, 5)), (300, (5, 5)), (120, (10, 10))])
def test_likelihood_matches_a_dense_cholesky(process, length, max_order):
    windows = simulate(process, count=8, length=length, observation_noise=0.01)
    assert max(likelihood_errors(windows, max_order=max_order)) < 1e-3


def test_likelihood_matches_a_dense_cholesky_on_real_windows(data):
    with np.load(data / "windows.npz") as recordings:
        windows = np.concatenate([recording[::40] for recording in recordings.values()])
    assert max(likelihood_errors(windows)) < 1e-3


def test_likelihood_is_exact_at_a_repeated_ma_unit_root():
    n, b = 1000, [1, -2, 1]
    x = np.convolve(np.random.default_rng(0).standard_normal(n + 2), b, "valid")
    polynomials, found = np.zeros((1, 2, 11)), np.empty(1)
    polynomials[0, 0, 0], polynomials[0, 1, :3] = 1, b
    filter_both_ways(x, np.array([0, n]), np.array([2]), polynomials, np.empty((2, n)), found)
    # QR of the filter gives the Cholesky factor without squaring its condition number.
    factor = np.linalg.qr(linalg.convolution_matrix(b, n), "r").T
    assert found[0] == pytest.approx(dense.log_likelihood_from(x, factor), abs=1e-5)


@pytest.mark.parametrize("process", PROCESSES)
def test_residuals_match_statsmodels_in_both_directions(process):
    x = dense.standardised(simulate(process, count=1, length=200, observation_noise=0.05)[0])
    fit, _ = fit_arma(Batch(x, np.array([0, len(x)])), ScoreSettings())
    (p, q), (a, b) = fit.orders[0], fit.polynomials[0]
    for series, residuals in zip((x, x[::-1].copy()), fit.residuals.values, strict=True):
        expected, _ = arma_innovations(series, -a[1 : p + 1], b[1 : q + 1], normalize=True)
        np.testing.assert_allclose(residuals, dense.standardised(expected), atol=1e-5)


@pytest.mark.filterwarnings("ignore:Non-.* starting")
@pytest.mark.parametrize("order", [(1, 0), (0, 1), (2, 1), (2, 2), (0, 3), (4, 0)])
def test_the_fit_is_as_good_as_statsmodels(order):
    x = dense.standardised(simulate(count=1, seed=3)[0])
    reference = ARIMA(x, order=(order[0], 0, order[1]), trend="n").fit()
    result = timearrow.detect(x, max_order=order)
    assert result.aic < reference.aic + 0.1
    assert result.ar_order <= order[0]
    assert result.ma_order <= order[1]


def test_fits_are_as_good_as_r(data):
    reference = pd.read_parquet(data / "reference_fits.parquet")
    excess = timearrow.score(np.stack(reference["values"])).aic - reference.aic
    assert (excess > 1).mean() <= 0.05


def test_models_are_stationary_and_invertible():
    differenced_noise = np.diff(simulate("iid-student", count=60, length=101))
    for row in timearrow.score(differenced_noise).itertuples():
        assert np.abs(np.roots([1, *-row.ar])).max(initial=0) < 1
        assert np.abs(np.roots([1, *row.ma])).max(initial=0) < 1 + 1e-6
        assert row.aic == pytest.approx(
            -2 * row.log_likelihood + 2 * (len(row.ar) + len(row.ma) + 1)
        )


def test_bic_finds_the_true_model_in_a_long_series():
    result = timearrow.detect(simulate(count=1, length=20_000)[0], criterion="bic")
    assert result.ar == pytest.approx((0.9, -0.3), abs=0.04)
    assert result.ma == pytest.approx((-0.29, 0.5), abs=0.04)


def test_orders_above_five_are_found():
    noise = np.random.default_rng(0).standard_normal(3008)
    result = timearrow.detect(noise[8:] + 0.7 * noise[:-8], max_order=(10, 10), criterion="bic")
    assert (result.ar_order, result.ma_order) == (0, 8)
    assert result.ma[-1] == pytest.approx(0.7, abs=0.05)
