"""The columns of the learnt model."""

from dataclasses import dataclass
from typing import Annotated

from timearrow.core.columns import Number


@dataclass(frozen=True)
class WindowModel:
    """What the model says of one window."""

    score_model: Annotated[Number, "The score of `--model`, null without one. Positive is forward."]
    probability_model: Annotated[
        Number, "Its probability that the window runs forward, if it is like those trained on."
    ]
    direction_model: Annotated[
        str | None, "Its direction: `undecided` unless that is more probable than its `confidence`."
    ]
