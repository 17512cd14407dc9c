"""What a run does to its folder, in an order that is safe to stop at any point."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib.metadata import version as version_of

from timearrow.analyses.schemas import SCHEMAS
from timearrow.core.errors import InputError, TimearrowError
from timearrow.core.folder_names import WINDOWS
from timearrow.core.wording import first_and_more, short_names
from timearrow.io.identity import short_hash
from timearrow.io.inputs import Input
from timearrow.store.admission import Request, check_folder, erase, has_rows, remove_derived
from timearrow.store.folder import (
    HELD,
    MANIFEST,
    RECEIPTS,
    SCRATCH,
    WHOLE_TABLE,
    Folder,
    FolderError,
)
from timearrow.store.integrity import missing_files, record_files, rows_of_touched_files
from timearrow.store.lock import locked
from timearrow.store.manifest import InputVersion, Manifest
from timearrow.store.matching import Matching
from timearrow.store.parts import Draft, Parts
from timearrow.store.run_file import Progress, RunFile

_PACKAGES = ("timearrow", "dask", "distributed", "numba", "numpy", "pandas", "pyarrow", "scipy")


@contextmanager
def open_writer(folder: Folder, request: Request, inputs: Sequence[Input]) -> Iterator["RunWriter"]:
    """Take a folder for a run, or refuse before changing anything in it."""
    check_folder(folder, request)
    with locked(folder) as confirm_lock:
        # Again, since another run may have come and gone in between.
        previous = check_folder(folder, request)
        folder = replace(folder, before_change=confirm_lock)
        folder.clear_scratch()
        folder.make(SCRATCH, RECEIPTS, HELD, *SCHEMAS)
        try:
            yield RunWriter(folder, request, inputs, previous)
        except (OSError, TimearrowError):
            with suppress(OSError):
                confirm_lock()  # If the folder is gone, that is the cause to give.
            raise
        finally:
            with suppress(OSError, FolderError):
                folder.clear_scratch()


class RunWriter:
    """A locked folder. It knows what is done, and is the only way to add to it.

    A run reads the `pending` inputs, says what it found with `expect`, hands over each part with
    `accept`, and ends with `finish`.
    """

    def __init__(
        self, folder: Folder, request: Request, inputs: Sequence[Input], previous: RunFile | None
    ) -> None:
        self._folder, self._request = folder, request
        self.run_file = RunFile(
            settings=request.settings,
            methods=request.methods,
            tables=tuple(SCHEMAS),
            versions=_package_versions(),
            overwriting=request.overwrite,
        )
        self._manifest, self._parts = Manifest(columns=_columns()), Parts(folder)
        self._positions: dict[str, int] = {}
        self._tables_are_current = False
        self._to_erase: RunFile | None = None
        """Results that are to be overwritten. They stay untouched until an input has been read."""
        if previous and self._resumes(previous):
            self._take_over(previous)
        elif previous and has_rows(folder):
            self._to_erase = previous
        else:
            erase(folder, previous)
        self._matching = Matching(self._manifest, inputs, self._parts.rows_of)
        self.pending = self._matching.pending
        self.progress.inputs = len(inputs)
        self.progress.inputs_read = len(inputs) - len(self.pending)
        self.progress.windows_kept = sum(v.window_count for v in self._matching.finished.values())
        if self.pending:
            self._mark_unfinished()

    @property
    def progress(self) -> Progress:
        return self.run_file.progress

    def done(self, version: InputVersion) -> list[range]:
        return self._parts.ranges_of(version)

    def expect(self, found: Mapping[str, InputVersion]) -> dict[str, InputVersion]:
        """Enter the inputs that were read in the manifest, and return the versions to score."""
        if self._to_erase:
            self._erase(self._to_erase, found)
        placed = self._matching.place(found)
        stored = [version for version in placed.values() if self.done(version)]
        self.progress.windows_kept += sum(map(self._parts.rows_of, stored))
        if len(stored) < len(placed):
            remove_derived(self._folder)
        self._manifest.write(self._folder)
        self._parts.sync_with(self._manifest)
        self._positions = self._manifest.positions()
        return placed

    def fail(self, source: str, error: str) -> None:
        self.progress.failures[source] = self._manifest.entries[source].error = error

    def accept(self, draft: Draft) -> None:
        first = draft.portions[0]
        digest = sha256(json.dumps(draft.portions).encode()).hexdigest()[:12]
        name = f"part-{self._positions[first.source]:06}-{first.start:010}-{digest}.parquet"
        hold = any(self._manifest.entries[portion.source].next for portion in draft.portions)
        self._tables_are_current = False
        self._parts.accept(draft, name, hold=hold)

    def save_progress(self) -> None:
        if not self._to_erase:
            self.run_file.write(self._folder)

    def finish(self, write_totals: Callable[[Folder, Manifest, Parts], dict[str, int]]) -> None:
        """Swap changed inputs' old rows for their new ones, and rebuild the other tables."""
        folder, manifest, run_file = self._folder, self._manifest, self.run_file
        self._matching.settle(prune=self._request.prune or self._request.overwrite)
        rows, sources = self._digests()
        same_rows = rows == run_file.digest
        is_same = same_rows and sources == run_file.sources_digest
        if not (is_same and self._tables_are_current):
            self._mark_unfinished()
            if not is_same:
                remove_derived(folder, comparisons=not same_rows)
            manifest.write(folder)
            # Old rows go first: a reader may briefly miss a row, but never sees it twice.
            self._parts.sync_with(manifest)
            self._parts.release_held()
            run_file.counts = write_totals(folder, manifest, self._parts)
            run_file.digest, run_file.sources_digest = rows, sources
        record_files(folder)
        if unnamed := self._matching.unnamed:
            self.progress.unnamed = first_and_more(unnamed, short_names(manifest.entries))
        run_file.complete, run_file.overwriting = True, False
        self.save_progress()

    def _resumes(self, previous: RunFile) -> bool:
        if self._request.overwrite:  # Repeating a command that was stopped goes on with its work.
            return previous.overwriting and self._request.gives_the_rows_of(previous)
        return not self._request.differences(previous.settings)

    def _take_over(self, previous: RunFile) -> None:
        """Load what earlier runs left, less whatever is damaged, and bring it to today's format."""
        folder, run_file = self._folder, self.run_file
        manifest = self._manifest = Manifest.read(folder)
        self._parts.load()
        if self._parts.portions and not manifest.entries:
            raise FolderError(f"{folder} has lost {MANIFEST}; use --overwrite to start again")
        run_file.counts, run_file.complete = previous.counts, previous.complete
        run_file.digest, run_file.sources_digest = previous.digest, previous.sources_digest

        same_methods = self._request.gives_the_rows_of(previous)
        for _, version in manifest.versions():
            version.outdated |= not same_methods or version.content is None
        same_columns = manifest.columns == _columns()
        if not (same_methods and same_columns):
            # First, or a crash would leave old rows under a `run.json` that claims new methods.
            manifest.write(folder)
        wanted = {version.id for _, version in manifest.versions()}
        damaged = [
            name
            for name, rows in rows_of_touched_files(folder).items()
            if rows is None or not self._parts.may_have_rows(name, rows, wanted)
        ]
        self._tables_are_current = (
            previous.complete
            and same_methods
            and same_columns
            and not damaged
            and self._parts.row_count == previous.counts.get(WINDOWS)
            and all(folder.exists(f"{t}/{WHOLE_TABLE}") for t in SCHEMAS if t != WINDOWS)
            and bool(self._parts.portions or folder.exists(f"{WINDOWS}/{WHOLE_TABLE}"))
        )
        if not self._tables_are_current:
            self._mark_unfinished()
        lost = {*damaged, *missing_files(folder)}
        if any(f"{table}/{WHOLE_TABLE}" in lost for table in SCHEMAS if table != WINDOWS):
            manifest.note_lost_table()
            manifest.write(folder)
        for name in damaged:
            self._parts.discard(name)
        self._parts.sync_with(manifest)
        if not same_columns:
            self._parts.conform()
            manifest.columns = _columns()
            manifest.write(folder)

    def _erase(self, previous: RunFile, found: Mapping[str, InputVersion]) -> None:
        if not found:
            source, error = next(iter(self.progress.failures.items()))
            raise InputError(
                f"no input could be read, so the results in {self._folder} are left as they were. "
                f"{source}: {error}"
            )
        erase(self._folder, previous)
        self._to_erase = None
        self.save_progress()

    def _mark_unfinished(self) -> None:
        self.run_file.complete = False
        self.save_progress()

    def _digests(self) -> tuple[str, str]:
        """Hashes of which rows the tables hold, and of what `sources` says of each input."""
        rows = [
            (source, version.id, version.outdated, count)
            for source, version in self._manifest.versions()
            if (count := self._parts.rows_of(version))
        ]
        errors = [(source, entry.error) for source, entry in self._manifest.entries.items()]
        return short_hash(rows), short_hash((errors, self._manifest.notes()))


@cache
def _package_versions() -> dict[str, str]:
    return {name: version_of(name) for name in _PACKAGES}


@cache
def _columns() -> str:
    return short_hash({table: [*map(str, schema)] for table, schema in SCHEMAS.items()})
