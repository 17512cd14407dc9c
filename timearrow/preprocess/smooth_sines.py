"""Quick products with waves that are each a sine times a polynomial.

Within a short block of time, the polynomials are interpolated from a few nodes. So the products
with the samples take one small matrix, which is the same for every block and every degree.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray

from timearrow.core.arrays import Floats

# These follow a polynomial of degree 11 to within 1e-7.
_BLOCKS, _NODES = 16, chebpts1(8)
_FROM_NODES = np.linalg.inv(chebvander(_NODES, len(_NODES) - 1))


@dataclass(frozen=True)
class SmoothSines:
    """Its waves are ordered by degree, then by frequency, and then as cosine and sine.

    Each frame has products of its own, so its rounding does not depend on the others.
    """

    carriers: Floats
    """[time in a block, node and frequency and cosine or sine], weighted for the node."""
    turns: NDArray[np.complex128]
    """[block and node and frequency]: the phase at the start of the block."""
    envelopes: Floats
    """[block and node, degree]"""
    length: int
    """That of a frame, once it is padded to whole blocks."""

    @classmethod
    def of(cls, radians: Floats, degree: int, size: int) -> Self:
        """For sines that turn by so many `radians` a sample, in frames of `size` samples."""
        width = -(-size // _BLOCKS)
        times, starts = np.arange(width), np.arange(0, size, width)
        weights = chebvander((2 * times + 1) / width - 1, len(_NODES) - 1) @ _FROM_NODES
        carriers = weights[:, :, None] * np.exp(1j * np.outer(times, radians))[:, None]
        turns = np.exp(1j * np.outer(starts.repeat(len(_NODES)), radians))
        nodes = np.add.outer(starts, ((_NODES + 1) * width - 1) / 2).ravel()
        envelopes = np.ascontiguousarray(legvander(2 * nodes / (size - 1) - 1, degree))
        flat = carriers.reshape(width, -1).view(np.float64)
        return cls(flat, turns.ravel(), envelopes, len(starts) * width)

    def project(self, frames: Floats) -> Floats:
        """[frame, wave]: the inner products with `frames[frame, time]`."""
        count = len(frames)
        at_nodes = frames.reshape(count, -1, len(self.carriers)) @ self.carriers
        turned = at_nodes.reshape(count, -1).view(np.complex128)
        turned *= self.turns
        products = self.envelopes.T @ at_nodes.reshape(count, len(self.envelopes), -1)
        return products.reshape(count, -1)

    def combine(self, amounts: Floats) -> Floats:
        """[frame, time]: the sums of so much of each wave."""
        count = len(amounts)
        at_nodes = self.envelopes @ amounts.reshape(count, self.envelopes.shape[1], -1)
        turned = at_nodes.reshape(count, -1).view(np.complex128)
        turned *= self.turns.conj()
        blocks = at_nodes.reshape(count, -1, self.carriers.shape[1]) @ self.carriers.T
        return blocks.reshape(count, -1)
