"""What runs on a worker. A task writes only under new names, so it is safe to run twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from timearrow.io.formats.names import format_of
from timearrow.io.identity import Snapshot
from timearrow.io.inputs import Input
from timearrow.pipeline.errors import describe, is_out_of_room, with_retries
from timearrow.pipeline.plan import CHUNK_POINTS, IndexedInput, Portion, batches_of
from timearrow.pipeline.settings import ResultSettings
from timearrow.pooling.summary import Summary, only_sources
from timearrow.preprocess.settings import InputSettings
from timearrow.store.folder import SCRATCH, Folder
from timearrow.store.parts import Draft
from timearrow.store.receipts import StoredPortion
from timearrow.windows.index import Windows
from timearrow.windows.indexing import index_input

if TYPE_CHECKING:
    from timearrow.pipeline.batch_scorer import BatchScorer

# These are parsed whole when they are indexed, so a line that is added later does no harm.
_READ_ONCE = ("text", "workbook")


@dataclass(frozen=True)
class Failure:
    """An input's own trouble, which must not stop the other inputs."""

    source: str
    error: str

    @classmethod
    def of(cls, source: str, error: Exception) -> "Failure":
        if is_out_of_room(error):
            raise error
        return cls(source, describe(error))


@dataclass(frozen=True)
class Outcome:
    draft: Draft | None
    failures: list[Failure]


def read_inputs(
    folder: Folder, settings: InputSettings, items: list[Input]
) -> list[IndexedInput | Failure]:
    return [_read_input(folder, settings, item) for item in items]


def _read_input(folder: Folder, settings: InputSettings, item: Input) -> IndexedInput | Failure:
    def read() -> IndexedInput:
        snapshot = Snapshot.take([item.file, *item.sides]) if item.file else None
        found = index_input(item, settings, staging=f"{folder.url}/{SCRATCH}")
        if snapshot:
            snapshot.check()
        return IndexedInput(
            item.source,
            item.fingerprint,
            snapshot.content if snapshot else item.fingerprint,
            item.context,
            found,
            found.ranges(CHUNK_POINTS),
            snapshot if item.file and format_of(item.file.name) not in _READ_ONCE else None,
        )

    try:
        return with_retries(read)
    except Exception as error:
        return Failure.of(item.source, error)


def ready_scorer(settings: ResultSettings) -> "BatchScorer":
    """A scorer whose kernels are loaded, and compiled first if need be."""
    # Imported here, so that a rerun with nothing to do never loads Numba.
    from timearrow.pipeline.batch_scorer import BatchScorer

    scorer = BatchScorer(settings)
    scorer.load_kernels()
    return scorer


def score_part(folder: Folder, settings: ResultSettings, part: list[Portion]) -> Outcome:
    scoring = _PartScoring(ready_scorer(settings))  # An error here is no input's fault.
    for batch in batches_of(part):
        scoring.score([(part[index], numbers) for index, numbers in batch.items()])
    for portion in part:
        # The task that holds an input's first window also leads the work on its groups of channels.
        # That comes last, since what it spreads must wait for workers to finish their parts.
        if portion.chunks[0].start == 0:
            scoring.score_groups(portion)
        scoring.check_unchanged(portion)
    portions = [
        StoredPortion(
            portion.source, portion.version, portion.chunks[0].start, portion.chunks[-1].stop
        )
        for portion in part
        if portion.source not in scoring.failures
    ]
    draft = None
    if portions:
        draft = with_retries(partial(Draft.write, folder, portions, *scoring.results(portions)))
    return Outcome(draft, list(scoring.failures.values()))


class _PartScoring:
    """The rows and the summaries of one part so far. An input that fails spares the others."""

    def __init__(self, scorer: "BatchScorer") -> None:
        self._scorer = scorer
        self._tables: list[pa.Table] = []
        self._summaries: list[Summary] = []
        self.failures: dict[str, Failure] = {}

    def score_groups(self, portion: Portion) -> None:
        with self._failing_only(portion.source):
            self._summaries.append(with_retries(partial(self._scorer.score_groups, portion.index)))

    def score(self, chunks: list[tuple[Portion, range]]) -> None:
        loaded = []
        for portion, numbers in chunks:
            if portion.source not in self.failures:
                with self._failing_only(portion.source):
                    loaded.append(with_retries(partial(portion.index.load, numbers)))
        for _, alike in groupby(loaded, lambda windows: windows.series["has_conditions"][0]):
            self._score_together(list(alike))

    def check_unchanged(self, portion: Portion) -> None:
        """Fail an input that was replaced during the run, or its rows would be old and new."""
        if portion.snapshot:
            with self._failing_only(portion.source):
                with_retries(portion.snapshot.check)

    def results(self, portions: list[StoredPortion]) -> tuple[pa.Table, Summary]:
        """The rows of `windows` and the summary, of these portions only."""
        windows, summaries = pa.concat_tables(self._tables), self._summaries
        if self.failures:
            sources = [portion.source for portion in portions]
            windows = windows.filter(pc.is_in(windows["source"], pa.array(sources)))
            summaries = [only_sources(summary, sources) for summary in summaries]
        return windows, self._scorer.pool.combine(summaries)

    def _score_together(self, chunks: list[Windows]) -> None:
        """If the batch fails, each chunk is tried alone, so that only the faulty input fails."""
        try:
            table, summary = self._scorer.score(Windows.join(chunks))
        except Exception as error:
            if len(chunks) == 1:
                self._fail(chunks[0].series["source"][0].as_py(), error)
            else:
                for chunk in chunks:
                    self._score_together([chunk])
        else:
            self._tables.append(table)
            self._summaries.append(summary)

    @contextmanager
    def _failing_only(self, source: str) -> Iterator[None]:
        """Record any error as this input's failure, and go on."""
        try:
            yield
        except Exception as error:
            self._fail(source, error)

    def _fail(self, source: str, error: Exception) -> None:
        self.failures.setdefault(source, Failure.of(source, error))
