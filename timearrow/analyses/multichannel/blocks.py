"""Arithmetic on blocks of time, whose scatter gives the errors. Arrays begin [lag, block]."""

from typing import NamedTuple

import numpy as np

from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Floats

_IDENTITY = np.eye(BLOCKS)
_DISTANCES = np.abs(np.subtract.outer(np.arange(BLOCKS), np.arange(BLOCKS)))
APART = 1.0 * (_DISTANCES > 1)
"""Which blocks do not touch."""
# What two blocks may still share, in standard deviations of their inner product.
_SHARED_NOISE = 0.1
_LARGEST_CORRELATION = 0.8


def inner_products(blocks: Floats) -> Floats:
    """[lag, block, block]"""
    flat = blocks.reshape(*blocks.shape[:2], -1)
    return flat @ flat.mT


def variance_inflation(correlation: Floats) -> Floats:
    """The factor by which a correlation between neighbours adds to the variance of a sum."""
    correlation = np.minimum(correlation, _LARGEST_CORRELATION)
    return (1 + correlation) / (1 - correlation)


class BlockNoise(NamedTuple):
    """What is left of the blocks once each one's share of their total is taken out of it."""

    products: Floats
    """Its inner products, [lag, block, block], less the part that taking out the total adds."""
    energy: Floats
    """Its sum of squares."""
    inflation: Floats
    """Its `variance_inflation`."""
    independent: Floats
    """[lag, block, block]: 1 for two blocks that lie far enough apart to share no noise."""


def block_noise(products: Floats, shares: Floats) -> BlockNoise:
    """From the blocks' inner products and their shares of the samples.

    Neighbours are correlated for a rhythm or a smooth signal whose memory nears a block's length.
    """
    centring = _IDENTITY - shares[:, :, None]
    residuals = centring @ products @ centring.mT
    energy = residuals.trace(axis1=1, axis2=2) / (1 - np.vecdot(shares, shares)) + 1e-300
    residuals += shares[:, :, None] * (shares * energy[:, None])[:, None]

    neighbours = residuals.diagonal(1, 1, 2)
    total, chance = neighbours.sum(axis=1), np.sqrt(np.vecdot(neighbours, neighbours))
    correlation = np.maximum(np.abs(total) - chance / 2, 0) / energy
    correlation = np.minimum(correlation, _LARGEST_CORRELATION)
    positive = correlation * (total > 0)
    # Blocks d apart share correlation^d of their noise, or correlation / d² after a steep filter.
    # With many channels even a little outweighs the chance variation of their inner product.
    allowed = _SHARED_NOISE * np.sqrt((residuals**2 * APART).sum(axis=(1, 2))) / energy + 1e-300
    gap = np.fmax(np.log(allowed) / np.log(correlation + 1e-300), np.sqrt(positive / allowed))
    gap = np.fmax(np.fmin(gap, np.count_nonzero(shares, axis=1) // 3 + 1), 1)
    independent = 1.0 * (gap[:, None, None] < _DISTANCES)
    return BlockNoise(residuals, energy, variance_inflation(positive), independent)
