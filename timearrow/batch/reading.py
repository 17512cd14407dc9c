"""Surveys the inputs on the workers: the first stage of both `run` and `train`."""

from collections.abc import Callable
from functools import partial

from timearrow.batch import plan
from timearrow.batch.errors import KILLED
from timearrow.batch.graph import Threads
from timearrow.batch.tasks import Failure, read_inputs
from timearrow.batch.workers import Workers
from timearrow.read.inputs import Input
from timearrow.settings.job import ResultSettings
from timearrow.store.folder import Folder

# Below these sizes, threads are done before processes would have earned back their start-up.
SMALL_JOB_FILES = 1_000
SMALL_JOB_BYTES = 2**28


def survey_inputs(
    workers: Workers,
    folder: Folder,
    settings: ResultSettings,
    items: list[Input],
    record: Callable[[list[Input], list[plan.Reading | Failure]], None],
) -> None:
    """Call `record` with each group of inputs as it is done, and what became of each."""
    task = partial(read_inputs, folder, settings)
    # Data in memory is staged from here, rather than sent whole through the scheduler.
    Threads(None).map(task, [[item] for item in items if not item.file], record)
    files = [item for item in items if item.file]
    groups = plan.group_for_reading(files)
    for group in workers.map(task, groups, record, is_large=_is_much_to_read(files)):
        record(group, [Failure(item.source, KILLED) for item in group])


def _is_much_to_read(items: list[Input]) -> bool:
    files = [item.file for item in items if item.file]
    if len(files) > SMALL_JOB_FILES:
        return True
    try:
        return sum(file.size() for file in files) > SMALL_JOB_BYTES
    except (OSError, TypeError):
        return False  # Its size is unknown, or reading it will meet the error and record it.
