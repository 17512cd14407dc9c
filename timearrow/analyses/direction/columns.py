"""The columns of the ARMA test of direction."""

from dataclasses import dataclass
from typing import Annotated

from timearrow.core.columns import Number

Coefficients = tuple[float, ...] | None


@dataclass(frozen=True)
class WindowDirection:
    """The fit and the tests of one window."""

    direction: Annotated[str, "`forward`, `backward` or `undecided`."]
    reason: Annotated[str | None, "Why the direction is undecided; null when it is decided."]
    score: Annotated[Number, "The signed z-score behind `direction`. Positive is forward."]
    p_direction: Annotated[Number, "Two-sided p-value of `score`."]

    ar: Annotated[Coefficients, "AR coefficients of the chosen model, with statsmodels' signs."]
    ma: Annotated[Coefficients, "MA coefficients of the chosen model, with statsmodels' signs."]
    ar_order: Annotated[int | None, "Number of AR coefficients, p."]
    ma_order: Annotated[int | None, "Number of MA coefficients, q."]
    log_likelihood: Annotated[
        Number, "Exact Gaussian log-likelihood of the window at mean 0 and variance 1 (divisor n)."
    ]
    aic: Annotated[Number, "-2 `log_likelihood` + 2(p + q + 1)."]

    hsic_forward: Annotated[Number, "HSIC of each forward residual against the value before it."]
    hsic_backward: Annotated[Number, "The same for the reversed window."]
    hsic_p_forward: Annotated[Number, "p-value of `hsic_forward` against independence."]
    hsic_p_backward: Annotated[Number, "The same for the reversed window."]
    jb_p_forward: Annotated[Number, "Jarque-Bera p-value against Gaussian forward residuals."]
    jb_p_backward: Annotated[Number, "The same for the reversed window."]
    k4_forward: Annotated[Number, "Fourth k-statistic of the standardised forward residuals."]
    k4_backward: Annotated[Number, "The same for the reversed window."]
    mmd_forward: Annotated[Number, "MMD from the standardised forward residuals to the Gaussian."]
    mmd_backward: Annotated[Number, "The same for the reversed window."]

    direction_hsic: Annotated[str | None, "The thesis's rule, on Jarque-Bera and HSIC."]
    direction_k4: Annotated[
        str | None, "The direction whose residuals have the larger absolute k4."
    ]
    direction_mmd: Annotated[str | None, "The direction whose residuals have the larger MMD."]

    ljung_box_p_forward: Annotated[Number, "Ljung-Box p-value against white forward residuals."]
    ljung_box_p_backward: Annotated[Number, "The same for the reversed window."]


@dataclass(frozen=True)
class DirectionCounts:
    """Over the windows of a series, a condition or an input."""

    forward: Annotated[int, "Windows called forward."]
    backward: Annotated[int, "Windows called backward."]


@dataclass(frozen=True)
class PooledDirection:
    """The evidence of all those windows, at all time scales."""

    direction: Annotated[str, "`forward`, `backward` or `undecided`."]
    reason: Annotated[
        str | None,
        "Why the direction is undecided: `weak_evidence`, `nonlinear`, `near_symmetric`, "
        "`coarse` or `filtered` as for a window, or `unscored` if no window has scores.",
    ]
    score: Annotated[Number, "The signed z-score behind `direction`. Positive is forward."]
    p_direction: Annotated[Number, "Two-sided p-value of `score`."]
    arrow: Annotated[
        Number, "The effect behind `score`: how much less Gaussian the forward residuals are."
    ]
    arrow_low: Annotated[Number, "Lower end of its 95% interval."]
    arrow_high: Annotated[Number, "Upper end of its 95% interval."]
