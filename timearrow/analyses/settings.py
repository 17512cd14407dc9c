"""The options of all the analyses, and the one that chooses among them."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, create_model, field_validator

from timearrow.analyses.base import Analysis, Statistics
from timearrow.analyses.registry import ANALYSES
from timearrow.core.settings import CommaSeparated, Settings

_OPTIONAL = tuple(analysis.name for analysis in ANALYSES if analysis.optional)

if TYPE_CHECKING:
    from timearrow.analyses.direction.settings import DirectionSettings
    from timearrow.analyses.model.settings import ModelSettings

    class _OwnSettings(DirectionSettings, ModelSettings):
        """What a type checker needs to know of them."""

else:
    _own = [analysis.settings for analysis in ANALYSES if analysis.settings is not Settings]
    # Pydantic lists the options of the last base first.
    _OwnSettings = create_model("_OwnSettings", __base__=tuple(reversed(_own)))


class ScoreSettings(_OwnSettings):
    analyses: Annotated[tuple[str, ...], CommaSeparated, Field(min_length=1)] | None = Field(
        None,
        description=f"Which to compute, among {','.join(_OPTIONAL)}. By default, all that apply. "
        "The columns of one that is left out are null.",
    )

    @field_validator("analyses")
    @classmethod
    def _known_and_in_order(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names and not set(names) <= set(_OPTIONAL):
            raise ValueError(f"choose among {', '.join(_OPTIONAL)}")
        chosen = tuple(name for name in _OPTIONAL if name in (names or _OPTIONAL))
        return None if chosen == _OPTIONAL else chosen

    def chosen_analyses(self) -> list[Analysis]:
        return [
            analysis
            for analysis in ANALYSES
            if (not analysis.optional or analysis.name in (self.analyses or _OPTIONAL))
            and analysis.applies(self)
        ]

    def statistics(self) -> dict[str, Statistics]:
        """By name, the computing side of each chosen analysis."""
        return {analysis.name: analysis.statistics(self) for analysis in self.chosen_analyses()}

    def methods(self) -> dict[str, dict[str, Any]]:
        """What `run.json` records of each chosen analysis."""
        return {analysis.name: analysis.method(self) for analysis in self.chosen_analyses()}
