"""p-values for a whole system.

Reversing a block of time negates its asymmetry and leaves the whitening as it is. So in a
reversible system each block is as likely to have either sign, and the sum of their inner products
is compared with its distribution under random signs.
"""

import numpy as np
from scipy.special import chdtrc

from timearrow.analyses.multichannel.blocks import block_noise, inner_products
from timearrow.analyses.multichannel.channels import row_quantiles
from timearrow.analyses.multichannel.whitening import Covariances, Whitening
from timearrow.core.arrays import Floats

# The most that an entry's weight can grow, and the median square of a standard normal.
_LARGEST_WEIGHT, _MEDIAN_SQUARE = 10.0, 0.455
# A block counts as if it were no more than this many times the size of the median one.
_LARGEST_BLOCK = 2.0
# Beyond this, a chi-squared distribution is as good as normal.
_MOST_FREEDOM = 1e4


def sign_flip_p_values(blocks: Floats, shares: Floats, weights: Floats) -> Floats:
    """A p-value for each lag, from the whitened asymmetries [lag, block, component, component]."""
    products = inner_products(blocks * np.sqrt(weights)[:, None])
    squares = products.diagonal(axis1=1, axis2=2)
    largest = _LARGEST_BLOCK**2 * row_quantiles(np.where(shares > 0, squares, np.nan), 0.5)
    factors = np.sqrt(np.fmin(largest[:, None] / squares, 1))
    products = products * factors[:, :, None] * factors[:, None]
    noise = block_noise(products, shares)
    products *= noise.independent
    # Under random signs the statistic's first three cumulants are known exactly. The chi-squared
    # distribution that shares them stands in for its 2^20 values.
    variance = 2 * (products**2).sum(axis=(1, 2))
    skewness = 8 * (products @ products * products).sum(axis=(1, 2)) / variance**1.5
    freedom = 8 / np.maximum(skewness, np.sqrt(8 / _MOST_FREEDOM)) ** 2
    z = products.sum(axis=(1, 2)) / np.sqrt(variance) / noise.inflation
    p_values = chdtrc(freedom, np.maximum(freedom + z * np.sqrt(2 * freedom), 0))
    return np.where(variance > 0, p_values, 1.0)


def coupling_weights(covariances: Covariances, whitening: Whitening) -> Floats:
    """More weight for the entries whose channels are coupled at all, which reversal leaves alone.

    A one-way coupling is half symmetric, so this finds a sparse network sooner.
    """
    covariance = whitening.of_sums @ covariances.of_steps @ whitening.of_sums.mT
    size, variances = covariance.shape[-1], np.diagonal(covariance, axis1=1, axis2=2)
    squares = covariance**2 / np.maximum(variances[:, :, None] * variances[:, None], 1e-300)
    squares[:, range(size), range(size)] = 0
    typical = np.sort(squares.reshape(len(squares), -1))[:, (size * size + size - 1) // 2]
    z_squared = _MEDIAN_SQUARE * squares / np.maximum(typical, 1e-12)[:, None, None]
    # After mixing, no entry belongs to two channels.
    trust = covariances.separateness[:, None, None] ** 4
    return np.minimum(1 + z_squared * trust, _LARGEST_WEIGHT)


def simes(p_values: Floats, weights: Floats) -> float:
    """One p-value against all the hypotheses, by the weighted Simes test. NaN is left out."""
    order = np.argsort(p_values)[: np.count_nonzero(p_values == p_values)]
    if not len(order):
        return np.nan
    reached = weights[order].cumsum()
    return float(rounded((p_values[order] * reached[-1] / reached).min()))


def rounded(p_values: Floats) -> Floats:
    """Rounded to 20 bits, so that the order in which the samples were added cannot show."""
    fractions, exponents = np.frexp(p_values)
    return np.ldexp(np.rint(fractions * 2**20), exponents - 20)
