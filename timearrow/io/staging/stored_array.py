"""Plain binary values in a file: the body of an NPY file, or an input that was staged."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from timearrow.core.arrays import Floats, Integers
from timearrow.core.spans import Spans, offsets_of
from timearrow.io.files import File
from timearrow.io.source import take
from timearrow.io.staging.staged_bytes import HeldBytes, StagingWriter

BLOCK_VALUES = 2**21  # values that a reader holds at a time
_VALUES_A_TASK = 2**23
MOST_STAGED_VALUES = 4 * BLOCK_VALUES  # in one block, however many channels there are
_MANY_CHANNELS = 8  # from here on, reading the rest of the two outer channels costs little


def block_length(channels: int) -> int:
    return max(BLOCK_VALUES // max(channels, 1), 64)


def blocks_by_task(spans: Spans) -> list[list[tuple[int, int]]]:
    """The spans cut into blocks to be read at a time, in groups that are each worth a task."""
    blocks = [
        (first, min(first + BLOCK_VALUES, stop))
        for start, stop in spans.pairs()
        for first in range(start, stop, BLOCK_VALUES)
    ]
    step = max(len(blocks) * _VALUES_A_TASK // max(int(spans.lengths.sum()), 1), 1)
    return [blocks[first : first + step] for first in range(0, len(blocks), step)]


@dataclass(frozen=True)
class StoredArray:
    """Channels of equal length, in blocks that hold `block` values of each in turn.

    Blocks let a reader write all channels in one pass, and a task fetch one by itself.
    """

    file: File | HeldBytes
    channels: int
    length: int
    block: int
    dtype: str = "<f8"
    offset: int = 0
    all_finite: bool = False

    def read(self, start: int, stop: int) -> Floats:
        if self.channels == 1 or self.length <= self.block:
            return self._values(Spans.one(start, stop))
        if stop - start >= _MANY_CHANNELS * self.length:
            first = start // self.length
            channels = self._whole_channels(first, -(-stop // self.length)).reshape(-1)
            return channels[start - first * self.length : stop - first * self.length]
        return self._values(self._places(start, stop))

    def remove(self) -> None:
        if isinstance(self.file, File):
            self.file.fs.rm_file(self.file.path)

    def _values(self, places: Spans) -> Floats:
        size = np.dtype(self.dtype).itemsize
        data = self.file.read(
            Spans(self.offset + size * places.start, self.offset + size * places.stop)
        )
        return data.view(self.dtype).astype(np.float64, copy=False)

    def _blocks(self) -> Spans:
        return Spans.between(np.append(np.arange(0, self.length, self.block), self.length))

    def _whole_channels(self, first: int, stop: int) -> Floats:
        """Neighbouring channels lie side by side in a block, so one read of it fetches all."""
        blocks, count = self._blocks(), stop - first
        starts = blocks.start * self.channels + first * blocks.lengths
        values = self._values(Spans(starts, starts + count * blocks.lengths))
        return np.hstack(
            [values[count * a : count * b].reshape(count, -1) for a, b in blocks.pairs()]
        )

    def _places(self, start: int, stop: int) -> Spans:
        """Where a range of the channels, laid end to end, lies among the blocks."""
        channels, wanted = split_by_channel(start, stop, self.length)
        blocks = self._blocks()
        parts, channel, block = wanted.within(blocks)
        stored = (
            blocks.start[block] * (self.channels - 1) + channels[channel] * blocks.lengths[block]
        )
        return Spans(stored + parts.start, stored + parts.stop)


@dataclass(frozen=True)
class Stack:
    """Arrays that were staged at once, read as one. Each holds a range of all the channels."""

    arrays: tuple[StoredArray, ...]
    offsets: Integers

    @classmethod
    def of(cls, arrays: Sequence[StoredArray]) -> "Stack":
        return cls(tuple(arrays), offsets_of(np.array([array.length for array in arrays])))

    @property
    def channels(self) -> int:
        return self.arrays[0].channels

    @property
    def length(self) -> int:
        return int(self.offsets[-1])

    @property
    def all_finite(self) -> bool:
        return all(stored.all_finite for stored in self.arrays)

    def read(self, start: int, stop: int) -> Floats:
        channels, wanted = split_by_channel(start, stop, self.length)
        parts, channel, which = wanted.within(Spans.between(self.offsets))
        values, places = np.empty(stop - start), Spans.between(offsets_of(parts.lengths))
        for index in np.unique(which).tolist():
            own, stored = which == index, self.arrays[index]
            shift = channels[channel[own]] * stored.length - self.offsets[index]
            found = take(stored, Spans(parts.start[own] + shift, parts.stop[own] + shift))
            if len(found) == len(values):
                return found
            values[places[own].positions()] = found
        return values

    def remove(self) -> None:
        for stored in self.arrays:
            stored.remove()


AnyStoredArray = StoredArray | Stack


def split_by_channel(start: int, stop: int, length: int) -> tuple[Integers, Spans]:
    """The channels that a range touches when they are laid end to end, and its part of each."""
    channels = np.arange(start // length, (stop - 1) // length + 1)
    return channels, Spans(
        np.maximum(start - channels * length, 0), np.minimum(stop - channels * length, length)
    )


@dataclass(frozen=True)
class TimeChannel:
    """The last channel of an array, which holds the times of all the others."""

    stored: AnyStoredArray
    dated: bool

    def at(self, positions: Integers) -> tuple[Floats | None, Floats | None]:
        start = positions % self.stored.length + (self.stored.channels - 1) * self.stored.length
        times = take(self.stored, Spans(start, start + 1))
        return (times, None) if self.dated else (None, times)


def stage(
    chunks: Iterable[NDArray[Any]],
    channels: int,
    staging: str,
    dtype: str = "<f8",
    *,
    most_held: int = 0,
) -> StoredArray:
    """Write chunks of shape (channels, any length), each following the last in time.

    Up to `most_held` bytes stay in memory, which suits an array that is its input's only one.
    """
    length, all_finite, block = 0, True, np.empty((channels, 0), dtype)
    width = min(block_length(channels), max(MOST_STAGED_VALUES // max(channels, 1), 1))
    with closing(StagingWriter(staging, most_held)) as writer:
        for chunk in chunks:
            all_finite = all_finite and bool(np.isfinite(chunk).all())
            while chunk.shape[1]:
                filled = length % width
                part, chunk = chunk[:, : width - filled], chunk[:, width - filled :]
                if filled + part.shape[1] > block.shape[1]:  # Most tables never fill a block.
                    first, size = block, width if filled else part.shape[1]
                    block = np.empty((channels, size), dtype)
                    block[:, :filled] = first
                block[:, filled : filled + part.shape[1]] = part
                length += part.shape[1]
                if length % width == 0:
                    writer.write(block.reshape(-1).data.cast("B"))
        writer.write(block[:, : length % width].tobytes())
    return StoredArray(writer.written, channels, length, width, dtype, all_finite=all_finite)
