"""How well a model did on windows that it was not trained on."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from timearrow.analyses.model.model_file import Stored
from timearrow.core.arrays import Floats, Integers

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]

# Each pair of windows counts twice in a cross-validation, as each helps to judge the other. At
# chance, that doubles the variance of the accuracy.
_REUSE = 2.0


class Accuracy(Stored):
    """The share of held-out windows called forward, with a 95% interval."""

    value: Share
    low: Share
    high: Share

    @classmethod
    def of(cls, scores: Floats, clusters: Integers) -> Self:
        """Wilson's interval, widened for the likeness of the windows within a cluster."""
        right = (np.sign(scores) + 1) / 2
        value, n = right.mean(), len(right)
        _, clusters = np.unique(clusters, return_inverse=True)
        count = clusters.max() + 1
        variance = (np.bincount(clusters, right - value) ** 2).sum() / n**2 * count / (count - 1)
        effective = min(n, value * (1 - value) / variance) if variance else n
        pull = stdtrit(count - 1, 0.975) ** 2 * _REUSE / effective
        centre = (value + pull / 2) / (1 + pull)
        reach = np.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
        return cls(value=value, low=max(centre - reach, 0), high=min(centre + reach, 1))

    @property
    def beats_chance(self) -> bool:
        return self.low > 0.5

    def __str__(self) -> str:
        return f"{self.value:.1%} (95% interval {self.low:.1%} to {self.high:.1%})"


class Report(Stored):
    windows: Count
    skipped: Count
    """Windows left out because their status is not `ok`, or they equal their own reversal."""
    shortest: Annotated[int, Field(ge=1)]
    """Points in the shortest window trained on."""
    recordings: Count
    folds: Count
    accuracy: Accuracy
    """On held-out moments of the recordings trained on."""
    accuracy_across: Accuracy | None
    """On recordings left out whole, if there are several."""

    @property
    def cautions(self) -> list[str]:
        if not self.accuracy.beats_chance:
            return ["The model is no better than chance, so it calls every window undecided."]
        if self.accuracy_across and not self.accuracy_across.beats_chance:
            return [
                "On a recording left out, the model is no better than chance. "
                "Use it only on more of the recordings that it was trained on."
            ]
        return []
