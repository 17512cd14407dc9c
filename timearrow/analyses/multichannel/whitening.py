"""The asymmetry of the lagged covariance, in coordinates that no mixing of the channels changes.

At lag k let u = x[t+k] + x[t] and v = x[t+k] - x[t]. Reversal keeps u and negates v, so they are
uncorrelated in a reversible system. Their covariance is the lagged covariance less its transpose,
apart from a symmetric term that telescopes. Once u and v are whitened, its singular values are
their canonical correlations.
"""

from typing import NamedTuple

import numpy as np

from timearrow.core.arrays import Floats, Integers

# With fewer pairs of samples than this for each dimension, only the leading ones are kept.
SAMPLES_A_COMPONENT = 5
# Less variance than this, as a share of all channels' together, is rounding error.
_RANK_TOLERANCE = 1e-13


class Whitening(NamedTuple):
    """The first axis of each field is the lag."""

    of_sums: Floats
    """[lag, component, channel], as is `of_steps`. They whiten u and v."""
    of_steps: Floats
    components: Integers
    step_covariance: Floats
    """Of v, once it is transformed like u."""
    separateness: Floats
    """1 if the channels' steps are uncorrelated, about 0.4 after random mixing, less for EEG."""

    def apply(self, asymmetries: Floats) -> Floats:
        """To an array [lag, block, channel, channel]."""
        return self.of_sums[:, None] @ asymmetries @ self.of_steps.mT[:, None]


def whitening(squares: Floats, lagged: Floats, samples: Floats) -> Whitening:
    """From the centred sums of x[t] x[t]' + x[t+k] x[t+k]' and of x[t] x[t+k]', for each lag."""
    size, symmetric = squares.shape[-1], lagged + lagged.mT
    variances = np.diagonal(squares, axis1=1, axis2=2)
    scales = _inverse_root(variances, _RANK_TOLERANCE * variances.max(axis=1, keepdims=True))
    covariances = np.array([squares + symmetric, squares - symmetric])
    values, vectors = np.linalg.eigh(covariances * scales[:, :, None] * scales[:, None])

    most = np.clip(samples // SAMPLES_A_COMPONENT, 1, size).astype(np.int64)
    weights = _inverse_root(values, _RANK_TOLERANCE * size)
    weights *= np.arange(size, 0, -1) <= most[:, None]
    maps = (vectors * weights[:, :, None]).mT
    # Turned back towards the channels, so that a coupling of two of them stays in one entry.
    maps = vectors @ maps if most.max() == size else maps[:, :, -most.max() :]
    of_sums, of_steps = maps * scales[:, None]
    components = np.count_nonzero(weights, axis=2).min(axis=0)
    step_covariance = of_sums @ covariances[1] @ of_sums.mT
    # The geometric mean of the eigenvalues over their arithmetic mean.
    spectrum = np.maximum(values[1], _RANK_TOLERANCE)
    separateness = np.exp(np.log(spectrum).mean(axis=1)) / spectrum.mean(axis=1)
    return Whitening(of_sums, of_steps, components, step_covariance, separateness)


def _inverse_root(values: Floats, floor: Floats | float) -> Floats:
    return np.where(values > floor, values, np.inf) ** -0.5
