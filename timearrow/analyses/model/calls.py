"""From a model's scores and log-odds to its three columns."""

import numpy as np
from scipy.special import expit

from timearrow.analyses.direction.rules import direction_of
from timearrow.core.arrays import Columns, Floats


def model_columns(scores: Floats, log_odds: Floats, confidence: float) -> Columns:
    """A null is NaN or None."""
    directions = direction_of(log_odds * (expit(np.abs(log_odds)) > confidence))
    directions[np.isnan(scores)] = None
    return {
        "score_model": scores + 0.0,  # The sum turns -0.0 into 0.0.
        "probability_model": expit(log_odds),
        "direction_model": directions,
    }
