"""What an input is called in the tables, and how a change to it is noticed."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from posixpath import dirname
from typing import Any

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from timearrow.io.files import File

_USER = re.compile(r"(?<=://)[^/]*@")
_SECRET = re.compile(
    r"(?<=[?&])[^=&]*(x-amz-|x-goog-|sig|token|key|secret|auth|pass|expires)[^=&]*=[^&]*&?",
    re.IGNORECASE,
)
_CHANGE_MARKS = ("size", "mtime", "ETag", "etag", "LastModified", "last_modified", "generation")
_WEAK_MARKS = ("created", "updated", "modify", "Last-Modified")


def without_credentials(url: str) -> str:
    return _SECRET.sub("", _USER.sub("", url)).rstrip("?&") if "://" in url else url


def name_in_memory(data: object, digest: str, index: int, count: int) -> str:
    """The hash is in the name, so that other data never replaces these rows in a rerun."""
    return f"<{type(data).__name__} {index:0{len(str(count))}} {digest[:8]}>"


def fingerprint_of(fs: AbstractFileSystem, files: Mapping[str, dict[str, Any]]) -> str:
    """From the listed details of an input's files, without reading them."""
    marks = [_change_mark(fs, *item) for item in files.items()]
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:32]


def resolve(fs: AbstractFileSystem, path: str) -> str:
    return os.path.realpath(path) if isinstance(fs, LocalFileSystem) else path


def source_of(named: str, file: File) -> str:
    if file.is_local:
        # A link into a git-annex store would lose the name that says what the file is.
        real = os.path.realpath(file.path)
        annexed = "/.git/annex/" in real
        return f"{os.path.realpath(dirname(file.path))}/{file.name}" if annexed else real
    url, (_, chained, outer) = file.fs.unstrip_protocol(file.path), named.partition("::")
    if (host := file.fs.storage_options.get("host")) and "://" not in file.path:
        url = url.replace("://", f"://{host}", 1)
    return without_credentials(url) + chained + without_credentials(outer)


def _change_mark(fs: AbstractFileSystem, path: str, info: dict[str, Any]) -> list[str]:
    if info.get("islink") and Path(path).exists():
        info = fs.info(resolve(fs, path))
    marks = [str(info[key]) for key in _CHANGE_MARKS if key in info]
    return marks if len(marks) > 1 else marks + [str(info.get(key)) for key in _WEAK_MARKS]
