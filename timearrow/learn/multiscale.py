"""The features of `multiscale`. Each changes sign when the window is reversed."""

from typing import Literal

import numpy as np

from timearrow.kernels.arrays import Floats
from timearrow.learn.bands import BAND_FEATURES, band_couplings
from timearrow.learn.record import Record
from timearrow.learn.windows import map_by_length
from timearrow.settings.scoring import ScoreSettings
from timearrow.stats.arma import fit_arma
from timearrow.stats.batch import Batch
from timearrow.stats.direction import direction_scores
from timearrow.stats.features import FEATURES, SCALES
from timearrow.stats.multiscale import odd_features

# Moving-average terms would triple the cost of the fit, and gained nothing in trials.
_AR_ONLY = ScoreSettings(max_order=(6, 0))


class Multiscale(Record):
    kind: Literal["multiscale"] = "multiscale"

    @property
    def width(self) -> int:
        return 1 + len(SCALES) * len(FEATURES) + BAND_FEATURES

    def describe(self, windows: Batch) -> Floats:
        """The witness z-score, the features of the irreversibility test, and band couplings."""
        _, fits = fit_arma(windows, _AR_ONLY)
        witness, _ = direction_scores(fits)
        sums = odd_features(windows, np.ones(len(windows), np.int64)).sums
        shared = sums.sum(axis=-1).reshape(len(windows), -1) / windows.lengths[:, None]
        return np.column_stack([witness, shared, map_by_length(band_couplings, windows)])

    def mirror(self, features: Floats) -> Floats:
        return -features
