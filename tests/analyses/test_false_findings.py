"""Reversible signals, trends and sines that could pass for an arrow, and arrows that must stay."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import timearrow
from jobs.studies import pooling
from jobs.studies.reversible_signals import SPECTRA, autoregression, band
from timearrow.analyses.answer import answer
from timearrow.simulate import simulate

ALONE = {"analyses": "irreversibility"}
TIME = np.arange(4000)


def series_of(data, **options):
    return pooling.run(data, **ALONE | options)[0]


def standard_errors(values):
    return abs(values.mean() / values.sem())


def noise(count, length=4000, seed=0):
    return autoregression(0.5)(np.random.default_rng(seed), count, length)


def phases(count, seed=1):
    return np.random.default_rng(seed).uniform(0, 7, (count, 1))


@pytest.mark.parametrize("spectrum", ["AR(1) 0.9", "AR(1) 0.98", "AR(1) 0.998"])
def test_a_smooth_window_has_no_bias_and_a_test_of_nearly_full_size(spectrum):
    scores = timearrow.score(SPECTRA[spectrum](np.random.default_rng(0), 2500, 500), **ALONE)
    assert abs(scores["irreversibility"].mean()) < 0.1 * scores["irreversibility"].std()
    assert 0.02 < (scores["p_irreversible"] <= 0.05).mean() < 0.06


@pytest.mark.parametrize("spectrum", ["AR(1) 0.998", "1-4 Hz", "8-12 Hz envelope"])
def test_the_pooled_effect_has_no_bias(spectrum):
    series = series_of(SPECTRA[spectrum](np.random.default_rng(0), 500, 2000), window=500)
    assert standard_errors(series["irreversibility"]) < 3


def test_the_direction_score_has_no_bias():
    windows = SPECTRA["AR(1) 0.98"](np.random.default_rng(0), 1500, 300)
    scores = timearrow.score(windows, analyses="direction", max_order=(2, 0))
    assert standard_errors(scores["score"]) < 3


@pytest.mark.parametrize("period", [2, 3, 4, 5, 125])
def test_a_sine_that_begins_every_window_alike_is_set_aside(period):
    sines = 8 * np.sin(2 * np.pi * TIME / period + phases(40) * (period > 2) + 1)
    series = series_of(noise(40) + sines, window=500)
    assert (series["p_irreversible"] <= 0.05).sum() <= 6
    assert (series["set_aside"] == "a sine").all()


def test_a_mixture_of_rounded_sines_is_not_irreversible():
    inputs = pooling.recordings("rounded-sine", 15, 1000)
    series, sources = pooling.run(inputs, window=500, step=125, **ALONE)
    assert (series["p_irreversible"] <= 0.05).mean() <= 0.07
    assert (sources["p_irreversible"] <= 0.05).sum() <= 2


@pytest.mark.parametrize("cycles_a_sample", [50 / 250, 60 / 128, 50 / 500])
def test_hum_with_harmonics_is_set_aside_without_a_rate(cycles_a_sample):
    angle = 2 * np.pi * cycles_a_sample * TIME
    hum = sum(3 / k * np.sin(k * angle + phases(40, k)) for k in (1, 2, 3))
    assert (series_of(noise(40) + hum, window=500)["p_irreversible"] <= 0.05).sum() <= 6


@pytest.mark.parametrize("period", [7, 10, 12, 20, 37.3, 125])
def test_a_lopsided_wave_stays_irreversible(period):
    waves = 5 * signal.sawtooth(2 * np.pi * TIME / period + phases(5))
    assert (series_of(noise(5) + waves, window=500)["p_irreversible"] < 1e-3).all()


def test_an_arrow_is_found_under_a_sine_and_a_trend():
    x = simulate("arma", count=5, length=len(TIME), r=2)
    series = series_of(x + 5 * np.sin(0.7 * TIME) + TIME / 100, window=500)
    assert (series["p_irreversible"] < 1e-3).all()
    assert (series["set_aside"] == "a trend and a sine").all()


TRENDS = {
    "gentle": lambda u: 4 * u,
    "steep": lambda u: -100 * u,
    "exponential": lambda u: np.exp(5 * u),
    "logistic": lambda u: 20 / (1 + np.exp(6 - 12 * u)),
    "logarithm": lambda u: 5 * np.log(u + 0.01),
}


@pytest.mark.parametrize("trend", TRENDS)
@pytest.mark.parametrize(("length", "window"), [(500, None), (3000, 500)])
def test_a_trend_is_named_and_is_no_arrow(trend, length, window):
    series = series_of(noise(40, length) + TRENDS[trend](np.linspace(0, 1, length)), window=window)
    assert (series["p_irreversible"] <= 0.05).sum() <= 6
    assert (series["set_aside"] == "a trend").mean() >= 0.9


def test_the_summary_names_one_trend_among_many_series(tmp_path):
    data = pd.DataFrame(noise(9, 500).T).add_prefix("s")
    data["s3"] += np.arange(500) / 20
    results = timearrow.run(data, tmp_path, scheduler="synchronous", max_order=(2, 2))
    summary = "\n".join(answer(results))
    assert "1 series has a trend ('s3')" in summary
    assert results.series["q_irreversible"][3] > 0.05
    assert results.series["set_aside"].notna().tolist() == [k == 3 for k in range(9)]
    assert (results.series["direction"] == "undecided").all()


@pytest.mark.parametrize(("low", "high"), [(1, 4), (0.5, 2), (8, 12)])
def test_steeply_filtered_noise_is_not_deterministic(low, high):
    windows = band(low, high)(np.random.default_rng(0), 100, 500)
    assert (timearrow.score(windows, **ALONE)["status"] == "ok").all()


@pytest.mark.parametrize(("period", "step"), [(20, 100), (100 / 3, 100), (50, 100), (50, 50)])
def test_a_faint_sine_that_every_window_cuts_alike_is_no_arrow(period, step):
    x = noise(24, 15_000) + 2 * np.sin(2 * np.pi * np.arange(15_000) / period + phases(24))
    series, source = pooling.run(x, window=100, step=step, **ALONE)[:2]
    assert (series["p_irreversible"] <= 0.05).sum() <= 4
    assert (series["irreversibility_low"] > 0).sum() <= 4
    assert np.all(source["p_irreversible"] > 0.01)


def test_such_a_sine_gives_no_direction_and_reversal_stays_exact():
    x = noise(8, 10_000) + 3 * np.sin(2 * np.pi * np.arange(10_000) * 0.03 + phases(8))
    options = {"window": 100, "max_order": (2, 1), "analyses": "direction,irreversibility"}
    there, back = series_of(x, **options), series_of(x[:, ::-1], **options)
    assert (there["p_direction"] > 0.01).all()
    assert there["p_irreversible"].equals(back["p_irreversible"])
    np.testing.assert_allclose(there["score"], -back["score"], atol=1e-9)


def test_an_arrow_under_such_a_sine_and_a_repeating_sawtooth_are_found():
    skewed = simulate("ar1", count=4, length=len(TIME), noise="exponential")
    under_sine = skewed + skewed.std() * np.sin(2 * np.pi * TIME / 50 + phases(4))
    sawtooth = noise(4) + 4 * ((TIME / 50 + phases(4)) % 1)
    series = series_of(np.vstack([under_sine, sawtooth]), window=100)
    assert (series["p_irreversible"] <= 0.05).all()


def test_a_series_that_has_the_rate_already_keeps_its_direction(tmp_path):
    x = simulate("ar1", count=2, length=3000, noise="exponential")
    inputs = {
        str(rate): pd.Series(row, pd.date_range("2020", periods=3000, freq=f"{1000 // rate}ms"))
        for rate, row in zip((200, 250), x, strict=True)
    }
    options = {"window": 500, "max_order": (2, 0), "analyses": "direction", "resample": 200}
    results = timearrow.run(inputs, tmp_path, scheduler="synchronous", **options)
    assert results.series["declared_filter"].isna().tolist() == [True, False]
    for table in (results.series, results.sources):
        assert table["direction"].tolist() == ["forward", "undecided"]


@pytest.mark.parametrize("cleaning", [{"band": (1, 110)}, {"resample": 200}])
def test_direction_is_withheld_after_a_zero_phase_filter(cleaning, tmp_path):
    x = simulate("ar1", count=2, length=3000, noise="exponential")
    options = {"rate": 250, "window": 500, "max_order": (2, 0), "analyses": "direction"}
    assert (pooling.run(x, **options)[0]["direction"] == "forward").all()
    results = timearrow.run(x, tmp_path, scheduler="synchronous", **options | cleaning)
    for table in (results.windows, results.series, results.sources):
        assert (table["reason"] == "filtered").all()
        assert (table["direction"] == "undecided").all()
