"""Which of two variables causes the other, if one is a linear function of the other plus noise.

Unless everything is Gaussian, the noise is independent of the regressor in the true direction only
(Peters 2008, theorem 2.10).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import spearmanr

from timearrow.analyses.direction.independence import hsic_test
from timearrow.core.arrays import Floats, as_floats
from timearrow.core.errors import InputError
from timearrow.core.limits import MAX_HSIC_TEST_POINTS, MIN_WINDOW_POINTS
from timearrow.core.settings import Level, Settings

Direction = Literal["x->y", "y->x", "undecided"]
Reason = Literal["constant", "deterministic", "uncorrelated", "both_fit", "neither_fits", "close"]

# In standard deviations. Less noise than this is rounding.
_NOISE_FLOOR = 1e-6
# Two p-values on either side of alpha say little unless they are this many times apart.
_LEAST_RATIO = 20.0


@dataclass(frozen=True)
class CauseEffect:
    direction: Direction
    reason: Reason | None
    """Why the direction is undecided. `both_fit` is what Gaussian variables give, and
    `neither_fits` a nonlinear relation or a common cause."""
    p_x_causes_y: float | None = None
    """HSIC p-value against the independence of x and the residuals of y on x."""
    p_y_causes_x: float | None = None


class _Options(Settings):
    alpha: Level


def cause_effect(x: ArrayLike, y: ArrayLike, *, alpha: float = 0.01) -> CauseEffect:
    """Regress each variable on the other, and name the one direction with independent residuals.

    The pairs must be independent draws, so two time series will not do.

    Parameters
    ----------
    x, y : array_like
        Vectors of the same length, with no missing values.
    alpha : float, default 0.01
        The level of the tests of correlation and of independence.

    Returns
    -------
    CauseEffect
        Its `direction` is "x->y", "y->x", or "undecided" with a `reason`. `p_x_causes_y` and
        `p_y_causes_x` are the p-values against independent residuals.

    Examples
    --------
    >>> cause, noise = np.random.default_rng(0).uniform(size=(2, 500))
    >>> cause_effect(cause, 2 * cause + noise).direction
    'x->y'

    References
    ----------
    Peters, Janzing, Gretton and Schölkopf (2009). Detecting the direction of causal time series.
    ICML. doi:10.1145/1553374.1553477
    """
    alpha = _Options.parse({"alpha": alpha}).alpha
    xs, ys = _as_variable(x, "x"), _as_variable(y, "y")
    if len(xs) != len(ys):
        raise InputError(f"x has {len(xs):,} values but y has {len(ys):,}")
    if xs.min() == xs.max() or ys.min() == ys.max():
        return CauseEffect("undecided", "constant")
    xs, ys = _standardise(xs), _standardise(ys)
    correlation = np.mean(xs * ys)
    y_noise, x_noise = ys - correlation * xs, xs - correlation * ys
    if y_noise.std() < _NOISE_FLOOR:
        return CauseEffect("undecided", "deterministic")

    p_values = hsic_test(xs, y_noise).p_value, hsic_test(ys, x_noise).p_value
    reason: Reason
    if spearmanr(xs, ys).pvalue >= alpha:
        reason = "uncorrelated"
    elif min(p_values) >= alpha:
        reason = "both_fit"
    elif max(p_values) < alpha:
        reason = "neither_fits"
    elif max(p_values) < _LEAST_RATIO * min(p_values):
        reason = "close"
    else:
        return CauseEffect("x->y" if p_values[0] > p_values[1] else "y->x", None, *p_values)
    return CauseEffect("undecided", reason, *p_values)


def _as_variable(data: ArrayLike, name: str) -> Floats:
    values = as_floats(data, name)
    if values.shape[1:] == (1,):
        values = values[:, 0]
    if values.ndim != 1 or not MIN_WINDOW_POINTS <= len(values) <= MAX_HSIC_TEST_POINTS:
        raise InputError(
            f"{name} must be a vector of {MIN_WINDOW_POINTS} to {MAX_HSIC_TEST_POINTS:,} values, "
            f"but has shape {values.shape}"
        )
    if not np.isfinite(values).all():
        raise InputError(f"{name} holds a NaN or an infinity; drop those pairs first")
    return values


def _standardise(values: Floats) -> Floats:
    # Dividing by the size first keeps the squares in range at any scale.
    values = values / np.abs(values).max()
    return np.asarray((values - values.mean()) / values.std())
