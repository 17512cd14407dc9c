"""Arithmetic on blocks of time, between which errors are taken. Arrays begin [lag, block]."""

import numpy as np

from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Floats

_DISTANCES = np.abs(np.subtract.outer(np.arange(BLOCKS), np.arange(BLOCKS)))
APART = 1.0 * (_DISTANCES > 1)
"""Which blocks do not touch. Their noise is taken to be independent."""


def inner_products(blocks: Floats) -> Floats:
    """[lag, block, block]"""
    flat = blocks.reshape(*blocks.shape[:2], -1)
    return flat @ flat.mT


def residual_products(products: Floats, shares: Floats) -> Floats:
    """The inner products once each block's share of the total is taken out of it."""
    centring = np.eye(BLOCKS) - shares[:, :, None]
    return centring @ products @ centring.mT


def carry_over(residuals: Floats, shares: Floats) -> Floats:
    """The correlation of one block's noise with the next one's, as far as it is beyond chance.

    It is not 0 for a rhythm or a smooth signal whose memory nears the length of a block.
    """
    neighbours, own = residuals.diagonal(1, 1, 2), residuals.trace(axis1=1, axis2=2) + 1e-300
    chance = np.sqrt((neighbours**2).sum(axis=1))
    found = (neighbours.sum(axis=1) - chance / 2) / own + (shares**2).sum(axis=1)
    return np.clip(found, 0, 0.9)


def beyond(distances: Floats) -> Floats:
    """For each lag, which blocks lie further apart than this."""
    return 1.0 * (distances[:, None, None] < _DISTANCES)
