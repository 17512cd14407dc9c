"""The columns that `series` and `sources` pool from `windows`."""

from dataclasses import dataclass
from typing import Annotated

from timearrow.columns.scores import Number

# The level at which counts and summaries call a p-value or q-value significant.
LEVEL = 0.05


@dataclass(frozen=True)
class Totals:
    """Counts over the windows of one series or one input."""

    windows: Annotated[int, "Rows in `windows`."]
    scored: Annotated[int, "Windows whose status is `ok`."]
    irreversible: Annotated[int, "Windows whose `p_irreversible` is 0.05 or less."]
    forward: Annotated[int, "Windows called forward."]
    backward: Annotated[int, "Windows called backward."]
    trending: Annotated[int, "Windows flagged `trending`."]
    band_limited: Annotated[int, "Windows flagged `band_limited`."]
    mains_hum: Annotated[int, "Windows flagged `mains_hum`."]


@dataclass(frozen=True)
class Pooled:
    """The evidence of all the windows of one series or one input, at all time scales."""

    p_irreversible: Annotated[Number, "p-value against looking the same in both directions."]
    irreversibility: Annotated[Number, "The effect size, on the scale of the windows' column."]
    irreversibility_low: Annotated[Number, "Lower end of its 95% interval."]
    irreversibility_high: Annotated[Number, "Upper end of its 95% interval."]
    direction: Annotated[str, "`forward`, `backward` or `undecided`."]
    reason: Annotated[
        str | None,
        "Why the direction is undecided: `weak_evidence`, `nonlinear`, `near_symmetric` or "
        "`coarse` as for a window, `filtered` if the spectrum is that of a steep filter, or "
        "`unscored` if no window has scores.",
    ]
    score: Annotated[Number, "The signed z-score behind `direction`. Positive is forward."]
    p_direction: Annotated[Number, "Two-sided p-value of `score`."]
    arrow: Annotated[
        Number, "The effect behind `score`: how much less Gaussian the forward residuals are."
    ]
    arrow_low: Annotated[Number, "Lower end of its 95% interval."]
    arrow_high: Annotated[Number, "Upper end of its 95% interval."]


@dataclass(frozen=True)
class Adjusted:
    """What depends on the other rows of the table, and so changes when inputs are added."""

    q_irreversible: Annotated[
        Number, "`p_irreversible` after Benjamini-Hochberg correction over all rows of the table."
    ]


@dataclass(frozen=True)
class SourceFacts:
    """What became of one input."""

    source: Annotated[str, "The input's resolved path or URL."]
    status: Annotated[str, "`ok` or `failed`."]
    error: Annotated[str | None, "Why it failed."]
    notes: Annotated[str | None, "What was decided or left out in reading it, a note a line."]
    series_count: Annotated[int, "Rows in `series`."]
