"""The effect size: the weighted mean square of the features' means.

Squaring a mean would add its noise. So the estimate multiplies the sums of blocks of time that lie
far enough apart for their noise to be independent.

It leaves out the products of the first blocks with the last: even in a reversible process the terms
at a window's two edges have equal and opposite means.
"""

from functools import cache

import numpy as np

from timearrow.analyses.irreversibility.sign_flips import BlockSums
from timearrow.analyses.time_blocks import BLOCKS, margin_factor
from timearrow.core.arrays import Columns, Floats
from timearrow.kernels.irreversibility.blocks import WORDS, distant_products

# The share of the time that must lie between two blocks of a single window.
_GAP_IN_WINDOW = 4 / BLOCKS
# How many of a window's blocks, at each end, its edge can affect.
_EDGE_BLOCKS = 4
# Blocks of a longer series must lie in different windows, unless that is over this share of it.
_WIDEST_GAP = 1 / 3
# A series is as good as a single window if one covers this share of it.
_SINGLE_WINDOW = 0.9


def block_products(blocks: BlockSums, window_shares: Floats) -> Floats:
    """[row, test, sums or points, block]: each block's products with the blocks far from it.

    The ratio of the two totals is the effect size, and rows can be added. `window_shares` says how
    much of each row's time its longest window covers.
    """
    sums, points, weights = blocks
    shares = np.where(
        window_shares > _SINGLE_WINDOW, _GAP_IN_WINDOW, np.minimum(window_shares, _WIDEST_GAP)
    )
    gaps = np.maximum(np.ceil((shares * np.count_nonzero(points, axis=1)).round(6)), 1).astype(int)
    ends = np.ceil((_EDGE_BLOCKS * np.minimum(window_shares, 1)).round(6)).astype(int)
    products = np.empty((len(sums), 1 + sums.shape[1], 2, BLOCKS))
    rules = gaps * (_EDGE_BLOCKS + 1) + ends
    distant_products(sums, points, weights, _are_distant(), rules, products)
    return products


@cache
def _are_distant() -> Floats:
    """[gap and number of blocks at each end, block, other block]: 1 if the two are multiplied."""
    gap, ends, block, other = np.ogrid[:BLOCKS, : _EDGE_BLOCKS + 1, :BLOCKS, :WORDS]
    first, last = np.minimum(block, other), np.maximum(block, other)
    are_ends = (first < ends) & (last >= BLOCKS - ends)
    return np.asarray((last - first > gap) & ~are_ends, float).reshape(-1, BLOCKS, WORDS)


def effect_size(products: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(products[:, 0].sum(axis=1) / products[:, 1].sum(axis=1))


def effect_columns(products: Floats) -> Columns:
    """The effect size and its 95% interval, by the jackknife over blocks."""
    effect, used = effect_size(products), products[:, 1] > 0
    blocks = used.sum(axis=1)
    without = products.sum(axis=2, keepdims=True) - 2 * products
    with np.errstate(invalid="ignore", divide="ignore"):
        shifts = without[:, 0] / without[:, 1] - effect[:, None]
        variance = (shifts**2).sum(axis=1, where=used) * (blocks - 1) / blocks
    margin = np.where(blocks > 4, margin_factor(blocks - 1) * np.sqrt(variance), np.nan)
    return {
        "irreversibility": effect,
        "irreversibility_low": effect - margin,
        "irreversibility_high": effect + margin,
    }
