"""A row of a table in `comparisons`: one measure, overall or in one series."""

from dataclasses import dataclass
from typing import Annotated

from timearrow.core.columns import Number


@dataclass(frozen=True)
class Difference:
    by: Annotated[str, "The column or label that tells the conditions apart."]
    a: Annotated[str, "The first condition."]
    b: Annotated[str, "The second condition."]
    unit: Annotated[str, "What counted as one observation: `trial`, `recording` or `subject`."]
    within: Annotated[
        str | None, "`recording` or `subject` if labels were exchanged only inside each of those."
    ]
    measure: Annotated[str, "The column of `windows` that was compared."]
    series: Annotated[str | None, "The channel. Null for the mean over all channels."]
    count_a: Annotated[int, "Observations of the first condition."]
    count_b: Annotated[int, "Observations of the second condition."]
    mean_a: Annotated[Number, "Their mean, each observation counting equally."]
    mean_b: Annotated[Number, "The same for the second condition."]
    difference: Annotated[Number, "A less B, taken inside each recording or subject of `within`."]
    t: Annotated[Number, "Welch's t of that difference."]
    p_value: Annotated[Number, "Two-sided permutation p-value."]
    p_adjusted: Annotated[
        Number, "The same, corrected over the channels by step-down max-T. Overall, `p_value`."
    ]
    permutations: Annotated[int, "Labellings tried, the observed one included."]
