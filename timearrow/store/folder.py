"""The layout of an output folder, and how a file enters it whole or not at all."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from glob import has_magic
from typing import IO
from uuid import uuid4

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem

from timearrow.core.errors import TimearrowError
from timearrow.core.folder_names import STATE
from timearrow.core.wording import without_secrets

REPORT_FILE = "report.html"
MANIFEST = f"{STATE}/manifest.json"
RECEIPTS = f"{STATE}/receipts"
HELD = f"{STATE}/held"
SCRATCH = f"{STATE}/scratch"

WHOLE_TABLE = "part-all.parquet"
COMPARISON_NAME = re.compile(r"\w+-\w*-vs-\w*-[0-9a-f]{8}\.parquet")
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
        except Exception as error:  # Each store's client has errors of its own.
            raise FolderError(without_secrets(f"cannot use {url} as a folder: {error}")) from None
        if isinstance(filesystem, LocalFileSystem):
            return cls(root)
        if has_magic(root):
            raise FolderError(f"{without_secrets(url)}: an output URL cannot hold *, ? or [")
        return cls(url.rstrip("/"))

    def __str__(self) -> str:
        return without_secrets(self.url)

    @property
    def is_local(self) -> bool:
        return isinstance(fsspec.url_to_fs(self.url)[0], LocalFileSystem)

    def path(self, name: str) -> str:
        return f"{fsspec.url_to_fs(self.url)[1]}/{name}"

    def names(self, subfolder: str) -> list[str]:
        with suppress(FileNotFoundError), self._store() as store:
            paths = store.ls(self.path(subfolder), detail=False)
            return sorted(path.rpartition("/")[2] for path in paths)
        return []

    def exists(self, name: str) -> bool:
        with self._store() as store:
            return bool(store.exists(self.path(name)))

    def make(self, *subfolders: str) -> None:
        with self._store() as store:
            for subfolder in subfolders:
                store.makedirs(self.path(subfolder), exist_ok=True)

    def read(self, name: str) -> bytes:
        with self._store() as store:
            return bytes(store.cat_file(self.path(name)))

    def read_parquet(self, name: str) -> pq.ParquetFile:
        # Copied, since a thread of Arrow's that lets go of Python's bytes at exit aborts Python.
        copy = pa.BufferOutputStream()
        copy.write(self.read(name))
        return pq.ParquetFile(pa.BufferReader(copy.getvalue()))

    def put(self, name: str, content: bytes, mode: str = "overwrite") -> None:
        """Write in place, which only an object store does in one step. `create` never replaces."""
        with self._store() as store:
            store.pipe_file(self.path(name), content, mode=mode)

    def draft(self, content: bytes) -> str:
        """Write to a new name where no reader looks, and return that name."""
        name = f"{SCRATCH}/{uuid4().hex}"
        with self._store() as store, store.open(self.path(name), "wb") as file:
            file.write(content)
            if self.is_local:
                # Otherwise a power cut could leave the name, once moved, without its content.
                file.flush()
                os.fsync(file.fileno())
        return name

    def move(self, old: str, new: str) -> None:
        with self._store() as store:
            store.mv(self.path(old), self.path(new))

    def write(self, name: str, content: bytes) -> None:
        self.move(self.draft(content), name)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError), self._store() as store:
            store.rm_file(self.path(name))

    def clear_scratch(self) -> None:
        # A stopped run's worker may still be writing here. What is left goes next time.
        with suppress(OSError), self._store() as store:
            store.rm(self.path(SCRATCH), recursive=True)

    @contextmanager
    def _store(self) -> Iterator[fsspec.AbstractFileSystem]:
        """The file system, with no stale listings and with each client's own errors as OSError."""
        try:
            store = fsspec.url_to_fs(self.url)[0]
            store.invalidate_cache()
            yield store
        except OSError:
            raise
        except Exception as error:
            raise OSError(without_secrets(str(error))) from error


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with parquet_writer(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def parquet_writer(sink: IO[bytes] | pa.NativeFile, schema: pa.Schema) -> pq.ParquetWriter:
    # Scores hardly ever repeat, so a dictionary of them would cost both time and room.
    texts = [field.name for field in schema if field.type == pa.string()]
    return pq.ParquetWriter(sink, schema, compression="zstd", use_dictionary=texts)
