"""Keeps compiled kernels on disk, so that only the first run compiles.

Numba's own cache misses edits to a callee and has no lock. So each version of the kernels gets a
folder of its own, which is filled under a lock.
"""

import hashlib
import logging
import os
import stat
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path

import numba
from llvmlite import binding
from platformdirs import user_cache_path

from timearrow import limits
from timearrow.errors import TimearrowError
from timearrow.kernels.compiler import ENTRIES

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent
# Two processes compile at once, each the entries of one of these packages.
_HALVES = ("timearrow.kernels", "timearrow.kernels.arma")
_loading = threading.Lock()
_loaded = threading.Event()


def load_entries() -> None:
    """Make every entry callable, once per process."""
    if _loaded.is_set():
        return
    with _loading:
        if not _loaded.is_set():
            _load()
            _loaded.set()


def _load() -> None:
    with ExitStack() as cleanup:
        folder = _usable_folder(_fingerprint(_sources()))
        folder = folder or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        if not all((folder / f"{half}.complete").exists() for half in _HALVES):
            logger.warning("Compiling the kernels. This takes about 20 seconds, this time only.")
            _compile_elsewhere(folder)
        _bind_entries(folder, _HALVES)


def _compile_elsewhere(folder: Path) -> None:
    """A process that compiles links its kernels otherwise than one that loads them.

    Their rounding then differs, and a first run would not equal a second.
    """
    program = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import fill"
    program += "; fill(*sys.argv[1:3])"

    def compile_half(half: str) -> None:
        command = [sys.executable, "-c", program, str(folder), half, *sys.path]
        child = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if child.returncode:
            raise TimearrowError(
                f"cannot compile the kernels into {folder}:\n{child.stderr[-4000:]}"
            )

    # On one core the halves take turns, since two at once would only need more memory.
    with ThreadPoolExecutor(numba.config.NUMBA_DEFAULT_NUM_THREADS) as threads:
        list(threads.map(compile_half, _HALVES))


def fill(folder: str, half: str) -> None:
    """Compile a half of the entries into the folder, unless another process gets there first."""
    from filelock import FileLock

    complete = Path(folder, f"{half}.complete")
    with FileLock(Path(folder, f"{half}.lock")):
        if not complete.exists():
            _bind_entries(Path(folder), [half])
            complete.touch()


def _sources() -> list[Path]:
    return sorted(_PACKAGE.rglob("[!_.]*.py"))


def _bind_entries(folder: Path, halves: Collection[str]) -> None:
    """Load each entry from the folder. Numba compiles and saves those that are not there."""
    for source in _sources():
        import_module(".".join((__package__, *source.relative_to(_PACKAGE).with_suffix("").parts)))
    users_folder = numba.config.CACHE_DIR
    # Entries share helpers and the first copy loaded wins, so the order must not vary.
    for dispatcher, argument_types in sorted(ENTRIES, key=lambda entry: entry[0].__name__):
        # An entry has a signature if an interrupted first attempt got this far.
        if dispatcher.signatures or dispatcher.__module__.rpartition(".")[0] not in halves:
            continue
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
    build = (_PACKAGE, sys.version, numba.__version__, numba.config.BOUNDSCHECK, cpu, features)
    digest = hashlib.sha256(repr(build).encode())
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
