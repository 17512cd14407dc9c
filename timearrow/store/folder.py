"""The layout of an output folder, and how a file enters it whole or not at all."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from glob import has_magic
from uuid import uuid4

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem

from timearrow.errors import TimearrowError

WINDOWS, SERIES, SOURCES = TABLES = ("windows", "series", "sources")
RUN_FILE = "run.json"
# Readers take any file in a table's folder for data, so the bookkeeping lies beside them.
STATE = "_timearrow"
MANIFEST = f"{STATE}/manifest.json"
RECEIPTS = f"{STATE}/receipts"
HELD = f"{STATE}/held"
SCRATCH = f"{STATE}/scratch"

WHOLE_TABLE = "part-all.parquet"
PART_NAME = re.compile(r"part-\d{6,}-\d{10}-[0-9a-f]{12}\.parquet")


class FolderError(TimearrowError):
    """An output folder cannot be used as asked."""


@dataclass(frozen=True)
class Folder:
    """A local or remote folder. It holds only its URL, so no credentials travel with a task."""

    url: str

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> "Folder":
        url = os.fspath(location)
        if not url:
            raise FolderError("the output folder's name is empty")
        try:
            filesystem, root = fsspec.url_to_fs(url)
        except (ImportError, ValueError) as error:
            raise FolderError(f"cannot use {without_secrets(url)}: {error}") from None
        if isinstance(filesystem, LocalFileSystem):
            return cls(root)
        if has_magic(root):
            raise FolderError(f"{without_secrets(url)}: an output URL cannot hold *, ? or [")
        return cls(url.rstrip("/"))

    def __str__(self) -> str:
        return without_secrets(self.url)

    @property
    def filesystem(self) -> fsspec.AbstractFileSystem:
        return fsspec.url_to_fs(self.url)[0]

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, LocalFileSystem)

    def path(self, name: str) -> str:
        return f"{fsspec.url_to_fs(self.url)[1]}/{name}"

    def names(self, subfolder: str) -> list[str]:
        self.filesystem.invalidate_cache()
        try:
            paths = self.filesystem.ls(self.path(subfolder), detail=False)
        except FileNotFoundError:
            return []
        return sorted(path.rpartition("/")[2] for path in paths)

    def exists(self, name: str) -> bool:
        self.filesystem.invalidate_cache()
        return bool(self.filesystem.exists(self.path(name)))

    def make(self, *subfolders: str) -> None:
        for subfolder in subfolders:
            self.filesystem.makedirs(self.path(subfolder), exist_ok=True)

    def read(self, name: str) -> bytes:
        return bytes(self.filesystem.cat_file(self.path(name)))

    def read_parquet(self, name: str) -> pq.ParquetFile:
        return pq.ParquetFile(pa.BufferReader(self.read(name)))

    def draft(self, content: bytes) -> str:
        """Write to a new name where no reader looks, and return that name."""
        name = f"{SCRATCH}/{uuid4().hex}"
        with self.filesystem.open(self.path(name), "wb") as file:
            file.write(content)
            if self.is_local:
                # Otherwise a power cut could leave the name, once moved, without its content.
                file.flush()
                os.fsync(file.fileno())
        return name

    def move(self, old: str, new: str) -> None:
        self.filesystem.mv(self.path(old), self.path(new))

    def write(self, name: str, content: bytes) -> None:
        self.move(self.draft(content), name)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.rm_file(self.path(name))

    def clear_scratch(self) -> None:
        # A stopped run's worker may still be writing here. What is left goes next time.
        self.filesystem.invalidate_cache()
        with suppress(OSError):
            self.filesystem.rm(self.path(SCRATCH), recursive=True)


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return bytes(sink.getvalue())


def without_secrets(text: str) -> str:
    """The text with the passwords and query strings of its URLs left out."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    return re.sub(r"(://[^\s?]+)\?[^\s'\"]*=[^\s'\"]*", r"\1", text)
