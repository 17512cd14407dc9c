"""Bytes for tasks to read again. A few travel with the task, and more go to the staging folder."""

from dataclasses import dataclass, field
from io import BytesIO
from typing import IO

import numpy as np

from timearrow.core.spans import Spans
from timearrow.io.files import Bytes, File

# A file of its own would cost more than carrying this many.
FEW_BYTES = 16_384


@dataclass(frozen=True)
class HeldBytes:
    """Reads as a `File` does."""

    data: bytes = field(repr=False)

    def read(self, ranges: Spans) -> Bytes:
        parts = (self.data[start:stop] for start, stop in ranges.pairs())
        return np.frombuffer(bytearray().join(parts), np.uint8)


class StagingWriter:
    """Holds up to `most_held` bytes, and moves them to a file if more come."""

    def __init__(self, staging: str, most_held: int = FEW_BYTES) -> None:
        self._staging, self._room, self._held = staging, most_held, BytesIO()
        self._file: File | None = None
        self._stream: IO[bytes] = self._held

    def write(self, data: bytes | memoryview) -> None:
        self._room -= len(data)
        if self._room < 0 and not self._file:
            self._file = File.new_in(self._staging)
            self._stream = self._file.open("wb")
            self._stream.write(self._held.getvalue())
        self._stream.write(data)

    def close(self) -> None:
        if self._file:
            self._stream.close()

    @property
    def written(self) -> File | HeldBytes:
        return self._file or HeldBytes(self._held.getvalue())
