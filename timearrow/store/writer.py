"""What a run does to its folder, in an order that is safe to stop at any point."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from importlib.metadata import version
from typing import Any

from timearrow.analyses.tables import SCHEMAS
from timearrow.core.folder_names import COMPARISONS, TABLES, WINDOWS
from timearrow.store.folder import (
    COMPARISON_NAME,
    HELD,
    MANIFEST,
    RECEIPTS,
    REPORT_FILE,
    SCRATCH,
    WHOLE_TABLE,
    Folder,
    FolderError,
)
from timearrow.store.lock import locked
from timearrow.store.manifest import Entry, InputVersion, Manifest
from timearrow.store.parts import Draft, Parts, part_names
from timearrow.store.run_file import Progress, RunFile

_PACKAGES = ("timearrow", "dask", "distributed", "numba", "numpy", "pandas", "pyarrow", "scipy")
_UNFINISHED = "an earlier run stopped before it had finished this input; name it again to go on"
_OLD_ROWS_STAY = " (the tables keep its rows from an earlier run)"


@contextmanager
def open_writer(
    folder: Folder, settings: dict[str, Any], methods: dict[str, Any], *, overwrite: bool
) -> Iterator["RunWriter"]:
    """Take a folder for a run with these settings, or refuse before changing anything in it."""
    check_folder(folder, settings, overwrite=overwrite)
    with locked(folder) as confirm_lock:
        # Again, since another run may have come and gone in between.
        previous = check_folder(folder, settings, overwrite=overwrite)
        folder.clear_scratch()
        folder.make(SCRATCH, RECEIPTS, HELD, *SCHEMAS)
        try:
            if previous and (overwrite or _differences(previous.settings, settings)):
                _erase(folder, previous)
                previous = None
            yield RunWriter(folder, settings, methods, previous, confirm_lock)
        finally:
            with suppress(OSError, FolderError):
                confirm_lock()
                folder.clear_scratch()


class RunWriter:
    """The driver's hold on a folder: what is done, and the only way to add to it."""

    def __init__(
        self,
        folder: Folder,
        settings: dict[str, Any],
        methods: dict[str, Any],
        previous: RunFile | None,
        confirm_lock: Callable[[], None],
    ) -> None:
        self.folder = folder
        self._confirm_lock = confirm_lock
        self._manifest = Manifest.read(folder)
        self._parts = Parts(folder)
        if self._parts.pieces and not self._manifest.entries:
            raise FolderError(f"{folder} has lost {MANIFEST}; use --overwrite to start again")
        self._parts.keep_only(self._manifest.edition_ids())
        self._done: dict[str, list[range]] = defaultdict(list)
        for pieces in self._parts.pieces.values():
            for piece in pieces:
                self._done[piece.edition].append(range(piece.start, piece.stop))
        self._positions: dict[str, int] = {}
        self.run_file = RunFile(
            settings=settings,
            methods=methods,
            tables=tuple(SCHEMAS),
            versions={name: version(name) for name in _PACKAGES},
            complete=previous is not None and previous.complete and self._is_intact(previous),
            counts=previous.counts if previous else {},
        )

    @property
    def progress(self) -> Progress:
        return self.run_file.progress

    def finished_windows(self, source: str, fingerprint: str) -> int | None:
        """How many windows the input has, if there is nothing left to do for it."""
        entry = self._manifest.entries.get(source)
        if not entry or not entry.edition or entry.successor or entry.error:
            return None
        edition = entry.edition
        is_finished = edition.fingerprint == fingerprint and self._is_whole(edition)
        return edition.window_count if is_finished else None

    def done(self, edition: InputVersion) -> list[range]:
        return self._done[edition.id]

    def begin(self, sources: list[str]) -> None:
        """Mark the run as unfinished, before any table changes."""
        self.run_file.complete = False
        self.save_progress()
        for source in sources:
            self._manifest.entries.setdefault(source, Entry()).error = None
        self._positions = self._manifest.positions()

    def expect(self, source: str, edition: InputVersion) -> InputVersion:
        """Make way for an edition's rows. If an earlier run began it, return that run's record."""
        entry = self._manifest.entries[source]
        edition = next((known for known in entry.editions if known.id == edition.id), edition)
        if entry.edition and entry.edition.id != edition.id and self.done(entry.edition):
            entry.successor = edition
        else:
            entry.edition, entry.successor = edition, None
        return edition

    def fail(self, source: str, error: str) -> None:
        self.progress.failures[source] = self._manifest.entries[source].error = error

    def accept(self, draft: Draft) -> None:
        self._confirm_lock()
        first = draft.pieces[0]
        digest = sha256(json.dumps(draft.pieces).encode()).hexdigest()[:12]
        name = f"part-{self._positions[first.source]:06}-{first.start:010}-{digest}.parquet"
        hold = any(self._manifest.entries[piece.source].successor for piece in draft.pieces)
        self._parts.accept(draft, name, hold=hold)
        for piece in draft.pieces:
            self._done[piece.edition].append(range(piece.start, piece.stop))

    def save_manifest(self) -> None:
        self._confirm_lock()
        self._manifest.write(self.folder)

    def save_progress(self) -> None:
        self._confirm_lock()
        self.run_file.write(self.folder)

    def finish(self, write_totals: Callable[[Folder, Manifest, Parts], dict[str, int]]) -> None:
        """Swap changed inputs' old rows for their new ones, and rebuild the totals."""
        if not self.run_file.complete:
            self.save_progress()
            for entry in self._manifest.entries.values():
                self._settle(entry)
            self.save_manifest()
            # Old rows go first: a reader may briefly miss a row, but never sees it twice.
            self._parts.keep_only(self._manifest.edition_ids())
            self._parts.release_held()
            self.run_file.counts = write_totals(self.folder, self._manifest, self._parts)
            self.run_file.complete = True
        self.save_progress()

    def _settle(self, entry: Entry) -> None:
        wanted = entry.successor or entry.edition
        if wanted and self._is_whole(wanted):
            entry.edition = wanted
        elif not entry.error:
            entry.error = _UNFINISHED
        entry.successor = None
        is_stale = entry.edition is not None and self._is_whole(entry.edition)
        if entry.error and is_stale and not entry.error.endswith(_OLD_ROWS_STAY):
            entry.error += _OLD_ROWS_STAY

    def _is_whole(self, edition: InputVersion) -> bool:
        return sum(map(len, self.done(edition))) == edition.window_count

    def _is_intact(self, previous: RunFile) -> bool:
        """Whether nobody has deleted a file of the tables since the last run."""
        windows = sum(len(piece) for pieces in self._done.values() for piece in pieces)
        return windows == previous.counts.get(WINDOWS) and all(
            self.folder.exists(f"{table}/{WHOLE_TABLE}") for table in SCHEMAS if table != WINDOWS
        )


def check_folder(folder: Folder, settings: dict[str, Any], *, overwrite: bool) -> RunFile | None:
    """Refuse a folder that a run with these settings must not add to. Returns its `run.json`."""
    previous = RunFile.read(folder)
    if previous is None:
        if table := next(filter(folder.names, TABLES), None):
            raise FolderError(
                f"{folder}/{table} holds files, and no run.json says that they are timearrow's; "
                "move them or use another folder"
            )
        return None
    differences = _differences(previous.settings, settings)
    # With no rows there is nothing to mix: someone whose inputs all failed may try another option.
    if differences and not overwrite and (part_names(folder, WINDOWS) or part_names(folder, HELD)):
        raise FolderError(
            f"{folder} holds results made with other settings: {'; '.join(differences)}. "
            "Use another folder, or --overwrite to discard them"
        )
    return previous


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    spellings = {name: (json.dumps(old.get(name)), json.dumps(new[name])) for name in new}
    return [
        f"--{name.replace('_', '-')} was {was} and is now {now}"
        for name, (was, now) in spellings.items()
        if was != now
    ]


def _erase(folder: Folder, previous: RunFile) -> None:
    """Remove what timearrow wrote, by name, and nothing that a user has put beside it."""
    previous.complete = False
    previous.write(folder)
    for home in (WINDOWS, HELD):
        for name in part_names(folder, home):
            folder.remove(f"{home}/{name}")
    for table in TABLES:
        folder.remove(f"{table}/{WHOLE_TABLE}")
    for name in filter(COMPARISON_NAME.fullmatch, folder.names(COMPARISONS)):
        folder.remove(f"{COMPARISONS}/{name}")
    folder.remove(REPORT_FILE)
    folder.remove(MANIFEST)
