"""What an input is called in the tables, what its content is, and how a change to it is noticed."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from posixpath import dirname
from typing import IO, Any, Self
from uuid import uuid4

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from timearrow.core.errors import InputError
from timearrow.core.spread import spread
from timearrow.core.wording import without_secrets
from timearrow.io.files import File

# Keys of a query that say who asks, and not for what. No value of any key is stored, so one that is
# missing here leaks nothing: the input only gets a new name when its token is renewed.
_CREDENTIAL_KEY = re.compile(
    r"x-(amz|goog)-.*|.*(token|secret|signature|passw(or)?d|(api|access|app)[-_]?key(id)?)"
    r"|sig|s[eprtv]|spr|sk(oid|tid|[estv])|expires|policy|key-pair-id|googleaccessid"
    r"|jwt|auth|app[-_]?id",
    re.IGNORECASE,
)
_TOKEN_LENGTH = 32
_VERSION_MARKS = ("ETag", "etag", "generation", "CRC")
_TIME_MARKS = ("mtime", "LastModified", "last_modified", "created", "updated", "modify")
_BLOCK_BYTES = 2**18
# Stored folders hold hashes that depend on this.
_PIECE_BYTES = 2**26


def short_hash(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:32]


def name_in_memory(data: object, digest: str, index: int, count: int) -> str:
    """A name for an object. It holds the hash, so that other data never replaces its rows."""
    return f"<{type(data).__name__} {index:0{len(str(count))}} {digest[:8]}>"


def resolve(fs: AbstractFileSystem, path: str) -> str:
    return os.path.realpath(path) if isinstance(fs, LocalFileSystem) else path


def source_of(named: str, file: File, *, whole_query: bool = False) -> str:
    """The input's name in the tables: its resolved path, or its `public_url`."""
    if file.is_local:
        # A link into a git-annex store would lose the name that says what the file is.
        real = os.path.realpath(file.path)
        annexed = "/.git/annex/" in real
        return f"{os.path.realpath(dirname(file.path))}/{file.name}" if annexed else real
    url, (_, chained, outer) = file.fs.unstrip_protocol(file.path), named.partition("::")
    if (host := file.fs.storage_options.get("host")) and "://" not in file.path:
        url = url.replace("://", f"://{host}", 1)
    return public_url(url, whole_query) + chained + public_url(outer, whole_query)


def public_url(url: str, whole_query: bool = False) -> str:
    """The URL with no password, and with a hash in place of its query.

    Credentials stay out of the hash, so that renewing them leaves the name as it is, unless the
    `whole_query` is needed to tell two inputs apart.
    """
    address, _, query = url.partition("?")
    if "://" not in url or not (url.startswith("http") or "=" in query):
        return without_secrets(url)
    given = filter(None, query.split("&"))
    fields = sorted(field for field in given if whole_query or not _is_credential(field))
    return without_secrets(address) + (f"#{short_hash(fields)[:10]}" if fields else "")


def _is_credential(field: str) -> bool:
    key, _, value = field.partition("=")
    # A short `code` names a currency or a data set, and a long one grants access.
    return bool(_CREDENTIAL_KEY.fullmatch(key)) or (key == "code" and len(value) >= _TOKEN_LENGTH)


def fingerprint_of(fs: AbstractFileSystem, files: Mapping[str, dict[str, Any]]) -> str:
    """A hash of the files' sizes, times or tags. While it is unchanged, they need not be read."""
    return short_hash([change_mark(fs, *item) or uuid4() for item in files.items()])


def change_mark(fs: AbstractFileSystem, path: str, info: Mapping[str, Any]) -> str | None:
    """A text that changes with any write to the file, or None if its file system has none."""
    if isinstance(fs, LocalFileSystem):
        try:
            found = os.stat(path)  # noqa: PTH116
        except OSError:
            return None
        # A program can set the time of the content back, but not the time of the last change.
        return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns} {found.st_ino}"
    # A web server gives the time only to the second, and often that of the request.
    keys = _VERSION_MARKS if "://" in path else _VERSION_MARKS + _TIME_MARKS
    marks = [str(info[key]) for key in keys if info.get(key)]
    return " ".join([str(info.get("size")), *marks]) if marks else None


def format_1_fingerprint(files: Sequence[File]) -> str | None:
    """All that a folder of format 1 knows of a local input's content: its sizes and times."""
    try:
        found = [Path(file.path).stat() for file in files if file.is_local]
    except OSError:
        return None
    return short_hash([[str(each.st_size), str(each.st_mtime)] for each in found])


@dataclass(frozen=True)
class Snapshot:
    """The content of an input's files at one moment."""

    files: tuple[File, ...]
    marks: str
    content: str
    """A hash of their bytes, in which their names have no part."""

    @classmethod
    def take(cls, files: Sequence[File]) -> Self:
        parts, marks = _parts_and_marks(files)
        return cls(tuple(files), marks, _content(parts))

    def check(self) -> None:
        """Raise if the content is no longer this. It is read only if a file has been touched."""
        parts, marks = _parts_and_marks(self.files)
        if marks != self.marks and _content(parts) != self.content:
            raise InputError("it changed while it was being read; run again once it is at rest")


def _parts_and_marks(files: Sequence[File]) -> tuple[list[File], str]:
    parts = [part for file in files for part in _parts(file)]
    marks = [change_mark(file.fs, file.path, info) for file, info in parts]
    return [file for file, _ in parts], short_hash(marks)


def _parts(file: File) -> list[tuple[File, dict[str, Any]]]:
    """The file, or the files within a folder, with their details as they are now."""
    # A web page is fetched whole when it is opened, so no later change can reach its rows.
    if "://" in file.path or (file.is_local and not os.path.isdir(file.path)):  # noqa: PTH112
        return [(file, {})]
    fs = file.fs
    fs.invalidate_cache()
    if (info := fs.info(file.path))["type"] != "directory":
        return [(file, info)]
    inside = fs.find(file.path, detail=True)
    return [(File(fs, path), inside[path]) for path in sorted(inside)]


def _content(files: Sequence[File]) -> str:
    return short_hash([_digest_of_file(file) for file in files])


def _digest_of_file(file: File) -> str:
    """The hashes of its pieces in turn, so that all the workers can share a large file."""
    with file.stream() as stream:
        first, length = _next_digest(stream)
        if length < _PIECE_BYTES:
            return first
        if "://" in file.path:  # A web server need not serve ranges.
            rest = iter(partial(_next_digest, stream), (sha256().hexdigest(), 0))
        else:
            rest = spread(partial(_digest_at, file), range(length, file.size(), _PIECE_BYTES))
        return first + "".join(digest for digest, _ in rest)


def _digest_at(file: File, start: int) -> tuple[str, int]:
    with file.stream() as stream:
        stream.seek(start)
        return _next_digest(stream)


def _next_digest(stream: IO[bytes]) -> tuple[str, int]:
    """The hash of the next piece, and its length."""
    digest, length = sha256(), 0
    while length < _PIECE_BYTES and (
        block := stream.read(min(_BLOCK_BYTES, _PIECE_BYTES - length))
    ):
        digest.update(block)
        length += len(block)
    return digest.hexdigest(), length
