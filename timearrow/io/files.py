"""Files and folders on any file system that fsspec knows."""

from dataclasses import dataclass, field
from pathlib import Path
from posixpath import dirname
from typing import IO, Any, Self
from uuid import uuid4

import numpy as np
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem
from numpy.typing import NDArray

from timearrow.core.errors import InputError
from timearrow.core.locations import LOCAL, locate, make_folder
from timearrow.core.spans import Spans

Bytes = NDArray[np.uint8]
Info = dict[str, Any]
Listing = dict[str, Info]
_LEAST_MAPPED_BYTES = 2**18


@dataclass(frozen=True)
class File:
    fs: AbstractFileSystem = field(repr=False)
    path: str = field(repr=False)  # a URL may hold a token

    @classmethod
    def local(cls, path: Path) -> Self:
        return cls(LOCAL, path.as_posix())

    @classmethod
    def new_in(cls, staging: str) -> Self:
        """A name that no other attempt at the same task will write to."""
        fs, folder = locate(staging)
        make_folder(fs, folder)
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

    def open(self, mode: str = "rb", **options: Any) -> IO[bytes]:
        """The options are for remote files. For a local one, fsspec takes three times as long."""
        if self.is_local:
            return open(self.path, mode)  # noqa: PTH123 (making a Path is slow too)
        stream: IO[bytes] = self.fs.open(self.path, mode, **options)
        return stream

    def stream(self) -> IO[bytes]:
        """Open it for one pass from start to end, which needs no range requests of a web server."""
        return self.open(block_size=0) if "://" in self.path else self.open()

    def read(self, ranges: Spans) -> Bytes:
        """The bytes of each range in turn."""
        data = self._read_local(ranges) if self.is_local else self._read_remote(ranges)
        if len(data) != ranges.lengths.sum():
            raise InputError(
                "the file is shorter than its header says, or changed while being read"
            )
        return data

    def view(self, start: int, stop: int) -> Bytes:
        """One range. A long one of a local file is mapped, so only the pages used are read."""
        if self.is_local and start + _LEAST_MAPPED_BYTES < stop <= self.size():
            return np.asarray(np.memmap(self.path, np.uint8, "r", start, stop - start))
        return self.read(Spans.one(start, stop))

    def _read_local(self, ranges: Spans) -> Bytes:
        # fsspec would open the file anew for each range, and the parts would need a copy.
        data, done = np.empty(ranges.lengths.sum(), np.uint8), 0
        with open(self.path, "rb") as stream:  # noqa: PTH123
            for start, stop in ranges.pairs():
                stream.seek(start)
                done += stream.readinto(data.data[done : done + stop - start])
        return data[:done]

    def _read_remote(self, ranges: Spans) -> Bytes:
        paths = [self.path] * len(ranges)
        parts = self.fs.cat_ranges(paths, ranges.start.tolist(), ranges.stop.tolist())
        for part in parts:
            if isinstance(part, Exception):
                raise part
        return np.frombuffer(bytearray().join(parts), np.uint8)


class Folders:
    """Lists each folder once, however many of its files are asked about."""

    def __init__(self) -> None:
        self._listings: dict[tuple[AbstractFileSystem, str], Listing] = {}

    def entries(self, fs: AbstractFileSystem, folder: str) -> Listing:
        if (fs, folder) not in self._listings:
            fs.invalidate_cache(folder)
            found = {info["name"].rstrip("/"): info for info in fs.ls(folder, detail=True)}
            found.pop(folder, None)  # an object store may list a marker of the folder itself
            self._listings[fs, folder] = found
        return self._listings[fs, folder]

    def neighbours(self, fs: AbstractFileSystem, folder: str) -> Listing:
        """The entries, or none if the folder cannot be listed, as on a web server."""
        try:
            return {} if "://" in folder else self.entries(fs, folder)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return {}

    def info(self, file: File) -> Info | None:
        """What is listed about a file, or None if there is no such file."""
        if "://" not in file.path:
            return self.neighbours(file.fs, dirname(file.path)).get(file.path)
        try:
            return dict(file.fs.info(file.path))
        except FileNotFoundError:
            return None
