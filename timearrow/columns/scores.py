"""What is known about one window once it has been scored."""

from dataclasses import dataclass
from typing import Annotated

Number = float | None
Coefficients = tuple[float, ...] | None


@dataclass(frozen=True)
class Result:
    """The scores of one window. Unless `status` is "ok", every number is None."""

    length: Annotated[int, "Points in the window."]
    status: Annotated[
        str,
        "`ok`, or why there are no scores: `too_short` (under 30 points), `missing` (a NaN or "
        "infinity), `constant`, `deterministic` (no noise to examine) or `failed`.",
    ]
    p_irreversible: Annotated[
        Number,
        "p-value against the window looking the same in both directions. It assumes stationarity "
        "and short memory, but no model.",
    ]
    irreversibility: Annotated[
        Number,
        "The effect size: the mean square of the asymmetries, each in standard deviations of one "
        "point's term. It scatters around 0, on both sides, for a reversible process.",
    ]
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
    peak_to_peak: Annotated[Number, "Largest value less smallest, after any transform."]
    trend: Annotated[Number, "Absolute correlation of the values with time."]
    trending: Annotated[
        bool | None, "Whether `trend` reaches 0.5. A trend alone can make a window irreversible."
    ]
    rolloff: Annotated[
        Number,
        "The spectrum's steepest lasting fall, in decibels an octave. Null under 65 points.",
    ]
    band_limited: Annotated[
        bool | None, "Whether `rolloff` reaches 20, as it does after a low-pass filter."
    ]
    mains_peak: Annotated[
        Number,
        "Decibels by which the spectrum at 50 or 60 Hz stands above its surroundings. Null if the "
        "rate is unknown or too low, or the window too brief.",
    ]
    mains_hum: Annotated[bool | None, "Whether `mains_peak` reaches 15."]

    score_model: Annotated[Number, "The score of `--model`, null without one. Positive is forward."]
    probability_model: Annotated[
        Number, "Its probability that the window runs forward, if it is like those trained on."
    ]
    direction_model: Annotated[
        str | None, "Its direction: `undecided` unless that is more probable than its `confidence`."
    ]

    def __str__(self) -> str:
        from timearrow.display import result_text

        return result_text(self)

    def _repr_html_(self) -> str:
        from timearrow.display import result_html

        return result_html(self)
