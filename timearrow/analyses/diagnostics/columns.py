"""The columns of the diagnostics."""

from dataclasses import dataclass
from typing import Annotated

from timearrow.core.columns import Number


@dataclass(frozen=True)
class WindowDiagnostics:
    """What may have shaped one window, other than its process."""

    peak_to_peak: Annotated[Number, "Largest value less smallest, after any transform."]
    trend: Annotated[Number, "Absolute correlation of the values with time."]
    trending: Annotated[bool | None, "Whether `trend` reaches 0.5."]
    rolloff: Annotated[
        Number,
        "The spectrum's steepest lasting fall, in decibels an octave. Null under 65 points.",
    ]
    band_limited: Annotated[
        bool | None, "Whether `rolloff` reaches 20, as it does after a low-pass filter."
    ]
    mains_peak: Annotated[
        Number,
        "Decibels by which the spectrum at 50 or 60 Hz stands above its surroundings. Null if the "
        "rate is unknown or too low, or the window too brief.",
    ]
    mains_hum: Annotated[bool | None, "Whether `mains_peak` reaches 15."]


@dataclass(frozen=True)
class DiagnosticCounts:
    """Over the windows of a series, a condition or an input."""

    trending: Annotated[int, "Windows flagged `trending`."]
    band_limited: Annotated[int, "Windows flagged `band_limited`."]
    mains_hum: Annotated[int, "Windows flagged `mains_hum`."]
