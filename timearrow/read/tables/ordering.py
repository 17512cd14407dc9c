"""Putting rows in time order, in bounded memory, and recording the order that they were in.

Rows travel as the columns of a float64 matrix: series, time, line, and then the values.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from timearrow.read.scratch import Scratch
from timearrow.read.spans import Floats, Ints, Spans, offsets_of

SERIES, TIME, LINE, VALUES = range(4)
BUCKET_CELLS = 2**24
_SAMPLES_PER_BUCKET = 256
_PAIRS = 200


class OutOfOrderError(Exception):
    """The rows need sorting."""


def as_stored(chunks: Iterable[Floats]) -> Iterator[Floats]:
    """Pass rows on for as long as they are in order, as they usually are."""
    last = np.full((2, 1), -np.inf)
    for rows in chunks:
        for keys in (np.hstack([last, rows[:LINE, :1]]), rows):
            series, time = keys[SERIES], keys[TIME]
            back = (time[1:] < time[:-1]) & (series[1:] == series[:-1])
            if back.any() or (series[1:] < series[:-1]).any():
                raise OutOfOrderError
        last = rows[:LINE, -1:]
        yield rows


def sort_rows(
    rows: Callable[[], Iterator[Floats]], count: int, width: int, by: int, scratch: Scratch
) -> Iterator[Floats]:
    """Sort by series and then by time, or, if `by` is `LINE`, turn the rows upside down.

    Rows are dealt into files by ranges of their keys, and each file is then sorted in memory.
    """

    def rank(chunk: Floats) -> Floats:
        return np.asarray(chunk[TIME] if by == TIME else -chunk[LINE])

    def keys(chunk: Floats) -> np.ndarray:
        # NumPy orders complex numbers by their real and then their imaginary parts.
        return np.asarray(chunk[SERIES] + 1j * rank(chunk))

    def in_order(chunk: Floats) -> Floats:
        # Equal to an argsort of the keys, and several times as fast.
        order, size = np.argsort(rank(chunk)), chunk.shape[1]
        packed = chunk[SERIES].astype(np.int64)[order] * size + np.arange(size)
        return _pick(chunk, order[np.sort(packed) % size])

    buckets = -(-count * width // BUCKET_CELLS)
    if buckets <= 1:
        yield in_order(np.hstack(list(rows())))
        return
    rng, share = np.random.default_rng(0), buckets * _SAMPLES_PER_BUCKET / count
    samples = [keys(chunk[:VALUES, rng.random(chunk.shape[1]) < share]) for chunk in rows()]
    sample = np.sort(np.concatenate(samples))
    splitters = sample[len(sample) * np.arange(1, buckets) // buckets]
    paths = [scratch.path() for _ in range(buckets)]
    for chunk in rows():
        bucket = np.searchsorted(splitters, keys(chunk)).astype(np.uint16)
        dealt = np.ascontiguousarray(_pick(chunk, np.argsort(bucket, kind="stable")).T)
        parts = Spans.between(offsets_of(np.bincount(bucket, minlength=buckets)))
        for path, (start, stop) in zip(paths, parts.pairs(), strict=True):
            with path.open("ab") as stream:
                dealt[start:stop].tofile(stream)
    for path in paths:
        if path.stat().st_size:
            yield in_order(np.fromfile(path).reshape(-1, width).T)
        path.unlink()


def _pick(rows: Floats, order: Ints) -> Floats:
    """`rows[:, order]`, several times as fast when a row's cells lie side by side in memory."""
    return rows.T.take(order, axis=0).T


class Tally:
    """Counts, as sorted rows go by, what each series holds and how it was stored."""

    def __init__(self) -> None:
        self.points = self._rises = self._falls = np.zeros(0, np.int64)
        self.repeats = 0
        self.repeated = np.empty((4, 0))
        """Some of the rows that repeat a time: series, time, line, and the earlier line."""
        self._last = np.full((VALUES, 1), np.nan)

    def watch(self, chunks: Iterable[Floats]) -> Iterator[Floats]:
        for rows in chunks:
            self.points = _add(self.points, rows[SERIES])
            for keys in (np.hstack([self._last, rows[:VALUES, :1]]), rows):
                self._compare(keys[:VALUES, :-1], keys[:VALUES, 1:])
            self._last = rows[:VALUES, -1:].copy()
            yield rows

    def orders(self) -> np.ndarray:
        """For each series, how its rows were stored."""
        rises, falls = (
            np.pad(n, (0, len(self.points) - len(n))) for n in (self._rises, self._falls)
        )
        return np.where(
            falls == 0, "oldest_first", np.where(rises == 0, "newest_first", "shuffled")
        )

    def _compare(self, before: Floats, after: Floats) -> None:
        same, fell = before[SERIES] == after[SERIES], after[LINE] < before[LINE]
        self._falls = _add(self._falls, after[SERIES][same & fell])
        self._rises = _add(self._rises, after[SERIES][same & ~fell])
        repeats = np.flatnonzero(same & (before[TIME] == after[TIME]))
        self.repeats += len(repeats)
        if len(repeats) and self.repeated.shape[1] < _PAIRS:
            some = np.sort(np.random.default_rng(0).permutation(repeats)[:_PAIRS])
            self.repeated = np.hstack(
                [self.repeated, np.vstack([after[:, some], before[LINE, some]])]
            )


def _add(counts: Ints, series: Floats) -> Ints:
    """Count a sorted array of series numbers in."""
    if not len(series):
        return counts
    low, high = int(series[0]), int(series[-1])
    total = np.pad(counts, (0, max(high + 1 - len(counts), 0)))
    total[low : high + 1] += np.diff(np.searchsorted(series, np.arange(low, high + 2)))
    return total
