"""Hum of unknown rate and sines locked to the windows, which only a whole series shows."""

from tempfile import TemporaryDirectory

import numpy as np
import pytest
from scipy import signal

import timearrow
from jobs.studies.cleaning import run
from jobs.studies.steady_waves import noise, under_hum, under_wave
from timearrow.io.inputs import find_inputs
from timearrow.kernels.screening.waves import remove_waves
from timearrow.preprocess.settings import InputSettings
from timearrow.simulate import simulate
from timearrow.windows.indexing import index_input


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def rejected(series):
    return (series["p_irreversible"] <= 0.05).sum()


def waves_of(data, **options):
    """[series, wave], for series of equal length."""
    with TemporaryDirectory() as staging:
        settings = InputSettings.parse({"window": 500, "layout": "rows"} | options)
        index = index_input(find_inputs(data)[0], settings, staging)
        windows = index.load(range(index.window_count))
        return windows.waves[np.unique(windows.owners, return_index=True)[1]]


@pytest.mark.parametrize(
    ("rate", "hertz", "size", "points", "window"),
    [
        (1000, 50, 0.8, 8000, 500),
        (2048, 60, 1.6, 2000, 500),
        (5000, 60, 10, 4000, 500),
        (250, 50, 1.6, 8000, None),
        (1000, 50, 1.6, 500, None),
    ],
)
def test_drifting_hum_with_harmonics_is_no_arrow_without_a_rate(
    rate, hertz, size, points, window, rng
):
    series = run(under_hum(rng, [size] * 24, points, rate, hertz), window=window)[1]
    assert rejected(series) <= 3
    assert (series["set_aside"] == "a sine").mean() > 0.9


def test_hum_is_found_in_a_series_of_short_pieces(rng):
    x = under_hum(rng, [0.4] * 4, 20_040, 1000, 50)
    x[:, ::501] = np.nan
    assert waves_of(x)["frequency"][:, 0] == pytest.approx(0.05, rel=0.005)


def test_detect_sets_drifting_hum_aside_in_one_long_window(rng):
    x = under_hum(rng, [10] * 12, 8000, 250, 50)
    assert rejected(timearrow.score(x, analyses="irreversibility")) <= 2


def triangle(angles):
    return signal.sawtooth(angles, 0.5)


@pytest.mark.parametrize(
    ("cycles", "shape"), [(0.5, np.cos), (1, np.cos), (7 / 3, np.cos), (10, np.cos), (1, triangle)]
)
def test_a_symmetric_wave_that_is_locked_to_the_windows_changes_no_effect(cycles, shape):
    faint, strong = (
        run(
            under_wave(np.random.default_rng(0), [size] * 8, 10_000, 100 / cycles, shape),
            window=100,
        )[1]
        for size in (1.4, 4)
    )
    for series in (faint, strong):
        assert (series["set_aside"] == "a sine").all()
        assert rejected(series) <= 2
        assert abs(series["irreversibility"].mean()) < 1e-4


def test_only_steady_symmetric_waves_and_hum_are_found(rng):
    angles = 2 * np.pi * np.arange(20_000) / 125
    wandering = angles + 0.02 * rng.normal(size=20_000).cumsum()
    waves = [
        np.cos(angles) + 0.5 * np.cos(2 * angles),
        np.cos(angles) + 0.5 * np.sin(2 * angles),
        3 * np.cos(wandering),
        np.cos(1.03 * angles),  # Windows meet it at every phase.
        2 * signal.sawtooth(angles * 125 / 20 + 0.1),  # It has the period of hum, but edges.
        3 * np.cos(1.25 * angles) + np.sin(2.5 * angles),  # A driven wave of period 100.
        0 * angles,
    ]
    x = noise(rng, len(waves), 20_000) + waves
    found = waves_of(x)
    assert found["frequency"][0, 0] == pytest.approx(1 / 125, rel=1e-3)
    assert found["harmonics"][0, 0] % 2**8 == 0b11
    assert not found["frequency"].ravel()[1:].any()
    assert not waves_of(x, mains="keep")["frequency"].any()


def test_hum_that_is_already_out_is_not_fitted_again(rng):
    x = under_hum(rng, [1] * 2, 20_000, 1000, 50) + np.cos(2 * np.pi * np.arange(20_000) / 500)
    found = waves_of(x, rate=1000)["frequency"]
    assert found == pytest.approx(np.tile([1 / 500, 0, 0], (2, 1)), rel=0.005)


@pytest.mark.parametrize("process", ["arma", "mackey-glass", "lorenz-z"])
def test_an_arrow_under_hum_is_found_as_often(process, rng):
    x = simulate(process, count=3, length=10_000, observation_noise=0.2)
    x /= x.std()
    hum = under_hum(rng, [30] * 3, 10_000, 1000, 50) / 30
    clean, humming = run(x)[1], run(x + hum)[1]
    assert humming["irreversible"].sum() >= 0.9 * clean["irreversible"].sum() > 0


@pytest.mark.parametrize("window", [500, None])
def test_reversal_changes_no_bit(window, rng):
    x = under_hum(rng, [0.3, 1, 10], 10_000, 1024, 60) + under_wave(rng, [2] * 3, 10_000, 1000)
    there, back = run(x, window=window)[1], run(x[:, ::-1], window=window)[1]
    assert there["set_aside"].notna().all()
    assert there["p_irreversible"].equals(back["p_irreversible"])
    np.testing.assert_allclose(there["irreversibility"], back["irreversibility"], rtol=1e-9)


def test_a_windows_waves_do_not_depend_on_what_is_loaded_with_it(rng, tmp_path):
    x = under_hum(rng, [0, 1, 0, 1], 5000, 1000, 60)
    settings = InputSettings.parse({"window": 500, "layout": "rows"})
    index = index_input(find_inputs(x)[0], settings, str(tmp_path))
    whole = index.load(range(40)).waves
    assert (whole["frequency"][::10, 0] > 0).tolist() == [False, True, False, True]
    assert np.array_equal(
        whole, np.vstack([index.load(range(k, k + 4)).waves for k in range(0, 40, 4)])
    )


@pytest.mark.parametrize("cycles", [0.5, 2, 30.3])
def test_the_fit_is_that_of_least_squares(cycles, rng):
    x, time = rng.normal(size=301), np.arange(-300, 301, 2) / 301
    angles = 2 * np.pi * cycles / 301 * np.arange(301)[:, None] * [1, 3]
    basis = np.hstack([np.cos(angles), np.sin(angles), np.vander(time, 4)])
    used, roots = (slice(None), time**0) if cycles < 4 else (slice(4), 1 - time**2)
    expected = x - basis[:, used] @ np.linalg.lstsq(basis * roots[:, None], x * roots)[0][used]
    frequency, outcome = np.array([[2 * np.pi * cycles / 301]]), np.zeros(1, int)
    remove_waves(x, np.array([0, 301]), frequency, np.array([[0b101]]), outcome)
    np.testing.assert_allclose(x, expected, atol=0.02 if cycles < 1 else 1e-6)
