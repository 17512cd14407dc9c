"""The layout of an output folder, and how a file enters it whole or not at all."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from glob import has_magic
from pathlib import Path
from typing import IO
from uuid import uuid4

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem

from timearrow.core.errors import TimearrowError
from timearrow.core.folder_names import STATE
from timearrow.core.locations import locate, make_folder
from timearrow.core.wording import without_secrets
from timearrow.io.identity import change_mark

REPORT_FILE = "report.html"
MANIFEST = f"{STATE}/manifest.json"
RECEIPTS = f"{STATE}/receipts"
HELD = f"{STATE}/held"
SCRATCH = f"{STATE}/scratch"

WHOLE_TABLE = "part-all.parquet"
COMPARISON_NAME = re.compile(r"\w*-\w*-vs-\w*-[0-9a-f]{8}\.parquet")
PART_NAME = re.compile(r"part-\d{6,}-\d{10}-[0-9a-f]{12}\.parquet")


class FolderError(TimearrowError):
    """An output folder cannot be used as asked."""


@dataclass(frozen=True)
class Folder:
    """A local or remote folder. It holds only its URL, so no credentials travel with a task."""

    url: str
    before_change: Callable[[], None] | None = field(default=None, compare=False, repr=False)
    """Raises if the run that holds the folder has lost it."""

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> "Folder":
        url = os.fspath(location)
        if not url:
            raise FolderError("the output folder's name is empty")
        try:
            filesystem, root = locate(url)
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
        return isinstance(locate(self.url)[0], LocalFileSystem)

    def path(self, name: str) -> str:
        return f"{locate(self.url)[1]}/{name}"

    def names(self, subfolder: str) -> list[str]:
        with suppress(FileNotFoundError), self._store() as store:
            paths = store.ls(self.path(subfolder), detail=False)
            return sorted(path.rpartition("/")[2] for path in paths)
        return []

    def sizes_and_marks(self, subfolder: str) -> dict[str, tuple[int, str | None]]:
        """By name, each file's size and something that any write to it changes."""
        with suppress(FileNotFoundError), self._store() as store:
            return {
                info["name"].rpartition("/")[2]: (
                    info["size"],
                    change_mark(store, info["name"], info),
                )
                for info in store.ls(self.path(subfolder), detail=True)
            }
        return {}

    def exists(self, name: str) -> bool:
        with self._store() as store:
            return bool(store.exists(self.path(name)))

    def make(self, *subfolders: str) -> None:
        with self._store() as store:
            for subfolder in subfolders:
                make_folder(store, self.path(subfolder))

    def read(self, name: str) -> bytes:
        with self._store() as store:
            return bytes(store.cat_file(self.path(name)))

    def read_parquet(self, name: str) -> pq.ParquetFile:
        if not self.is_local:
            return parse_parquet(self.read(name))
        file = pa.OSFile(os.fsencode(self.path(name)))
        return pq.ParquetFile(file, page_checksum_verification=True)

    def read_footer(self, name: str) -> pq.FileMetaData:
        if self.is_local:
            return self.read_parquet(name).metadata
        with self.reading(name) as file:
            return pq.read_metadata(file)

    @contextmanager
    def reading(self, name: str) -> Iterator[IO[bytes]]:
        """For reading a small part of a file."""
        with self._store() as store:
            file = store.open(self.path(name), block_size=2**16)
        with file:
            yield file

    def put(self, name: str, content: bytes, mode: str = "overwrite") -> None:
        """Write in place, which only an object store does in one step. `create` never replaces."""
        with self._store() as store:
            store.pipe_file(self.path(name), content, mode=mode)

    def draft(self, content: bytes) -> str:
        """Write to a new name where no reader looks, and return that name."""
        with self._drafting() as (name, file):
            file.write(content)
        return name

    def move(self, old: str, new: str) -> None:
        with self._changing() as store:
            if self.is_local:
                # fsspec's move falls back on a copy where the name exists, as on Windows.
                Path(self.path(old)).replace(self.path(new))
            else:
                store.mv(self.path(old), self.path(new))

    def write(self, name: str, content: bytes) -> None:
        with self.writing(name) as file:
            file.write(content)

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        """A file that takes the name in one step, once it is whole."""
        with self._drafting() as (draft, file):
            yield file
        self.move(draft, name)

    def remove(self, name: str) -> None:
        with self._changing() as store, suppress(FileNotFoundError):
            store.rm_file(self.path(name))

    def clear_scratch(self) -> None:
        # A stopped run's worker may still be writing here. What is left goes next time.
        with suppress(OSError), self._changing() as store:
            store.rm(self.path(SCRATCH), recursive=True)

    @contextmanager
    def _drafting(self) -> Iterator[tuple[str, IO[bytes]]]:
        name = f"{SCRATCH}/{uuid4().hex}"
        with self._store() as store, store.open(self.path(name), "wb") as file:
            yield name, file
            if self.is_local:
                # Otherwise a power cut could leave the name, once moved, without its content.
                file.flush()
                os.fsync(file.fileno())

    def _changing(self) -> AbstractContextManager[fsspec.AbstractFileSystem]:
        if self.before_change:
            self.before_change()
        return self._store()

    @contextmanager
    def _store(self) -> Iterator[fsspec.AbstractFileSystem]:
        """The file system, with no stale listings and with each client's own errors as OSError."""
        try:
            store = locate(self.url)[0]
            store.invalidate_cache()
            yield store
        except (OSError, TimearrowError):
            raise
        except Exception as error:
            raise OSError(without_secrets(str(error))) from error


def is_table_file(name: str) -> bool:
    return name == WHOLE_TABLE or bool(PART_NAME.fullmatch(name))


def parse_parquet(content: bytes) -> pq.ParquetFile:
    # Copied, since a thread of Arrow's that lets go of Python's bytes at exit aborts Python.
    copy = pa.BufferOutputStream()
    copy.write(content)
    return pq.ParquetFile(pa.BufferReader(copy.getvalue()), page_checksum_verification=True)


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with parquet_writer(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def parquet_writer(sink: IO[bytes] | pa.NativeFile, schema: pa.Schema) -> pq.ParquetWriter:
    # Scores hardly ever repeat, so a dictionary of them would cost both time and room.
    texts = [column.name for column in schema if column.type == pa.string()]
    return pq.ParquetWriter(
        sink, schema, compression="snappy", use_dictionary=texts, write_page_checksum=True
    )
