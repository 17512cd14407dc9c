"""What sorted rows show about each series: its length, its range and how it was stored."""

from collections.abc import Iterable, Iterator

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.io.missing_codes import reach
from timearrow.io.tables.rows import LINE, SERIES, TIME, VALUES

_PAIRS = 200


class Tally:
    """Counts, as sorted rows go by, what each series holds and how it was stored."""

    def __init__(self, columns: int) -> None:
        self.reach = np.zeros((2, 2, columns, 0))
        """For each value column and series, from `missing_codes.reach`."""
        self._counts = np.zeros((2, 0), np.int64)
        """For each series, its rows and those stored before the row that they follow."""
        self.repeats = 0
        self.repeated = np.empty((4, 0))
        """Some of the rows that repeat a time: series, time, line, and the earlier line."""

    @property
    def points(self) -> Integers:
        return self._counts[0]

    def watch(self, chunks: Iterable[Floats]) -> Iterator[Floats]:
        last = np.full((VALUES, 1), np.nan)
        for rows in chunks:
            keys = np.concatenate([last, rows[:VALUES]], axis=1)
            self._count(keys[:, :-1], keys[:, 1:], rows[VALUES : VALUES + self.reach.shape[2]])
            last = keys[:, -1:].copy()
            yield rows

    def orders(self) -> np.ndarray:
        """For each series, how its rows were stored."""
        points, falls = self._counts
        unsorted = np.where(falls == points - 1, "newest_first", "shuffled")
        return np.where(falls == 0, "oldest_first", unsorted)

    def _count(self, before: Floats, after: Floats, values: Floats) -> None:
        same, fell = before[SERIES] == after[SERIES], after[LINE] < before[LINE]
        starts = np.append(0, np.flatnonzero(~same[1:]) + 1)
        series = after[SERIES][starts].astype(np.int64)
        if more := series[-1] + 1 - len(self.points):
            self._counts, self.reach = (
                np.concatenate([known, np.zeros((*known.shape[:-1], more), known.dtype)], axis=-1)
                for known in (self._counts, self.reach)
            )
        self._counts[0, series] += np.append(starts[1:], len(same)) - starts
        self._counts[1, series] += np.add.reduceat(same & fell, starts, dtype=np.int64)
        self.reach[..., series] = np.maximum(self.reach[..., series], reach(values, starts))
        repeats = np.flatnonzero(same & (before[TIME] == after[TIME]))
        self.repeats += len(repeats)
        if len(repeats) and self.repeated.shape[1] < _PAIRS:
            some = np.sort(np.random.default_rng(0).permutation(repeats)[:_PAIRS])
            self.repeated = np.hstack(
                [self.repeated, np.vstack([after[:, some], before[LINE, some]])]
            )
