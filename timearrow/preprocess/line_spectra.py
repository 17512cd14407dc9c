"""Spectra of a few frames of each series, in which sharp lines stand out from the noise."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers

# The level of the noise is that of the bins on one side of a line: from this far away, so many.
NEAR, SIDE = 3, 16
# Below this bin a line is no more than a trend.
LOWEST_BIN = 4


class LineSpectra(NamedTuple):
    transforms: NDArray[np.complex128]
    """[series, frame, bin], under Hann's taper."""
    power: Floats
    """[series, bin], summed over the frames."""
    heights: Floats
    """The logarithm of that over the level of the noise."""

    @classmethod
    def of(cls, frames: Floats) -> Self:
        """From `frames[series, frame, time]`, which it overwrites."""
        frames -= frames.mean(axis=2, keepdims=True)
        frames *= _taper(frames.shape[2])
        parts = (transforms := np.fft.rfft(frames)).view(float)
        squares = np.einsum("sfk,sfk->sk", parts, parts)
        power = squares[:, ::2] + squares[:, 1::2]
        return cls(transforms, power, _over_noise(power))

    @property
    def frames(self) -> int:
        return int(self.transforms.shape[1])

    @property
    def size(self) -> int:
        """The points in a frame."""
        return 2 * (int(self.power.shape[1]) - 1)

    def around(self, series: Integers, bins: Integers, shifts: Integers) -> Floats:
        """[line, shift]: the power beside some lines. The spectrum is mirrored at its ends."""
        top = self.size // 2
        return self.power[series[:, None], top - np.abs(top - np.abs(bins[:, None] + shifts))]


def aliased(frequencies: Floats) -> Floats:
    """What sampling makes of these frequencies, in cycles a sample."""
    return np.abs(frequencies - np.rint(frequencies))


def _over_noise(power: Floats) -> Floats:
    """The logarithm of each bin's power over that of its higher side, so that no edge is a line."""
    reach, bins = NEAR + SIDE - 1, power.shape[1]
    levels = np.empty((len(power), bins + 2 * reach), np.float32)
    own = levels[:, reach:-reach]
    np.divide(power, power.max(axis=1, keepdims=True), out=own, casting="same_kind")
    np.log(own + np.float32(1e-20), out=own)
    levels[:, : reach + 1], levels[:, -reach:] = own[:, 1:2], own[:, -2 : -reach - 2 : -1]
    sides, width = levels, 1
    while width < SIDE:
        sides, width = sides[:, :-width] + sides[:, width:], 2 * width
    return np.asarray(own - np.maximum(sides[:, :bins], sides[:, -bins:]) / SIDE)


@lru_cache(maxsize=8)
def _taper(size: int) -> Floats:
    return np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
