"""Options that govern how samples are prepared, and where among the events windows are cut."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from timearrow.core.settings import Settings, WhenAbsent
from timearrow.io.settings import ReadSettings

MAINS_HERTZ = (50, 60)
# Below this many samples a second, hum's aliases cannot be told from the signal.
LEAST_RATE_FOR_HUM = 80.0
# Matches the end of a `declared_filter` that the run's own filters have added.
OWN_FILTERS = r"(?:^|; )(?:zero-phase band-pass|resampled from).*"

Hertz = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Seconds = Annotated[float, Field(ge=-1e9, le=1e9)]

_SIZE = re.compile(r"(\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+) *([^\d\s.]\S*)?")
# These change what the samples are. Hum is taken out only where it is found, so it is not listed.
_CLEANING = {"reference", "band", "envelope", "resample"}


def keeps_lines(settings: Settings) -> bool:
    """Whether sines stay in, as under `--mains keep`. `detect` and `score` have no such option."""
    return getattr(settings, "mains", None) == "keep"


def size_and_unit(size: str) -> tuple[float, str | None]:
    """The parts of a size such as 150uV."""
    match = _SIZE.fullmatch(size.strip())
    if match is None or not float(match[1]):
        raise ValueError("give a size such as 150uV, or a positive number in the input's unit")
    return float(match[1]), match[2]


def _size(value: Any) -> str:
    number, unit = size_and_unit(str(value))
    return f"{number:.12g}{unit or ''}"


def _whole_hertz(value: Any) -> Any:
    return f"{value:g}" if isinstance(value, int | float) else value


class PrepareSettings(Settings):
    transform: Literal["none", "diff", "log", "logdiff"] = "none"
    """Score the values, their differences, their logarithms or the logarithms' differences."""

    gaps: Literal["split", "join"] = "split"
    """Whether a pause or a run of missing values ends a segment, or is closed up."""

    tmin: Seconds | None = None
    """Seconds from each event's onset to the start of its span. Negative is before the onset."""

    tmax: Seconds | None = None
    """Seconds from each event's onset to the end of its span. By default, the event's own end."""

    mains: Annotated[
        Literal["auto", "50", "60", "keep"], BeforeValidator(_whole_hertz), WhenAbsent("keep")
    ] = "auto"
    """Take out mains hum and its harmonics where they are found, at that frequency, or never."""

    reference: Annotated[str, Field(min_length=1)] | None = None
    """Re-reference the EEG channels to their `average`, to a channel, or to the mean of A1,A2."""

    band: tuple[Hertz, Hertz] | None = None
    """The low and high edge, in Hz, of a zero-phase band-pass. A low edge of 0 is a low-pass."""

    envelope: bool = False
    """Score the amplitude envelope of the band."""

    resample: Annotated[Hertz, Field(gt=0)] | None = None
    """Bring every series to this many samples a second, with a zero-phase filter."""

    reject: Annotated[str, BeforeValidator(_size)] | None = None
    """Give the status `rejected` to a window whose peak-to-peak size is above this: 150uV, or a
    number in the input's unit."""

    @model_validator(mode="after")
    def _check_cleaning(self) -> Self:
        low, high = self.band or (0, None)
        if high is not None and low >= high:
            raise ValueError(f"band: give the low edge first, but got {low:g} and {high:g} Hz")
        if self.envelope and not low:
            raise ValueError("envelope needs a band whose low edge is above 0: set --band too")
        if high and self.resample and not self.envelope and high >= self.resample / 2:
            raise ValueError(
                f"band: {high:g} Hz is not below the Nyquist frequency after --resample, "
                f"{self.resample / 2:g} Hz"
            )
        if self.tmax is not None and self.tmax <= (self.tmin or 0):
            raise ValueError(f"tmax must be later than tmin, {self.tmin or 0:g} s")
        return self

    def preparation(self) -> dict[str, Any]:
        """The cleaning options that are set, as JSON."""
        return self.model_dump(mode="json", include=_CLEANING, exclude_defaults=True)


class InputSettings(PrepareSettings, ReadSettings):
    """Every option that decides which windows an input gives, and what they hold."""

    @model_validator(mode="after")
    def _check_span(self) -> Self:
        if not self.events and (self.tmin is not None or self.tmax is not None):
            raise ValueError("tmin and tmax are counted from events: set --events too")
        return self
