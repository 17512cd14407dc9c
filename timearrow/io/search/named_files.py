"""From the paths, folders, globs and URLs that the user names to files, without reading them."""

import logging
import posixpath
from collections import Counter
from collections.abc import Collection
from functools import cache
from glob import has_magic
from posixpath import basename, dirname

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from timearrow.core.errors import InputError
from timearrow.core.folder_names import RUN_FILE
from timearrow.core.locations import locate
from timearrow.core.wording import count_of, listing, without_secrets
from timearrow.io.files import File, Folders, Info
from timearrow.io.identity import resolve
from timearrow.io.search.folders import Search, kind_of_file

logger = logging.getLogger(__name__)


def file_at(name: str) -> File:
    try:
        fs, path = locate(name)
    except (ImportError, ValueError) as error:
        raise InputError(f"{without_secrets(name)}: {error}") from None
    # fsspec's paths have forward slashes on Windows too, and os.path would turn them round.
    return File(fs, posixpath.normpath(path) if isinstance(fs, LocalFileSystem) else path)


def printable(name: str) -> str:
    """A file name's bytes that are not UTF-8 become escapes, since no table could hold them."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


class Finder:
    """Expands names, and remembers what it passed over."""

    def __init__(self, folders: Folders, out: str | None) -> None:
        self._folders = folders
        self._out = None if out is None else file_at(out)
        self._passed_over: dict[str, list[File]] = {}

    def find(self, name: str) -> dict[File, Info]:
        named = file_at(name)
        fs, path = named.fs, named.path
        fs.invalidate_cache()
        if fs.isfile(path):
            return {named: fs.info(path)}
        search = Search(fs, self._folders, self._out_on(fs))
        if fs.isdir(path):
            search.walk(path)
        elif has_magic(path) and has_magic(name):
            search.glob(path)
        else:
            raise InputError(f"{_shown(name)}: no such file or folder")
        self._leave_out_output(search)
        others = self._passed_over[name] = [File(fs, path) for path in search.passed_over]
        if not search.found:
            only = f", only {_tally(others)}" if others else ""
            raise InputError(f"{_shown(name)}: found no files in a known format{only}")
        return {File(fs, path): info for path, info in search.found.items()}

    def report_passed_over(self, used: Collection[File]) -> None:
        """`used` are the files that are read after all, as inputs or as parts of them."""
        for name, files in self._passed_over.items():
            if others := [file for file in dict.fromkeys(files) if file not in used]:
                count = count_of(len(others), "file")
                logger.warning("Passed over %s in %s: %s.", count, _shown(name), _tally(others))

    def _out_on(self, fs: AbstractFileSystem) -> str | None:
        if self._out is None or type(fs) is not type(self._out.fs):
            return None
        return resolve(fs, self._out.path).rstrip("/")

    def _leave_out_output(self, search: Search) -> None:
        """Files beside a run's tables may have been made from them, so they are never inputs."""
        if search.out is None:
            return

        @cache
        def is_inside(folder: str) -> bool:
            real = resolve(search.fs, folder)
            return f"{real}/".replace("\\", "/").startswith(f"{search.out}/".replace("\\", "/"))

        search.passed_over = [path for path in search.passed_over if not is_inside(dirname(path))]
        inside = [path for path in search.found if is_inside(dirname(path))]
        if not inside:
            return
        names = listing([printable(basename(path)) for path in inside])
        if not search.fs.exists(f"{search.out}/{RUN_FILE}"):
            raise InputError(
                f"the output folder holds inputs ({names}); give --out a folder of its own"
            )
        logger.warning("Passed over %s, in the output folder. Name a file to score it.", names)
        for path in inside:
            del search.found[path]


def _shown(name: str) -> str:
    return printable(without_secrets(name))


def _tally(files: list[File]) -> str:
    counts = Counter(printable(kind_of_file(file.name)) for file in files)
    commonest = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    shown = [f"{count:,} {kind}" for kind, count in commonest[:6]]
    rest = sum(count for _, count in commonest[6:])
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")
