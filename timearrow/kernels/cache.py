"""Keeps compiled kernels on disk, so that only the first run compiles.

Numba's own cache misses edits to a callee and has no lock. So each version of a subject (a folder
of `kernels`) gets a cache folder of its own, which is filled under a lock. A job compiles and loads
only the subjects that it uses.
"""

import hashlib
import itertools
import logging
import os
import re
import stat
import subprocess
import sys
import tempfile
import threading
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core.bytecode import FunctionIdentity
from numba.core.codegen import get_host_cpu_features
from platformdirs import user_cache_path

from timearrow.core.errors import TimearrowError
from timearrow.kernels.numba_shortcuts import QuickCache, compile_only_entries

logger = logging.getLogger(__name__)

ENTRIES: list[tuple[Any, tuple[Any, ...]]] = []
"""The dispatcher and the argument types of each loop that Python calls."""

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from timearrow\.([\w.]+) import", re.MULTILINE)
_COMPLETE = "complete"
_loading = threading.Lock()
_loaded: set[str] = set()


def load_kernels(subjects: Iterable[str]) -> None:
    """Make these subjects' entries callable, compiling those that are not in the cache."""
    if _loaded.issuperset(subjects := list(subjects)):
        return
    with _loading, ExitStack() as cleanup:
        folders = {
            subject: _usable_folder(f"{subject}-{_fingerprint(_sources(subject))}")
            or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            for subject in subjects
            if subject not in _loaded
        }
        if missing := [name for name in folders if not (folders[name] / _COMPLETE).exists()]:
            logger.warning(
                "Compiling the kernels that are not yet cached. This takes up to 30 seconds."
            )
            # The largest goes first, so that the cores finish together.
            missing.sort(key=lambda name: -sum(path.stat().st_size for path in _sources(name)))
            with ThreadPoolExecutor(numba.config.NUMBA_DEFAULT_NUM_THREADS) as threads:
                list(threads.map(_compile_elsewhere, missing, map(folders.get, missing)))
        for subject, folder in folders.items():
            _bind_entries(subject, folder)
            _loaded.add(subject)


def subject_of(module: str) -> str:
    return module.split(".")[2]


def _compile_elsewhere(subject: str, folder: Path | None) -> None:
    """A process that compiles links its kernels otherwise than one that loads them.

    Their rounding then differs, and a first run would not equal a second.
    """
    # The child is brief, and would spend a good part of its time on collecting garbage.
    program = "import gc, os, sys; gc.disable(); sys.path[:] = sys.argv[3:]"
    program += f"; from {__name__} import fill; fill(*sys.argv[1:3]); os._exit(0)"
    command = [sys.executable, "-c", program, subject, str(folder), *sys.path]
    child = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if child.returncode:
        raise TimearrowError(f"cannot compile the kernels into {folder}:\n{child.stderr[-4000:]}")


def fill(subject: str, folder: str) -> None:
    """Compile a subject's entries into the folder, unless another process gets there first."""
    from filelock import FileLock

    # Numba numbers its symbols from 1 in each process. Two subjects' copies of one helper could
    # then share a name, and the rounding would depend on which subject was loaded first.
    FunctionIdentity._unique_ids = itertools.count(zlib.crc32(subject.encode()) * 10_000)
    compile_only_entries(lambda name: any(each.__name__ == name for each, _ in ENTRIES))
    complete = Path(folder, _COMPLETE)
    with FileLock(Path(folder, "lock")):
        if not complete.exists():
            _bind_entries(subject, Path(folder))
            complete.touch()


def _modules(subject: str) -> list[Path]:
    return sorted((_PACKAGE / subject).glob("[!_.]*.py"))


def _sources(subject: str) -> list[Path]:
    """The subject's files, and those of timearrow that they import, however indirectly."""
    found = _modules(subject)
    for source in found:
        for module in _IMPORT.findall(source.read_text("utf-8")):
            path = _PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
            if path not in found:
                found.append(path)
    return found


def _bind_entries(subject: str, folder: Path) -> None:
    """Load each entry from the folder. Numba compiles and saves those that are not there."""
    for source in _modules(subject):
        import_module(f"{__package__}.{subject}.{source.stem}")
    users_folder = numba.config.CACHE_DIR
    # Entries share helpers and the first copy loaded wins, so the order must not vary.
    for dispatcher, argument_types in sorted(ENTRIES, key=lambda entry: entry[0].__name__):
        # An entry has a signature if an interrupted first attempt got this far.
        if dispatcher.signatures or subject_of(dispatcher.__module__) != subject:
            continue
        numba.config.CACHE_DIR = str(folder)
        try:
            dispatcher._cache = QuickCache(dispatcher.py_func)
        finally:
            numba.config.CACHE_DIR = users_folder
        dispatcher.compile(argument_types)
        dispatcher.disable_compile()


def processor_features() -> str:
    """The instruction sets that Numba compiles for, as in `+avx2,-avx512f`."""
    chosen = numba.config.CPU_FEATURES
    return get_host_cpu_features() if chosen is None else chosen


def _fingerprint(sources: list[Path]) -> str:
    """A name that changes with anything that changes the machine code or Numba's file names."""
    cpu = numba.config.CPU_NAME or binding.get_host_cpu_name()
    features = processor_features()
    build = (_PACKAGE, sys.version, numba.__version__, numba.config.BOUNDSCHECK, cpu, features)
    digest = hashlib.sha256(repr(build).encode())
    for source in sources:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:20]


def _usable_folder(name: str) -> Path | None:
    """The chosen or the user's cache folder, else a private one among the temporary files."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("TIMEARROW_CACHE") or user_cache_path("timearrow")) / name
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    with suppress(OSError, AttributeError):
        folder = Path(tempfile.gettempdir(), f"timearrow-{os.getuid()}-{name}")
        folder.mkdir(mode=0o700, exist_ok=True)
        # The cache is code, so a folder that somebody else could have filled is never loaded.
        status = folder.lstat()
        if status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700:
            return folder
    return None
