"""`train`: the workers read the windows and compute their features, and the driver fits a model."""

import logging
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

import fsspec
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timearrow.batch import plan
from timearrow.batch.errors import KILLED, ClusterError, describe, name_and_error, with_retries
from timearrow.batch.graph import Value
from timearrow.batch.reading import survey_inputs
from timearrow.batch.run import SMALL_JOB_COST, list_inputs
from timearrow.batch.tasks import Failure
from timearrow.batch.workers import Workers
from timearrow.errors import InputError, SettingsError
from timearrow.kernels import load_kernels
from timearrow.learn.examples import Examples, refuse_too_many
from timearrow.learn.features import Recipe
from timearrow.learn.folds import Timing
from timearrow.learn.methods import recipes_for
from timearrow.learn.model import Model
from timearrow.learn.model_file import check_destination
from timearrow.learn.timing import timing_of_places, timing_of_rows
from timearrow.learn.windows import as_batch
from timearrow.read.inputs import Input
from timearrow.settings.job import ResultSettings, RunSettings
from timearrow.settings.reading import ReadSettings
from timearrow.settings.training import TrainSettings
from timearrow.stats.batch import Batch
from timearrow.store.folder import Folder, FolderError
from timearrow.store.run_file import Progress

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger(__name__)

_NOTED = "%d of %d inputs had data skipped, missing or reordered; `timearrow inspect` says what"


def train(
    inputs: Any,
    out: str | os.PathLike[str] | None = None,
    *,
    moments: ArrayLike | None = None,
    recordings: ArrayLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    client: "Client | None" = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    **options: Any,
) -> Model:
    """Learn the direction of time from series known to run forward, and save the model to `out`.

    `inputs` is a 2-D array with a window a row, a list of windows, or whatever `run` takes.
    `options` are those of `timearrow train`, such as `method="svm-rkhs"` or `window=500`.

    Rows carry no times, so label them if they are related: rows with equal `moments`, such as
    simultaneous channels, stay in one fold, and each of the `recordings` is left out in turn.
    """
    settings = TrainSettings.parse(options)
    placement = RunSettings.parse({"workers": workers, "scheduler": scheduler})
    if out is not None:
        check_destination(out)
    if isinstance(inputs, np.ndarray) and inputs.ndim == 2 and _cutting(settings):
        settings = TrainSettings.parse({"layout": "rows"} | options)
    with ExitStack() as cleanup:
        gatherer = _Gatherer(Workers(placement, client, cleanup), settings, on_progress)
        if _are_rows(inputs) and not _cutting(settings):
            windows = as_batch(inputs)
            timing = timing_of_rows(len(windows), moments, recordings)
            examples = gatherer.from_rows(windows)
            timing = timing.take(np.flatnonzero(examples.kept))
        elif moments is None and recordings is None:
            examples, timing = gatherer.from_inputs(inputs)
        else:
            raise SettingsError("moments and recordings are for rows that are windows already")
    # Imported here, so that workers, which import this module, do without scikit-learn.
    from timearrow.learn.training import learn

    logger.info("Fitting and cross-validating")
    model = learn(examples, timing, settings)
    for caution in model.report.cautions:
        logger.warning(caution)
    if out is not None:
        model.save(out)
    return model


def _are_rows(inputs: object) -> bool:
    if isinstance(inputs, list | tuple):
        vectors = (np.ndarray, pd.Series, list, tuple)
        return all(isinstance(row, vectors) and getattr(row, "ndim", 1) == 1 for row in inputs)
    if isinstance(inputs, pd.DataFrame):
        return isinstance(inputs.columns, pd.RangeIndex)  # Named columns are series, as in `run`.
    return isinstance(inputs, np.ndarray) and inputs.ndim == 2


def _cutting(settings: TrainSettings) -> dict[str, Any]:
    """The options of reading and cutting that are not at their defaults."""
    return settings.model_dump(include=set(ReadSettings.model_fields), exclude_defaults=True)


class _Piece(NamedTuple):
    source: str
    first_window: int
    examples: Examples
    places: pd.DataFrame


class _Gatherer:
    """Collects the examples. An input that fails is logged and left out whole."""

    def __init__(
        self, workers: Workers, settings: TrainSettings, on_progress: Callable[[Progress], None]
    ) -> None:
        self._workers = workers
        self._settings = settings
        self._recipes = recipes_for(settings)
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

    def from_inputs(self, inputs: object) -> tuple[Examples, Timing]:
        with self._scratch() as folder:
            pieces = self._describe(self._read(list_inputs(inputs, folder), folder))
        pieces = [piece for piece in pieces if piece.source not in self._progress.failures]
        if not pieces:
            failures = map(name_and_error, *zip(*self._progress.failures.items(), strict=True))
            raise InputError(f"no input could be read. {next(failures)}")
        pieces.sort(key=lambda piece: (piece.source, piece.first_window))
        sources = [
            pd.concat([piece.places for piece in group], ignore_index=True)
            for _, group in groupby(pieces, lambda piece: piece.source)
        ]
        examples = Examples.join([piece.examples for piece in pieces])
        return examples, timing_of_places(sources, self._settings)

    @contextmanager
    def _scratch(self) -> Iterator[Folder]:
        default = tempfile.gettempdir() if self._workers.are_local else "."
        folder = Folder.at(f"{self._settings.scratch or default}/timearrow-{uuid4().hex}")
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

    def _read(self, items: list[Input], folder: Folder) -> list[plan.Reading]:
        self._progress.inputs = len(items)
        self._on_progress(self._progress)
        readings: list[plan.Reading] = []

        def record(group: list[Input], results: Sequence[plan.Reading | Failure]) -> None:
            readings.extend(self._without_failures(results))
            self._progress.inputs_read += len(group)
            self._on_progress(self._progress)

        settings = ResultSettings.parse(_cutting(self._settings))
        survey_inputs(self._workers, folder, settings, items, record)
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

        is_large = sum(reading.cost for reading in readings) > SMALL_JOB_COST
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
    series = with_retries(partial(share.survey.series_table, chunk))
    examples = Examples.of(Batch(loaded.values, loaded.offsets), recipes)
    places = loaded.places.select(["series", "start", "time", "onset"]).filter(examples.kept)
    rates = series.select(["series", "rate"]).to_pandas()
    frame = places.to_pandas().merge(rates, how="left").assign(length=examples.lengths)
    return _Piece(share.source, chunk.start, examples, frame)
