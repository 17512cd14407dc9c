"""Measures the features that the irreversibility test, pooling and learning all rest on."""

import numpy as np

from timearrow.kernels.arrays import Integers
from timearrow.kernels.multiscale import sum_odd_features
from timearrow.stats.batch import Batch
from timearrow.stats.features import BLOCKS, FEATURES, SCALES, OddFeatures


def odd_features(windows: Batch, orientations: Integers) -> OddFeatures:
    """The features of usable windows as `screen` returns them, for the order they came in."""
    spreads = np.zeros((len(windows), len(SCALES), len(FEATURES)))
    sums = np.zeros((*spreads.shape, BLOCKS))
    sum_odd_features(windows.values, windows.offsets, sums, spreads)
    sums *= (orientations * windows.lengths)[:, None, None, None]
    sums[orientations < 0] = sums[orientations < 0, ..., ::-1]
    return OddFeatures(sums, spreads)
