"""The stages that `run` and `train` share: list the inputs, index them and score their parts."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial

from timearrow.core.errors import InputError
from timearrow.core.spread import Value
from timearrow.io.inputs import Input, as_list, find_inputs
from timearrow.pipeline import plan
from timearrow.pipeline.blas import one_blas_thread
from timearrow.pipeline.errors import KILLED, describe, name_and_error
from timearrow.pipeline.graph import Threads
from timearrow.pipeline.tasks import Failure, read_inputs
from timearrow.pipeline.workers import Workers
from timearrow.preprocess.settings import InputSettings
from timearrow.store.folder import Folder
from timearrow.store.run_file import Progress

logger = logging.getLogger(__name__)

# Below these sizes, threads are done before processes would have earned back their start-up.
SMALL_JOB_FILES = 3_000
SMALL_JOB_BYTES = 2**28


def list_inputs(inputs: object, folder: Folder, settings: InputSettings) -> list[Input]:
    inputs = as_list(inputs)
    try:
        return find_inputs(inputs, folder.url, settings)
    except InputError:
        find_inputs(inputs, None, settings)  # Raises again, unless the exclusion was the cause.
        raise InputError(
            f"the inputs lie inside {folder}; give --out a folder of its own"
        ) from None
    except Exception as error:  # Each store's client has errors of its own.
        raise InputError(f"cannot list the inputs: {describe(error)}") from error


class Driver:
    """Hands tasks to the workers and keeps `progress` up to date. A failed input is logged once."""

    def __init__(
        self, workers: Workers, progress: Progress, on_progress: Callable[[Progress], None]
    ) -> None:
        self.workers, self.progress = workers, progress
        self.report = partial(on_progress, progress)
        self._began = time.monotonic()

    def index(
        self, items: list[Input], folder: Folder, settings: InputSettings
    ) -> list[plan.IndexedInput]:
        """The inputs that could be read, in their order. Copies are staged in the folder."""
        indexed: dict[str, plan.IndexedInput] = {}

        def record(group: list[Input], results: Sequence[plan.IndexedInput | Failure]) -> None:
            indexed.update((each.source, each) for each in self.without_failures(results))
            self.progress.inputs_read += len(group)
            self.report()

        task = partial(read_inputs, folder, settings)
        is_large = _is_much_to_read([item for item in items if item.file])
        on_threads = self.workers.are_threads(is_large=is_large)
        here: list[Input] = []
        elsewhere: list[Input] = []
        for item in items:
            # Data in memory is not sent whole through a scheduler. Small files take nearly all
            # their time in Python, where threads would only get in each other's way.
            stays = not item.file or (on_threads and item.file.is_local and _is_small(item))
            (here if stays else elsewhere).append(item)
        with one_blas_thread():
            Threads(None).map(task, plan.group_for_reading(here), record)
        groups = plan.group_for_reading(elsewhere)
        for group in self.workers.map(task, groups, record, is_large=is_large):
            record(group, [Failure(item.source, KILLED) for item in group])
        return [indexed[item.source] for item in items if item.source in indexed]

    def begin_scoring(self, windows: int) -> None:
        self.progress.stage, self.progress.windows_to_score = "scoring", windows
        self._began = time.monotonic()
        self.report()

    def score(
        self,
        task: Callable[[list[plan.Portion]], Value],
        parts: list[list[plan.Portion]],
        keep: Callable[[Value], int],
    ) -> None:
        """Run the task on each part. `keep` takes its result, and says how many windows it has."""
        portions = [portion for part in parts for portion in part]
        self.begin_scoring(sum(portion.window_count for portion in portions))

        def advance(part: list[plan.Portion], scored: int) -> None:
            self.progress.windows_to_score -= sum(portion.window_count for portion in part) - scored
            self.advance(scored)

        is_large = self.workers.is_much_to_score(sum(portion.cost for portion in portions))
        killed = self.workers.map(
            task, parts, lambda part, result: advance(part, keep(result)), is_large=is_large
        )
        for part in killed:
            for portion in part:
                self.fail(Failure(portion.source, KILLED))
            advance(part, 0)

    def advance(self, windows: int) -> None:
        self.progress.windows_scored += windows
        self.progress.seconds_scoring = time.monotonic() - self._began
        self.report()

    def fail(self, failure: Failure) -> None:
        if failure.source not in self.progress.failures:
            self.progress.failures[failure.source] = failure.error
            logger.warning("Failed: %s", name_and_error(failure.source, failure.error))

    def without_failures(self, results: Sequence[Value | Failure]) -> list[Value]:
        for result in results:
            if isinstance(result, Failure):
                self.fail(result)
        return [result for result in results if not isinstance(result, Failure)]


def _is_small(item: Input) -> bool:
    """A header may be small beside its data, which is then a side file."""
    return item.size < plan.FILE_BYTES and not item.sides


def _is_much_to_read(files: list[Input]) -> bool:
    return len(files) > SMALL_JOB_FILES or sum(file.size for file in files) > SMALL_JOB_BYTES
