"""The test of irreversibility, from features summed in blocks of time.

For a reversible process each block's sums are as likely to have either sign. So the statistic is
compared with its values when whole blocks are negated. A row is a window or a series.
jobs/studies/irreversibility.py measures the test's size and power.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from timearrow.analyses.time_blocks import QUANTUM
from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.irreversibility.blocks import WORDS, flip_blocks, rank_flips

# Each half of the blocks takes the words of a linear code, the second half backwards. The flips
# then form a group, which makes the test exact, and reversal only reorders them. Every word but
# the first negates 4 to 8 blocks, so no flip comes close to negating none or all.
_GENERATORS = np.hstack([np.eye(5), 1 - np.eye(5)])
HALF_FLIPS = 1 - 2 * (np.array(list(product((0, 1), repeat=5))) @ _GENERATORS % 2)
FLIPS = WORDS**2
# The middle block is never negated, and each half counts half of it.
_HALF_SIGNS = np.vstack([HALF_FLIPS.T, np.full(WORDS, 0.5)]).copy("C")

# The least weight of a scale, as a share of the finest one's.
_LEAST_WEIGHT = 1 / 16
# The least variance that a feature is granted, as a share of that of independent terms.
_VARIANCE_FLOOR = 0.1

# A row has a test of all its scales together, and then one of each alone.
TOGETHER, ALONE = 0, slice(1, None)


class BlockSums(NamedTuple):
    sums: Floats
    """[row, scale, feature, block]"""
    points: Floats
    """[row, block]"""
    weights: Floats
    """[row, scale]. Each row's add up to 1."""


def scale_weights(scales: Integers | Floats) -> Floats:
    """Weights for `scales[row, scale]`. Each longer scale has fewer points, and half the weight."""
    shorter = ((scales[:, None] > 0) & (scales[:, None] < scales[..., None])).sum(axis=2)
    weights = (scales > 0) * np.maximum(0.5**shorter, _LEAST_WEIGHT)
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals > 0, totals, 1))


def flip_signs(blocks: BlockSums, statistics: Floats | None = None) -> Floats:
    """[row, test]: the p-values, or NaN for a row that has no points.

    `statistics[row, flip]` is filled for all scales together, if it is given, and its rows can be
    added. The first flip changes nothing.
    """
    sums, points, weights = blocks
    floors = _VARIANCE_FLOOR * np.maximum(points.sum(axis=1), 1)
    flips = np.empty((0, FLIPS)) if statistics is None else statistics
    moments = np.empty((2, *sums.shape[:3]))
    ranks = np.empty((2, len(sums), 1 + sums.shape[1]), np.int64)
    flip_blocks(sums, floors, weights, _HALF_SIGNS, QUANTUM, moments, flips, ranks)

    unbeaten, tails = ranks[1] == 0, np.ones(weights.shape)
    rows, scales = np.nonzero(unbeaten[:, ALONE] | unbeaten[:, TOGETHER, None])
    used = np.count_nonzero(points, axis=1)
    tails[rows, scales] = _t_test(moments[:, rows, scales], used[rows], floors[rows])
    with np.errstate(divide="ignore", invalid="ignore"):
        bounds = np.column_stack([(tails / weights).min(axis=1), tails])
    return np.where(used[:, None] > 0, _p_values(ranks, bounds), np.nan)


def p_of_flips(statistics: Floats, bounds: Floats) -> Floats:
    """p-values from `statistics[row, flip]`. `bounds` are another test's, for below 1 / `FLIPS`."""
    ranks = np.empty((2, len(statistics)), np.int64)
    rank_flips(np.ascontiguousarray(statistics), ranks)
    return _p_values(ranks, bounds)


def _p_values(ranks: Integers, bounds: Floats) -> Floats:
    """The share of flips that reach the observed statistic, or its bound if none exceeds it.

    The result is a valid p-value, since both are and a bound is used only below the least value
    that the flips can give.
    """
    reaching, exceeding = ranks
    return np.where(exceeding == 0, np.minimum(reaching / FLIPS, bounds), reaching / FLIPS)


def _t_test(moments: Floats, blocks: Integers, floors: Floats) -> Floats:
    """Student's t of each feature between blocks, with Bonferroni's correction over features."""
    totals, squares = moments.mT.copy()
    blocks = np.maximum(blocks, 2)
    variances = (blocks * squares - totals**2) / (blocks - 1)
    largest = np.sqrt((totals**2 / np.maximum(variances, floors)).max(axis=0))
    return np.asarray(2 * len(totals) * stdtr(blocks - 1, -largest))
