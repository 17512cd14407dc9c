"""Compressed files and archives."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa
from fsspec.compression import compr

from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.files import File
from timearrow.io.formats.names import format_of, split_name
from timearrow.io.limits import check_loaded, check_unpacked


class _Limited(io.RawIOBase):
    """Counts what is unpacked, since a compressed file need not declare its size truly."""

    def __init__(self, stream: IO[bytes], packed: int) -> None:
        self._stream, self._packed, self._done = stream, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._done += len(data)
        check_unpacked(self._done, self._packed)
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_unpacked(file: File) -> Iterator[IO[bytes]]:
    compression = split_name(file.name)[1]
    with file.open() as stream:
        if compression is None:
            yield stream
        else:
            yield io.BufferedReader(_Limited(_unpacking(stream, compression), file.size()))


def _unpacking(stream: IO[bytes], compression: str) -> Any:
    if compression == "zip":
        archive = zipfile.ZipFile(stream)
        return archive.open(_only_member(archive))
    if compression == "zstd":
        return pa.CompressedInputStream(stream, compression)
    return compr[compression](stream, mode="rb")


def unpacked_name(file: File) -> str:
    """The name that tells the format, which for a ZIP archive is that of the file inside."""
    if split_name(file.name)[1] != "zip":
        return file.name
    with file.open() as stream:
        return _only_member(zipfile.ZipFile(stream)).filename


def check_archive(stream: IO[bytes]) -> None:
    """Refuse a ZIP-based file, such as a workbook, by the size that its index declares."""
    if zipfile.is_zipfile(stream):
        check_loaded(sum(item.file_size for item in zipfile.ZipFile(stream).infolist()))
    stream.seek(0)


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        item
        for item in archive.infolist()
        if format_of(item.filename) and not item.filename.startswith("__MACOSX")
    ]
    if len(members) != 1:
        found = listing([item.filename for item in members]) or "nothing in a known format"
        raise InputError(f"an archive must hold one data file, but this has {found}; unpack it")
    return members[0]
