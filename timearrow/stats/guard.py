"""Withholds a direction from windows that break the method's assumptions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.guard import examine_residuals
from timearrow.stats.arma import Fits
from timearrow.stats.batch import Batch, Flags
from timearrow.stats.features import GUARD_MEASURES, MAX_LOSER_EXPLAINED

# The winning residuals count as dependent on the past below this p-value.
_DEPENDENCE_LEVEL = 1e-3
# How many points' worth of variance the two directions' residuals must not share.
_MIN_CONTRAST_POINTS = 40
# In standard deviations, the second difference of a straight stretch.
_STRAIGHT = 1e-6
# Rounding a smooth curve leaves noise of 0.3 to 0.5 rounding steps.
_MIN_NOISE_IN_STEPS = 0.7


class Findings(NamedTuple):
    """What the guard saw in the windows that it examined."""

    examined: Flags
    explained: Floats
    """[direction, location or spread, window]: the share that the past explains beyond chance."""
    p_independent: Floats
    """Indexed alike: the F test of that share."""
    contrast: Floats
    """How much the two directions' residuals differ, as a multiple of the least that will do."""
    coarse: Flags

    def objections(self, forward_wins: Flags) -> NDArray[np.object_]:
        """For each examined window, the reason to withhold its direction, or None."""
        forward_wins = forward_wins[self.examined]
        winner_p = np.fmin(*np.where(forward_wins, *self.p_independent))
        loser = np.where(forward_wins, self.explained[1, 0], self.explained[0, 0])
        reason = np.full(len(forward_wins), None, object)
        reason[self.contrast < 1] = "near_symmetric"
        reason[~(winner_p > _DEPENDENCE_LEVEL) | (loser >= MAX_LOSER_EXPLAINED)] = "nonlinear"
        reason[self.coarse] = "coarse"
        return reason

    def measures(self, orientations: Integers, rolloff: Floats, wanted: Flags) -> Floats:
        """[window, measure] in the order the windows came in, for pooling. NaN unless wanted."""
        examined = self.examined
        explained = np.where(orientations[examined] < 0, self.explained[::-1], self.explained)
        others = self.contrast, self.coarse, np.nan_to_num(rolloff[examined])
        measures = np.full((len(wanted), len(GUARD_MEASURES)), np.nan)
        measures[wanted] = np.column_stack([*explained[0], *explained[1], *others])[
            wanted[examined]
        ]
        return measures


def examine(windows: Batch, fits: Fits, examined: Flags) -> Findings:
    windows, residuals = windows.select(examined), fits.residuals.select(examined)
    regressions, contrast = np.empty((2, 4, len(windows))), np.empty(len(windows))
    examine_residuals(windows.values, residuals.values, windows.offsets, regressions, contrast)
    shares, features, spare = np.split(regressions, [2, 3], axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_independent = fdtrc(features, spare, shares / (1 - shares) * spare / features)
    n = windows.lengths
    return Findings(
        examined,
        np.nan_to_num(1 - (1 - shares) * (features + spare) / spare),
        # A share that rounds to over 1 has no F statistic, and is as dependent as can be.
        np.where(shares >= 1, 0.0, p_independent),
        n * contrast / np.minimum(_MIN_CONTRAST_POINTS, n / 4),
        _is_coarse(windows, fits.log_likelihood[examined]),
    )


def _is_coarse(windows: Batch, log_likelihood: Floats) -> Flags:
    """Whether the window is mostly straight, or its noise is only the rounding of its values."""
    n, starts = windows.lengths, windows.offsets[:-1]
    bends = np.append(np.abs(np.diff(windows.values, 2)), [np.inf, np.inf])
    bends[np.subtract.outer(windows.offsets[1:], [1, 2])] = np.inf  # These span two windows.
    straight = bends < _STRAIGHT
    rounding_step = np.minimum.reduceat(np.where(straight, np.inf, bends), starts)
    noise = np.exp(-log_likelihood / n - 0.5) / np.sqrt(2 * np.pi)
    mostly_straight = np.add.reduceat(straight, starts, dtype=np.int64) > n / 2
    return mostly_straight | (noise < _MIN_NOISE_IN_STEPS * rounding_step)
