"""Quick products with a wide matrix whose rows are a few sines with smooth envelopes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from timearrow.core.arrays import Floats

_MOST_BLOCK_COLUMNS = 160
# Directions that hold less than this share of the strongest one's energy are dropped.
_NEGLIGIBLE_ENERGY = 1e-12


@dataclass(frozen=True)
class BlockLowRank:
    """Over any short block of columns, all rows lie in the span of the same few vectors.

    The two factors are a fraction of the matrix' size, so that they stay in the processor's cache.
    """

    vectors: Floats
    """[column in a block, vector]"""
    weights: Floats
    """[row, block and vector]"""

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        rows, columns = matrix.shape
        width = max(k for k in range(1, _MOST_BLOCK_COLUMNS + 1) if columns % k == 0)
        blocks = matrix.reshape(-1, width)
        energies, vectors = np.linalg.eigh(blocks.T @ blocks)
        vectors = vectors[:, energies >= _NEGLIGIBLE_ENERGY * energies[-1]].copy()
        return cls(vectors, (blocks @ vectors).reshape(rows, -1))

    def project(self, signals: Floats) -> Floats:
        """`signals @ matrix.T`"""
        blocks = signals.reshape(-1, len(self.vectors)) @ self.vectors
        return blocks.reshape(len(signals), -1) @ self.weights.T

    def combine(self, amounts: Floats) -> Floats:
        """`amounts @ matrix`"""
        blocks = (amounts @ self.weights).reshape(-1, self.vectors.shape[1])
        return (blocks @ self.vectors.T).reshape(len(amounts), -1)
