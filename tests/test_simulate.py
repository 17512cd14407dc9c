from typing import get_args

import numpy as np
import pytest
from scipy import stats
from statsmodels.tsa.arima_process import arma_acf
from statsmodels.tsa.stattools import acf, pacf

import timearrow
from timearrow.simulate import COUPLED, LINEAR, NONLINEAR, REVERSIBLE, simulate
from timearrow.simulate.files import write_simulation
from timearrow.simulate.settings import NoiseName, ProcessName


def test_every_process_can_be_asked_for():
    assert set(get_args(ProcessName)) == {*LINEAR, *NONLINEAR, *REVERSIBLE, *COUPLED}


@pytest.mark.parametrize("process", get_args(ProcessName))
def test_the_seed_settles_the_series(process):
    first, again, other = (simulate(process, count=2, length=40, seed=seed) for seed in (1, 1, 2))
    assert first.shape == (2, 40)
    assert np.isfinite(first).all()
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_arma_has_the_thesis_coefficients():
    x = simulate("arma", count=1, length=100_000)[0]
    expected = arma_acf([1, -0.9, 0.3], [1, -0.29, 0.5], 6)
    np.testing.assert_allclose(acf(x, nlags=5), expected, atol=0.02)


@pytest.mark.parametrize("count", [3, 4])
def test_each_series_of_a_ring_drives_the_next(count):
    x = simulate("ring", count=count, length=20_000, coupling=-0.3)
    fitted = np.linalg.lstsq(x[:, :-1].T, x[:, 1:].T)[0].T
    expected = 0.5 * np.eye(count) - 0.3 * np.roll(np.eye(count), 1, axis=0)
    np.testing.assert_allclose(fitted, expected, atol=0.03)


def test_random_ar_has_the_order_asked_for():
    partials = np.abs([pacf(x, 5) for x in simulate("random-ar", order=3, count=8, length=5000)])
    assert partials[:, 3].max() > 0.3
    assert partials[:, 4:].max() < 0.06


@pytest.mark.parametrize("noise", sorted(set(get_args(NoiseName)) - {"cauchy"}))
def test_noise_is_standardised(noise):
    x = simulate("ar1", phi=0, noise=noise, count=200)
    assert (x.mean(), x.var()) == pytest.approx((0, 1), abs=0.04)


def test_power_noise_is_gaussian_only_at_one():
    kurtosis = {r: stats.kurtosis(simulate("ar1", phi=0, r=r).ravel()) for r in (0.5, 1, 2)}
    assert kurtosis == pytest.approx({0.5: np.pi / 2 - 3, 1: 0, 2: 105 / 9 - 3}, rel=0.15, abs=0.05)


@pytest.mark.parametrize("name", ["a.npy", "a.csv", "a.parquet"])
def test_run_reads_a_simulated_file_the_right_way_round(name, tmp_path):
    options = {"count": 120, "length": 100}
    write_simulation(tmp_path / name, options)
    windows = timearrow.run(tmp_path / name, tmp_path / "out").windows
    expected = timearrow.score(simulate(**options))
    np.testing.assert_allclose(np.sort(windows.score), np.sort(expected.score), atol=1e-6)


def test_an_unknown_file_type_is_refused(tmp_path):
    with pytest.raises(timearrow.SettingsError, match=r"\.npy, \.csv, \.parquet"):
        write_simulation(tmp_path / "a.txt", {})
