"""What a series' `declared_filter` leaves of its spectrum."""

import re
from collections.abc import Sequence
from math import floor, inf, isnan
from typing import NamedTuple

from timearrow.preprocess.settings import OWN_FILTERS

# Rates that are worked out from time stamps differ by this share from one file to the next.
SAME_RATE = 0.01
# Filters fall off gradually. An earlier edge no longer shows if it lies this many times above that
# of `--band`, or above the Nyquist frequency after `--resample`.
_BEYOND_BAND, BEYOND_NYQUIST = 1.5, 1.25
_NUMBER = r"(\d+\.?\d*(?:e[-+]?\d+)?|\.\d+)"


class Passband(NamedTuple):
    """In Hz. It leaves out whatever the run's own filters hide."""

    low: float = 0.0
    high: float = inf
    notches: tuple[float, ...] = ()
    unread: str = ""
    """A description with numbers whose meaning is not known."""

    def __str__(self) -> str:
        steps = [f"above {self.low:.3g} Hz"] * (self.low > 0)
        steps += [f"below {self.high:.3g} Hz"] * (self.high < inf)
        steps += [f"notch at {hertz:g} Hz" for hertz in self.notches]
        return self.unread or ", ".join(steps) or "none"


def passband(declared: str, rate: float, band: Sequence[float] | None) -> Passband:
    """`rate` is the series' as it was scored, or NaN, and `band` is the run's."""
    own, before = re.sub(OWN_FILTERS, "", declared), rate_as_read(declared, rate)
    lows, highs, notches = (_numbers(mark, own) for mark in ("HP", "LP", "N|NF|RF|notch"))
    if not (lows or highs or notches or band) and re.search(r"[1-9]", own):
        return Passband(unread=own)
    bottom, top = band or (0.0, inf)
    nyquist = inf if isnan(rate) else rate / 2 * (1 - SAME_RATE)
    is_lowered = before > rate * (1 + SAME_RATE)
    reach = min(top * _BEYOND_BAND, nyquist * (BEYOND_NYQUIST if is_lowered else 1))
    if before / 2 < nyquist:  # A higher rate adds nothing above the old Nyquist frequency.
        highs.append(before / 2)
    return Passband(
        max([0.0, *(hertz for hertz in lows if hertz > bottom)]),
        min([inf, *(hertz for hertz in highs if 0 < hertz < reach)]),
        tuple(hertz for hertz in notches if bottom < hertz < min(top * BEYOND_NYQUIST, nyquist)),
    )


def rate_as_read(declared: str, rate: float) -> float:
    return next(iter(_numbers("resampled from", declared)), rate)


def band_inside(passbands: Sequence[Passband]) -> str:
    """A `--band` after which all of these are alike."""
    low = max(each.low for each in passbands)
    high = min(hertz for each in passbands for hertz in (each.high, *each.notches)) / _BEYOND_BAND
    return f"--band {low:g} {floor(high) if max(low, 1) + 1 < high < inf else 'HIGH'}"


def _numbers(mark: str, text: str) -> list[float]:
    found = re.findall(rf"(?i)\b(?:{mark})[:= ]*{_NUMBER} ?(k?)", text)
    return [float(number) * (1000 if kilo else 1) for number, kilo in found]
