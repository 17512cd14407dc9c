import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import timearrow
from tests.analyses import dense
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
    """Their responses die out at very different times, and their orders differ."""
    noise = simulate("iid-student", count=12, length=701)
    windows = np.concatenate([np.diff(noise), noise[:, 1:], simulate(count=12, length=700)])
    windows = windows[np.random.default_rng(0).permutation(len(windows))]
    alone = [timearrow.score(x[None], analyses="direction") for x in windows]
    together = timearrow.score(windows, analyses="direction")
    pd.testing.assert_frame_equal(
        together, pd.concat(alone, ignore_index=True), check_exact=True, check_dtype=False
    )
