"""Checks the assumptions of the ARMA test, and withholds a direction where they fail.

One rule serves a window and a pooled series. They differ only in how they decide that the winning
residuals depend on the past: a window by an F test, a series by the mean share that is explained.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from timearrow.analyses.direction.arma import Fits
from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.batch import Batch
from timearrow.kernels.residuals.assumptions import examine_residuals

Reasons = NDArray[np.object_]

# How many sums a series keeps: of seven weighted measures, then of weights, points and windows.
CHECK_SUMS = 10
_WEIGHT = 7

# The winning residuals of a window count as dependent on the past below this p-value.
_DEPENDENCE_LEVEL = 1e-3
# The share of a series' winning residuals that the past may explain, unless chance explains more.
# With 12 features in n points, chance gives a standard deviation of sqrt(24) / n.
_MAX_DEPENDENCE = 0.04
_CHANCE_DEPENDENCE = 3 * 24**0.5
# The share of the losing direction's residuals that the past may explain. In a chaotic map with no
# noise it explains over 0.6.
_MAX_LOSER_EXPLAINED = 0.3
# Decibels an octave. Only a filter falls so steeply, and its faint arrow adds up over a recording.
_MAX_ROLLOFF = 40.0
# Only a filter leaves less noise than this, in standard deviations. Its fall may be too low in
# the spectrum for a window to show.
_MIN_NOISE = 1e-3
# How many points' worth of variance the two directions' residuals must not share.
_MIN_CONTRAST_POINTS = 40
# In standard deviations, the second difference of a straight line.
_STRAIGHT = 1e-6
# Rounding a smooth curve leaves noise of 0.3 to 0.5 rounding steps.
_MIN_NOISE_IN_STEPS = 0.7


class Checks(NamedTuple):
    """The measures of the windows that were examined."""

    examined: Flags
    explained: Floats
    """[direction, location or spread, window]: the share that the past explains beyond chance."""
    p_independent: Floats
    """Indexed alike: the F test of that share."""
    contrast: Floats
    """How much the two directions' residuals differ, as a multiple of the least that will do."""
    coarse: Flags
    filtered: Flags

    def reasons_to_withhold(self, forward_wins: Flags) -> Reasons:
        """For each examined window, the reason to withhold its direction, or None."""
        forward_wins = forward_wins[self.examined]
        independent = np.fmin(*np.where(forward_wins, *self.p_independent)) > _DEPENDENCE_LEVEL
        loser = np.where(forward_wins, self.explained[1, 0], self.explained[0, 0])
        return _reasons_to_withhold(independent, loser, self.contrast, self.coarse, self.filtered)

    def for_pooling(self, orientations: Integers, weights: Floats, lengths: Integers) -> Floats:
        """[window, sum]: its terms of the `CHECK_SUMS`, or NaN if it was not examined."""
        examined = self.examined
        explained = np.where(orientations[examined] < 0, self.explained[::-1], self.explained)
        others = self.contrast, self.coarse, self.filtered
        measures = np.full((len(examined), _WEIGHT), np.nan)
        measures[examined] = np.column_stack([*explained[0], *explained[1], *others])
        return np.column_stack(
            [measures * weights[:, None], weights, lengths, np.ones_like(weights)]
        )


def check_assumptions(windows: Batch, fits: Fits, rolloff: Floats, examined: Flags) -> Checks:
    windows, residuals = windows.select(examined), fits.residuals.select(examined)
    regressions, contrast = np.empty((2, 4, len(windows))), np.empty(len(windows))
    examine_residuals(windows.values, residuals.values, windows.offsets, regressions, contrast)
    shares, features, spare = np.split(regressions, [2, 3], axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_independent = fdtrc(features, spare, shares / (1 - shares) * spare / features)
    n = windows.lengths
    noise = np.exp(-fits.log_likelihood[examined] / n - 0.5) / np.sqrt(2 * np.pi)
    return Checks(
        examined,
        np.nan_to_num(1 - (1 - shares) * (features + spare) / spare),
        # A share that rounds to over 1 has no F statistic, and is as dependent as can be.
        np.where(shares >= 1, 0.0, p_independent),
        n * contrast / np.minimum(_MIN_CONTRAST_POINTS, n / 4),
        _is_coarse(windows, noise),
        (rolloff[examined] > _MAX_ROLLOFF) | (noise < _MIN_NOISE),
    )


def reweighted(sums: Floats, weights: Floats) -> Floats:
    """Rows of `CHECK_SUMS`, scaled so that each series has the given weight."""
    scaled = sums.copy()
    scaled[:, : _WEIGHT + 1] *= (weights / np.maximum(sums[:, _WEIGHT], 1e-9))[:, None]
    return scaled


def pooled_reasons_to_withhold(sums: Floats, forward_wins: Flags) -> Reasons:
    """The reasons for rows of `CHECK_SUMS`. A row with no examined window is `nonlinear`."""
    *weighted, weight, points, windows = sums.T
    with np.errstate(invalid="ignore", divide="ignore"):
        *explained, contrast, coarse, filtered = weighted / weight
        allowed = np.maximum(_MAX_DEPENDENCE, _CHANCE_DEPENDENCE * np.sqrt(windows) / points)
    pairs = np.reshape(explained, (2, 2, len(sums)))
    winner, loser = np.where(forward_wins, pairs, pairs[::-1])
    independent = winner.max(axis=0) < allowed
    return _reasons_to_withhold(independent, loser[0], contrast, coarse > 0.5, filtered > 0.5)


def _reasons_to_withhold(
    independent: Flags, loser_explained: Floats, contrast: Floats, coarse: Flags, filtered: Flags
) -> Reasons:
    """Where several reasons hold, the last one is given."""
    reason = np.full(len(independent), None, object)
    reason[contrast < 1] = "near_symmetric"
    reason[~(independent & (loser_explained < _MAX_LOSER_EXPLAINED))] = "nonlinear"
    reason[filtered] = "filtered"
    reason[coarse] = "coarse"
    return reason


def _is_coarse(windows: Batch, noise: Floats) -> Flags:
    """Whether the window is mostly straight, or its noise is only the rounding of its values."""
    n, starts = windows.lengths, windows.offsets[:-1]
    bends = np.append(np.abs(np.diff(windows.values, 2)), [np.inf, np.inf])
    bends[np.subtract.outer(windows.offsets[1:], [1, 2])] = np.inf  # These span two windows.
    straight = bends < _STRAIGHT
    rounding_step = np.minimum.reduceat(np.where(straight, np.inf, bends), starts)
    mostly_straight = np.add.reduceat(straight, starts, dtype=np.int64) > n / 2
    return mostly_straight | (noise < _MIN_NOISE_IN_STEPS * rounding_step)
