"""Takes a batch of windows through every stage: screen, fit, score, decide."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from timearrow.errors import InputError
from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.canonical import FAILED, OK, STATUSES, canonicalise
from timearrow.kernels.determinism import mark_deterministic
from timearrow.limits import MAX_WINDOW_POINTS
from timearrow.settings.scoring import ScoreSettings
from timearrow.stats.arma import Fits, fit_arma
from timearrow.stats.batch import Batch, Flags
from timearrow.stats.direction import Verdicts, judge
from timearrow.stats.facts import TRENDING, peak_to_peak, spectral_facts, whiteness_and_trend
from timearrow.stats.features import Evidence
from timearrow.stats.gaussianity import measure_gaussianity
from timearrow.stats.independence import hsic_against_past
from timearrow.stats.multiscale import canonical_features, measure_irreversibility
from timearrow.stats.rules import direction_of, less_gaussian_rule, thesis_rule

Columns = dict[str, NDArray[Any]]

# Small enough to answer Ctrl-C, large enough to hide NumPy's overhead and to hold a task's chunk.
_POINTS_AT_ONCE = 150_000
_WINDOWS_AT_ONCE = 512
# Once glibc has freed a block this large, it reuses a group's memory and spares the page faults.
np.empty(30_000_000, np.uint8)


class Scored(NamedTuple):
    columns: Columns
    """The fields of `Result`. A null is NaN, None or absent."""
    evidence: Evidence | None
    """None if no window was scored."""


def score_windows(windows: Batch, settings: ScoreSettings) -> Iterator[Columns]:
    """The columns of consecutive groups of windows that stand alone, with no rate or series."""
    rates, examined = np.full(len(windows), np.nan), np.zeros(len(windows), bool)
    return (scored.columns for scored in score_groups(windows, settings, rates, examined))


def score_groups(
    windows: Batch, settings: ScoreSettings, rates: Floats, examined: Flags
) -> Iterator[Scored]:
    """Score consecutive groups of windows. Those `examined` also inform their series' guard."""
    longest = windows.lengths.max(initial=0)
    if longest > MAX_WINDOW_POINTS:
        raise InputError(
            f"a window has {longest:,} points, but the limit is {MAX_WINDOW_POINTS:,}. "
            "Cut it into shorter windows."
        )
    rows = slice(0, 0)
    for group in windows.split(_POINTS_AT_ONCE, _WINDOWS_AT_ONCE):
        rows = slice(rows.stop, rows.stop + len(group))
        yield _score_group(group, settings, rates[rows], examined[rows])


def screen(windows: Batch) -> tuple[Batch, Integers, Integers]:
    """The windows standardised and in canonical order, their statuses and their orientations."""
    canonical = np.empty(len(windows.values))
    statuses, orientations = np.empty((2, len(windows)), np.int64)
    canonicalise(windows.values, windows.offsets, canonical, statuses, orientations)
    mark_deterministic(canonical, windows.offsets, statuses)
    return Batch(canonical, windows.offsets), statuses, orientations


def _score_group(windows: Batch, settings: ScoreSettings, rates: Floats, examined: Flags) -> Scored:
    canonical, statuses, orientations = screen(windows)
    usable = statuses == OK
    columns: Columns = {}
    evidence = None
    if usable.any():
        canonical, orientations = canonical.select(usable), orientations[usable]
        # Coefficients that AIC admits by chance blur the residuals, so the direction rests on BIC.
        chosen, sparing = fit_arma(canonical, settings)
        verdicts = judge(canonical, sparing, orientations == 0, examined[usable], settings.alpha)
        features = canonical_features(canonical, orientations)
        scores = _score_fits(canonical, orientations, chosen, verdicts, settings)
        scores["p_irreversible"], scores["irreversibility"] = measure_irreversibility(
            features, canonical.lengths
        )
        scores["peak_to_peak"] = peak_to_peak(windows.select(usable))
        scores |= spectral_facts(canonical, rates[usable])

        finite = np.isfinite(scores["log_likelihood"] + scores["score"])
        statuses[usable] = np.where(finite, OK, FAILED)
        for name, column in scores.items():
            kind = object if column.dtype == object else float
            columns[name] = np.full(len(windows), None, kind)
            columns[name][statuses == OK] = column[finite]
        guard = verdicts.findings.measures(orientations, scores["rolloff"], examined[usable])
        evidence = Evidence(np.flatnonzero(usable), orientations * finite, features, guard)
    status = np.array(STATUSES, object)[statuses]
    columns |= {
        "length": windows.lengths,
        "status": status,
        "direction": np.where(statuses == OK, columns.get("direction", status), "undecided"),
        "reason": np.where(statuses == OK, columns.get("reason", status), status),
    }
    if settings.model:
        columns |= settings.model.columns(windows)
    return Scored(columns, evidence)


def _score_fits(
    windows: Batch,
    orientations: Integers,
    chosen: Fits,
    verdicts: Verdicts,
    settings: ScoreSettings,
) -> Columns:
    """Score windows in canonical order, and turn the results back to the order they came in."""
    score = verdicts.score * orientations + 0.0  # The sum turns -0.0 into 0.0.

    hsic, hsic_p = hsic_against_past(windows, chosen.residuals, settings)
    canonical = {"hsic": hsic, "hsic_p": hsic_p, **measure_gaussianity(chosen.residuals)._asdict()}
    canonical["ljung_box_p"], trend = whiteness_and_trend(windows, chosen)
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
        "trend": trend,
        "trending": (trend >= TRENDING).astype(object),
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
