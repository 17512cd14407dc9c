"""Options that govern how samples are prepared before they are cut into windows."""

from typing import Literal

from timearrow.core.settings import Settings
from timearrow.io.settings import ReadSettings


class PrepareSettings(Settings):
    transform: Literal["none", "diff", "log", "logdiff"] = "none"
    """Score the values, their differences, their logarithms or the logarithms' differences."""

    gaps: Literal["split", "join"] = "split"
    """Whether a pause or a run of missing values ends a segment, or is closed up."""


class InputSettings(PrepareSettings, ReadSettings):
    """Every option that decides which windows an input gives, and what they hold."""
