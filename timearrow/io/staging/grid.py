"""Plain binary values in a file: the body of an NPY file, or an input that was staged."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers
from timearrow.io.files import File
from timearrow.io.source import take
from timearrow.io.spans import Spans, offsets_of

BLOCK_CELLS = 2**21  # values that a reader holds at a time
MOST_STAGED_VALUES = 4 * BLOCK_CELLS  # in one block, however many lanes there are
_MANY_LANES = 8  # from here on, reading the rest of the two outer lanes costs little


def block_length(lanes: int) -> int:
    return max(BLOCK_CELLS // max(lanes, 1), 64)


@dataclass(frozen=True)
class Grid:
    """Lanes of equal length, stored in blocks that hold `block` values of each lane in turn.

    Blocks let a reader write all lanes in one pass, and a task fetch one lane without the rest.
    """

    file: File
    lanes: int
    length: int
    block: int
    dtype: str = "<f8"
    offset: int = 0
    all_finite: bool = False

    def read(self, start: int, stop: int) -> Floats:
        if self.lanes == 1 or self.length <= self.block:
            return self._values(Spans.one(start, stop))
        if stop - start >= _MANY_LANES * self.length:
            first = start // self.length
            lanes = self._whole_lanes(first, -(-stop // self.length)).reshape(-1)
            return lanes[start - first * self.length : stop - first * self.length]
        return self._values(self._cells(start, stop))

    def remove(self) -> None:
        self.file.fs.rm_file(self.file.path)

    def _values(self, cells: Spans) -> Floats:
        size = np.dtype(self.dtype).itemsize
        data = self.file.read(
            Spans(self.offset + size * cells.start, self.offset + size * cells.stop)
        )
        return data.view(self.dtype).astype(np.float64, copy=False)

    def _blocks(self) -> Spans:
        return Spans.between(np.append(np.arange(0, self.length, self.block), self.length))

    def _whole_lanes(self, first: int, stop: int) -> Floats:
        """Neighbouring lanes lie side by side in a block, so one read a block fetches them all."""
        blocks, count = self._blocks(), stop - first
        starts = blocks.start * self.lanes + first * blocks.lengths
        values = self._values(Spans(starts, starts + count * blocks.lengths))
        return np.hstack(
            [values[count * a : count * b].reshape(count, -1) for a, b in blocks.pairs()]
        )

    def _cells(self, start: int, stop: int) -> Spans:
        """Where a range of the lanes, laid end to end, lies among the blocks."""
        lanes, wanted = split_by_lane(start, stop, self.length)
        blocks = self._blocks()
        parts, lane, block = wanted.within(blocks)
        stored = blocks.start[block] * (self.lanes - 1) + lanes[lane] * blocks.lengths[block]
        return Spans(stored + parts.start, stored + parts.stop)


@dataclass(frozen=True)
class Stack:
    """Grids that were staged side by side, read as one. Each holds a range of all the lanes."""

    grids: tuple[Grid, ...]
    offsets: Integers

    @property
    def lanes(self) -> int:
        return self.grids[0].lanes

    @property
    def length(self) -> int:
        return int(self.offsets[-1])

    @property
    def all_finite(self) -> bool:
        return all(grid.all_finite for grid in self.grids)

    def read(self, start: int, stop: int) -> Floats:
        lanes, wanted = split_by_lane(start, stop, self.length)
        parts, lane, which = wanted.within(Spans.between(self.offsets))
        values, places = np.empty(stop - start), Spans.between(offsets_of(parts.lengths))
        for index in np.unique(which).tolist():
            own, grid = which == index, self.grids[index]
            shift = lanes[lane[own]] * grid.length - self.offsets[index]
            found = take(grid, Spans(parts.start[own] + shift, parts.stop[own] + shift))
            if len(found) == len(values):
                return found
            values[places[own].positions()] = found
        return values

    def remove(self) -> None:
        for grid in self.grids:
            grid.remove()


AnyGrid = Grid | Stack


def split_by_lane(start: int, stop: int, length: int) -> tuple[Integers, Spans]:
    """The lanes that a range touches when they are laid end to end, and its part of each."""
    lanes = np.arange(start // length, (stop - 1) // length + 1)
    return lanes, Spans(
        np.maximum(start - lanes * length, 0), np.minimum(stop - lanes * length, length)
    )


@dataclass(frozen=True)
class TimeLane:
    """The last lane of a grid, which holds the times of all the others."""

    grid: AnyGrid
    dated: bool

    def at(self, positions: Integers) -> tuple[Floats | None, Floats | None]:
        start = positions % self.grid.length + (self.grid.lanes - 1) * self.grid.length
        times = take(self.grid, Spans(start, start + 1))
        return (times, None) if self.dated else (None, times)


def stage(chunks: Iterable[NDArray[Any]], lanes: int, staging: str, dtype: str = "<f8") -> Grid:
    """Write chunks of shape (lanes, any length), each following the last in time."""
    file, length, all_finite = File.new_in(staging), 0, True
    width = min(block_length(lanes), max(MOST_STAGED_VALUES // max(lanes, 1), 1))
    block = np.empty((lanes, width), dtype)
    with file.open("wb") as stream:
        for chunk in chunks:
            all_finite = all_finite and bool(np.isfinite(chunk).all())
            while chunk.shape[1]:
                filled = length % width
                part, chunk = chunk[:, : width - filled], chunk[:, width - filled :]
                block[:, filled : filled + part.shape[1]] = part
                length += part.shape[1]
                if length % width == 0:
                    stream.write(block.reshape(-1).data.cast("B"))
        stream.write(block[:, : length % width].tobytes())
    return Grid(file, lanes, length, width, dtype, all_finite=all_finite)
