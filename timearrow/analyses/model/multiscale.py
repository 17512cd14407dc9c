"""The features of `multiscale`. Each changes sign when the window is reversed."""

from typing import Literal

import numpy as np

from timearrow.analyses.direction.arma import fit_arma
from timearrow.analyses.direction.settings import DirectionSettings
from timearrow.analyses.direction.witness import direction_scores
from timearrow.analyses.irreversibility.features import odd_features
from timearrow.analyses.irreversibility.settings import FEATURES, SCALES
from timearrow.analyses.model.bands import BAND_FEATURES, band_couplings
from timearrow.analyses.model.record import Record
from timearrow.analyses.model.windows import map_by_length
from timearrow.core.arrays import Floats
from timearrow.core.batch import Batch

# Moving-average terms would triple the cost of the fit, and gained nothing in trials.
_AR_ONLY = DirectionSettings(max_order=(6, 0))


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
