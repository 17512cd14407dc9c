"""Applies a filter to any range of samples as it is read, and never across a break."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.spans import Spans
from timearrow.core.spread import in_batches
from timearrow.io.source import BatchedSamples, Samples, fetch_nearby, places_in, take
from timearrow.io.staging.paged_table import PagedTable

_PIECES = np.dtype(
    [("start", np.int64), ("stop", np.int64), ("filter", np.int64), ("backward", np.bool_)]
)
# This many samples from each end of a piece decide which way round it is filtered.
_END_POINTS = 32
_PIECES_AT_ONCE, _POINTS_AT_ONCE = 2**14, 2**19


class Piece(NamedTuple):
    """One unbroken piece of a series, whose samples are counted from 0."""

    read: Callable[[int, int], Floats]
    """What it returns is not written to."""
    length: int

    def padded(self, start: int, stop: int) -> Floats:
        """Beyond its ends the piece is continued by point reflection, which leaves no step."""
        before, after = max(-start, 0), max(stop - self.length, 0)
        if not (before or after):
            return self.read(start, stop)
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

    @property
    def margin(self) -> int:
        """How far to each side of its blocks it may read."""

    def __call__(self, piece: Piece, start: int, stop: int) -> Floats:
        """The filtered samples of whole blocks. The piece's last block may be short."""


class _Job(NamedTuple):
    """A range of one piece. Its samples are counted from the end at which the filter starts."""

    apply: Filter
    backward: bool
    length: int
    """Of the whole piece."""
    wanted: range
    blocks: range
    needed: range
    stored: range
    """Where the `needed` samples lie on the source's axis."""

    @classmethod
    def of(cls, apply: Filter, backward: bool, first: int, last: int, low: int, high: int) -> Self:
        """For the samples from `low` to `high`, of the piece from `first` to `last`."""
        length = last - first
        low, high = (last - high, last - low) if backward else (low - first, high - first)
        blocks = range(low - low % apply.block, min(high + -high % apply.block, length))
        start, stop = max(blocks.start - apply.margin, 0), min(blocks.stop + apply.margin, length)
        stored = (
            range(last - stop, last - start) if backward else range(first + start, first + stop)
        )
        return cls(apply, backward, length, range(low, high), blocks, range(start, stop), stored)

    def result(self, stored: Floats) -> Floats:
        way, (start, stop) = -1 if self.backward else 1, (self.blocks.start, self.blocks.stop)
        needed, shift = stored[::way], self.needed.start
        piece = Piece(lambda low, high: needed[low - shift : high - shift], self.length)
        filtered = self.apply(piece, start, stop)
        return filtered[self.wanted.start - start : self.wanted.stop - start][::way]


@dataclass(frozen=True)
class Filtered(BatchedSamples):
    """Samples in which some pieces are filtered.

    A piece and its reversal are filtered the same way round, in blocks at fixed places. So not even
    the rounding depends on the direction of time, or on the ranges in which samples are asked for.
    """

    samples: Samples
    filters: tuple[Filter, ...]
    pieces: PagedTable

    @classmethod
    def of(
        cls,
        samples: Samples,
        filters: list[Filter],
        pieces: Spans,
        which: Integers,
        staging: str,
        *,
        forward: bool = False,
    ) -> Self:
        """`which` holds an index into `filters` for each of the sorted `pieces`.

        With `forward` no piece is turned round, as is needed to undo a delay.
        """
        rows = np.zeros(len(pieces), _PIECES)
        rows["start"], rows["stop"], rows["filter"] = pieces.start, pieces.stop, which
        unfiltered = samples
        while isinstance(unfiltered, Filtered):
            unfiltered = unfiltered.samples
        for first in () if forward else range(0, len(rows), _PIECES_AT_ONCE):
            some = rows[first : first + _PIECES_AT_ONCE]
            some["backward"] = _goes_backward(unfiltered, Spans(some["start"], some["stop"]))
        return cls(samples, tuple(filters), PagedTable.store(rows, rows["start"], staging))

    def read_spans(self, spans: Spans) -> Floats:
        rows = self.pieces.records(_PIECES, spans.start[0], spans.stop[-1] - 1)
        parts, _, piece = spans.within(Spans(rows["start"], rows["stop"]))
        size = spans.lengths.sum()
        values = np.empty(size) if parts.lengths.sum() == size else take(self.samples, spans)
        places = iter(places_in(spans, parts).pairs())
        jobs = (
            _Job.of(self.filters[which], backward, first, last, *part)
            for (first, last, which, backward), part in zip(
                rows[piece].tolist(), parts.pairs(), strict=True
            )
        )
        for some in in_batches(jobs, lambda job: len(job.stored), _POINTS_AT_ONCE):
            stored = np.array([(job.stored.start, job.stored.stop) for job in some])
            fetched, found = fetch_nearby(self.samples, Spans(*stored.T))
            for job, (low, high) in zip(some, found.pairs(), strict=True):
                values[slice(*next(places))] = job.result(fetched[low:high])
        return values


def _goes_backward(samples: Samples, pieces: Spans) -> Flags:
    """Which pieces to filter from their end: those whose reversal sorts first, sample by sample."""
    counts = np.minimum(pieces.lengths, _END_POINTS)
    heads = Spans(pieces.start, pieces.start + counts)
    tails = Spans((pieces.stop - counts)[::-1], pieces.stop[::-1])
    early, late = np.split(take(samples, Spans.chain([heads, tails])), 2)
    excess = early - late[::-1]
    differing = np.flatnonzero(excess)
    owners, firsts = np.unique(heads.owners()[differing], return_index=True)
    backward = np.zeros(len(pieces), bool)
    backward[owners] = excess[differing[firsts]] > 0
    return backward
