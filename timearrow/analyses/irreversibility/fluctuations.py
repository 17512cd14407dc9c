"""Takes trends and pure sines out of each window: they are irreversible, but trivially so.

Each step commutes with reversal, so none can make a reversible process irreversible.
"""

from typing import NamedTuple

import numpy as np

from timearrow.analyses.diagnostics.spectrum import spectra_of
from timearrow.analyses.screening import Screened
from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.batch import Batch
from timearrow.core.settings import Settings
from timearrow.kernels.irreversibility.dither import add_dither
from timearrow.kernels.screening.lines import remove_lines
from timearrow.kernels.screening.trend import remove_trends
from timearrow.preprocess.settings import MAINS_HERTZ

# A sine is slow if the window holds fewer of its cycles than this.
_SLOW_CYCLES = 4.5
# Where the rate is unknown, a sine is hum if it would be at one of these rates. Those at which
# mains has the period of a calendar, such as 12 or 24 samples, are left out.
_USUAL_RATES = (100, 128, 160, 200, 250, 256, 500, 512, 1000, 1024, 2000, 2048)
_HUM_FREQUENCIES = np.arccos(np.cos(2 * np.pi * np.divide.outer(MAINS_HERTZ, _USUAL_RATES))).ravel()
# How far a peak may lie from such a frequency: in cycles a window, and as a share for drift.
_PEAK_ERROR, _MAINS_DRIFT = 0.1, 0.002
# With fewer cycles in a window, those frequencies lie too close together to single out hum.
_LEAST_HUM_CYCLES = 10


class Fluctuations(NamedTuple):
    """Canonical windows without their trends and pure sines, and with dither."""

    windows: Batch
    lines: Integers
    """One of the outcomes in kernels/screening/lines.py."""


def keeps_lines(settings: Settings) -> bool:
    """Whether sines stay in, as under `--mains keep`. `detect` and `score` have no such option."""
    return getattr(settings, "mains", None) == "keep"


def fluctuations_of(windows: Screened, keep_lines: bool) -> Fluctuations:
    canonical, offsets = windows.canonical.values, windows.canonical.offsets
    values, lines = canonical.copy(), np.zeros((2, len(windows)), np.int64)
    peaks = windows.shared(spectra_of).peaks * (not keep_lines)
    cycles = peaks * windows.canonical.lengths[:, None] / (2 * np.pi)
    is_hum = _is_hum(peaks, cycles, windows.rates)
    # A trend would spoil the fit of a sine, but a polynomial would take part of a slow one.
    is_slow = cycles[:, :1] < _SLOW_CYCLES
    remove_lines(values, offsets, peaks * is_slow, is_hum, lines[0])
    remove_trends(values, offsets)
    remove_lines(values, offsets, peaks * ~is_slow, is_hum, lines[1])
    add_dither(canonical, offsets, True, values)
    return Fluctuations(Batch(values, offsets), lines.max(axis=0))


def _is_hum(peaks: Floats, cycles: Floats, rates: Floats) -> Flags:
    """[window, peak]: whether a peak lies where hum would, in windows of unknown rate.

    Where the rate is known, hum was taken out before the windows were cut.
    """
    is_hum: Flags = np.isnan(rates)[:, None] & (cycles >= _LEAST_HUM_CYCLES)
    misses = np.abs(_HUM_FREQUENCIES / peaks[is_hum, None] - 1).min(axis=1)
    is_hum[is_hum] = misses < _PEAK_ERROR / cycles[is_hum] + _MAINS_DRIFT
    return is_hum
