"""Keeps compiled kernels on disk, so that only the first run compiles.

Numba's own cache misses edits to a callee and has no lock. So each version of the kernels gets a
folder of its own, and one process fills it while the others wait.
"""

import hashlib
import logging
import os
import stat
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import numba
from llvmlite import binding
from platformdirs import user_cache_path

from timearrow import limits
from timearrow.kernels.compiler import ENTRIES

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent
_COMPILING = "Compiling the kernels. This takes about half a minute, on the first run only."
_loading = threading.Lock()
_loaded = threading.Event()


def load_entries() -> None:
    """Make every entry callable, once per process."""
    if _loaded.is_set():
        return
    with _loading:
        if not _loaded.is_set():
            _load_or_compile()
            _loaded.set()


def _load_or_compile() -> None:
    sources = sorted(_PACKAGE.rglob("[!_]*.py"))
    for source in sources:
        import_module(".".join((__package__, *source.relative_to(_PACKAGE).with_suffix("").parts)))
    folder = _usable_folder(_fingerprint(sources))
    if folder is not None and (folder / "complete").exists():
        _compile_entries(folder)
        return
    logger.warning(_COMPILING)
    if folder is None:
        _compile_entries(None)
        return
    from filelock import FileLock

    with FileLock(folder / "lock"):
        _compile_entries(folder)
        (folder / "complete").touch()


def _compile_entries(folder: Path | None) -> None:
    users_folder = numba.config.CACHE_DIR
    for dispatcher, argument_types in ENTRIES:
        if dispatcher.signatures:
            continue  # An interrupted first attempt got this far.
        if folder is not None:
            numba.config.CACHE_DIR = str(folder)
            try:
                dispatcher.enable_caching()
            finally:
                numba.config.CACHE_DIR = users_folder
        dispatcher.compile(argument_types)
        dispatcher.disable_compile()


def _fingerprint(sources: list[Path]) -> str:
    """A name that changes with anything that changes the machine code or Numba's file names."""
    cpu = numba.config.CPU_NAME or binding.get_host_cpu_name()
    features = binding.get_host_cpu_features().flatten()
    digest = hashlib.sha256(f"{_PACKAGE}{sys.version}{numba.__version__}{cpu}{features}".encode())
    for source in (*sources, Path(limits.__file__)):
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
