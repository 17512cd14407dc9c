"""Arithmetic on many half-open ranges of positions at once."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from timearrow.core.arrays import Flags, Integers


def no_ints() -> Integers:
    return np.empty(0, np.int64)


def offsets_of(lengths: Integers) -> Integers:
    """Where each length begins when all are laid end to end, and then where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def run_starts(values: NDArray[Any]) -> Integers:
    """The index at which each run of equal values begins."""
    return np.flatnonzero(np.concatenate([[len(values) > 0], values[1:] != values[:-1]]))


@dataclass(frozen=True)
class Spans:
    start: Integers = field(default_factory=no_ints)
    stop: Integers = field(default_factory=no_ints)

    @classmethod
    def one(cls, start: int, stop: int) -> Self:
        return cls(np.array([start]), np.array([stop]))

    @classmethod
    def between(cls, edges: Integers) -> Self:
        return cls(edges[:-1], edges[1:])

    @classmethod
    def where(cls, flags: Flags, first: int = 0) -> Self:
        """The runs of true flags, the first flag being at position `first`."""
        edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)) + first
        return cls(edges[::2], edges[1::2])

    @classmethod
    def chain(cls, parts: list[Self]) -> Self:
        return cls(
            np.concatenate([no_ints(), *(part.start for part in parts)]),
            np.concatenate([no_ints(), *(part.stop for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, index: Integers | Flags) -> "Spans":
        return Spans(self.start[index], self.stop[index])

    @property
    def lengths(self) -> Integers:
        return self.stop - self.start

    def pairs(self) -> list[tuple[int, int]]:
        return list(zip(self.start.tolist(), self.stop.tolist(), strict=True))

    def positions(self) -> Integers:
        """Every position of each span in turn."""
        offsets = offsets_of(self.lengths)
        return (self.start - offsets[:-1]).repeat(self.lengths) + np.arange(offsets[-1])

    def owners(self) -> Integers:
        """For each of `positions`, the index of its span."""
        return np.arange(len(self)).repeat(self.lengths)

    def merged(self, slack: int = 0) -> "Spans":
        """Sorted and disjoint, with spans no more than `slack` apart made into one."""
        if len(self) < 2:
            return self
        ordered = self[np.argsort(self.start, kind="stable")]
        reach = np.maximum.accumulate(ordered.stop)
        apart = ordered.start[1:] > reach[:-1] + slack
        return Spans(ordered.start[np.append(True, apart)], reach[np.append(apart, True)])

    def within(self, others: "Spans") -> tuple["Spans", Integers, Integers]:
        """The parts of these spans that lie in `others`, which must be sorted and disjoint.

        Also gives, for each part, the index of its span here and of its span in `others`.
        """
        first = others.stop.searchsorted(self.start, side="right")
        touched = Spans(first, np.maximum(first, others.start.searchsorted(self.stop)))
        mine, theirs = touched.owners(), touched.positions()
        parts = Spans(
            np.maximum(self.start[mine], others.start[theirs]),
            np.minimum(self.stop[mine], others.stop[theirs]),
        )
        filled = parts.lengths > 0
        return parts[filled], mine[filled], theirs[filled]

    def complement(self, size: int) -> "Spans":
        """What is left of 0 to `size`. An empty span leaves a cut."""
        merged = self.merged()
        return Spans(np.append(0, merged.stop), np.append(merged.start, size))
