"""A window's columns: its fit, the tests of its residuals and the papers' rules."""

import numpy as np
from numpy.typing import NDArray

from timearrow.analyses.direction.arma import Fits
from timearrow.analyses.direction.independence import hsic_against_past
from timearrow.analyses.direction.residuals import ljung_box_p, measure_gaussianity
from timearrow.analyses.direction.rules import direction_of, less_gaussian_rule, thesis_rule
from timearrow.analyses.direction.settings import DirectionSettings
from timearrow.analyses.direction.witness import Decisions
from timearrow.core.arrays import Columns, Floats, Integers
from timearrow.core.batch import Batch


def window_columns(
    windows: Batch,
    orientations: Integers,
    chosen: Fits,
    decisions: Decisions,
    settings: DirectionSettings,
) -> Columns:
    """Score windows in canonical order, and turn the results back to the order they came in."""
    score = decisions.score * orientations + 0.0  # The sum turns -0.0 into 0.0.

    hsic, hsic_p = hsic_against_past(windows, chosen.residuals, settings)
    canonical = {"hsic": hsic, "hsic_p": hsic_p, **measure_gaussianity(chosen.residuals)._asdict()}
    canonical["ljung_box_p"] = ljung_box_p(chosen)
    pairs = {name: _as_given(pair, orientations) for name, pair in canonical.items()}
    return {
        "score": score,
        "p_direction": decisions.p_value,
        "direction": direction_of(score * ~decisions.reason.astype(bool)),
        "reason": decisions.reason,
        **_model_columns(chosen),
        **{f"{name}_forward": pair[0] for name, pair in pairs.items()},
        **{f"{name}_backward": pair[1] for name, pair in pairs.items()},
        "direction_hsic": thesis_rule(
            pairs["hsic_p"], pairs["jb_p"], settings.hsic_alpha, settings.hsic_delta
        ),
        "direction_k4": less_gaussian_rule(pairs["k4"]),
        "direction_mmd": less_gaussian_rule(pairs["mmd"]),
    }


def _as_given(pair: Floats, orientations: Integers) -> Floats:
    """Swap the directions of reversed windows. A symmetric window has only one."""
    return np.asarray(np.where([orientations < 0, orientations > 0], pair[1], pair[0]))


def _model_columns(fits: Fits) -> Columns:
    def coefficients(padded: Floats, orders: Integers) -> NDArray[np.object_]:
        rows = zip(padded.tolist(), orders.tolist(), strict=True)
        return np.fromiter((tuple(row[:order]) for row, order in rows), object, len(orders))

    p, q = fits.orders.T
    return {
        "ar": coefficients(-fits.polynomials[:, 0, 1:], p),
        "ma": coefficients(fits.polynomials[:, 1, 1:], q),
        "ar_order": p,
        "ma_order": q,
        "log_likelihood": fits.log_likelihood,
        "aic": fits.aic,
    }
