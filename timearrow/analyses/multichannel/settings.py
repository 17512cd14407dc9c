"""The options of the multichannel test."""

from math import isnan
from typing import Annotated, Literal

from pydantic import Field

from timearrow.core.errors import InputError
from timearrow.core.settings import CommaSeparated, Extent, Settings, seconds_in

DEFAULT_LAGS = (1, 2, 4, 8, 16)
_MOST_LAGS = 256


class MultichannelSettings(Settings):
    lags: Annotated[
        tuple[Extent, ...], CommaSeparated, Field(min_length=1, max_length=_MOST_LAGS)
    ] = DEFAULT_LAGS
    """Lags of the multichannel test, in samples or as durations such as 20ms."""

    skew: Literal["auto", "keep"] = "auto"
    """Whether the multichannel test aligns channels that a converter sampled one after another."""

    def lags_at(self, rate: float) -> list[int]:
        """The lags in samples, rising and distinct. `rate` is in samples a second, or NaN."""
        durations = [lag for lag in self.lags if isinstance(lag, str)]
        if durations and isnan(rate):
            raise InputError(
                f"a lag of {durations[0]} needs a sampling rate, which this input does not give; "
                "set the rate, or count in samples"
            )
        samples = (lag if isinstance(lag, int) else seconds_in(lag) * rate for lag in self.lags)
        return sorted({max(round(min(lag, 1e15)), 1) for lag in samples})
