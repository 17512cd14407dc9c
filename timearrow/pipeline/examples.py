"""Has the workers read the windows to train on and compute their features."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import pandas as pd

from timearrow.analyses.model.examples import Examples, refuse_too_many
from timearrow.analyses.model.features import Recipe
from timearrow.analyses.model.train_settings import TrainSettings
from timearrow.core.batch import Batch
from timearrow.core.errors import InputError
from timearrow.core.locations import locate
from timearrow.io.inputs import Input
from timearrow.pipeline import plan
from timearrow.pipeline.driver import Driver, list_inputs
from timearrow.pipeline.errors import KILLED, ClusterError, describe, name_and_error, with_retries
from timearrow.pipeline.tasks import Failure
from timearrow.pipeline.workers import Workers
from timearrow.store.folder import Folder, FolderError
from timearrow.store.run_file import Progress

logger = logging.getLogger(__name__)

_NOTED = "%d of %d inputs have notes on how they were read; `timearrow inspect` shows them"


class _ChunkExamples(NamedTuple):
    source: str
    first_window: int
    examples: Examples
    places: pd.DataFrame


class ExampleCollector(Driver):
    """Collects the examples. An input that fails is logged and left out whole."""

    def __init__(
        self, workers: Workers, recipes: list[Recipe], on_progress: Callable[[Progress], None]
    ) -> None:
        super().__init__(workers, Progress(), on_progress)
        self._recipes = recipes

    def from_rows(self, windows: Batch) -> Examples:
        refuse_too_many(len(windows), self._recipes)
        self.begin_scoring(len(windows))
        chunks = [[chunk] for chunk in enumerate(windows.split(plan.CHUNK_POINTS, len(windows)))]
        found = {}

        def record(group: list[tuple[int, Batch]], examples: Examples) -> None:
            found[group[0][0]] = examples
            self.advance(len(examples.kept))

        task = partial(_describe_rows, self._recipes)
        if self.workers.map(task, chunks, record, is_large=False):
            raise ClusterError(f"a batch of windows failed: {KILLED}")
        return Examples.join([found[number] for number in sorted(found)])

    def from_inputs(
        self, inputs: object, settings: TrainSettings
    ) -> tuple[Examples, list[pd.DataFrame]]:
        """The examples, and for each input a frame of where its examples lie."""
        with self._scratch(settings.scratch) as folder:
            pieces = self._describe(list_inputs(inputs, folder, settings), folder, settings)
        failures = self.progress.failures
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
        default = tempfile.gettempdir() if self.workers.are_local else "."
        folder = Folder.at(f"{parent or default}/timearrow-{uuid4().hex}")
        filesystem, root = locate(folder.url)
        try:
            if folder.is_local:
                Path(root).mkdir(0o700, parents=True)  # The copies may be of private data.
            yield folder
        except OSError as error:
            raise FolderError(f"{describe(error)}, while using {folder}; set --scratch") from None
        finally:
            with suppress(OSError):
                filesystem.rm(root, recursive=True)

    def _describe(
        self, items: list[Input], folder: Folder, settings: TrainSettings
    ) -> list[_ChunkExamples]:
        self.progress.inputs = len(items)
        self.report()
        inputs = self.index(items, folder, settings)
        if noted := sum(bool(each.index.notes) for each in inputs):
            logger.info(_NOTED, noted, len(items))
        refuse_too_many(sum(each.index.window_count for each in inputs), self._recipes)
        parts = plan.plan_afresh(inputs)
        pieces: list[_ChunkExamples] = []

        def keep(results: Sequence[_ChunkExamples | Failure]) -> int:
            pieces.extend(found := self.without_failures(results))
            return sum(len(piece.examples.kept) for piece in found)

        self.score(partial(_describe_part, self._recipes), parts, keep)
        return pieces


def _describe_rows(recipes: list[Recipe], group: list[tuple[int, Batch]]) -> Examples:
    return Examples.of(group[0][1], recipes)


def _describe_part(
    recipes: list[Recipe], part: list[plan.Portion]
) -> list[_ChunkExamples | Failure]:
    results: list[_ChunkExamples | Failure] = []
    for portion in part:
        try:
            results += [_describe_chunk(recipes, portion, chunk) for chunk in portion.chunks]
        except Exception as error:
            results.append(Failure.of(portion.source, error))
    return results


def _describe_chunk(recipes: list[Recipe], portion: plan.Portion, chunk: range) -> _ChunkExamples:
    loaded = with_retries(partial(portion.index.load, chunk))
    examples = Examples.of(Batch(loaded.values, loaded.offsets), recipes)
    places = loaded.places.select(["series", "start", "time", "onset"]).filter(examples.kept)
    frame = places.to_pandas().assign(length=examples.lengths, rate=loaded.rates[examples.kept])
    return _ChunkExamples(portion.source, chunk.start, examples, frame)
