"""Takes trends and pure sines out of each window: they are irreversible, but trivially so.

Each step commutes with reversal, so none can make a reversible process irreversible.
"""

from typing import NamedTuple

import numpy as np

from timearrow.analyses.diagnostics.spectrum import spectra_of
from timearrow.analyses.screening import Screened
from timearrow.core.arrays import Integers
from timearrow.core.batch import Batch
from timearrow.core.spans import Spans
from timearrow.kernels.irreversibility.dither import add_dither
from timearrow.kernels.screening.lines import NO_LINES, remove_lines
from timearrow.kernels.screening.trend import remove_trends
from timearrow.kernels.screening.waves import SLOW_CYCLES, remove_waves
from timearrow.preprocess.steady_waves import (
    LEAST_POINTS,
    Sought,
    Waves,
    could_be_hum,
    find_waves,
)
from timearrow.preprocess.wave_shapes import SLOW_HUM

# A long window is searched for hum as a series would be that is cut into windows of this length.
_USUAL_WINDOW = 500


class Fluctuations(NamedTuple):
    """Canonical windows without their trends and pure sines, and with dither."""

    windows: Batch
    lines: Integers
    """One of the outcomes in kernels/screening/lines.py."""


def fluctuations_of(windows: Screened, keep_lines: bool) -> Fluctuations:
    canonical, offsets = windows.canonical.values, windows.canonical.offsets
    values, lines = canonical.copy(), np.full(len(windows), NO_LINES)
    if keep_lines:
        remove_trends(values, offsets)
    else:
        waves = _waves_of(windows)
        remove_waves(
            values, offsets, 2 * np.pi * waves["frequency"], waves["harmonics"].copy(), lines
        )
        peaks, lengths = windows.shared(spectra_of).peaks, windows.canonical.lengths[:, None]
        frequencies = peaks / (2 * np.pi)
        # Where the rate is known, hum was taken out before the windows were cut.
        is_hum = np.isnan(windows.rates)[:, None] & (frequencies > SLOW_HUM)
        if is_hum.any():
            is_hum &= could_be_hum(frequencies, lengths)
        # A trend would spoil the fit of a sine, but a polynomial would take part of a slow one.
        is_slow = frequencies[:, :1] * lengths < SLOW_CYCLES
        remove_lines(values, offsets, peaks * is_slow, is_hum, lines)
        remove_trends(values, offsets)
        remove_lines(values, offsets, peaks * ~is_slow, is_hum, lines)
    add_dither(canonical, offsets, True, values)
    return Fluctuations(Batch(values, offsets), lines)


def _waves_of(windows: Screened) -> Waves:
    """Those of each window's series or, failing that, the hum in a long window of unknown rate."""
    waves, batch = windows.waves, windows.canonical
    is_long = (batch.lengths >= LEAST_POINTS) & np.isnan(windows.rates)
    if len(rows := np.flatnonzero(is_long & (waves["frequency"][:, 0] == 0))):
        waves, ones = waves.copy(), np.ones(len(rows), np.int64)
        waves[rows] = find_waves(
            lambda frames: np.concatenate([batch.values[a:b] for a, b in frames.pairs()]),
            Spans.between(batch.offsets)[rows],
            np.arange(len(rows)),
            Sought(
                window=_USUAL_WINDOW * ones,
                step=0 * ones,
                hum=ones > 0,
                ignored=np.full(len(rows), np.nan),
            ),
        )
    return waves
