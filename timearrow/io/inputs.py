"""From what the user names to a list of inputs, without reading any of them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from glob import has_magic
from numbers import Number
from posixpath import basename, dirname, splitext
from typing import Any

import numpy as np
from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from timearrow.core.errors import InputError
from timearrow.core.folder_names import COMPARISONS, RUN_FILE, STATE, TABLES
from timearrow.core.wording import without_secrets
from timearrow.io import bids
from timearrow.io.files import File
from timearrow.io.formats import COMPANIONS, format_of, is_one_input
from timearrow.io.identity import fingerprint_of, name_in_memory, resolve, source_of
from timearrow.io.memory import content_hash
from timearrow.io.settings import ReadSettings

_DOCUMENT = re.compile(r"(readme|licen[cs]e|changes|changelog|sha\d+sums|md5sums)\b", re.IGNORECASE)
_RESULTS = (*TABLES, COMPARISONS, STATE)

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

    @property
    def context(self) -> str:
        """Whatever changes its rows and is in none of its files, as text."""
        entities = bids.entities_of(self.file.name) if self.file else {}
        return repr(sorted(entities.items())) if entities else ""


def find_inputs(
    inputs: Any, exclude: str | os.PathLike[str] | None = None, settings: ReadSettings | None = None
) -> list[Input]:
    """Expand one or a list of files, folders, globs, URLs and objects, sorted and without repeats.

    Nothing is taken from the folder `exclude` unless it is named in full.
    """
    items = as_list(inputs)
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
            digest = content_hash(data)
            source = name_in_memory(data, digest, index, len(items))
            found[source] = Input(source, digest, data=data)
    return [found[source] for source in sorted(found)]


def as_list(inputs: Any) -> list[Any]:
    # MNE's Epochs is an iterator too, but is one input.
    several = isinstance(inputs, list | tuple | set | Iterator) and not hasattr(inputs, "info")
    return list(inputs) if several else [inputs]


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
                raise InputError(f"{without_secrets(name)}: no such file or folder")
            found = {p: info for p, info in found.items() if not _accompanies(p, found)}
        if not found:
            raise InputError(f"{without_secrets(name)}: found no files in a known format")
        return [self._input(name, File(fs, path), info) for path, info in found.items()]

    @staticmethod
    def _locate(name: str) -> tuple[AbstractFileSystem, str]:
        try:
            fs, path = url_to_fs(name)
        except (ImportError, ValueError) as error:
            raise InputError(f"{without_secrets(name)}: {error}") from None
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
        real = resolve(fs, folder)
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
        return f"{resolve(fs, path)}/".startswith(f"{resolve(*self._excluded).rstrip('/')}/")

    def _input(self, named: str, file: File, info: dict[str, Any]) -> Input:
        fs, path = file.fs, file.path
        stem, suffix = splitext(path)
        sides: Listing = {}
        if "://" not in path:  # web servers list no folders
            candidates = [stem + other for other in COMPANIONS.get(suffix.lower(), ())]
            candidates += bids.side_file_candidates(path)
            sides = {p: i for p in candidates if (i := self._entry(fs, p)) is not None}
        parts = fs.find(path, detail=True) if info["type"] == "directory" else {path: info}
        fingerprint = fingerprint_of(fs, parts | sides)
        return Input(
            source_of(named, file),
            fingerprint,
            file,
            tuple((bids.EventsFile if p.endswith("events.tsv") else File)(fs, p) for p in sides),
        )

    def _entry(self, fs: AbstractFileSystem, path: str) -> dict[str, Any] | None:
        try:
            return self._list(fs, dirname(path)).get(path)
        except (FileNotFoundError, PermissionError):
            return None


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
