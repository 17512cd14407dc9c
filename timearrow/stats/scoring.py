"""Takes a batch of windows through every stage: screen, fit, score, decide."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from timearrow.errors import InputError
from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.canonical import FAILED, OK, STATUSES, canonicalise
from timearrow.kernels.determinism import mark_deterministic
from timearrow.limits import MAX_WINDOW_POINTS
from timearrow.settings.scoring import ScoreSettings
from timearrow.stats.arma import Fits, fit_arma
from timearrow.stats.batch import Batch
from timearrow.stats.direction import judge
from timearrow.stats.gaussianity import measure_gaussianity
from timearrow.stats.independence import hsic_against_past
from timearrow.stats.rules import direction_of, less_gaussian_rule, thesis_rule

Columns = dict[str, NDArray[Any]]

# Small enough to stay in cache and to answer Ctrl-C, large enough to hide NumPy's overhead.
_POINTS_AT_ONCE = 64_000
_WINDOWS_AT_ONCE = 512


def score_windows(windows: Batch, settings: ScoreSettings) -> Iterator[Columns]:
    """The fields of `Result` for consecutive groups of windows. A null is NaN, None or absent."""
    longest = windows.lengths.max(initial=0)
    if longest > MAX_WINDOW_POINTS:
        raise InputError(
            f"a window has {longest:,} points, but the limit is {MAX_WINDOW_POINTS:,}. "
            "Cut it into shorter windows."
        )
    for group in windows.split(_POINTS_AT_ONCE, _WINDOWS_AT_ONCE):
        yield _score_group(group, settings)


def screen(windows: Batch) -> tuple[Batch, Integers, Integers]:
    """The windows standardised and in canonical order, their statuses and their orientations."""
    canonical = np.empty(len(windows.values))
    statuses, orientations = np.empty((2, len(windows)), np.int64)
    canonicalise(windows.values, windows.offsets, canonical, statuses, orientations)
    mark_deterministic(canonical, windows.offsets, statuses)
    return Batch(canonical, windows.offsets), statuses, orientations


def _score_group(windows: Batch, settings: ScoreSettings) -> Columns:
    canonical, statuses, orientations = screen(windows)
    usable = statuses == OK
    columns: Columns = {}
    if usable.any():
        scores = _score_usable(canonical.select(usable), orientations[usable], settings)
        finite = np.isfinite(scores["log_likelihood"] + scores["score"])
        statuses[usable] = np.where(finite, OK, FAILED)
        for name, column in scores.items():
            kind = object if column.dtype == object else float
            columns[name] = np.full(len(windows), None, kind)
            columns[name][statuses == OK] = column[finite]
    status = np.array(STATUSES, object)[statuses]
    return columns | {
        "length": windows.lengths,
        "status": status,
        "direction": np.where(statuses == OK, columns.get("direction", status), "undecided"),
        "reason": np.where(statuses == OK, columns.get("reason", status), status),
    }


def _score_usable(windows: Batch, orientations: Integers, settings: ScoreSettings) -> Columns:
    """Score windows in canonical order, and turn the results back to the order they came in."""
    # Coefficients that AIC admits by chance blur the residuals, so the direction rests on BIC.
    chosen, sparing = fit_arma(windows, settings)
    verdicts = judge(windows, sparing, orientations == 0, settings.alpha)
    score = verdicts.score * orientations + 0.0  # The sum turns -0.0 into 0.0.

    hsic, hsic_p = hsic_against_past(windows, chosen.residuals, settings)
    canonical = {"hsic": hsic, "hsic_p": hsic_p, **measure_gaussianity(chosen.residuals)._asdict()}
    pairs = {name: _as_given(pair, orientations) for name, pair in canonical.items()}
    return {
        "score": score,
        "p_direction": verdicts.p_value,
        "direction": direction_of(score * ~verdicts.reason.astype(bool)),
        "reason": verdicts.reason,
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
    return np.where([orientations < 0, orientations > 0], pair[1], pair[0])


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
