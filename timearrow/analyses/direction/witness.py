"""A window's `score` and `direction`, from the witness of its residuals' distance from Gaussian.

jobs/studies/direction.py measures how often the result is right, wrong and undecided.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtr

from timearrow.analyses.diagnostics.spectrum import spectra_of
from timearrow.analyses.direction.arma import Fits
from timearrow.analyses.direction.assumptions import Checks, check_assumptions
from timearrow.analyses.screening import Screened
from timearrow.core.arrays import Flags, Floats
from timearrow.kernels.residuals.witness import witness_scores


class Decisions(NamedTuple):
    score: Floats
    p_value: Floats
    reason: NDArray[np.object_]
    """Why a window is undecided, or None if the score's sign is its direction."""
    checks: Checks


def direction_scores(fits: Fits) -> tuple[Floats, Floats]:
    """Each window's z-score, positive for its order as given, and its two-sided p-value."""
    t, freedom = np.empty((2, len(fits.residuals)))
    witness_scores(fits.residuals.values, fits.residuals.offsets, t, freedom)
    t[fits.memoryless] = 0.0
    tail = np.maximum(stdtr(freedom, -np.abs(t)), 1e-300)
    return -np.sign(t) * ndtri(tail), 2 * tail


def decide_windows(windows: Screened, fits: Fits, pooled: Flags, alpha: float) -> Decisions:
    """Say which scores are decisive.

    Assumptions are checked where the score is strong, and where the checks will be `pooled`.
    """
    score, p_value = direction_scores(fits)
    symmetric = windows.orientations == 0
    score[symmetric], p_value[symmetric] = 0.0, 1.0
    strong = p_value < alpha
    checks = check_assumptions(
        windows.canonical, fits, windows.shared(spectra_of).rolloff, strong | pooled
    )
    reason = np.full(len(windows), None, object)
    reason[checks.examined] = checks.reasons_to_withhold(score > 0)
    reason[~strong] = "weak_evidence"
    reason[fits.memoryless] = "white_noise"
    reason[symmetric] = "symmetric"
    return Decisions(score, p_value, reason, checks)
