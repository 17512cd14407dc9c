"""The features of `multiscale`. Each changes sign when the window is reversed."""

from typing import Literal

import numpy as np

from timearrow.analyses.direction.arma import fit_arma
from timearrow.analyses.direction.settings import DirectionSettings
from timearrow.analyses.direction.witness import direction_scores
from timearrow.analyses.irreversibility.features import odd_features
from timearrow.analyses.irreversibility.settings import FEATURES, SCALES
from timearrow.analyses.model.bands import BAND_FEATURES, band_couplings
from timearrow.analyses.model.general import features as general
from timearrow.analyses.model.general.network import built_in
from timearrow.analyses.model.model_file import Stored
from timearrow.analyses.model.windows import map_by_length
from timearrow.core.arrays import Floats
from timearrow.core.batch import Batch

# Moving-average terms would triple the cost of the fit, and gained nothing in trials.
_AR_ONLY = DirectionSettings(max_order=(6, 0))
_WITNESS_PRIOR, _SCORE_PRIOR = 10.0, 1.0
_GENERAL_SCALES = 4
_GENERAL_ODD = general.WIDTH - general.FIRST_ODD


class _OddFeatures(Stored):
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


class Multiscale(_OddFeatures):
    """The features of a stored model that owes nothing to the general one."""

    kind: Literal["multiscale"] = "multiscale"


class FromGeneral(_OddFeatures):
    """Adds the general model's score, and the odd features of its finest scales."""

    kind: Literal["general-1"] = "general-1"
    """Names the built-in weights, which stored models need for as long as they are read."""

    @property
    def width(self) -> int:
        return super().width + 1 + _GENERAL_SCALES * _GENERAL_ODD

    def describe(self, windows: Batch) -> Floats:
        features = general.describe(windows)
        odd = features.values[:, :_GENERAL_SCALES, general.FIRST_ODD :].reshape(len(windows), -1)
        return np.column_stack([super().describe(windows), built_in().score(features), odd])

    def prior_variances(self, c: float) -> Floats:
        """Of the weight of each feature, once that is scaled to a mean square of 1.

        The two scores point forward for most processes, so they need not earn their weights as the
        others must. A coarser scale has fewer points, and noisier features.
        """
        by_scale = np.repeat(0.5 ** np.arange(_GENERAL_SCALES), _GENERAL_ODD)
        own = np.full(super().width - 1, c)
        return np.concatenate([[_WITNESS_PRIOR], own, [_SCORE_PRIOR], c * by_scale])
