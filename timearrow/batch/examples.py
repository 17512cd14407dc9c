"""Has the workers read the windows to train on and compute their features."""

import logging
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import fsspec
import pandas as pd

from timearrow.batch import plan
from timearrow.batch.errors import KILLED, ClusterError, describe, name_and_error, with_retries
from timearrow.batch.graph import Value
from timearrow.batch.reading import survey_inputs
from timearrow.batch.run import list_inputs
from timearrow.batch.tasks import Failure
from timearrow.batch.workers import Workers
from timearrow.errors import InputError
from timearrow.kernels import load_kernels
from timearrow.learn.examples import Examples, refuse_too_many
from timearrow.learn.features import Recipe
from timearrow.read.inputs import Input
from timearrow.settings.job import ResultSettings
from timearrow.settings.training import TrainSettings
from timearrow.stats.batch import Batch
from timearrow.store.folder import Folder, FolderError
from timearrow.store.run_file import Progress

logger = logging.getLogger(__name__)

_NOTED = "%d of %d inputs had data skipped, missing or reordered; `timearrow inspect` says what"


class _Piece(NamedTuple):
    source: str
    first_window: int
    examples: Examples
    places: pd.DataFrame


class Gatherer:
    """Collects the examples. An input that fails is logged and left out whole."""

    def __init__(
        self, workers: Workers, recipes: list[Recipe], on_progress: Callable[[Progress], None]
    ) -> None:
        self._workers = workers
        self._recipes = recipes
        self._progress = Progress()
        self._on_progress = on_progress

    def from_rows(self, windows: Batch) -> Examples:
        self._begin(len(windows))
        chunks = [[chunk] for chunk in enumerate(windows.split(plan.CHUNK_POINTS, len(windows)))]
        found = {}

        def record(group: list[tuple[int, Batch]], examples: Examples) -> None:
            found[group[0][0]] = examples
            self._advance(len(examples.kept))

        task = partial(_describe_rows, self._recipes)
        if self._workers.map(task, chunks, record, is_large=False):
            raise ClusterError(f"a batch of windows failed: {KILLED}")
        return Examples.join([found[number] for number in sorted(found)])

    def from_inputs(
        self, inputs: object, settings: TrainSettings
    ) -> tuple[Examples, list[pd.DataFrame]]:
        """The examples, and for each input a frame of where its examples lie."""
        with self._scratch(settings.scratch) as folder:
            pieces = self._describe(self._read(list_inputs(inputs, folder), folder, settings))
        failures = self._progress.failures
        pieces = [piece for piece in pieces if piece.source not in failures]
        if not pieces:
            source, error = next(iter(failures.items()))
            raise InputError(f"no input could be read. {name_and_error(source, error)}")
        pieces.sort(key=lambda piece: (piece.source, piece.first_window))
        places = [
            pd.concat([piece.places for piece in group], ignore_index=True)
            for _, group in groupby(pieces, lambda piece: piece.source)
        ]
        return Examples.join([piece.examples for piece in pieces]), places

    @contextmanager
    def _scratch(self, parent: str | None) -> Iterator[Folder]:
        default = tempfile.gettempdir() if self._workers.are_local else "."
        folder = Folder.at(f"{parent or default}/timearrow-{uuid4().hex}")
        filesystem, root = fsspec.url_to_fs(folder.url)
        try:
            if folder.is_local:
                Path(root).mkdir(0o700, parents=True)  # The copies may be of private data.
            yield folder
        except OSError as error:
            raise FolderError(f"{describe(error)}, while using {folder}; set --scratch") from None
        finally:
            with suppress(OSError):
                filesystem.rm(root, recursive=True)

    def _read(
        self, items: list[Input], folder: Folder, settings: TrainSettings
    ) -> list[plan.Reading]:
        self._progress.inputs = len(items)
        self._on_progress(self._progress)
        readings: list[plan.Reading] = []

        def record(group: list[Input], results: Sequence[plan.Reading | Failure]) -> None:
            readings.extend(self._without_failures(results))
            self._progress.inputs_read += len(group)
            self._on_progress(self._progress)

        survey_inputs(self._workers, folder, ResultSettings.parse(settings.cutting), items, record)
        if noted := sum(bool(reading.survey.notes) for reading in readings):
            logger.info(_NOTED, noted, len(items))
        return readings

    def _describe(self, readings: list[plan.Reading]) -> list[_Piece]:
        self._begin(sum(reading.survey.window_count for reading in readings))
        part_cost = plan.part_cost_for(readings)
        parts = plan.plan_parts(plan.Outstanding(r, r.edition(part_cost), []) for r in readings)
        pieces: list[_Piece] = []

        def record(part: list[plan.Share], results: Sequence[_Piece | Failure]) -> None:
            pieces.extend(self._without_failures(results))
            self._advance(sum(share.window_count for share in part))

        is_large = self._workers.is_much_to_score(sum(reading.cost for reading in readings))
        task = partial(_describe_part, self._recipes)
        for part in self._workers.map(task, parts, record, is_large=is_large):
            record(part, [Failure(share.source, KILLED) for share in part])
        return pieces

    def _begin(self, windows: int) -> None:
        refuse_too_many(windows, self._recipes)
        if self._workers.are_local:
            load_kernels()
        self._progress.stage = "scoring"
        self._progress.windows_to_score = windows
        self._began = time.monotonic()
        self._on_progress(self._progress)

    def _advance(self, windows: int) -> None:
        self._progress.windows_scored += windows
        self._progress.seconds_scoring = time.monotonic() - self._began
        self._on_progress(self._progress)

    def _without_failures(self, results: Sequence[Value | Failure]) -> Iterator[Value]:
        for result in results:
            if not isinstance(result, Failure):
                yield result
            elif result.source not in self._progress.failures:
                self._progress.failures[result.source] = result.error
                logger.warning("Failed: %s", name_and_error(result.source, result.error))


def _describe_rows(recipes: list[Recipe], group: list[tuple[int, Batch]]) -> Examples:
    return Examples.of(group[0][1], recipes)


def _describe_part(recipes: list[Recipe], part: list[plan.Share]) -> list[_Piece | Failure]:
    results: list[_Piece | Failure] = []
    for share in part:
        try:
            results += [_describe_chunk(recipes, share, chunk) for chunk in share.chunks]
        except Exception as error:
            results.append(Failure.of(share.source, error))
    return results


def _describe_chunk(recipes: list[Recipe], share: plan.Share, chunk: range) -> _Piece:
    loaded = with_retries(partial(share.survey.load, chunk))
    examples = Examples.of(Batch(loaded.values, loaded.offsets), recipes)
    places = loaded.places.select(["series", "start", "time", "onset"]).filter(examples.kept)
    frame = places.to_pandas().assign(length=examples.lengths, rate=loaded.rates[examples.kept])
    return _Piece(share.source, chunk.start, examples, frame)
