"""Bytes on any file system that fsspec knows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any, Self
from uuid import uuid4

import numpy as np
from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem
from numpy.typing import NDArray

from timearrow.errors import InputError
from timearrow.read.spans import Spans

Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class File:
    fs: AbstractFileSystem = field(repr=False)
    path: str = field(repr=False)  # a URL may hold a token

    @classmethod
    def new_in(cls, staging: str) -> Self:
        """A name that no other attempt at the same task will write to."""
        fs, folder = url_to_fs(staging)
        fs.makedirs(folder, exist_ok=True)
        return cls(fs, f"{folder}/{uuid4().hex}")

    @property
    def name(self) -> str:
        path = self.path.partition("?")[0] if "://" in self.path else self.path
        return path.rpartition("/")[2]

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    def size(self) -> int:
        return int(self.fs.size(self.path))

    @contextmanager
    def open(self, mode: str = "rb", **options: Any) -> Iterator[IO[bytes]]:
        with self.fs.open(self.path, mode, **options) as stream:
            yield stream

    def read(self, ranges: Spans) -> Bytes:
        """The bytes of each range in turn."""
        paths = [self.path] * len(ranges)
        parts = self.fs.cat_ranges(paths, ranges.start.tolist(), ranges.stop.tolist())
        for part in parts:
            if isinstance(part, Exception):
                raise part
        data = np.frombuffer(b"".join(parts), np.uint8)
        if len(data) != ranges.lengths.sum():
            raise InputError(
                "the file is shorter than its header says, or changed while being read"
            )
        return data

    def view(self, start: int, stop: int) -> Bytes:
        """One range. A local file is mapped, so that only the pages used are read."""
        if self.is_local and start < stop <= self.size():
            return np.asarray(np.memmap(self.path, np.uint8, "r", start, stop - start))
        return self.read(Spans(np.array([start]), np.array([stop])))
