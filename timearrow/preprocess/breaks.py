"""Where each series is unbroken: between its pauses, and its missing or bad samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.spans import Spans
from timearrow.core.spread import spread
from timearrow.io.source import Samples, Source
from timearrow.io.staging.stored_array import BLOCK_VALUES, blocks_by_task
from timearrow.preprocess.settings import InputSettings


@dataclass(frozen=True)
class Unbroken:
    """The unbroken pieces of the chosen series."""

    pieces: Spans
    """On the source's axis, in order."""
    series: Integers
    """For each piece, an index into the chosen series."""
    missing_points: Integers
    """For each chosen series."""
    notes: tuple[str, ...]

    @property
    def breaks(self) -> Integers:
        return np.maximum(np.bincount(self.series, minlength=len(self.missing_points)) - 1, 0)

    def pieces_of(self, members: Integers) -> Spans:
        """For each of these chosen series, the range of indexes of its pieces."""
        return Spans(*(self.series.searchsorted(members, side) for side in ("left", "right")))

    def within(self, allowed: Spans) -> "Unbroken":
        """With each piece cut down to the disjoint spans that are `allowed`."""
        pieces, piece, _ = self.pieces.within(allowed[np.argsort(allowed.start)])
        count, series = len(self.missing_points), self.series[piece]
        lost = np.bincount(self.series, self.pieces.lengths, count)
        lost -= np.bincount(series, pieces.lengths, count)
        return Unbroken(pieces, series, self.missing_points + lost.astype(np.int64), self.notes)


def find_unbroken(source: Source, chosen: Integers, settings: InputSettings) -> Unbroken:
    extents = source.extents[chosen]
    missing, notes = _scan(source, extents, settings)
    holes = Spans.chain([missing, source.bad, Spans(source.pauses, source.pauses)])
    pieces, series, _ = extents.within(holes.complement(int(source.extents.stop[-1])))
    usable = np.bincount(series, pieces.lengths, len(chosen)).astype(np.int64)
    return Unbroken(pieces, series, extents.lengths - usable, notes)


def _scan(source: Source, extents: Spans, settings: InputSettings) -> tuple[Spans, tuple[str, ...]]:
    """One pass over the values, for the runs of missing ones."""
    marks, takes_log = settings.missing_numbers, settings.transform.startswith("log")
    if source.all_finite and not marks and not takes_log:
        return Spans(), ()
    tasks = blocks_by_task(extents.merged(BLOCK_VALUES // 64))
    found = list(spread(partial(_scan_blocks, source.samples, marks, takes_log), tasks))
    runs = [run for own, _ in found for run in own]
    missing, notes = Spans.chain(runs), list[str]()
    if runs and (count := missing.within(extents)[0].lengths.sum()):
        action = "were closed up" if settings.gaps == "join" else "end their segments"
        notes.append(f"{count:,} values are missing, and {action}.")
    if any(not_positive for _, not_positive in found):
        notes.append("Values of zero or less have no logarithm, so their windows are `missing`.")
    return missing, tuple(notes)


def _scan_blocks(
    samples: Samples, marks: Sequence[float], takes_log: bool, blocks: list[tuple[int, int]]
) -> tuple[list[Spans], bool]:
    """The runs of missing values, and whether any other value has no logarithm."""
    runs, not_positive = [], False
    for start, stop in blocks:
        values = samples.read(start, stop)
        absent = ~np.isfinite(values)
        for mark in marks:
            absent |= _equals(values, mark)
        if absent.any():
            runs.append(Spans.where(absent, start))
        not_positive |= takes_log and bool(((values <= 0) & ~absent).any())
    return runs, not_positive


def _equals(values: Floats, mark: float) -> np.ndarray:
    """A mark such as -999.9 is another number once it has been stored in 32 bits."""
    with np.errstate(over="ignore"):
        return np.asarray((values == mark) | (values == np.float32(mark)))
