"""The main job: read the inputs, score their windows and write the tables."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from timearrow.core.settings import takes_options
from timearrow.pipeline import plan
from timearrow.pipeline.driver import Driver, list_inputs
from timearrow.pipeline.errors import RunStoppedError, describe
from timearrow.pipeline.settings import RunSettings
from timearrow.pipeline.tasks import Failure, Outcome, ready_scorer, score_part
from timearrow.pipeline.totals import write_totals
from timearrow.pipeline.workers import Workers
from timearrow.store.admission import Request
from timearrow.store.folder import Folder, FolderError
from timearrow.store.results import Results
from timearrow.store.run_file import Progress
from timearrow.store.writer import RunWriter, open_writer

if TYPE_CHECKING:
    from distributed import Client

_SAVE_SECONDS = 1.0


@takes_options(RunSettings)
def run(
    inputs: object,
    out: str | os.PathLike[str],
    *,
    client: "Client | None" = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    **options: Any,
) -> Results:
    """Cut the inputs into windows, score each one and write the tables to `out`.

    What `out` already holds is kept: only new, changed and unfinished inputs are scored. An input
    is known by its content, so one that has moved keeps its rows and a copy is not counted again.
    One that cannot be read does not raise. It is logged, and listed in the result's `failures`.

    Parameters
    ----------
    inputs : path, folder, glob, URL, array, data frame or MNE object, or a list of them
    out : path or URL
        The folder for the tables.
    client : distributed.Client, optional
        Where the tasks go. By default they run on this machine.
    on_progress : callable, optional
        Called with the run's progress as each task ends.
    **options
        `help()` explains each, as does docs/reference.md.

    Returns
    -------
    Results
        The folder's tables, which are read when they are first asked for.

    Examples
    --------
    >>> results = run("recording.edf", "results", window="4s")  # doctest: +SKIP
    >>> results.series[["series", "q_irreversible", "direction"]]  # doctest: +SKIP

    References
    ----------
    Peters, Janzing, Gretton and Schölkopf (2009). Detecting the direction of causal time series.
    ICML. doi:10.1145/1553374.1553477
    """
    settings = RunSettings.parse(options)
    folder = Folder.at(out)
    items = list_inputs(inputs, folder, settings)
    with ExitStack() as cleanup:
        workers = Workers(settings, client, cleanup)
        try:
            writer = cleanup.enter_context(open_writer(folder, request_of(settings), items))
        except OSError as error:
            raise FolderError(f"cannot write to {folder}: {describe(error)}") from None
        try:
            _Run(writer, workers, settings, on_progress).run(folder)
        except OSError as error:
            raise RunStoppedError(f"{describe(error)}, while writing to {folder}") from None
    return Results(folder, writer.run_file)


def request_of(settings: RunSettings) -> Request:
    return Request(settings.as_recorded(), settings.methods(), settings.overwrite, settings.prune)


class _Run(Driver):
    """A driver whose results go into an output folder."""

    def __init__(
        self,
        writer: RunWriter,
        workers: Workers,
        settings: RunSettings,
        on_progress: Callable[[Progress], None],
    ) -> None:
        super().__init__(workers, writer.progress, self._show_and_save)
        self._writer, self._settings, self._on_progress = writer, settings, on_progress
        self._saved = time.monotonic(), self.progress.stage

    def run(self, folder: Folder) -> None:
        settings = self._settings
        self._on_progress(self.progress)
        if pending := self._writer.pending:
            parts = self._plan(self.index(pending, folder, settings))
            if parts and self.workers.are_local:
                ready_scorer(settings)  # Compiled here once, or every worker would wait to try.
            self.score(partial(score_part, folder, settings), parts, self._keep)
        self.progress.stage = "finishing"
        self._on_progress(self.progress)
        self._writer.finish(partial(write_totals, settings, self.workers.local_threads))

    def fail(self, failure: Failure) -> None:
        super().fail(failure)
        self._writer.fail(failure.source, self.progress.failures[failure.source])

    def _plan(self, inputs: list[plan.IndexedInput]) -> list[list[plan.Portion]]:
        part_cost = plan.part_cost_for(inputs, self.workers.threads())
        versions = self._writer.expect({each.source: each.version(part_cost) for each in inputs})
        return plan.plan_parts(
            plan.Outstanding(each, version, self._writer.done(version))
            for each in inputs
            if (version := versions.get(each.source))
        )

    def _keep(self, outcome: Outcome) -> int:
        if outcome.draft:
            self._writer.accept(outcome.draft)
        for failure in outcome.failures:
            self.fail(failure)
        portions = outcome.draft.portions if outcome.draft else []
        return sum(portion.window_count for portion in portions)

    def _show_and_save(self, progress: Progress) -> None:
        when, stage = self._saved
        if stage != progress.stage or time.monotonic() - when >= _SAVE_SECONDS:
            self._writer.save_progress()
            self._saved = time.monotonic(), progress.stage
        self._on_progress(progress)
