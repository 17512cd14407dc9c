"""From a path or URL to its file system, and the rule that no file of the user's is replaced."""

import os
from posixpath import dirname
from uuid import uuid4

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from timearrow.core.errors import SettingsError
from timearrow.core.wording import without_secrets

Location = str | os.PathLike[str]

LOCAL = LocalFileSystem()
"""Made once, since fsspec takes longer to look up an instance than to open a file."""

MARK = "Written by timearrow"
"""What a file that timearrow may replace says of itself, in a comment or in its metadata."""
# The second is how the reports of version 0.1 are known.
_MARKS = (MARK.encode(), b'<link rel="icon" href="data:,">\n<title>The arrow of time in ')
# Formats keep their metadata at one end or the other.
_END_BYTES = 2**16
_OBJECT_STORES = {"s3", "gs", "gcs", "abfs", "az"}


def locate(location: Location) -> tuple[AbstractFileSystem, str]:
    """The file system and the path in it. Only a name that holds :// is a URL."""
    name = os.fspath(location)
    if "://" in name:
        fs, path = url_to_fs(name)
        return LOCAL if isinstance(fs, LocalFileSystem) else fs, path
    # fsspec would take the name `file:x` for a URL.
    path = f"./{name}" if name.startswith(("file:", "local:")) else name
    return LOCAL, LOCAL._strip_protocol(path)


def protocols_of(fs: AbstractFileSystem) -> set[str]:
    return {fs.protocol} if isinstance(fs.protocol, str) else set(fs.protocol)


def make_folder(fs: AbstractFileSystem, path: str) -> None:
    """An object store needs none, and its client would create the bucket instead."""
    if not protocols_of(fs) & _OBJECT_STORES:
        fs.makedirs(path, exist_ok=True)


def may_replace(location: Location, begins: bytes | None = None) -> bool:
    """Whether the file is absent, empty or timearrow's.

    It is timearrow's if it holds `MARK` near either end or, for a format with no room for that, if
    it `begins` with these bytes.
    """
    fs, path = locate(location)
    fs.invalidate_cache()
    if not fs.exists(path):
        return True
    if fs.isdir(path):
        return False
    if not (size := fs.size(path)):
        return True
    head = fs.cat_file(path, 0, min(size, _END_BYTES))
    tail = fs.cat_file(path, max(0, size - _END_BYTES), size)
    if tail.endswith(b"PAR1"):  # Parquet's footer grows with the columns, and states its length.
        tail = fs.cat_file(path, max(0, size - 8 - int.from_bytes(tail[-8:-4], "little")), size)
    return any(mark in head or mark in tail for mark in _MARKS) or bool(
        begins and head.startswith(begins)
    )


def check_replaceable(location: Location, begins: bytes | None = None) -> None:
    """Raise a `SettingsError` unless the file may be written. Call it before any long work."""
    try:
        is_free = may_replace(location, begins)
    except Exception as error:  # Each store's client has errors of its own.
        raise _cannot_write(location, error) from None
    if not is_free:
        raise _cannot_write(
            location, "it exists and timearrow did not write it; remove it or choose another name"
        )


def write_file(location: Location, content: bytes, begins: bytes | None = None) -> None:
    """Write a file whole or not at all, making its folder, unless `check_replaceable` refuses."""
    check_replaceable(location, begins)
    fs, path = locate(location)
    try:
        make_folder(fs, dirname(path))
        if isinstance(fs, LocalFileSystem):
            _write_local(fs, os.path.realpath(path), content)
        else:
            fs.pipe_file(path, content)
    except Exception as error:
        raise _cannot_write(location, error) from None


def _write_local(fs: LocalFileSystem, path: str, content: bytes) -> None:
    draft = f"{dirname(path)}/.timearrow-{uuid4().hex}"
    try:
        fs.pipe_file(draft, content)
        os.replace(draft, path)  # noqa: PTH105
    finally:
        if fs.exists(draft):
            fs.rm_file(draft)


def _cannot_write(location: Location, cause: object) -> SettingsError:
    reason = getattr(cause, "strerror", None) or cause
    return SettingsError(without_secrets(f"cannot write {os.fspath(location)}: {reason}"))
