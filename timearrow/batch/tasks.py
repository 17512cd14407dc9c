"""What runs on a worker. A task writes only under new names, so it is safe to run twice."""

from dataclasses import dataclass
from functools import partial
from uuid import uuid4

import pyarrow as pa

from timearrow.batch.errors import describe, is_out_of_room, with_retries
from timearrow.batch.plan import CHUNK_POINTS, Reading, Share
from timearrow.columns.tables import WINDOWS_SCHEMA
from timearrow.cut.survey import survey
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
        found = survey(item, settings, staging=f"{folder.url}/{SCRATCH}/{uuid4().hex}")
        return Reading(item.source, item.fingerprint, found, found.ranges(CHUNK_POINTS))

    try:
        return with_retries(read)
    except Exception as error:
        return Failure.of(item.source, error)


def score_part(folder: Folder, settings: ResultSettings, part: list[Share]) -> Outcome:
    scored, failures = [], []
    for share in part:
        try:
            scored.append(_score_share(share, settings))
        except Exception as error:
            failures.append(Failure.of(share.source, error))
    return Outcome(with_retries(lambda: Draft.write(folder, scored)) if scored else None, failures)


def _score_share(share: Share, settings: ResultSettings) -> ScoredPiece:
    # Imported here, so that a driver whose workers are elsewhere never loads Numba.
    from timearrow.pool.windows import score_and_sum

    tables, pool = [], Pool(settings.alpha)
    for chunk in share.chunks:
        loaded = with_retries(partial(share.survey.load, chunk))
        facts = with_retries(partial(share.survey.series_table, chunk))
        scores, sums = score_and_sum(loaded, facts["series"], settings)
        pool.add(facts, sums)
        tables.append(pa.table([*loaded.places.columns, *scores.columns], schema=WINDOWS_SCHEMA))
    windows = pa.concat_tables(tables)
    summary = pool.summary(is_whole_input=len(windows) == share.survey.window_count)
    start, stop = share.chunks[0].start, share.chunks[-1].stop
    piece = Piece(share.source, share.edition, start, stop, len(summary))
    return ScoredPiece(piece, windows, summary)
