"""What an input is called in the tables, what its content is, and how a change to it is noticed."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from posixpath import dirname
from typing import Any, Self
from uuid import uuid4

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from timearrow.core.errors import InputError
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
_VERSION_MARKS = ("ETag", "etag", "generation", "CRC")
_TIME_MARKS = ("mtime", "LastModified", "last_modified", "created", "updated", "modify")
_BLOCK_BYTES = 2**20


def short_hash(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:32]


def name_in_memory(data: object, digest: str, index: int, count: int) -> str:
    """The hash is in the name, so that other data never replaces these rows in a rerun."""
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
    fields = sorted(
        field
        for field in query.split("&")
        if field and (whole_query or not _CREDENTIAL_KEY.fullmatch(field.partition("=")[0]))
    )
    return without_secrets(address) + (f"#{short_hash(fields)[:10]}" if fields else "")


def fingerprint_of(fs: AbstractFileSystem, files: Mapping[str, dict[str, Any]]) -> str:
    """From the listed details of an input's files. While it stays, they need not be read again."""
    return short_hash([change_mark(fs, *item) or uuid4() for item in files.items()])


def change_mark(fs: AbstractFileSystem, path: str, info: Mapping[str, Any]) -> str | None:
    """What any write to the file changes, or None if its file system tells of no such thing."""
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
        parts = list(_parts(files))
        return cls(tuple(files), _marks(parts), _content(parts))

    def check(self) -> None:
        """Raise if the content is no longer this. It is read only if a file has been touched."""
        parts = list(_parts(self.files))
        if _marks(parts) != self.marks and _content(parts) != self.content:
            raise InputError("it changed while it was being read; run again once it is at rest")


def _parts(files: Sequence[File]) -> Iterator[tuple[File, dict[str, Any]]]:
    """Each file, or the files within a folder, with its details as they are now."""
    for file in files:
        fs = file.fs
        fs.invalidate_cache()
        # A web page is fetched whole when it is opened, so no later change can reach its rows.
        if "://" in file.path or (file.is_local and not os.path.isdir(file.path)):  # noqa: PTH112
            yield file, {}
        elif (info := fs.info(file.path))["type"] != "directory":
            yield file, info
        else:
            inside = fs.find(file.path, detail=True)
            yield from ((File(fs, path), inside[path]) for path in sorted(inside))


def _marks(parts: list[tuple[File, dict[str, Any]]]) -> str:
    return short_hash([change_mark(file.fs, file.path, info) for file, info in parts])


def _content(parts: list[tuple[File, dict[str, Any]]]) -> str:
    digests = []
    for file, _ in parts:
        digest = sha256()
        with file.stream() as stream:
            while block := stream.read(_BLOCK_BYTES):
                digest.update(block)
        digests.append(digest.hexdigest())
    return short_hash(digests)
