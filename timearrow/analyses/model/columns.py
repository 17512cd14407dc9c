"""The columns of the learnt model."""

from dataclasses import dataclass
from typing import Annotated

from timearrow.core.columns import Number


@dataclass(frozen=True)
class WindowModel:
    """What the model says of one window."""

    score_model: Annotated[
        Number, "The score of the general model, or of `--model`. Positive is forward."
    ]
    probability_model: Annotated[
        Number,
        "Its probability that the window runs forward, if it is like the data that the model "
        "learnt from. This is not a test.",
    ]
    direction_model: Annotated[
        str | None,
        "Its direction: `undecided` below a probability of 90%, or a trained model's `confidence`.",
    ]


@dataclass(frozen=True)
class ModelCounts:
    """Over the windows of a series, a condition or an input."""

    forward_model: Annotated[int, "Windows that the model calls forward."]
    backward_model: Annotated[int, "Windows that the model calls backward."]


@dataclass(frozen=True)
class PooledModel:
    """What the model says of all those windows together."""

    score_model: Annotated[Number, "The model's pooled score. Positive is forward."]
    probability_model: Annotated[
        Number,
        "Its probability that they run forward. It allows for the quirks that windows of one "
        "signal share, so it does not approach 1 as they grow in number.",
    ]
    direction_model: Annotated[str | None, "Its direction, by the same rule as for a window."]
