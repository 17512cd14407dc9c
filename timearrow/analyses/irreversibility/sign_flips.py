"""The test of irreversibility, from features summed in blocks of time.

For a reversible process each block's sums are as likely to have either sign. So the statistic is
compared with its values when whole blocks are negated. A row is a window, a series or one scale of
a series. jobs/studies/irreversibility.py measures the test's size and power.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from timearrow.analyses.irreversibility.settings import FEATURES
from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.irreversibility.blocks import flip_blocks

# Each half of the blocks takes the words of a linear code, the second half backwards. The flips
# then form a group, which makes the test exact, and reversal only reorders them. Every word but
# the first negates 4 to 8 blocks, so no flip comes close to negating none or all.
_GENERATORS = np.hstack([np.eye(5), 1 - np.eye(5)])
HALF_FLIPS = 1 - 2 * (np.array(list(product((0, 1), repeat=5))) @ _GENERATORS % 2)
FLIPS = len(HALF_FLIPS) ** 2
# The middle block is never negated, and each half counts half of it.
_HALF_SIGNS = np.vstack([HALF_FLIPS.T, np.full(len(HALF_FLIPS), 0.5)]).copy("C")

# The least weight of a scale, as a share of the finest one's.
_LEAST_WEIGHT = 1 / 16
# Statistics this close are equal but for rounding.
_TIE = 1e-5
# The least variance that a feature is granted, as a share of that of independent terms.
_VARIANCE_FLOOR = 0.1


class BlockSums(NamedTuple):
    sums: Floats
    """[row, scale and feature, block]"""
    points: Floats
    """[row, block]"""
    weights: Floats
    """[row, scale and feature]. Each row's add up to 1."""


class SignFlips(NamedTuple):
    statistics: Floats
    """[row, flip]. The first flip changes nothing."""
    bound: Floats
    """A p-value from Student's t of each feature, with a weighted Bonferroni correction."""

    def p_value(self) -> Floats:
        """The share of flips that reach the observed statistic, or `bound` if none exceeds it.

        Both are valid p-values and the second serves only below the first's floor, so this is too.
        """
        observed = self.statistics[:, :1]
        share = np.count_nonzero(self.statistics >= observed * (1 - _TIE), axis=1) / FLIPS
        unbeaten = self.statistics.max(axis=1) <= observed[:, 0] * (1 + _TIE)
        return np.asarray(np.minimum(share, np.where(unbeaten, self.bound, 1.0)))


def feature_weights(scales: Integers | Floats) -> Floats:
    """From `scales[row, scale]`. One twice as long has half the independent points and weight."""
    inverse = (scales > 0) / np.maximum(scales, 1)
    weights = np.maximum(inverse, (scales > 0) * _LEAST_WEIGHT * inverse.max(axis=1, keepdims=True))
    totals = len(FEATURES) * weights.sum(axis=1, keepdims=True)
    return np.repeat(weights / np.where(totals > 0, totals, 1), len(FEATURES), axis=1)


def flip_signs(blocks: BlockSums) -> SignFlips:
    sums, points, weights = blocks
    floors = _VARIANCE_FLOOR * np.maximum(points.sum(axis=1), 1)
    statistics = np.empty((len(sums), len(HALF_FLIPS), len(HALF_FLIPS)))
    moments = np.empty((2, *weights.shape))
    flip_blocks(sums, floors, weights, _HALF_SIGNS, statistics, moments)

    (totals, squares), used = moments, np.maximum(np.count_nonzero(points, axis=1), 2)[:, None]
    variances = (used * squares - totals**2) / (used - 1)
    t = np.abs(totals) / np.sqrt(np.maximum(variances, floors[:, None]))
    largest = t.reshape(len(t), weights.shape[1] // len(FEATURES), len(FEATURES)).max(axis=2)
    with np.errstate(divide="ignore"):
        bound = (2 * stdtr(used - 1, -largest) / weights[:, :: len(FEATURES)]).min(axis=1)
    return SignFlips(statistics.reshape(len(sums), FLIPS), bound)
