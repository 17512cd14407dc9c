"""Gaussian entropy production, with no bias from the amount of data, and its 95% interval.

It is the sum of 2r² / (1 - r²) over the canonical correlations r of whitening.py. Squaring their
estimates would add the square of their noise, so only blocks that do not touch are multiplied.
jobs/studies/multichannel.py measures the bias and the coverage.
"""

from typing import NamedTuple

import numpy as np

from timearrow.analyses.multichannel.blocks import APART, BlockNoise, block_noise, inner_products
from timearrow.analyses.multichannel.whitening import LARGEST_LEVERAGE, Whitening
from timearrow.analyses.time_blocks import BLOCKS, margin_factor
from timearrow.core.arrays import Floats, Integers

_LARGEST_SQUARE = 0.9999
_HALVES = slice(0, BLOCKS // 2), slice(BLOCKS // 2 + 1, BLOCKS)


class Estimate(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def entropy_production(blocks: Floats, shares: Floats, whitening: Whitening) -> Estimate:
    """Estimate each lag's from the blocks' whitened asymmetries and shares of the samples."""
    products, weights = inner_products(blocks), shares[:, :, None] * shares[:, None]
    noise = block_noise(products, shares)
    squares = (products * noise.independent).sum(axis=(1, 2))
    squares /= (weights * noise.independent).sum(axis=(1, 2))
    null_variance, slope = _variance(products, shares, squares, noise)

    # r² / (1 - r²) = r² + r⁴ + r⁶ / (1 - r²)
    first, second = (_unbiased_square(blocks[:, half], weights[:, half, half]) for half in _HALVES)
    further = (first * second).sum(axis=(1, 2))
    further += _beyond_fourth(blocks, squares, np.sqrt(null_variance), whitening)
    gain = 1 + np.maximum(further, 0) / (np.abs(squares) + 2 * np.sqrt(null_variance) + 1e-300)
    below, above = _margins(squares, null_variance, slope, (shares > 0).sum(axis=1))
    # Each block has a part in the two covariances that whiten it, and so comes out too small.
    leverage = np.minimum(noise.energy / np.maximum(whitening.components, 1), LARGEST_LEVERAGE)
    factor = 2 / (1 - leverage) ** 2
    value = factor * (squares + further)
    return Estimate(value, value - factor * gain * below, value + factor * gain * above)


def _unbiased_square(blocks: Floats, weights: Floats) -> Floats:
    """M'M for the whole recording's asymmetry M, from those of some blocks."""
    count = blocks.shape[1]
    apart = APART[:count, :count]
    others = (apart @ blocks.reshape(len(blocks), count, -1)).reshape(blocks.shape)
    total = np.maximum((weights * apart).sum(axis=(1, 2)), 1e-300)
    stacked = [each.reshape(len(blocks), -1, blocks.shape[-1]) for each in (blocks, others)]
    return stacked[0].mT @ stacked[1] / total[:, None, None]


def _beyond_fourth(blocks: Floats, squares: Floats, error: Floats, whitening: Whitening) -> Floats:
    """The sum of r⁶ / (1 - r²). It matters only for large r, which stand clear of the noise."""
    # No r² is larger than the part of their sum that is beyond doubt.
    largest = np.fmin(np.fmax(squares - 3 * error, 0), _LARGEST_SQUARE)[:, None]
    if not largest.any():
        return np.zeros(len(blocks))
    whole = blocks.sum(axis=1)
    plain = np.linalg.eigvalsh(whole @ whole.mT)
    noise = np.maximum(plain.sum(axis=1) - squares, 0) / np.maximum(whitening.components, 1)
    noise = noise[:, None]
    # Noise of mean square c reaches up to 4c, and lifts a small r² above that by about 2c.
    large = np.where(plain > 4 * noise, (plain - 2 * noise) / (1 - 2 * noise), 0)
    large = np.clip(large, 0, largest)
    return (large**3 / (1 - large)).sum(axis=1)


def _variance(
    products: Floats, shares: Floats, squares: Floats, noise: BlockNoise
) -> tuple[Floats, Floats]:
    """The variance of `squares` is a + b times its true value. Returns a and b."""
    rows = np.vecdot(products, noise.independent)
    row_weights = shares * np.vecdot(shares[:, None], noise.independent)
    covered, kept = row_weights.sum(axis=1), 1 - np.vecdot(shares, shares)
    null = 2 * (noise.products**2 * noise.independent).sum(axis=(1, 2))
    null = null / (covered * kept) ** 2 + 1e-300

    shifts = 2 * (rows - squares[:, None] * row_weights) / (covered[:, None] - 2 * row_weights)
    along_signal = np.maximum(np.vecdot(shifts, shifts) * kept - 2 * null, 0)
    # The jackknife gives b only where the signal shows. Elsewhere it is that of even noise.
    prior, even = np.sqrt(null), 2 * null / noise.energy
    slope = (along_signal + even * prior) / (np.maximum(squares, 0) + prior)
    return null * noise.inflation**2, slope * noise.inflation


def _margins(value: Floats, null: Floats, slope: Floats, blocks: Integers) -> tuple[Floats, Floats]:
    """The interval's reach below and above. As in Wilson's, the variance is the true value's."""
    t_squared = margin_factor(blocks - 1) ** 2
    least, lean = np.sqrt(t_squared * null), t_squared * slope / 2
    reach = np.sqrt(np.maximum(lean**2 + t_squared * (null + slope * value), 0))
    return np.where(value > least, reach - lean, least), np.maximum(reach + lean, least)
