"""The diagnostics of each window. They are counted, and not pooled."""

import numpy as np

from timearrow.analyses.base import Scores, Statistics
from timearrow.analyses.diagnostics.spectrum import spectra_of
from timearrow.analyses.screening import Screened
from timearrow.core.arrays import Columns
from timearrow.kernels.screening.trend import correlate_with_time

# A straight line then explains a quarter of the variance.
TRENDING = 0.5
# Decibels an octave. A random walk falls by 6, and a fourth-order low-pass filter by 24.
BAND_LIMITED = 20.0
# Decibels. Noise alone reaches this in under one window in a thousand.
MAINS_HUM = 15.0


class WindowFlags(Statistics):
    def score(self, windows: Screened) -> Scores:
        trend = np.empty(len(windows))
        correlate_with_time(windows.canonical.values, windows.canonical.offsets, trend)
        rolloff, mains_peak, _ = windows.shared(spectra_of)
        return Scores(
            {
                "peak_to_peak": windows.given.peak_to_peak(),
                "trend": np.abs(trend),
                "trending": np.abs(trend) >= TRENDING,
                "rolloff": rolloff,
                "band_limited": rolloff >= BAND_LIMITED,
                "mains_peak": mains_peak,
                "mains_hum": np.where(
                    np.isnan(mains_peak), np.array(None), mains_peak >= MAINS_HUM
                ),
            }
        )

    def count(self, columns: Columns) -> Columns:
        flags = ("trending", "band_limited", "mains_hum")
        return {name: columns[name].astype(bool) for name in flags}
