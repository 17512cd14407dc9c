"""Searches folders and globs for data files, on any file system that fsspec knows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from glob import has_magic
from posixpath import basename, dirname, join, splitext

from fsspec import AbstractFileSystem

from timearrow.core.errors import InputError
from timearrow.core.folder_names import COMPARISONS, RUN_FILE, STATE, TABLES
from timearrow.core.wording import without_secrets
from timearrow.io.files import File, Folders, Info, Listing
from timearrow.io.formats.names import format_of, is_one_input, other_format, split_name
from timearrow.io.identity import resolve
from timearrow.io.study import bids

_DOCUMENT = re.compile(r"(readme|licen[cs]e|changes|changelog|sha\d+sums|md5sums)\b", re.IGNORECASE)
_RESULTS = (*TABLES, COMPARISONS, STATE)
# These are in formats that can be read, but hold no signal.
_NO_SIGNAL = {
    "confounds": re.compile(r"(.*[-_])?confounds([-_].*)?\.(tsv|csv|txt)(\.gz)?"),
    "FIF with no recording": re.compile(
        r".*[-_](eve|annot|ave|cov|trans|fwd|inv|proj|src|bem|sol|fiducials)\.fif(\.gz)?"
    ),
}


@dataclass
class Search:
    """What one folder or glob holds."""

    fs: AbstractFileSystem
    folders: Folders
    out: str | None
    """The resolved path of the output folder, if it is on this file system."""
    found: Listing = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)

    def walk(self, folder: str, above: tuple[str, ...] = ()) -> None:
        real = resolve(self.fs, folder)
        if real in above or self._holds_results(folder):  # a link may lead back up
            return
        if is_one_input(folder, self._contents(folder)):
            self.found[folder] = {"type": "directory"}
            return
        entries = self._entries(folder)
        is_bids_root = f"{folder}/dataset_description.json" in entries
        for path, info in entries.items():
            name = basename(path)
            if _is_hidden(name) or (is_bids_root and not name.startswith("sub-")):
                continue
            if self._is_folder(path, info):
                self.walk(path, (*above, real))
            else:
                self._consider(path, info, is_asked_for=False)

    def glob(self, pattern: str) -> None:
        # A pattern that spells out a suffix asks for those files, known format or not.
        suffix = splitext(pattern)[1]
        is_asked_for = bool(suffix) and not has_magic(suffix)
        if "://" in pattern:  # only fsspec knows how to follow the links in a web page
            matches = iter(self.fs.glob(pattern, detail=True).items())
        else:
            plain = re.split(r"[*?[]", pattern)[0].rpartition("/")[0]
            steps = [step for step in pattern[len(plain) :].split("/") if step]
            matches = self._matches(plain or self.fs.root_marker, steps, ())
        for path, info in matches:
            if self._is_folder(path, info):
                self.walk(path)
            elif not self._holds_results(dirname(path)):
                self._consider(path, info, is_asked_for)

    def _matches(
        self, folder: str, steps: list[str], above: tuple[str, ...]
    ) -> Iterator[tuple[str, Info]]:
        """fsspec's own glob skips unreadable folders, and takes `run[1]` for a pattern."""
        if not steps:
            yield folder, {"type": "directory"}
            return
        step, *rest = steps
        if step == "**":
            if (real := resolve(self.fs, folder)) in above or self._holds_results(folder):
                return
            yield from self._matches(folder, rest, above)
            if not rest:
                return
            rest, above = steps, (*above, real)
        for path, info in self._fitting(folder, step):
            if not rest:
                yield path, info
            elif self._is_folder(path, info):
                yield from self._matches(path, rest, above)

    def _fitting(self, folder: str, step: str) -> Iterator[tuple[str, Info]]:
        """A name that exists stands for itself, whatever characters it has."""
        literal = join(folder, step)
        if step not in ("*", "**") and self.fs.exists(literal):
            yield literal, self.fs.info(literal)
        elif has_magic(step):
            for path, info in self._entries(folder).items():
                if fnmatchcase(basename(path), step) and not _is_hidden(basename(path)):
                    yield path, info

    def _consider(self, path: str, info: Info, is_asked_for: bool) -> None:
        name = basename(path)
        if bids.is_side_file(name) or name == RUN_FILE:
            return
        is_known = format_of(name) not in (None, "pickle") or name.lower().endswith(".zip")
        is_document = bool(_DOCUMENT.match(name))
        if (is_asked_for or (is_known and not is_document)) and not holds_no_signal(name):
            self.found[path] = info
        elif not is_document:
            self.passed_over.append(path)

    def _entries(self, folder: str) -> Listing:
        try:
            return self.folders.entries(self.fs, folder)
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except PermissionError:
            raise InputError(
                f"{without_secrets(folder)}: no permission to search this folder for inputs"
            ) from None

    def _contents(self, folder: str) -> Iterator[str]:
        """Names in a folder, going down only into folders such as year=2024."""
        for path, info in self._entries(folder).items():
            name = basename(path)
            if info["type"] == "directory" and "=" in name:
                yield from (f"{name}/{inner}" for inner in self._contents(path))
            else:
                yield name

    def _is_folder(self, path: str, info: Info) -> bool:
        return bool(self.fs.isdir(path) if info.get("islink") else info["type"] == "directory")

    def _holds_results(self, folder: str) -> bool:
        """Whether it is a table of this run's output folder, or of any other run's."""
        if basename(folder) not in _RESULTS:
            return False
        above = dirname(folder)
        is_ours = resolve(self.fs, above) == self.out
        return is_ours or self.folders.info(File(self.fs, f"{above}/{RUN_FILE}")) is not None


def holds_no_signal(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in _NO_SIGNAL.values())


def kind_of_file(name: str) -> str:
    """What to call a file that was passed over."""
    kinds = (kind for kind, pattern in _NO_SIGNAL.items() if pattern.fullmatch(name))
    return next(kinds, None) or other_format(name) or split_name(name)[0] or "with no suffix"


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))
