"""Gaussian entropy production, with no bias from the amount of data, and its 95% interval.

It is the sum of 2r² / (1 - r²) over the canonical correlations r of whitening.py. Squaring their
estimates would add the square of their noise, so only blocks that do not touch are multiplied.
jobs/studies/multichannel.py measures the bias and the coverage.
"""

from typing import NamedTuple

import numpy as np

from timearrow.analyses.multichannel.blocks import (
    APART,
    carry_over,
    inner_products,
    residual_products,
)
from timearrow.analyses.multichannel.whitening import Whitening
from timearrow.analyses.time_blocks import BLOCKS, margin_factor
from timearrow.core.arrays import Floats, Integers

_LARGEST_SQUARE = 0.9999
_LARGEST_LEVERAGE = 0.4
_HALVES = slice(0, BLOCKS // 2), slice(BLOCKS // 2 + 1, BLOCKS)


class Estimate(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def entropy_production(blocks: Floats, shares: Floats, whitening: Whitening) -> Estimate:
    """For each lag, from the blocks' whitened asymmetries and their shares of the samples."""
    products, weights = inner_products(blocks), shares[:, :, None] * shares[:, None] * APART
    squares = (products * APART).sum(axis=(1, 2)) / weights.sum(axis=(1, 2))
    noise, null_variance, slope = _variance(products, shares, squares)

    # r² / (1 - r²) = r² + r⁴ + r⁶ / (1 - r²)
    first, second = (_unbiased_square(blocks[:, half], weights[:, half, half]) for half in _HALVES)
    further = (first * second).sum(axis=(1, 2)) + _beyond_fourth(blocks, squares, whitening)
    gain = 1 + np.maximum(further, 0) / (np.abs(squares) + 2 * np.sqrt(null_variance) + 1e-300)
    below, above = _margins(squares, null_variance, slope, (shares > 0).sum(axis=1))
    # Each block has a part in the two covariances that whiten it, and so comes out too small.
    leverage = np.minimum(noise / np.maximum(whitening.components, 1), _LARGEST_LEVERAGE)
    factor = 2 / (1 - leverage) ** 2
    value = factor * (squares + further)
    return Estimate(value, value - factor * gain * below, value + factor * gain * above)


def _unbiased_square(blocks: Floats, weights: Floats) -> Floats:
    """M M' for the whole recording's asymmetry M, from those of some blocks."""
    count = blocks.shape[1]
    others = (APART[:count, :count] @ blocks.reshape(len(blocks), count, -1)).reshape(blocks.shape)
    total = np.maximum(weights.sum(axis=(1, 2)), 1e-300)
    return (blocks @ others.mT).sum(axis=1) / total[:, None, None]


def _beyond_fourth(blocks: Floats, squares: Floats, whitening: Whitening) -> Floats:
    """The last term matters only for large correlations, which stand clear of the noise."""
    whole = blocks.sum(axis=1)
    plain = np.linalg.eigvalsh(whole @ whole.mT)
    noise = (np.maximum(plain.sum(axis=1) - squares, 0) / np.maximum(whitening.components, 1))[
        :, None
    ]
    # Noise of mean square c reaches up to 4c, and lifts a small r² above that by about 2c.
    large = np.where(plain > 4 * noise, (plain - 2 * noise) / (1 - 2 * noise), 0)
    large = np.clip(large, 0, _LARGEST_SQUARE)
    return (large**3 / (1 - large)).sum(axis=1)


def _variance(products: Floats, shares: Floats, squares: Floats) -> tuple[Floats, ...]:
    """The noise's sum of squares, a and b. The estimate's variance is a + b times the truth."""
    residuals, weights = residual_products(products, shares), shares[:, :, None] * shares[:, None]
    covered = (weights * APART).sum(axis=(1, 2))
    kept = 1 - (shares**2).sum(axis=1)
    noise = np.trace(residuals, axis1=1, axis2=2) / kept
    # Centring leaves every two blocks slightly opposed.
    null = 2 * ((residuals + weights * noise[:, None, None]) ** 2 * APART).sum(axis=(1, 2))
    null = null / (covered * kept) ** 2 + 1e-300

    rows, row_weights = (products * APART).sum(axis=2), (weights * APART).sum(axis=2)
    shifts = 2 * (rows - squares[:, None] * row_weights) / (covered[:, None] - 2 * row_weights)
    along_signal = np.maximum((shifts**2).sum(axis=1) * kept - 2 * null, 0)
    # The jackknife gives b only where the signal shows. Elsewhere it is that of even noise.
    prior, even = np.sqrt(null), 2 * null / (noise + 1e-300)
    slope = (along_signal + even * prior) / (np.maximum(squares, 0) + prior)
    inflation = 1 + 2 * carry_over(residuals, shares)
    return noise, null * inflation**2, slope * inflation


def _margins(value: Floats, null: Floats, slope: Floats, blocks: Integers) -> tuple[Floats, Floats]:
    """How far the true value can lie below and above, with its own variance, as in Wilson's."""
    t_squared = margin_factor(blocks - 1) ** 2
    least, lean = np.sqrt(t_squared * null), t_squared * slope / 2
    reach = np.sqrt(np.maximum(lean**2 + t_squared * (null + slope * value), 0))
    return np.where(value > least, reach - lean, least), np.maximum(reach + lean, least)
