"""The diagnostics of each window. They are counted, and not pooled."""

import numpy as np

from timearrow.analyses.base import Scores, Statistics
from timearrow.analyses.diagnostics.spectrum import spectral_diagnostics
from timearrow.analyses.screening import Screened
from timearrow.core.arrays import Columns, Floats
from timearrow.core.batch import Batch
from timearrow.kernels.screening.trend import correlate_with_time

# A straight line then explains a quarter of the variance.
TRENDING = 0.5


class WindowChecks(Statistics):
    def score(self, windows: Screened) -> Scores:
        trend = np.empty(len(windows))
        correlate_with_time(windows.canonical.values, windows.canonical.offsets, trend)
        return Scores(
            {
                "peak_to_peak": _peak_to_peak(windows.given),
                "trend": np.abs(trend),
                "trending": np.abs(trend) >= TRENDING,
                **windows.shared(spectral_diagnostics),
            }
        )

    def count(self, columns: Columns) -> Columns:
        flags = ("trending", "band_limited", "mains_hum")
        return {name: columns[name].astype(bool) for name in flags}


def _peak_to_peak(windows: Batch) -> Floats:
    starts, values = windows.offsets[:-1], windows.values
    with np.errstate(over="ignore"):
        return np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)
