"""Takes a batch of windows through screening and then through each chosen analysis."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from timearrow.analyses.base import Scores
from timearrow.analyses.screening import Screened, screen
from timearrow.analyses.settings import ScoreSettings
from timearrow.core.arrays import Columns, Flags, Integers
from timearrow.core.batch import Batch
from timearrow.core.errors import InputError
from timearrow.core.limits import MAX_WINDOW_POINTS
from timearrow.kernels.cache import load_kernels
from timearrow.kernels.screening.canonical import FAILED, OK, STATUSES
from timearrow.preprocess.steady_waves import no_waves

if TYPE_CHECKING:
    from timearrow.windows.index import Windows

# Small enough to answer Ctrl-C, large enough to hide NumPy's overhead and to hold a task's batch.
_POINTS_AT_ONCE = 300_000
_WINDOWS_AT_ONCE = 1_024
# Just under the most that glibc's allocator adapts to.
_LARGEST_KEPT_BYTES = 2**25 - 2**16


class Scored(NamedTuple):
    """Consecutive windows of a batch, and what the analyses found."""

    columns: Columns
    """The fields of `Result`."""
    rows: Integers
    """Which windows of the batch passed screening. The other fields describe only those."""
    screened: Screened | None
    scores: dict[str, Scores]
    """By analysis."""
    succeeded: Flags
    """False for a window on which any analysis failed."""


class Scorer:
    """The chosen analyses, ready to compute."""

    def __init__(self, settings: ScoreSettings) -> None:
        self.statistics = settings.statistics()
        _keep_freed_memory()

    def load_kernels(self, *more: str) -> None:
        used = (subject for each in self.statistics.values() for subject in each.kernels)
        load_kernels(["screening", *used, *more])

    def score(self, windows: Batch, context: "Windows | None" = None) -> Iterator[Scored]:
        """Score the windows, several hundred at a time.

        `context` gives the rates and places of windows that were cut from an input.
        """
        longest = windows.lengths.max(initial=0)
        if longest > MAX_WINDOW_POINTS:
            raise InputError(
                f"a window has {longest:,} points, but the limit is {MAX_WINDOW_POINTS:,}. "
                "Cut it into shorter windows."
            )
        self.load_kernels()
        first = 0
        for some in windows.split(_POINTS_AT_ONCE, _WINDOWS_AT_ONCE):
            yield self._score(some, first, context)
            first += len(some)

    def _score(self, windows: Batch, first: int, context: "Windows | None") -> Scored:
        canonical, statuses, orientations = screen(windows)
        usable = statuses == OK
        rows = first + np.flatnonzero(usable)
        screened, scores, succeeded = None, {}, np.ones(len(rows), bool)
        if len(rows):
            screened = Screened(
                windows.select(usable),
                canonical.select(usable),
                orientations[usable],
                context.rates[rows] if context else np.full(len(rows), np.nan),
                context.placement.take(rows) if context else None,
                context.filtered[rows] if context else np.zeros(len(rows), bool),
                context.waves[rows] if context else no_waves(len(rows)),
            )
            scores = {name: each.score(screened) for name, each in self.statistics.items()}
        for found in scores.values():
            if found.failed is not None:
                succeeded &= ~found.failed
        statuses[usable] = np.where(succeeded, OK, FAILED)

        columns: Columns = {
            "length": windows.lengths,
            "status": np.array(STATUSES, object)[statuses],
        }
        if context:
            columns["status"][context.rejected[first : first + len(windows)]] = "rejected"
        is_ok = statuses == OK
        for found in scores.values():
            for name, column in found.columns.items():
                kind = object if column.dtype in (object, bool) else float
                columns[name] = np.full(len(windows), None, kind)
                columns[name][is_ok] = column[succeeded]
        for each in self.statistics.values():
            each.fill_unscored(columns, ~is_ok)
        return Scored(columns, rows, screened, scores, succeeded)


@cache
def _keep_freed_memory() -> None:
    """glibc hands freed arrays back to the system, and each batch then faults them in again.

    It keeps those that are smaller than one that it has seen freed. This one is never touched.
    """
    np.empty(_LARGEST_KEPT_BYTES, np.uint8)
