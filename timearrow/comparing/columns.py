"""A row of a table in `comparisons`: one effect on one measure, overall or in one series."""

from dataclasses import dataclass
from typing import Annotated

from timearrow.core.columns import Number


@dataclass(frozen=True)
class Difference:
    by: Annotated[str | None, "The column or label that tells the conditions apart."]
    a: Annotated[str | None, "The first condition. In an `omnibus` row of conditions, all of them."]
    b: Annotated[str | None, "The second condition."]
    unit: Annotated[str, "What counted as one observation: `trial`, `recording` or `subject`."]
    within: Annotated[
        str | None, "`recording` or `subject` if conditions were compared inside each of those."
    ]
    measure: Annotated[str, "What was compared."]
    series: Annotated[
        str | None,
        "The channel, or the lag of `entropy_production`. Null for the mean over them, which "
        "takes only an input's brain channels if it has any.",
    ]
    count_a: Annotated[
        int, "Observations of `a`, or of `group_a`. For a slope or an omnibus test, all of them."
    ]
    count_b: Annotated[int | None, "Observations of `b`, or of `group_b`."]
    mean_a: Annotated[
        Number, "Their unadjusted mean, each counting equally. In an interaction, of A less B."
    ]
    mean_b: Annotated[Number, "The same for the second condition or group."]
    difference: Annotated[
        Number,
        "The first less the second, inside each recording or subject of `within` and adjusted for "
        "`covariates`. For a slope, the change for each unit of `between`.",
    ]
    t: Annotated[Number, "The difference over its standard error, which allows unequal variances."]
    p_value: Annotated[Number, "Two-sided permutation p-value."]
    p_adjusted: Annotated[
        Number, "The same, corrected over the channels, and over the pairs of an omnibus test."
    ]
    permutations: Annotated[int, "Labellings tried, the observed one included."]
    difference_low: Annotated[Number, "Lower end of the difference's 95% interval, uncorrected."]
    difference_high: Annotated[Number, "Upper end of that interval."]
    effect: Annotated[
        str,
        "`difference` of two conditions, `interaction` of that with two groups, `slope`, or "
        "`omnibus` for whether any of three or more conditions or groups differ.",
    ]
    between: Annotated[str | None, "The label of `--between` or `--slope`."]
    group_a: Annotated[str | None, "Its first group. In an `omnibus` row, all of them."]
    group_b: Annotated[str | None, "Its second group."]
    covariates: Annotated[str | None, "What the difference is adjusted for."]
    where: Annotated[str | None, "The data that `--where` chose."]
