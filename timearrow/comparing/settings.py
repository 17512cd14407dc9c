"""Options of `compare`."""

from typing import Annotated, Literal

from pydantic import Field

from timearrow.core.settings import Repeatable, Settings

Measure = Literal["score", "irreversibility"]


class CompareSettings(Settings):
    unit: Literal["trial", "subject"] | None = None
    """What counts as one observation. Without it, the subject if six or more are named, else the
    trial."""

    by: str | None = None
    """The column or label whose values A and B are. Without it, the first that has both among
    condition, task, session, run, the labels and source."""

    measure: Annotated[tuple[Measure, ...], Repeatable, Field(min_length=1)] = (
        "score",
        "irreversibility",
    )
    """The column of `windows` to compare. Can be repeated."""

    permutations: Annotated[int, Field(ge=19, le=10_000_000)] = 9_999
    """How many relabellings to draw. If there are no more than this, all are used."""

    seed: Annotated[int, Field(ge=0)] = 0
    """Seed of the draws."""
