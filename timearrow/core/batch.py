"""Windows of any lengths, held the way the kernels take them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.spans import offsets_of


@dataclass(frozen=True)
class Batch:
    """Window i is `values[..., offsets[i] : offsets[i + 1]]`."""

    values: Floats
    offsets: Integers

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Integers:
        return self.offsets[1:] - self.offsets[:-1]

    def peak_to_peak(self) -> Floats:
        """Each window's largest value less its smallest, or 0 if it has no values."""
        sizes, filled = np.zeros(len(self)), self.lengths > 0
        values, starts = self.values, self.offsets[:-1][filled]
        with np.errstate(over="ignore"):
            sizes[filled] = np.maximum.reduceat(values, starts) - np.minimum.reduceat(
                values, starts
            )
        return sizes

    def select(self, wanted: Flags) -> Self:
        """The windows where `wanted` holds."""
        if wanted.all():
            return self
        values = np.compress(np.repeat(wanted, self.lengths), self.values, axis=-1)
        return type(self)(values, offsets_of(self.lengths[wanted]))

    def split(self, points: int, windows: int) -> Iterator[Self]:
        """Consecutive batches within both limits. A longer window is a batch by itself.

        An empty batch gives one empty batch, so that callers still get their columns.
        """
        first = 0
        while True:
            fitting = int(np.searchsorted(self.offsets, self.offsets[first] + points, "right")) - 1
            last = min(max(fitting, first + 1), first + windows, len(self))
            offsets = self.offsets[first : last + 1]
            yield type(self)(self.values[..., offsets[0] : offsets[-1]], offsets - offsets[0])
            first = last
            if first == len(self):
                return
