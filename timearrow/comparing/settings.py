"""Options of `compare`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from timearrow.core.settings import CommaSeparated, Settings, Texts, as_tuple

Measure = Literal["score", "irreversibility", "arrow", "entropy_production"]
MEASURES: tuple[str, ...] = get_args(Measure)
# The others exist only for a whole condition of a recording.
WINDOW_MEASURES: tuple[Measure, ...] = ("score", "irreversibility")
Unit = Literal["trial", "recording", "subject"]
PERMUTATIONS = 9_999


def _restrictions(value: Any) -> tuple[str, ...]:
    given = map("{0[0]}={0[1]}".format, value.items()) if isinstance(value, Mapping) else value
    texts = tuple(map(str, as_tuple(given)))
    if not all("=" in text.strip("=") for text in texts):
        raise ValueError("give a name and a value, such as condition=rest")
    return texts


class CompareSettings(Settings):
    unit: Unit | None = None
    """What counts as one observation. Without it, the subject if six or more are named, else the
    trial."""

    by: str | None = None
    """The column or label whose values A and B are. Without it, the first that has both among
    condition, task, session, run, the labels and source."""

    measure: Annotated[tuple[Measure, ...], CommaSeparated, Field(min_length=1)] = WINDOW_MEASURES
    """What to compare. Repeatable."""

    covariate: Texts = ()
    """Adjust for this label, such as age or site. Repeatable."""

    between: str | None = None
    """Test whether A less B differs between the groups of subjects that this label names."""

    slope: str | None = None
    """Test the slope on this numeric label: of A less B, of A alone, or of everything."""

    where: Annotated[tuple[str, ...], BeforeValidator(_restrictions)] = ()
    """Use only the data with this value of a column or label, as in condition=rest. Repeatable."""

    permutations: Annotated[int, Field(ge=19, le=10_000_000)] = PERMUTATIONS
    """How many relabellings to draw. If there are no more than this, all are used."""

    seed: Annotated[int, Field(ge=0)] = 0
    """Seed of the draws."""

    @model_validator(mode="after")
    def _check_question(self) -> Self:
        if self.between and self.slope:
            raise ValueError("give either --between or --slope; the other can be a --covariate")
        if self.subject_label and self.unit == "trial":
            raise ValueError("--between and --slope compare subjects or recordings, not trials")
        return self

    @property
    def subject_label(self) -> str | None:
        """The label of subjects on which the effect is asked to depend."""
        return self.between or self.slope

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(self.measure))
