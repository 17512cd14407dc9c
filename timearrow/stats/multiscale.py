"""Measures the features that the irreversibility test, pooling and learning all rest on."""

import numpy as np

from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.multiscale import sum_odd_features
from timearrow.stats import irreversibility
from timearrow.stats.batch import Batch
from timearrow.stats.features import BLOCKS, FEATURES, SCALES, OddFeatures

# In a shorter window, neighbouring blocks are too alike, so they are joined in threes.
_SHORT_POINTS = 50


def odd_features(windows: Batch, orientations: Integers) -> OddFeatures:
    """The features of usable windows as `screen` returns them, for the order they came in."""
    return canonical_features(windows, orientations).oriented(orientations)


def canonical_features(windows: Batch, orientations: Integers) -> OddFeatures:
    """The same, left in canonical order."""
    spreads = np.zeros((len(windows), len(SCALES), len(FEATURES)))
    sums = np.zeros((*spreads.shape, BLOCKS))
    sum_odd_features(windows.values, windows.offsets, sums, spreads)
    sums *= (np.abs(orientations) * windows.lengths)[:, None, None, None]
    short = windows.lengths < _SHORT_POINTS
    threes = sums[short].reshape(-1, *spreads.shape[1:], BLOCKS // 3, 3).sum(axis=-1)
    sums[short] = 0.0
    sums[short, ..., 1::3] = threes
    return OddFeatures(sums, spreads)


def measure_irreversibility(features: OddFeatures, lengths: Integers) -> tuple[Floats, Floats]:
    """Each window's p-value and effect size."""
    points = np.repeat(lengths[:, None] / BLOCKS, BLOCKS, axis=1)
    statistics, bound, products = irreversibility.examine(features.sums, points)
    return irreversibility.p_value(statistics, bound), irreversibility.effect_size(products)
