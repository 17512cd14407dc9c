"""Folds that keep the windows of one moment together, since those are not independent."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from timearrow.core.arrays import Floats, Integers


class Fold(NamedTuple):
    training: Integers
    held_out: Integers


@dataclass(frozen=True)
class WindowTimes:
    """When each window was recorded, on an axis of its recording's own."""

    recording: Integers
    """Numbered from 0."""
    start: Floats
    stop: Floats
    """The last instant that a window holds."""

    def __len__(self) -> int:
        return len(self.start)

    @property
    def moment_count(self) -> int:
        return len(set(zip(self.recording.tolist(), self.start.tolist(), strict=True)))

    def take(self, rows: Integers) -> Self:
        return type(self)(self.recording[rows], self.start[rows], self.stop[rows])

    def blocks(self, count: int) -> Integers:
        """Cut each recording's time into about equally full blocks, numbered below `count`."""
        _, rank = np.unique(self.start, return_inverse=True)
        keys = self.recording * len(self) + rank
        ordered = np.sort(keys)
        first, last = np.searchsorted(ordered, (self.recording + np.c_[:2]) * len(self))
        middle = (np.searchsorted(ordered, keys) + np.searchsorted(ordered, keys, "right")) / 2
        return np.asarray((middle - first) / (last - first) * count, np.int64)

    def folds_by_time(self, count: int) -> Iterator[Fold]:
        """Hold out a block of every recording in turn. What overlaps it is not trained on."""
        # Rotated, so that recordings of a single moment do not all fall in one fold.
        _, turn = np.unique(self.recording, return_inverse=True)
        folds = (self.blocks(count) + turn) % count
        for fold in np.unique(folds):
            held = np.flatnonzero(folds == fold)
            begins, ends = np.full(turn.max() + 1, np.inf), np.full(turn.max() + 1, -np.inf)
            np.minimum.at(begins, turn[held], self.start[held])
            np.maximum.at(ends, turn[held], self.stop[held])
            yield Fold(np.flatnonzero((self.stop < begins[turn]) | (self.start > ends[turn])), held)

    def folds_by_recording(self, count: int) -> Iterator[Fold]:
        """Hold out each recording in turn, or several at once if there are more than `count`."""
        folds = np.unique(self.recording, return_inverse=True)[1] % count
        for fold in range(folds.max() + 1):
            yield Fold(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
