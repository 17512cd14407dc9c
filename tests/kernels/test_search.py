import numpy as np
import pandas as pd
import pytest
from scipy import signal
from scipy.optimize import least_squares

import timearrow
from tests.analyses import dense
from timearrow.analyses.api import score_table
from timearrow.analyses.direction import arma
from timearrow.analyses.settings import ScoreSettings
from timearrow.kernels.arma.innovations import filter_both_ways
from timearrow.simulate import simulate


def gain_from_polishing(x, fit):
    """How much more log-likelihood SciPy finds, starting from the fit."""
    p, q = len(fit.ar), len(fit.ma)

    def scaled_innovations(coefficients):
        polynomials, innovations, found = np.zeros((1, 2, 11)), np.empty((2, len(x))), np.empty(1)
        polynomials[0, 0, : p + 1] = 1, *-coefficients[:p]
        polynomials[0, 1, : q + 1] = 1, *coefficients[p:]
        filter_both_ways(
            x, np.array([0, len(x)]), np.array([max(p, q)]), polynomials, innovations, found
        )
        return np.nan_to_num(innovations[0] * np.exp((fit.log_likelihood - found) / len(x)), nan=10)

    polished = least_squares(scaled_innovations, np.r_[fit.ar, fit.ma], method="lm", max_nfev=300)
    return -len(x) / 2 * np.log(2 * polished.cost / len(x))


def test_no_fit_is_left_stuck_where_an_ma_root_crossed_the_unit_circle(data):
    with np.load(data / "windows.npz") as recordings:
        smooth = recordings["eegmat_s00"]
    windows = smooth[5 :: len(smooth) // 40].astype(float)
    fits = timearrow.score(windows, analyses="direction").itertuples()
    gains = [
        gain_from_polishing(dense.standardised(x), fit)
        for x, fit in zip(windows, fits, strict=True)
    ]
    assert max(gains) < 1


def test_no_reference_fit_is_missed_by_much(data):
    reference = pd.read_parquet(data / "reference_fits.parquet")
    found = timearrow.score(np.stack(reference["values"]), analyses="direction")
    assert (found.aic - reference.aic).max() < 3


def test_windows_that_share_lanes_do_not_feel_each_other():
    """They differ in length, in order, in precision and in how soon their responses die out."""
    generator = np.random.default_rng(0)
    noise = simulate("iid-student", count=12, length=701)
    smooth = noise.cumsum(axis=1).cumsum(axis=1)[:6]
    filtered = signal.lfilter(*signal.butter(4, 0.75), noise)
    kinds = (np.diff(noise), noise, simulate(count=12, length=700), smooth, filtered)
    windows = [x[: generator.choice([700, generator.integers(400, 700)])] for k in kinds for x in k]
    windows = [windows[i] for i in generator.permutation(len(windows))]

    def scored(some):
        offsets = np.cumsum([0, *map(len, some)])
        settings = ScoreSettings.parse({"analyses": "direction"})
        return score_table(np.concatenate(some), offsets, settings).to_pandas()

    alone = pd.concat([scored([x]) for x in windows], ignore_index=True)
    pd.testing.assert_frame_equal(scored(windows), alone, check_exact=True, check_dtype=False)


def test_single_precision_finds_fits_as_good_as_double(monkeypatch):
    windows = simulate(count=300, seed=5)
    in_singles = timearrow.score(windows, analyses="direction").aic
    monkeypatch.setattr(arma, "_LONGEST_IN_SINGLES", 0)
    losses = in_singles - timearrow.score(windows, analyses="direction").aic
    assert losses.any()
    assert losses.mean() < 0.05
    assert (losses > 1).mean() < 0.03


@pytest.mark.parametrize("band", [(0.5, "low"), (0.1, "high")])
def test_a_filtered_band_costs_nothing_in_single_precision(band, monkeypatch):
    """These are not smooth, but their four MA roots coincide on the unit circle."""
    noise = np.random.default_rng(0).exponential(size=(10, 2100)) - 1
    windows = signal.lfilter(*signal.butter(4, *band), noise)[:, 100:]
    by_default = timearrow.score(windows, analyses="direction").aic
    monkeypatch.setattr(arma, "_LONGEST_IN_SINGLES", 0)
    assert (by_default - timearrow.score(windows, analyses="direction").aic).mean() < 1
