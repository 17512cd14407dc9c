"""The direction of each window, and that of series and inputs from their pooled witness."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from timearrow.analyses.base import Scores, Statistics
from timearrow.analyses.direction.arma import fit_arma
from timearrow.analyses.direction.assumptions import (
    CHECK_SUMS,
    pooled_reasons_to_withhold,
    reweighted,
)
from timearrow.analyses.direction.rules import direction_of
from timearrow.analyses.direction.settings import DirectionSettings
from timearrow.analyses.direction.windows import window_columns
from timearrow.analyses.direction.witness import decide_windows
from timearrow.analyses.irreversibility.features import features_of
from timearrow.analyses.irreversibility.settings import SCALES, WITNESS
from timearrow.analyses.repeating_waves import SHAPE_SUMS, add_shapes, has_repeating_wave
from timearrow.analyses.screening import Screened
from timearrow.analyses.time_blocks import BLOCKS, IN_WINDOW, BlockMap, block_mean, quantised
from timearrow.core.arrays import Columns, Flags, Floats
from timearrow.preprocess.settings import keeps_lines

if TYPE_CHECKING:
    from timearrow.analyses.base import Sums

# A series' assumptions are checked on about this many points, and on at least one window in eight.
_CHECKED_POINTS, _LONGEST_STRIDE = 4_000, 8


class DirectionTest(Statistics):
    kernels = ("arma", "hsic", "residuals", "irreversibility")

    def __init__(self, settings: DirectionSettings) -> None:
        self._settings = settings
        common = {"checks": (CHECK_SUMS,), "largest_window_share": (), "filtered": ()}
        self.series_sums = {"witness": (IN_WINDOW + 1, BLOCKS, 2), "shapes": SHAPE_SUMS, **common}
        self.input_sums = {"witness": (BLOCKS, 2), **common}

    def score(self, windows: Screened) -> Scores:
        canonical, orientations, settings = windows.canonical, windows.orientations, self._settings
        # Coefficients that AIC admits by chance blur the residuals, so the direction rests on BIC.
        chosen, bic_fit = fit_arma(canonical, settings)
        checked = _checked_for_series(windows)
        decisions = decide_windows(windows, bic_fit, checked, settings.alpha)
        # A zero-phase filter spreads each shock both ways in time, so the residuals point nowhere.
        decisions.reason[windows.filtered] = "filtered"
        columns = window_columns(canonical, orientations, chosen, decisions, settings)
        failed = ~np.isfinite(columns["log_likelihood"] + columns["score"])
        return Scores(columns, (decisions.checks, checked), failed)

    def fill_unscored(self, columns: Columns, unscored: Flags) -> None:
        status = columns["status"]
        columns["direction"] = np.where(unscored, "undecided", columns.get("direction", status))
        columns["reason"] = np.where(unscored, status, columns.get("reason", status))

    def count(self, columns: Columns) -> Columns:
        return {name: columns["direction"] == name for name in ("forward", "backward")}

    def add(self, sums: "Sums", windows: Screened, scores: Scores, blocks: BlockMap) -> None:
        features = windows.shared(features_of, SCALES, keeps_lines(self._settings))
        lengths = windows.canonical.lengths
        blocks.add(sums["witness"], features.witness())
        add_shapes(sums["shapes"], windows, blocks)
        sums["filtered"] += np.bincount(blocks.owners, windows.filtered, len(sums["filtered"]))
        np.maximum.at(sums["largest_window_share"], blocks.owners, blocks.window_shares)
        # Each window's assumption checks are weighted by its share of the score.
        weights = lengths * features.spreads[:, :, WITNESS].sum(axis=1) * np.abs(blocks.signs)
        checks, checked = scores.evidence
        measures = checks.for_pooling(windows.orientations, weights, lengths)
        checked = checked & np.isfinite(measures).all(axis=1)
        np.add.at(sums["checks"], blocks.owners[checked], quantised(measures[checked]))

    def pool_series(self, sums: "Sums") -> tuple[Columns, "Sums"]:
        witness, repeats = sums["witness"].swapaxes(0, 1), has_repeating_wave(sums["shapes"])
        own, shared = np.where(repeats[:, None, None], witness[IN_WINDOW], witness[:IN_WINDOW])
        # One channel may carry the input's whole score. Its checks must then count as much.
        checks = reweighted(sums["checks"], np.abs(own[..., 0].sum(axis=1)))
        terms = {name: sums[name] for name in self.input_sums}
        return self._decide(own, sums), terms | {"witness": shared, "checks": quantised(checks)}

    def pool_input(self, sums: "Sums") -> Columns:
        return self._decide(sums["witness"], sums)

    def _decide(self, blocks: Floats, sums: "Sums") -> Columns:
        """The mean witness as a z-score, and its direction if the assumptions hold."""
        witness, points = np.moveaxis(blocks, -1, 0)
        mean, margin, p_value = block_mean(witness, points)
        # A window's blocks share one estimated witness function, so their scatter leaves out its
        # error. That is 0 for a reversible process, and about doubles a strong arrow's variance.
        margin *= np.sqrt(2 - 1 / np.maximum(BLOCKS * sums["largest_window_share"], 1))
        score = -np.sign(mean) * ndtri(p_value / 2) + 0.0
        reason = pooled_reasons_to_withhold(sums["checks"], mean > 0)
        reason[~(p_value < self._settings.alpha)] = "weak_evidence"
        reason[sums["filtered"] > 0] = "filtered"
        reason[~points.any(axis=1)] = "unscored"
        return {
            "direction": direction_of(score * ~reason.astype(bool)),
            "reason": reason,
            "score": score,
            "p_direction": p_value,
            "arrow": mean,
            "arrow_low": mean - margin,
            "arrow_high": mean + margin,
        }


def _checked_for_series(windows: Screened) -> Flags:
    """Evenly spread windows, counted from both ends of a segment so that reversal keeps them."""
    if (placement := windows.placement) is None:
        return np.zeros(len(windows), bool)
    series_points = np.rint(windows.canonical.lengths / np.maximum(placement.widths[0], 1e-18))
    every = np.clip(series_points // _CHECKED_POINTS, 1, _LONGEST_STRIDE)
    return np.asarray(placement.from_edge % every == 0)
