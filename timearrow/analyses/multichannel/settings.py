"""The options of the multichannel test."""

from typing import Annotated, Literal

from pydantic import Field

from timearrow.core.settings import CommaSeparated, Extent, Settings

DEFAULT_LAGS = (1, 2, 4, 8, 16)
_MOST_LAGS = 256


class MultichannelSettings(Settings):
    lags: Annotated[
        tuple[Extent, ...], CommaSeparated, Field(min_length=1, max_length=_MOST_LAGS)
    ] = DEFAULT_LAGS
    """Lags of the multichannel test, in samples or as durations such as 20ms."""

    skew: Literal["auto", "keep"] = "auto"
    """Whether the multichannel test aligns channels that a converter sampled one after another."""
