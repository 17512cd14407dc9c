"""Compressed files and archives."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
from fsspec.compression import compr

from timearrow.errors import InputError
from timearrow.read.files import File
from timearrow.read.formats import format_of, split_name
from timearrow.read.limits import MAX_STREAMED_BYTES, check_unpacked
from timearrow.read.source import listing


@contextmanager
def open_unpacked(file: File) -> Iterator[IO[bytes]]:
    compression = split_name(file.name)[1]
    with file.open() as stream:
        if compression is None:
            yield stream
        elif compression == "zip":
            archive = zipfile.ZipFile(stream)
            yield archive.open(_only_member(archive))
        elif compression == "zstd":
            yield pa.CompressedInputStream(stream, compression)
        else:
            yield compr[compression](stream, mode="rb")


def unpacked_name(file: File) -> str:
    """The name that tells the format, which for a ZIP archive is that of the file inside."""
    if split_name(file.name)[1] != "zip":
        return file.name
    with file.open() as stream:
        return _only_member(zipfile.ZipFile(stream)).filename


def check_archive(stream: IO[bytes]) -> None:
    """Refuse a ZIP-based file, such as a workbook, by the size that its index declares."""
    if zipfile.is_zipfile(stream):
        check_unpacked(sum(item.file_size for item in zipfile.ZipFile(stream).infolist()))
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
    check_unpacked(members[0].file_size, MAX_STREAMED_BYTES)
    return members[0]
