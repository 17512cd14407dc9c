"""The time scales and the features of the test."""

from typing import Annotated

from pydantic import Field

from timearrow.core.settings import CommaSeparated, Extent, Settings

SCALES = (1, 2, 4, 8, 16)
# A scale is used only if the window is this many times as long. Blocks then hardly overlap.
POINTS_PER_SCALE = 24
_MAX_SCALES = 64
# In the order in which the kernel fills them. "Growth" is the change in step size.
FEATURES = (
    "step_skew",
    "growth_by_persistence",
    "growth_by_level",
    "growth_by_extremeness",
    "residual_by_extremeness",
    "residual_size_by_level",
    "residual_size_by_extremeness",
    "witness",
)
WITNESS = FEATURES.index("witness")

Scales = tuple[int | str, ...]


class IrreversibilitySettings(Settings):
    scales: Annotated[
        tuple[Extent, ...], CommaSeparated, Field(min_length=1, max_length=_MAX_SCALES)
    ] = SCALES
    """Time scales of the irreversibility test, in samples or as durations such as 250ms. A window
    must be 24 times as long as a scale."""
