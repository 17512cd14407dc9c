"""The default `score` and `direction`, and the guard that withholds a direction it cannot trust.

jobs/studies/direction.py measures how often the result is right, wrong and undecided.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc, ndtri, stdtr

from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.guard import examine_residuals
from timearrow.kernels.witness import witness_scores
from timearrow.stats.arma import Fits
from timearrow.stats.batch import Batch, Flags

REASONS = {
    "symmetric": "The window equals plus or minus its own reversal.",
    "white_noise": "The model has no memory, so both directions have the same residuals.",
    "weak_evidence": "`p_direction` is not below `alpha`.",
    "nonlinear": "The residuals depend on the past in a way that no ARMA process would show.",
    "coarse": "Most steps equal the one before, or the noise is no more than rounding.",
    "near_symmetric": "The two directions' residuals are nearly the same, as for a random walk.",
}

# The winning residuals count as dependent on the past below this p-value.
_DEPENDENCE_LEVEL = 1e-3
# The share of the losing residuals that the past explains: over 0.6 for noiseless chaotic maps.
_MAX_EXPLAINED = 0.3
# How many points' worth of variance the two directions' residuals must not share.
_MIN_CONTRAST_POINTS = 40
# In standard deviations, the second difference of a straight stretch.
_STRAIGHT = 1e-6
# Rounding a smooth curve leaves noise of 0.3 to 0.5 rounding steps.
_MIN_NOISE_IN_STEPS = 0.7


class Verdicts(NamedTuple):
    score: Floats
    p_value: Floats
    reason: NDArray[np.object_]
    """Why a window is undecided, or None if the score's sign is its direction."""


def judge(windows: Batch, fits: Fits, symmetric: Flags, alpha: float) -> Verdicts:
    """Score each window, positive for its order as given, and say which scores are decisive."""
    t, freedom = np.empty((2, len(windows)))
    witness_scores(fits.residuals.values, windows.offsets, t, freedom)
    memoryless = fits.orders.sum(axis=1) == 0
    t[symmetric | memoryless] = 0.0
    tail = np.maximum(stdtr(freedom, -np.abs(t)), 1e-300)
    score, p_value = -np.sign(t) * ndtri(tail), 2 * tail

    reason = np.full(len(windows), "weak_evidence", object)
    strong = p_value < alpha
    reason[strong] = _guard(windows.select(strong), fits.residuals.select(strong), t[strong] > 0)
    reason[strong & _is_coarse(windows, fits.log_likelihood)] = "coarse"
    reason[memoryless] = "white_noise"
    reason[symmetric] = "symmetric"
    return Verdicts(score, p_value, reason)


def _guard(windows: Batch, residuals: Batch, forward_wins: Flags) -> NDArray[np.object_]:
    dependence, contrast = np.empty((2, 4, len(windows))), np.empty(len(windows))
    examine_residuals(windows.values, residuals.values, windows.offsets, dependence, contrast)
    winner, loser = np.where(forward_wins, dependence, dependence[::-1])
    with np.errstate(divide="ignore", invalid="ignore"):
        explained, features, spare = np.fmax(winner[0], winner[1]), winner[2], winner[3]
        independent = fdtrc(features, spare, explained / (1 - explained) * spare / features)
        # Less the share that so many features would explain by chance.
        loser_explained = 1 - (1 - loser[0]) * (loser[2] + loser[3]) / loser[3]
    reason = np.full(len(windows), None, object)
    n = windows.lengths
    reason[n * contrast < np.minimum(_MIN_CONTRAST_POINTS, n / 4)] = "near_symmetric"
    reason[~((independent > _DEPENDENCE_LEVEL) & (loser_explained < _MAX_EXPLAINED))] = "nonlinear"
    return reason


def _is_coarse(windows: Batch, log_likelihood: Floats) -> Flags:
    """Whether the window is mostly straight, or its noise is only the rounding of its values."""
    n, bends = windows.lengths, _bends(windows)
    bends[bends < _STRAIGHT] = np.inf
    rounding_step = np.minimum.reduceat(bends, windows.offsets[:-1])
    noise = np.exp(-log_likelihood / n - 0.5) / np.sqrt(2 * np.pi)
    return (_straight_points(windows) > n / 2) | (noise < _MIN_NOISE_IN_STEPS * rounding_step)


def _straight_points(windows: Batch) -> Integers:
    return np.add.reduceat(_bends(windows) < _STRAIGHT, windows.offsets[:-1], dtype=np.int64)


def _bends(windows: Batch) -> Floats:
    """The size of each second difference, or infinity where it would span two windows."""
    bends = np.append(np.abs(np.diff(windows.values, 2)), [np.inf, np.inf])
    bends[np.subtract.outer(windows.offsets[1:], [1, 2])] = np.inf
    return bends
