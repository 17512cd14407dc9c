"""The test of irreversibility, from features summed in blocks of time.

For a reversible process each block's sums are as likely to have either sign. So the statistic is
compared with its values when whole blocks are negated. A row is a window, a series or one scale of
a series. jobs/studies/irreversibility.py measures the test's size and power.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from timearrow.analyses.irreversibility.settings import FEATURES
from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.kernels.irreversibility.blocks import flip_blocks, rank_flips

# Each half of the blocks takes the words of a linear code, the second half backwards. The flips
# then form a group, which makes the test exact, and reversal only reorders them. Every word but
# the first negates 4 to 8 blocks, so no flip comes close to negating none or all.
_GENERATORS = np.hstack([np.eye(5), 1 - np.eye(5)])
HALF_FLIPS = 1 - 2 * (np.array(list(product((0, 1), repeat=5))) @ _GENERATORS % 2)
FLIPS = len(HALF_FLIPS) ** 2
_WORD_PAIRS = (len(HALF_FLIPS), len(HALF_FLIPS))
# The middle block is never negated, and each half counts half of it.
_HALF_SIGNS = np.vstack([HALF_FLIPS.T, np.full(len(HALF_FLIPS), 0.5)]).copy("C")

# The least weight of a scale, as a share of the finest one's.
_LEAST_WEIGHT = 1 / 16
# The least variance that a feature is granted, as a share of that of independent terms.
_VARIANCE_FLOOR = 0.1


class BlockSums(NamedTuple):
    sums: Floats
    """[row, scale and feature, block]"""
    points: Floats
    """[row, block]"""
    weights: Floats
    """[row, scale and feature]. Each row's add up to 1."""


def feature_weights(scales: Integers | Floats) -> Floats:
    """Weights for `scales[row, scale]`. Each longer scale has fewer points, and half the weight."""
    shorter = ((scales[:, None] > 0) & (scales[:, None] < scales[..., None])).sum(axis=2)
    weights = (scales > 0) * np.maximum(0.5**shorter, _LEAST_WEIGHT)
    totals = len(FEATURES) * weights.sum(axis=1, keepdims=True)
    return np.repeat(weights / np.where(totals > 0, totals, 1), len(FEATURES), axis=1)


def flip_signs(blocks: BlockSums, statistics: Floats | None = None) -> Floats:
    """Each row's p-value, or NaN if it has no points.

    `statistics[row, flip]` is filled, if it is given. The first flip changes nothing.
    """
    sums, points, weights = blocks
    floors = _VARIANCE_FLOOR * np.maximum(points.sum(axis=1), 1)
    flips = np.empty(FLIPS) if statistics is None else statistics
    ranks = np.empty((2, len(sums)), np.int64)
    flip_blocks(sums, floors, weights, _HALF_SIGNS, flips.reshape(-1, *_WORD_PAIRS), ranks)
    p_values = _p_values(
        ranks, lambda rows: _t_test(sums[rows], points[rows], weights[rows], floors[rows])
    )
    return np.where(points.any(axis=1), p_values, np.nan)


def p_of_flips(statistics: Floats, bound: Floats) -> Floats:
    """p-values from `statistics[row, flip]`. `bound` is another test's, for below 1 / `FLIPS`."""
    ranks = np.empty((2, len(statistics)), np.int64)
    rank_flips(np.ascontiguousarray(statistics), ranks)
    return _p_values(ranks, lambda rows: bound[rows])


def _p_values(ranks: Integers, bound: Callable[[Flags], Floats]) -> Floats:
    """The share of flips that reach the observed statistic, or `bound` if none exceeds it.

    The result is a valid p-value, since both are and `bound` is used only below the least value
    that the flips can give.
    """
    reaching, exceeding = ranks
    p_values: Floats = reaching / FLIPS
    if (unbeaten := exceeding == 0).any():
        p_values[unbeaten] = np.minimum(p_values[unbeaten], bound(unbeaten))
    return p_values


def _t_test(sums: Floats, points: Floats, weights: Floats, floors: Floats) -> Floats:
    """Student's t of each feature between blocks, with a weighted Bonferroni correction."""
    used = np.maximum(np.count_nonzero(points, axis=1), 2)[:, None]
    totals, squares = sums.sum(axis=2), (sums * sums).sum(axis=2)
    variances = (used * squares - totals**2) / (used - 1)
    t = np.abs(totals) / np.sqrt(np.maximum(variances, floors[:, None]))
    largest = t.reshape(len(t), -1, len(FEATURES)).max(axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        scales = 2 * stdtr(used - 1, -largest) / weights[:, :: len(FEATURES)]
    return np.asarray(scales.min(axis=1))
