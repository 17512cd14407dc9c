"""What runs on a worker. A task writes only under new names, so it is safe to run twice."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from timearrow.batch.errors import describe, is_out_of_room, with_retries
from timearrow.batch.plan import CHUNK_POINTS, Reading, Share, batches_of
from timearrow.cut.survey import Windows, survey
from timearrow.kernels import load_kernels
from timearrow.pool.pool import Pool
from timearrow.read.inputs import Input
from timearrow.settings.job import ResultSettings
from timearrow.store.folder import SCRATCH, Folder
from timearrow.store.parts import Draft, Piece, ScoredPiece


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
    folder: Folder, settings: ResultSettings, items: list[Input]
) -> list[Reading | Failure]:
    return [_read_input(folder, settings, item) for item in items]


def _read_input(folder: Folder, settings: ResultSettings, item: Input) -> Reading | Failure:
    def read() -> Reading:
        found = survey(item, settings, staging=f"{folder.url}/{SCRATCH}")
        return Reading(item.source, item.fingerprint, found, found.ranges(CHUNK_POINTS))

    try:
        return with_retries(read)
    except Exception as error:
        return Failure.of(item.source, error)


def score_part(folder: Folder, settings: ResultSettings, part: list[Share]) -> Outcome:
    load_kernels()  # If this fails, no input is to blame.
    works = [_Work(share, Pool(settings.alpha)) for share in part]
    for batch in batches_of(part):
        chunks = []
        for index, numbers in batch:
            if not (work := works[index]).failure:
                with work.taking_the_blame():
                    chunks.append(work.load(numbers))
        if chunks:
            _score(chunks, settings)
    scored = []
    for work in works:
        if not work.failure:
            with work.taking_the_blame():
                scored.append(work.piece())
    draft = with_retries(lambda: Draft.write(folder, scored)) if scored else None
    return Outcome(draft, [work.failure for work in works if work.failure])


class _Chunk(NamedTuple):
    work: "_Work"
    windows: Windows
    series: pa.Table


@dataclass
class _Work:
    """What has become of a share so far."""

    share: Share
    pool: Pool
    tables: list[pa.Table] = field(default_factory=list)
    failure: Failure | None = None

    @contextmanager
    def taking_the_blame(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failure = self.failure or Failure.of(self.share.source, error)

    def load(self, numbers: range) -> _Chunk:
        windows = with_retries(partial(self.share.survey.load, numbers))
        return _Chunk(self, windows, with_retries(partial(self.share.survey.series_table, numbers)))

    def piece(self) -> ScoredPiece:
        share, windows = self.share, pa.concat_tables(self.tables)
        summary = self.pool.summary(is_whole_input=len(windows) == share.survey.window_count)
        start, stop = share.chunks[0].start, share.chunks[-1].stop
        piece = Piece(share.source, share.edition, start, stop, len(summary))
        return ScoredPiece(piece, windows, summary)


def _score(chunks: list[_Chunk], settings: ResultSettings) -> None:
    """Score the chunks as one batch. If that fails each is tried alone, so only the guilty fail."""
    # Imported here, so that a rerun with nothing to do never loads Numba.
    from timearrow.pool.windows import score_and_sum

    works, windows, series = zip(*chunks, strict=True)
    results = None
    with works[0].taking_the_blame() if len(chunks) == 1 else suppress(Exception):
        results = score_and_sum(windows, series, settings)
    if results:
        for chunk, (table, sums) in zip(chunks, results, strict=True):
            with chunk.work.taking_the_blame():
                chunk.work.tables.append(table)
                chunk.work.pool.add(chunk.series, sums)
    elif len(chunks) > 1:
        for chunk in chunks:
            _score([chunk], settings)
