"""From scores to log-odds, by the scores of series whose producers were left out of training."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logit

from timearrow.analyses.model.general.network import calibrated
from timearrow.analyses.model.general.release import CONFIDENCE

KINDS = ("windows", "whole series", "cut series")

# Calls must be right this often. It is above CONFIDENCE, to allow for the luck of the draw in a
# few hundred data sets.
_RIGHT = 0.935
# Without this margin, some heavy-tailed reversible processes are called nearly 1% of the time.
_MARGIN = 1.05
_KNOTS = np.array([0, 1 / 3, 2 / 3, 0.95, 1, 2, 4])
"""In units of the least score that makes a call."""
_CALL = 4
_MOST = logit(0.99)


def calibrate(tests: pd.DataFrame) -> np.ndarray:
    """The knots of a broken line, which is fitted by likelihood but for its crossing of CONFIDENCE.

    That is put at the least score from which on calls are right often enough, at every level.
    """
    tests = tests[tests["kind"].isin(KINDS)]
    sizes = _KNOTS * _MARGIN * max(_least_call(rows) for _, rows in tests.groupby("kind"))
    scores, weights, edge = tests["score"].to_numpy(), tests["weight"].to_numpy(), logit(CONFIDENCE)

    def log_odds(free: np.ndarray) -> np.ndarray:
        return np.sort(np.append([0, edge], free))

    def loss(free: np.ndarray) -> float:
        found = calibrated(scores, np.array([sizes, log_odds(free)]))
        return np.average(np.logaddexp(0, -found), weights=weights)

    bounds = [(0.01, edge)] * (_CALL - 1) + [(edge + 0.1, _MOST)] * (len(sizes) - _CALL - 1)
    best = minimize(loss, np.delete(_KNOTS, [0, _CALL]) * edge, bounds=bounds).x
    return np.array([sizes, log_odds(best)], np.float32)


def _least_call(rows: pd.DataFrame) -> float:
    rows = rows.sort_values("score", key=np.abs, ascending=False)
    right = (rows["weight"] * (rows["score"] > 0)).cumsum() / rows["weight"].cumsum()
    return rows["score"].abs()[right >= _RIGHT].min()
