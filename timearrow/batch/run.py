"""The main job: read the inputs, score their windows and write the tables."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from timearrow.batch import plan
from timearrow.batch.errors import KILLED, RunStoppedError, describe, name_and_error
from timearrow.batch.reading import survey_inputs
from timearrow.batch.tasks import Failure, Outcome, score_part
from timearrow.batch.workers import Workers
from timearrow.errors import InputError
from timearrow.read.inputs import Input, find_inputs
from timearrow.settings.job import RunSettings
from timearrow.store.folder import Folder, FolderError
from timearrow.store.ledger import Ledger, open_ledger
from timearrow.store.results import Results
from timearrow.store.run_file import Progress

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger(__name__)

_SAVE_SECONDS = 1.0


def run(
    inputs: object,
    out: str | os.PathLike[str],
    *,
    client: "Client | None" = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    **options: Any,
) -> Results:
    """Cut the inputs into windows, score each one and write the tables to `out`.

    `inputs` is a path, folder, glob, URL, array or frame, or a list of them. `options` are those
    of `timearrow run`, such as `window=500` or `max_order=(3, 3)`. Tasks go to `client` if one is
    given. `on_progress` is called as each task ends.

    What `out` already holds is kept: only new, changed and unfinished inputs are scored. An input
    that cannot be read does not raise. It is logged, and listed in the result's `failures`.
    """
    settings = RunSettings.parse(options)
    folder = Folder.at(out)
    items = list_inputs(inputs, folder)
    with ExitStack() as cleanup:
        workers = Workers(settings, client, cleanup)
        try:
            ledger = cleanup.enter_context(
                open_ledger(folder, settings.as_recorded(), overwrite=settings.overwrite)
            )
        except OSError as error:
            raise FolderError(f"cannot write to {folder}: {describe(error)}") from None
        try:
            _Driver(ledger, workers, settings, on_progress).run(items)
        except OSError as error:
            raise RunStoppedError(f"{describe(error)}, while writing to {folder}") from None
    return Results(folder, ledger.run_file)


def list_inputs(inputs: object, folder: Folder) -> list[Input]:
    if isinstance(inputs, Iterator):
        inputs = list(inputs)
    try:
        return find_inputs(inputs, exclude=folder.url)
    except InputError:
        find_inputs(inputs)  # Raises the same again, unless the exclusion was the cause.
        raise InputError(
            f"the inputs lie inside {folder}; give --out a folder of its own"
        ) from None
    except Exception as error:  # Each store's client has errors of its own.
        raise InputError(f"cannot list the inputs: {describe(error)}") from error


class _Driver:
    def __init__(
        self,
        ledger: Ledger,
        workers: Workers,
        settings: RunSettings,
        on_progress: Callable[[Progress], None],
    ) -> None:
        self._ledger = ledger
        self._progress = ledger.progress
        self._workers = workers
        self._settings = settings
        self._on_progress = on_progress
        self._last_saved = time.monotonic()

    def run(self, items: list[Input]) -> None:
        pending = self._skip_finished(items)
        if pending:
            self._ledger.begin([item.source for item in pending])
            self._score(self._plan(self._read(pending)))
        self._progress.stage = "finishing"
        self._on_progress(self._progress)
        self._ledger.finish()

    def _skip_finished(self, items: list[Input]) -> list[Input]:
        pending = []
        for item in items:
            windows = self._ledger.finished_windows(item.source, item.fingerprint)
            if windows is None:
                pending.append(item)
            else:
                self._progress.windows_kept += windows
        self._progress.inputs = len(items)
        self._progress.inputs_read = len(items) - len(pending)
        self._on_progress(self._progress)
        return pending

    def _read(self, items: list[Input]) -> list[plan.Reading]:
        readings = {}

        def record(group: list[Input], results: list[plan.Reading | Failure]) -> None:
            for result in results:
                if isinstance(result, Failure):
                    self._fail(result)
                else:
                    readings[result.source] = result
            self._progress.inputs_read += len(group)
            self._report()

        survey_inputs(self._workers, self._ledger.folder, self._settings, items, record)
        return [readings[item.source] for item in items if item.source in readings]

    def _plan(self, readings: list[plan.Reading]) -> list[list[plan.Share]]:
        part_cost = plan.part_cost_for(readings)
        outstanding = []
        for reading in readings:
            edition = self._ledger.expect(reading.source, reading.edition(part_cost))
            done = self._ledger.done(edition)
            self._progress.windows_kept += sum(map(len, done))
            outstanding.append(plan.Outstanding(reading, edition, done))
        self._ledger.save_manifest()
        return plan.plan_parts(outstanding)

    def _score(self, parts: list[list[plan.Share]]) -> None:
        shares = [share for part in parts for share in part]
        if shares and self._workers.are_local:
            from timearrow.kernels import load_kernels

            load_kernels()  # Compiled here once, or every worker would wait its turn to try.
        self._progress.stage = "scoring"
        self._progress.windows_to_score = sum(share.window_count for share in shares)
        self._ledger.save_progress()
        self._on_progress(self._progress)
        began = time.monotonic()

        def record(part: list[plan.Share], outcome: Outcome) -> None:
            scored = 0
            if outcome.draft:
                self._ledger.accept(outcome.draft)
                scored = sum(piece.stop - piece.start for piece in outcome.draft.pieces)
            for failure in outcome.failures:
                self._fail(failure)
            self._progress.windows_scored += scored
            self._progress.windows_to_score -= sum(share.window_count for share in part) - scored
            self._progress.seconds_scoring = time.monotonic() - began
            self._report()

        killed = self._workers.map(
            partial(score_part, self._ledger.folder, self._settings),
            parts,
            record,
            is_large=self._workers.is_much_to_score(sum(share.cost for share in shares)),
        )
        for part in killed:
            record(part, Outcome(None, [Failure(share.source, KILLED) for share in part]))

    def _fail(self, failure: Failure) -> None:
        if failure.source not in self._progress.failures:
            logger.warning("Failed: %s", name_and_error(failure.source, failure.error))
            self._ledger.fail(failure.source, failure.error)

    def _report(self) -> None:
        self._on_progress(self._progress)
        if time.monotonic() - self._last_saved >= _SAVE_SECONDS:
            self._ledger.save_progress()
            self._last_saved = time.monotonic()
