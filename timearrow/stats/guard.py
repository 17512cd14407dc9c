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


class _Findings(NamedTuple):
    explained: Floats
    """[direction, location or spread, window]: the share that the past explains beyond chance."""
    p_independent: Floats
    """Indexed alike: the F test of that share."""
    contrast: Floats
    """How much the two directions' residuals differ, as a multiple of the least that will do."""
    coarse: Flags


def objections(
    windows: Batch, fits: Fits, wanted: Flags, forward_wins: Flags
) -> NDArray[np.object_]:
    """For each wanted window, the reason to withhold its direction, or None."""
    found, forward_wins = _examine(windows, fits, wanted), forward_wins[wanted]
    winner_p = np.fmin(*np.where(forward_wins, *found.p_independent))
    loser_explained = np.where(forward_wins, found.explained[1, 0], found.explained[0, 0])
    reason = np.full(len(forward_wins), None, object)
    reason[found.contrast < 1] = "near_symmetric"
    reason[~(winner_p > _DEPENDENCE_LEVEL) | (loser_explained >= MAX_LOSER_EXPLAINED)] = "nonlinear"
    reason[found.coarse] = "coarse"
    return reason


def guard_measures(
    windows: Batch, fits: Fits, orientations: Integers, rolloff: Floats, examined: Flags
) -> Floats:
    """[window, measure] in the order the windows came in, for pooling. NaN unless examined."""
    found = _examine(windows, fits, examined)
    explained = np.where(orientations[examined] < 0, found.explained[::-1], found.explained)
    measures = np.full((len(examined), len(GUARD_MEASURES)), np.nan)
    others = found.contrast, found.coarse, np.nan_to_num(rolloff[examined])
    measures[examined] = np.column_stack([*explained[0], *explained[1], *others])
    return measures


def _examine(windows: Batch, fits: Fits, wanted: Flags) -> _Findings:
    windows, residuals = windows.select(wanted), fits.residuals.select(wanted)
    regressions, contrast = np.empty((2, 4, len(windows))), np.empty(len(windows))
    examine_residuals(windows.values, residuals.values, windows.offsets, regressions, contrast)
    shares, features, spare = np.split(regressions, [2, 3], axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_independent = fdtrc(features, spare, shares / (1 - shares) * spare / features)
    n = windows.lengths
    return _Findings(
        np.nan_to_num(1 - (1 - shares) * (features + spare) / spare),
        # A share that rounds to over 1 has no F statistic, and is as dependent as can be.
        np.where(shares >= 1, 0.0, p_independent),
        n * contrast / np.minimum(_MIN_CONTRAST_POINTS, n / 4),
        _is_coarse(windows, fits.log_likelihood[wanted]),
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
