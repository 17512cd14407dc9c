"""The columns of the irreversibility test."""

from dataclasses import dataclass
from typing import Annotated

from timearrow.core.columns import Number


@dataclass(frozen=True)
class WindowIrreversibility:
    """The test of one window."""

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


@dataclass(frozen=True)
class IrreversibleCount:
    """Over the windows of a series, a condition or an input."""

    irreversible: Annotated[int, "Windows whose `p_irreversible` is 0.05 or less."]


@dataclass(frozen=True)
class PooledIrreversibility:
    """The evidence of all those windows."""

    p_irreversible: Annotated[Number, "p-value against looking the same in both directions."]
    irreversibility: Annotated[Number, "The effect size, on the scale of the windows' column."]
    irreversibility_low: Annotated[Number, "Lower end of its 95% interval."]
    irreversibility_high: Annotated[Number, "Upper end of its 95% interval."]


@dataclass(frozen=True)
class SetAside:
    """What was found in them that the test does not count."""

    set_aside: Annotated[
        str | None,
        "`a trend`, `a sine` or `a trend and a sine`, which were taken out before the test. For "
        "an input, what most of its series have.",
    ]


@dataclass(frozen=True)
class Scale:
    """One time scale of the test."""

    scale: Annotated[
        int,
        "The length of the moving average, in samples. The row's results are null if no window is "
        "24 times as long.",
    ]


@dataclass(frozen=True)
class FalseDiscoveryRate:
    """It depends on the other rows of the table, so it changes when inputs are added."""

    q_irreversible: Annotated[
        Number, "`p_irreversible` after Benjamini-Hochberg correction over all rows of the table."
    ]
