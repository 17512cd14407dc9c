"""One run at a time in a folder, without a crashed run locking it for good."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from timearrow.core.folder_names import STATE
from timearrow.store.folder import Folder, FolderError

logger = logging.getLogger(__name__)

LOCK_FILE = f"{STATE}/lock"
LEASES = f"{STATE}/leases"
LEASE_SECONDS = 12.0
RENEW_SECONDS = 2.0


class FolderInUseError(FolderError):
    def __init__(self, folder: Folder) -> None:
        super().__init__(f"{folder} is in use by another run; wait for it or use another folder")


class FolderLostError(FolderError):
    def __init__(self, folder: Folder) -> None:
        super().__init__(
            f"{folder} was deleted, moved or taken over by another run, so this one has stopped"
        )


@contextmanager
def locked(folder: Folder) -> Iterator[Callable[[], None]]:
    """Hold the folder. Yields a function that raises if it is no longer held."""
    folder.make(STATE)
    if not folder.is_local:
        with _Lease(folder) as lease:
            yield lease.confirm
        return
    try:
        # `is_in_use` takes the lock for a moment, so wait a little.
        held = FileLock(folder.path(LOCK_FILE)).acquire(timeout=0.5)
    except Timeout:
        raise FolderInUseError(folder) from None
    with held:
        # The lock keeps its file open, so no new file of that name can be mistaken for it.
        path = Path(folder.path(LOCK_FILE))
        ours = path.stat()

        def confirm() -> None:
            with suppress(FileNotFoundError):
                if os.path.samestat(ours, path.stat()):
                    return
            raise FolderLostError(folder)

        yield confirm


def is_in_use(folder: Folder) -> bool:
    if not folder.is_local:
        renewals = [json.loads(lease)["renewed"] for lease in _leases(folder).values()]
        return any(time.time() - renewed < LEASE_SECONDS for renewed in renewals)
    try:
        with FileLock(folder.path(LOCK_FILE), timeout=0):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def _leases(folder: Folder) -> dict[int, bytes]:
    leases = {}
    for name in folder.names(LEASES):
        with suppress(FileNotFoundError):
            leases[int(name)] = folder.read(f"{LEASES}/{name}")
    return leases


class _Lease:
    """A numbered object that its holder keeps rewriting, for stores that have no locks.

    A newcomer that sees no rewrite for `LEASE_SECONDS` creates the next number, which only one
    newcomer can do. No two machines' clocks are compared.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._holder = uuid4().hex
        self._released = threading.Event()
        self._renewing = threading.Lock()

    def __enter__(self) -> "_Lease":
        self._folder.make(LEASES)
        lapsed = self._wait_for_lapse()
        self._number = max(lapsed, default=0) + 1
        try:
            self._write(mode="create")
        except FileExistsError:
            raise FolderInUseError(self._folder) from None
        for number in lapsed:
            self._folder.remove(f"{LEASES}/{number}")
        threading.Thread(target=self._keep_renewing, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._renewing, suppress(OSError):
            self._released.set()
            if self._is_ours():
                self._folder.remove(f"{LEASES}/{self._number}")

    def confirm(self) -> None:
        if time.time() - self._renewed > LEASE_SECONDS / 2:
            self._renew()
            return
        with suppress(FileNotFoundError):
            if self._holder.encode() in self._folder.read(f"{LEASES}/{self._number}"):
                return
        raise FolderLostError(self._folder)

    def _wait_for_lapse(self) -> dict[int, bytes]:
        found = _leases(self._folder)
        if found:
            logger.info("Waiting to see whether the last run on %s is still alive", self._folder)
        deadline = time.monotonic() + LEASE_SECONDS
        while found and time.monotonic() < deadline:
            time.sleep(RENEW_SECONDS / 4)
            if _leases(self._folder) != found:
                raise FolderInUseError(self._folder)
        return found

    def _keep_renewing(self) -> None:
        while not self._released.wait(RENEW_SECONDS):
            # If this goes on failing, `confirm` meets the same error and stops the run.
            with suppress(OSError, FolderLostError):
                self._renew()

    def _renew(self) -> None:
        with self._renewing:
            if self._released.is_set() or not self._is_ours():
                raise FolderLostError(self._folder)
            self._write(mode="overwrite")

    def _is_ours(self) -> bool:
        leases = _leases(self._folder)
        return bool(leases) and json.loads(leases[max(leases)])["holder"] == self._holder

    def _write(self, mode: str) -> None:
        now = time.time()
        content = json.dumps({"holder": self._holder, "renewed": now}).encode()
        self._folder.put(f"{LEASES}/{self._number}", content, mode)
        self._renewed = now
