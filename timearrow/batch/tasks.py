"""What runs on a worker. A task writes only under new names, so it is safe to run twice."""

from collections import deque
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from timearrow.batch.errors import describe, is_out_of_room, with_retries
from timearrow.batch.plan import CHUNK_POINTS, Reading, Share, group_for_scoring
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
        found = survey(item, settings, staging=f"{folder.url}/{SCRATCH}")
        return Reading(item.source, item.fingerprint, found, found.ranges(CHUNK_POINTS))

    try:
        return with_retries(read)
    except Exception as error:
        return Failure.of(item.source, error)


def score_part(folder: Folder, settings: ResultSettings, part: list[Share]) -> Outcome:
    scored, failures = [], []
    groups = deque(group_for_scoring(part))
    while groups:
        shares = groups.popleft()
        try:
            scored += _score_together(shares, settings)
        except Exception as error:
            if len(shares) == 1:
                failures.append(Failure.of(shares[0].source, error))
            else:  # Each is tried alone, so that only the guilty fail.
                groups.extendleft([share] for share in reversed(shares))
    return Outcome(with_retries(lambda: Draft.write(folder, scored)) if scored else None, failures)


def _score_together(shares: list[Share], settings: ResultSettings) -> list[ScoredPiece]:
    # Imported here, so that a rerun with nothing to do never loads Numba.
    from timearrow.pool.windows import score_and_sum

    tables: list[list[pa.Table]] = [[] for _ in shares]
    pools = [Pool(settings.alpha) for _ in shares]
    for chunks in zip(*(share.chunks for share in shares), strict=True):
        loaded, facts = [], []
        for share, chunk in zip(shares, chunks, strict=True):
            loaded.append(with_retries(partial(share.survey.load, chunk)))
            facts.append(with_retries(partial(share.survey.series_table, chunk)))
        for index, (windows, sums) in enumerate(score_and_sum(loaded, facts, settings)):
            tables[index].append(windows)
            pools[index].add(facts[index], sums)
    return list(map(_as_piece, shares, map(pa.concat_tables, tables), pools))


def _as_piece(share: Share, windows: pa.Table, pool: Pool) -> ScoredPiece:
    summary = pool.summary(is_whole_input=len(windows) == share.survey.window_count)
    start, stop = share.chunks[0].start, share.chunks[-1].stop
    piece = Piece(share.source, share.edition, start, stop, len(summary))
    return ScoredPiece(piece, windows, summary)
