"""The default `score` and `direction`.

jobs/studies/direction.py measures how often the result is right, wrong and undecided.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtr

from timearrow.kernels.arrays import Floats
from timearrow.kernels.witness import witness_scores
from timearrow.stats.arma import Fits
from timearrow.stats.batch import Batch, Flags
from timearrow.stats.guard import objections

REASONS = {
    "symmetric": "The window equals plus or minus its own reversal.",
    "white_noise": "The model has no memory, so both directions have the same residuals.",
    "weak_evidence": "`p_direction` is not below `alpha`.",
    "nonlinear": "The residuals depend on the past in a way that no ARMA process would show.",
    "coarse": "Most steps equal the one before, or the noise is no more than rounding.",
    "near_symmetric": "The two directions' residuals are nearly the same, as for a random walk.",
    "filtered": "The spectrum is that of a steep filter.",
}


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
    reason[strong] = objections(windows, fits, strong, t > 0)
    reason[memoryless] = "white_noise"
    reason[symmetric] = "symmetric"
    return Verdicts(score, p_value, reason)
