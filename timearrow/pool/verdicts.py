"""From the sums of a whole series or input to its columns of `Totals` and `Pooled`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtr

from timearrow.kernels.arrays import Floats
from timearrow.pool.sums import CELL_POINTS, CELL_WITNESS, COUNTS, Sums, no_source_sums, quantised
from timearrow.stats import irreversibility
from timearrow.stats.features import GUARD_MEASURES, MAX_LOSER_EXPLAINED
from timearrow.stats.rules import direction_of

Columns = dict[str, NDArray[Any]]

# The share of the winning residuals that the past may explain, unless chance explains more. With
# 12 features in n points, chance gives a standard deviation of sqrt(24) / n.
_MAX_DEPENDENCE = 0.04
_CHANCE_DEPENDENCE = 3 * 24**0.5
# Decibels an octave. Only a filter falls so steeply, and its faint arrow adds up over a recording.
_MAX_ROLLOFF = 40.0
# What each of two further tests may add to an input's false alarms, as a share of the level.
_OTHER_TESTS_SHARE = 0.01


def judge_series(sums: Sums, alpha: float) -> tuple[Columns, Sums]:
    """The columns of whole series, and what together they add to their input."""
    own, shared = sums["grids"].swapaxes(0, 1)
    flips, bound, products = _test(own)
    columns = _columns(sums, products, own[..., CELL_WITNESS:], alpha)
    tested = own[..., CELL_POINTS].any(axis=1)
    p_values = irreversibility.p_value(flips, bound)
    columns["p_irreversible"] = np.where(tested, p_values, np.nan)

    moved = (own != shared).any(axis=(1, 2))
    if moved.any():
        flips[moved], _, products[moved] = _test(shared[moved])
    source = no_source_sums()
    source["counts"] = sums["counts"].sum(axis=0)
    source["series"], source["tested_series"] = len(sums), tested.sum()
    source["cells"] = shared[..., CELL_WITNESS:].sum(axis=0)
    source["flips"] = quantised(flips).sum(axis=0, where=tested[:, None])
    source["products"] = quantised(products).sum(axis=0)
    source["least_bound"] = p_values.min(initial=1.0)
    # One channel may carry the whole score, as an ECG does among EEG. It then decides the guard.
    guard, weighted = sums["guard"].copy(), slice(len(GUARD_MEASURES) + 1)
    say = np.abs(own[..., CELL_WITNESS].sum(axis=1)) / np.maximum(guard[:, weighted.stop - 1], 1e-9)
    guard[:, weighted] *= say[:, None]
    source["guard"] = quantised(guard).sum(axis=0)
    return columns, source


def judge_source(sums: Sums, alpha: float) -> Columns:
    """The columns of one input. Each cell of time is negated in all its series at once."""
    columns = _columns(sums, sums["products"], sums["cells"], alpha)
    bound = sums["tested_series"] * sums["least_bound"]
    # Among thousands of short series, the sum can hide one strong series or a faint common arrow.
    other_tests = np.fmin(bound, columns["p_direction"]) / _OTHER_TESTS_SHARE
    p_value = np.minimum(irreversibility.p_value(sums["flips"], bound), other_tests)
    return columns | {
        "p_irreversible": np.where(sums["tested_series"] > 0, p_value, np.nan),
        "series_count": sums["series"].astype(np.int64),
    }


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment, over the p-values that are not NaN."""
    tested = np.count_nonzero(~np.isnan(p_values))
    order, ranks = np.argsort(p_values)[:tested][::-1], np.arange(tested, 0, -1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(p_values[order] * tested / ranks)
    return adjusted


def _test(cells: Floats) -> irreversibility.Findings:
    return irreversibility.examine(cells[..., :CELL_WITNESS].mT, cells[..., CELL_POINTS].copy())


def _columns(sums: Sums, products: Floats, cells: Floats, alpha: float) -> Columns:
    effect, margin = irreversibility.effect_size(products), irreversibility.effect_margin(products)
    return {
        **dict(zip(COUNTS, sums["counts"].astype(np.int64).T, strict=True)),
        "irreversibility": effect,
        "irreversibility_low": effect - margin,
        "irreversibility_high": effect + margin,
        **_direction(cells[..., CELL_WITNESS], cells[..., CELL_POINTS], sums["guard"], alpha),
    }


def _direction(witness: Floats, points: Floats, guard: Floats, alpha: float) -> Columns:
    """The mean witness over its standard error between cells, as a z-score, under the guard."""
    freedom, total = np.count_nonzero(points, axis=1) - 1, points.sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = witness.sum(axis=1) / total
        squares = ((witness - mean[:, None] * points) ** 2).sum(axis=1)
        error = np.sqrt(squares * (freedom + 1) / freedom) / total
        tail = np.maximum(stdtr(freedom, -np.abs(mean) / (error + 1e-300)), 1e-300)
        reason = _objections(guard, mean > 0)
    score = -np.sign(mean) * ndtri(tail) + 0.0
    reason[~(2 * tail < alpha)] = "weak_evidence"
    reason[total == 0] = "unscored"
    margin = irreversibility.margin_factor(freedom) * error
    return {
        "direction": direction_of(score * ~reason.astype(bool)),
        "reason": reason,
        "score": score,
        "p_direction": 2 * tail,
        "arrow": mean,
        "arrow_low": mean - margin,
        "arrow_high": mean + margin,
    }


def _objections(guard: Floats, forward_wins: NDArray[np.bool_]) -> NDArray[np.object_]:
    """The window's guard, on the means of its measures. A guard that saw nothing objects."""
    *weighted, weight, points, windows = guard.T
    *dependence, contrast, coarse, rolloff = weighted / weight
    pairs = np.reshape(dependence, (2, 2, len(guard)))
    winner, loser = np.where(forward_wins, pairs, pairs[::-1])
    allowed = np.maximum(_MAX_DEPENDENCE, _CHANCE_DEPENDENCE * np.sqrt(windows) / points)
    reason = np.full(len(guard), None, object)
    reason[contrast < 1] = "near_symmetric"
    reason[~((winner.max(axis=0) < allowed) & (loser[0] < MAX_LOSER_EXPLAINED))] = "nonlinear"
    reason[rolloff > _MAX_ROLLOFF] = "filtered"
    reason[coarse > 0.5] = "coarse"
    return reason
