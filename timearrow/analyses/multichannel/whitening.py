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
_SAMPLES_A_COMPONENT = 5
LARGEST_LEVERAGE = 0.25
# Dropping components aims this far below that limit, so that one step is mostly enough.
_SHRINKAGE = 0.8
# Less variance than this, as a share of all channels' together, is rounding error.
_RANK_TOLERANCE = 1e-13


class Whitening(NamedTuple):
    """The first axis of each field is the lag."""

    of_sums: Floats
    """[lag, component, channel], as is `of_steps`. They whiten u and v."""
    of_steps: Floats
    components: Integers

    def apply(self, asymmetries: Floats) -> Floats:
        """Whiten an array [lag, block, channel, channel]."""
        return self.of_sums[:, None] @ asymmetries @ self.of_steps.mT[:, None]


class Covariances:
    """The covariances of u and of v at each lag, and their principal components."""

    def __init__(self, squares: Floats, lagged: Floats, samples: Floats) -> None:
        """From the centred sums of x[t] x[t]' + x[t+k] x[t+k]' and of x[t] x[t+k]'."""
        size, symmetric = squares.shape[-1], lagged + lagged.mT
        variances = squares.diagonal(axis1=1, axis2=2)
        floor = _RANK_TOLERANCE * variances.max(axis=1, keepdims=True)
        self._scales = _inverse_root(variances, floor)[:, None]
        both = np.array([squares + symmetric, squares - symmetric])
        self.of_steps: Floats = both[1]
        self._values, self._vectors = np.linalg.eigh(both * self._scales * self._scales.mT)
        self._weights = _inverse_root(self._values, _RANK_TOLERANCE * size)
        self.ranks: Integers = np.count_nonzero(self._weights, axis=2).min(axis=0)
        self.most_components = np.clip(samples // _SAMPLES_A_COMPONENT, 1, size).astype(np.int64)

    @property
    def separateness(self) -> Floats:
        """1 if the channels' steps are uncorrelated, 0.4 after random mixing, less for EEG."""
        spectrum = np.maximum(self._values[1], _RANK_TOLERANCE)
        return np.exp(np.log(spectrum).mean(axis=1)) / spectrum.mean(axis=1)

    def whitening(self, most: Integers) -> Whitening:
        """The whitening that keeps only so many of the leading components."""
        size, kept = self._values.shape[-1], most.max()
        weights = self._weights * (np.arange(size, 0, -1) <= most[:, None])
        maps = (self._vectors * weights[:, :, None]).mT
        # Turned back towards the channels, so that a coupling of two of them stays in one entry.
        maps = self._vectors @ maps if kept == size else maps[:, :, -kept:]
        of_sums, of_steps = maps * self._scales
        return Whitening(of_sums, of_steps, np.minimum(self.ranks, most))


def whitened(covariances: Covariances, asymmetries: Floats) -> tuple[Whitening, Floats]:
    """The whitening with as many components as the samples can bear, and the blocks after it.

    A slow or band-passed signal has fewer independent samples than it seems. The leverage shows
    that: the blocks' sum of squares for each component, about components / independent samples.
    """
    most = covariances.most_components
    while True:
        whitening = covariances.whitening(most)
        blocks, components = whitening.apply(asymmetries), whitening.components
        flat = blocks.reshape(len(blocks), -1)
        leverage = np.vecdot(flat, flat) / components
        if not (too_many := (leverage > LARGEST_LEVERAGE) & (components > 2)).any():
            return whitening, blocks
        fewer = components * _SHRINKAGE * np.fmax(LARGEST_LEVERAGE / leverage, 0.25)
        most = np.where(too_many, np.fmax(fewer, 2), most).astype(np.int64)


def _inverse_root(values: Floats, floor: Floats | float) -> Floats:
    return np.where(values > floor, values, np.inf) ** -0.5
