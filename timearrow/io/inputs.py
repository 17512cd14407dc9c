"""From what the user names to a list of inputs, without reading any of them."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from glob import has_magic
from numbers import Number
from pathlib import Path
from posixpath import basename, dirname, splitext
from types import GeneratorType
from typing import Any

import numpy as np
from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from timearrow.core.errors import InputError
from timearrow.core.folder_names import COMPARISONS, RUN_FILE, STATE, TABLES
from timearrow.io import bids
from timearrow.io.files import File
from timearrow.io.formats import COMPANIONS, format_of, is_one_input
from timearrow.io.memory import content_hash

_DOCUMENT = re.compile(r"(readme|licen[cs]e|changes|changelog|sha\d+sums|md5sums)\b", re.IGNORECASE)
_USER = re.compile(r"(?<=://)[^/]*@")
_SECRET = re.compile(
    r"(?<=[?&])[^=&]*(x-amz-|x-goog-|sig|token|key|secret|auth|pass|expires)[^=&]*=[^&]*&?",
    re.IGNORECASE,
)
_RESULTS = (*TABLES, COMPARISONS, STATE)
_CHANGE_MARKS = ("size", "mtime", "ETag", "etag", "LastModified", "last_modified", "generation")
_WEAK_MARKS = ("created", "updated", "modify", "Last-Modified")

Listing = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Input:
    source: str
    """The resolved path or URL, without credentials, or a name for data in memory."""
    fingerprint: str
    """Changes when the content does, or that of a side file that affects it."""
    file: File | None = field(default=None, compare=False)
    sides: tuple[File, ...] = field(default=(), compare=False)
    data: Any = field(default=None, compare=False, repr=False)


def find_inputs(inputs: Any, exclude: str | os.PathLike[str] | None = None) -> list[Input]:
    """Expand one or a list of files, folders, globs, URLs and objects, sorted and without repeats.

    Nothing is taken from the folder `exclude` unless it is named in full.
    """
    several = isinstance(inputs, list | tuple | set | GeneratorType | map | filter)
    items = list(inputs) if several else [inputs]
    if not items:
        raise InputError("no input is given")
    if isinstance(items[0], Number):
        items = [items]
    found: dict[str, Input] = {}
    finder = _Finder(exclude)
    for index, item in enumerate(items):
        if isinstance(item, str | os.PathLike):
            found |= {input.source: input for input in finder.find(os.fspath(item))}
        else:
            data = np.asarray(item) if isinstance(item, list | tuple) else item
            # The hash is in the name so that other data never replaces these rows in a rerun.
            digest = content_hash(data)
            source = f"<{type(data).__name__} {index:0{len(str(len(items)))}} {digest[:8]}>"
            found[source] = Input(source, digest, data=data)
    return [found[source] for source in sorted(found)]


def without_credentials(url: str) -> str:
    return _SECRET.sub("", _USER.sub("", url)).rstrip("?&") if "://" in url else url


class _Finder:
    """Lists each folder once, however many of its files are named."""

    def __init__(self, exclude: str | os.PathLike[str] | None) -> None:
        self._excluded = None if exclude is None else self._locate(os.fspath(exclude))
        self._listings: dict[tuple[AbstractFileSystem, str], Listing] = {}

    def find(self, name: str) -> list[Input]:
        fs, path = self._locate(name)
        if fs.isfile(path):
            found = {path: fs.info(path)}
        else:
            if fs.isdir(path):
                found = dict(self._walk(fs, path, ()))
            elif has_magic(path):
                found = dict(self._glob(fs, path))
            else:
                raise InputError(f"{without_credentials(name)}: no such file or folder")
            found = {p: info for p, info in found.items() if not _accompanies(p, found)}
        if not found:
            raise InputError(f"{without_credentials(name)}: found no files in a known format")
        return [self._input(name, File(fs, path), info) for path, info in found.items()]

    @staticmethod
    def _locate(name: str) -> tuple[AbstractFileSystem, str]:
        try:
            fs, path = url_to_fs(name)
        except (ImportError, ValueError) as error:
            raise InputError(f"{without_credentials(name)}: {error}") from None
        return fs, os.path.normpath(path) if isinstance(fs, LocalFileSystem) else path

    def _list(self, fs: AbstractFileSystem, folder: str) -> Listing:
        if (fs, folder) not in self._listings:
            fs.invalidate_cache(folder)
            entries = fs.ls(folder, detail=True)
            self._listings[fs, folder] = {info["name"].rstrip("/"): info for info in entries}
        return self._listings[fs, folder]

    def _walk(
        self, fs: AbstractFileSystem, folder: str, above: tuple[str, ...]
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        real = _resolve(fs, folder)
        if real in above or self._is_excluded(fs, folder):  # a link may lead back up
            return
        if is_one_input(folder, self._contents(fs, folder)):
            yield folder, {"type": "directory"}
            return
        entries = self._list(fs, folder)
        is_bids_root = f"{folder}/dataset_description.json" in entries
        for path, info in entries.items():
            name = basename(path)
            if path == folder or _is_hidden(name) or (is_bids_root and not name.startswith("sub-")):
                continue
            is_folder = fs.isdir(path) if info.get("islink") else info["type"] == "directory"
            if is_folder:
                yield from self._walk(fs, path, (*above, real))
            elif _is_data(name):
                yield path, info

    def _contents(self, fs: AbstractFileSystem, folder: str) -> Iterator[str]:
        """Names in a folder, going down only into folders such as year=2024."""
        for path, info in self._list(fs, folder).items():
            name = basename(path)
            if info["type"] == "directory" and "=" in name and path != folder:
                yield from (f"{name}/{inner}" for inner in self._contents(fs, path))
            elif path != folder:
                yield name

    def _glob(self, fs: AbstractFileSystem, pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
        fs.invalidate_cache()
        # A pattern that spells out a suffix asks for those files, known format or not.
        suffix = splitext(pattern)[1]
        explicit = bool(suffix) and not has_magic(suffix)
        for path, info in fs.glob(pattern, detail=True).items():
            name = basename(path)
            if _is_hidden(name) or self._is_excluded(fs, path):
                continue
            if fs.isdir(path):
                yield from self._walk(fs, path, ())
            elif _is_data(name) or (explicit and not bids.is_side_file(name)):
                yield path, info

    def _is_excluded(self, fs: AbstractFileSystem, path: str) -> bool:
        folder = path if basename(path) in _RESULTS else dirname(path)
        if basename(folder) in _RESULTS and self._entry(fs, f"{dirname(folder)}/{RUN_FILE}"):
            return True  # the results of some run
        if self._excluded is None or type(fs) is not type(self._excluded[0]):
            return False
        return f"{_resolve(fs, path)}/".startswith(f"{_resolve(*self._excluded).rstrip('/')}/")

    def _input(self, named: str, file: File, info: dict[str, Any]) -> Input:
        fs, path = file.fs, file.path
        stem, suffix = splitext(path)
        sides: Listing = {}
        if "://" not in path:  # web servers list no folders
            candidates = [stem + other for other in COMPANIONS.get(suffix.lower(), ())]
            candidates += bids.side_file_candidates(path)
            sides = {p: i for p in candidates if (i := self._entry(fs, p)) is not None}
        parts = fs.find(path, detail=True) if info["type"] == "directory" else {path: info}
        marks = [_change_mark(fs, *item) for item in (parts | sides).items()]
        fingerprint = hashlib.sha256(repr(marks).encode()).hexdigest()[:32]
        return Input(_source_of(named, file), fingerprint, file, tuple(File(fs, p) for p in sides))

    def _entry(self, fs: AbstractFileSystem, path: str) -> dict[str, Any] | None:
        try:
            return self._list(fs, dirname(path)).get(path)
        except (FileNotFoundError, PermissionError):
            return None


def _resolve(fs: AbstractFileSystem, path: str) -> str:
    return os.path.realpath(path) if isinstance(fs, LocalFileSystem) else path


def _source_of(named: str, file: File) -> str:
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
        info = fs.info(_resolve(fs, path))
    marks = [str(info[key]) for key in _CHANGE_MARKS if key in info]
    return marks if len(marks) > 1 else marks + [str(info.get(key)) for key in _WEAK_MARKS]


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def _is_data(name: str) -> bool:
    known = format_of(name) not in (None, "pickle") or name.lower().endswith(".zip")
    return known and not _DOCUMENT.match(name) and not bids.is_side_file(name)


def _accompanies(path: str, found: Listing) -> bool:
    """Whether another file that was found will read this one."""
    stem, suffix = splitext(path)
    if part := re.fullmatch(r"(.*)-\d+\.fif", path):
        return f"{part[1]}.fif" in found
    if part := re.fullmatch(r"(.*_split-)(?!01)\d+(_.*\.fif)", path):
        return f"{part[1]}01{part[2]}" in found
    return any(suffix in others and stem + main in found for main, others in COMPANIONS.items())
