"""The rate and the gaps of a regularly sampled stream, from the time stamps of its samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.spans import Spans

# Samples within which a late stamp is made up for: several packets of a wireless amplifier.
_REACH = 256
_BLOCK = 2**20
_RATE_TOLERANCE = 0.1


@dataclass(frozen=True)
class Timing:
    rate: float
    starts: Integers
    """The first sample of each unbroken segment."""
    onsets: Floats
    """When each segment begins, in seconds."""

    @classmethod
    def regular(cls, rate: float, onset: float = 0.0) -> Self:
        return cls(rate, np.zeros(1, np.int64), np.array([onset]))


def timing_of(stamps: Floats, nominal_rate: float | None = None) -> Timing | None:
    """Fit a line to each segment's stamps. None if they do not rise, or keep to no rate."""
    if len(stamps) < 2 or not np.isfinite(stamps).all():
        return None
    step = _usual_step(stamps, nominal_rate)
    if step is None:
        return None
    blocks = (_gaps(stamps, first, step) for first in range(0, len(stamps), _BLOCK))
    segments = Spans.between(np.concatenate([[0], *blocks, [len(stamps)]]))
    lengths = segments.lengths
    centres = np.add.reduceat(stamps, segments.start) / lengths
    from_centre = np.arange(len(stamps)) - (segments.start + (lengths - 1) / 2).repeat(lengths)
    if (covariance := from_centre @ (stamps - centres.repeat(lengths))) <= 0:
        return None
    rate = float(f"{from_centre @ from_centre / covariance:.9g}")
    return Timing(rate, segments.start, centres - (lengths - 1) / 2 / rate)


def _usual_step(stamps: Floats, nominal_rate: float | None) -> float | None:
    """Samples that come in packets have no typical step, but keep their pace over longer spans."""
    steps, reach = np.diff(stamps), min(_REACH, max(len(stamps) // 4, 1))
    typical, pace = float(np.median(steps)), float(np.median(np.diff(stamps[::reach]))) / reach
    if abs(pace * (nominal_rate or 0) - 1) < _RATE_TOLERANCE:
        return pace
    if typical > 0 and np.median(abs(steps - typical)) < typical / 4:
        return pace if abs(pace / typical - 1) < 1 / _REACH else typical
    return pace if nominal_rate and pace > 0 else None


def _gaps(stamps: Floats, first: int, step: float) -> Integers:
    """The samples of one block that follow a lasting shift of the stamps, beyond their jitter."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    start = max(first - _REACH, 0)
    part = stamps[start : first + _BLOCK + _REACH]
    delay = part - part[0] - step * np.arange(len(part))
    behind, ahead = (_REACH - 1) // 2, -(_REACH // 2)

    def extremes(origin: int) -> tuple[Floats, Floats]:
        options = {"size": _REACH, "origin": origin, "mode": "nearest"}
        return minimum_filter1d(delay, **options), maximum_filter1d(delay, **options)

    (low_before, high_before), (low_after, high_after) = extremes(behind), extremes(ahead)
    # Gaps only add to the delay, so its usual fall measures the jitter alone.
    margin = step / 2 + np.quantile(high_before - delay, 0.75)
    shift = np.maximum(low_after[1:] - high_before[:-1], low_before[:-1] - high_after[1:])
    found = start + 1 + np.flatnonzero(shift > margin)
    return found[(found >= first) & (found < first + _BLOCK)]
