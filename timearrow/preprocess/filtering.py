"""Applies a filter to any range of samples as it is read, and never across a break."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.spans import Spans
from timearrow.io.source import Samples, take
from timearrow.io.staging.paged_table import PagedTable

_PIECES = np.dtype(
    [("start", np.int64), ("stop", np.int64), ("filter", np.int64), ("backward", np.bool_)]
)
# This many samples from each end of a piece decide which way round it is filtered.
_END_POINTS = 32
_PIECES_AT_ONCE = 2**14


class Piece(NamedTuple):
    """One unbroken piece of a series, whose samples are counted from 0."""

    read: Callable[[int, int], Floats]
    length: int

    def padded(self, start: int, stop: int) -> Floats:
        """Beyond its ends the piece is continued by point reflection, which leaves no step."""
        before, after = max(-start, 0), max(stop - self.length, 0)
        # A reflection may need samples further inside than those that are asked for.
        low = max(min(start, self.length - 1 - after), 0)
        high = min(max(stop, before + 1), self.length)
        values = np.pad(self.read(low, high), (before, after), "reflect", reflect_type="odd")
        return values[start - low + before :][: stop - start]


class Filter(Protocol):
    """A filter must commute with reversal, or it could make a reversible process irreversible."""

    @property
    def block(self) -> int:
        """Output is computed in blocks of this length, each with the same arithmetic."""

    def __call__(self, piece: Piece, start: int, stop: int) -> Floats:
        """The filtered samples of whole blocks. The piece's last block may be short."""


@dataclass(frozen=True)
class Filtered:
    """Samples in which some pieces are filtered.

    A piece and its reversal are filtered the same way round, in blocks at fixed places. So not even
    the rounding depends on the direction of time, or on the ranges in which samples are asked for.
    """

    samples: Samples
    filters: tuple[Filter, ...]
    pieces: PagedTable

    @classmethod
    def of(
        cls, samples: Samples, filters: list[Filter], pieces: Spans, which: Integers, staging: str
    ) -> Self:
        """`which` holds an index into `filters` for each of the sorted `pieces`."""
        rows = np.empty(len(pieces), _PIECES)
        rows["start"], rows["stop"], rows["filter"] = pieces.start, pieces.stop, which
        unfiltered = samples
        while isinstance(unfiltered, Filtered):
            unfiltered = unfiltered.samples
        for first in range(0, len(rows), _PIECES_AT_ONCE):
            some = rows[first : first + _PIECES_AT_ONCE]
            some["backward"] = _goes_backward(unfiltered, Spans(some["start"], some["stop"]))
        return cls(samples, tuple(filters), PagedTable.store(rows, rows["start"], staging))

    def read(self, start: int, stop: int) -> Floats:
        rows = self.pieces.records(_PIECES, start, stop - 1)
        rows = rows[(rows["start"] < stop) & (rows["stop"] > start)]
        parts, done = [], start
        for first, last, which, backward in rows.tolist():
            low, high = max(first, start), min(last, stop)
            if done < low:
                parts.append(self.samples.read(done, low))
            parts.append(self._filtered(first, last, self.filters[which], backward, low, high))
            done = high
        if done < stop:
            parts.append(self.samples.read(done, stop))
        return np.concatenate(parts)

    def _filtered(
        self, first: int, last: int, apply: Filter, backward: bool, low: int, high: int
    ) -> Floats:
        def read(start: int, stop: int) -> Floats:
            if backward:
                return self.samples.read(last - stop, last - start)[::-1].copy()
            return self.samples.read(first + start, first + stop)

        low, high = (last - high, last - low) if backward else (low - first, high - first)
        start, stop = low - low % apply.block, min(high + -high % apply.block, last - first)
        values = apply(Piece(read, last - first), start, stop)[low - start : high - start]
        return values[::-1] if backward else values


def _goes_backward(samples: Samples, pieces: Spans) -> Flags:
    """Which pieces to filter from their end: those whose reversal sorts first, sample by sample."""
    counts = np.minimum(pieces.lengths, _END_POINTS)
    heads = Spans(pieces.start, pieces.start + counts)
    tails = Spans((pieces.stop - counts)[::-1], pieces.stop[::-1])
    excess = take(samples, heads) - take(samples, tails)[::-1]
    differing = np.flatnonzero(excess)
    owners, firsts = np.unique(heads.owners()[differing], return_index=True)
    backward = np.zeros(len(pieces), bool)
    backward[owners] = excess[differing[firsts]] > 0
    return backward
