"""The test and the effect size of irreversibility, from features summed in blocks of time.

For a reversible process each block's sums are as likely to have either sign. So the statistic is
compared with its values when whole blocks are negated. Throughout, `sums` is indexed [row, scale,
feature, block] and `points` [row, block], where a row is a window or a series.
jobs/studies/irreversibility.py measures the test's size and power.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from timearrow.analyses.irreversibility.settings import FEATURES, SCALES
from timearrow.analyses.time_blocks import BLOCKS, margin_factor
from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.irreversibility.blocks import examine_blocks

# Each half of the blocks takes the words of a linear code, the second half backwards. The flips
# then form a group, which makes the test exact, and reversal only reorders them. Every word but
# the first negates 4 to 8 blocks, so no flip comes close to negating none or all.
_GENERATORS = np.hstack([np.eye(5), 1 - np.eye(5)])
HALF_FLIPS = 1 - 2 * (np.array(list(product((0, 1), repeat=5))) @ _GENERATORS % 2)
FLIPS = len(HALF_FLIPS) ** 2
# The middle block is never negated, and each half counts half of it.
_HALF_SIGNS = np.vstack([HALF_FLIPS.T, np.full(len(HALF_FLIPS), 0.5)]).copy("C")
_APART = 1.0 * (np.abs(np.subtract.outer(np.arange(BLOCKS), np.arange(BLOCKS))) > 1)

# A coarser scale has half as many independent points, and gets half the weight.
_SCALE_WEIGHTS = 1 / np.array(SCALES) / sum(len(FEATURES) / scale for scale in SCALES)
_WEIGHTS = np.repeat(_SCALE_WEIGHTS, len(FEATURES))
# Statistics this close are equal but for rounding.
_TIE = 1e-5
# The least variance that a feature is granted, as a share of that of independent terms.
_VARIANCE_FLOOR = 0.1


class SignFlips(NamedTuple):
    statistics: Floats
    """[row, flip]. The first flip changes nothing."""
    bound: Floats
    """A p-value from Student's t of each feature, with a weighted Bonferroni correction."""
    products: Floats
    """[row, sums or points, block]: each block's times those of the blocks that it does not touch.

    Such blocks share no noise, so the ratio of the two totals estimates the features' mean square.
    Rows can be added.
    """


def examine(sums: Floats, points: Floats) -> SignFlips:
    rows, total = len(sums), np.maximum(points.sum(axis=1), 1)
    sums, floors = sums.reshape(rows, len(_WEIGHTS), BLOCKS), _VARIANCE_FLOOR * total
    statistics = np.empty((rows, len(HALF_FLIPS), len(HALF_FLIPS)))
    moments, products = np.empty((2, rows, len(_WEIGHTS))), np.empty((rows, BLOCKS))
    examine_blocks(sums, floors, _WEIGHTS, _HALF_SIGNS, statistics, moments, products)
    pairs = points * (points[:, None] @ _APART)[:, 0]
    return SignFlips(
        statistics.reshape(rows, FLIPS),
        _tail_bound(moments, floors, np.count_nonzero(points, axis=1)),
        np.stack([products, pairs], axis=1) / total[:, None, None],
    )


def _tail_bound(moments: Floats, floors: Floats, used: Integers) -> Floats:
    (totals, squares), blocks = moments, np.maximum(used, 2)[:, None]
    variances = (blocks * squares - totals**2) / (blocks - 1)
    t = np.abs(totals) / np.sqrt(np.maximum(variances, floors[:, None]))
    largest = t.reshape(len(t), len(SCALES), len(FEATURES)).max(axis=2)
    return np.asarray((2 * stdtr(blocks - 1, -largest) / _SCALE_WEIGHTS).min(axis=1))


def p_value(statistics: Floats, bound: Floats) -> Floats:
    """The share of flips that reach the observed statistic, or `bound` if none exceeds it.

    Both are valid p-values and the second serves only below the first's floor, so this is too.
    """
    observed = statistics[:, 0]
    share = np.count_nonzero(statistics >= observed[:, None] * (1 - _TIE), axis=1) / FLIPS
    unbeaten = statistics.max(axis=1) <= observed * (1 + _TIE)
    return np.asarray(np.minimum(share, np.where(unbeaten, bound, 1.0)))


def effect_size(products: Floats) -> Floats:
    """The weighted mean square of the features' standardised means, from `SignFlips.products`."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(products[:, 0].sum(axis=1) / products[:, 1].sum(axis=1))


def effect_margin(products: Floats) -> Floats:
    """Half the width of the effect size's 95% interval, by the jackknife over blocks."""
    used = products[:, 1] > 0
    blocks = used.sum(axis=1)
    without = products.sum(axis=2, keepdims=True) - 2 * products
    with np.errstate(invalid="ignore", divide="ignore"):
        shifts = without[:, 0] / without[:, 1] - effect_size(products)[:, None]
        variance = (shifts**2).sum(axis=1, where=used) * (blocks - 1) / blocks
    return np.where(blocks > 4, margin_factor(blocks - 1) * np.sqrt(variance), np.nan)
