"""The steady waves of an input's series: found once, and handed out with each of their windows."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.spans import Spans
from timearrow.core.spread import spread
from timearrow.io.source import Samples, rates_of, take
from timearrow.io.staging.paged_table import PagedTable, Records
from timearrow.preprocess.prepare import Prepared
from timearrow.preprocess.settings import InputSettings
from timearrow.preprocess.steady_waves import (
    LEAST_POINTS,
    MAX_WAVES,
    WAVE,
    Sought,
    Waves,
    find_waves,
    no_waves,
)
from timearrow.preprocess.transform import extra_points, transformed
from timearrow.windows.placement import pooled_every

_ROW = np.dtype([("series", np.int64), ("waves", WAVE, MAX_WAVES)])
# The bias from a sine needs this many windows to show.
_LEAST_WINDOWS = 16
_SERIES_A_TASK = 2048


class Cuts(NamedTuple):
    """How the series are cut into windows. Each array has an entry for each series."""

    windows: Integers
    points: Integers
    """In all its windows."""
    steps: Integers


@dataclass(frozen=True)
class SeriesWaves:
    """It holds rows only for the series that have any."""

    _rows: PagedTable | None = None

    def of(self, series: Integers) -> Waves:
        """[series, wave], for these indexes into the chosen series."""
        waves = no_waves(len(series))
        if self._rows:
            rows = self._rows.records(_ROW, series.min(), series.max())
            if len(rows):
                rows = rows.take(rows["series"].searchsorted(series), mode="clip")
                waves[rows["series"] == series] = rows["waves"][rows["series"] == series]
        return waves


def find_series_waves(
    prepared: Prepared, cuts: Cuts, settings: InputSettings, staging: str
) -> SeriesWaves:
    windows, points, steps = cuts
    if settings.window is None or settings.mains == "keep" or points.max() < LEAST_POINTS:
        return SeriesWaves()
    rates = rates_of(prepared.series)
    samples, hum = prepared.source.samples, np.full(len(rates), np.nan)
    if prepared.with_hum:
        # Reading through the filter would cost more than the search.
        samples, hum = prepared.with_hum, np.asarray(prepared.series["mains_removed"]) / rates
    lengths = points // np.maximum(windows, 1)
    steps = steps * pooled_every(lengths, np.maximum(steps, 1)) * (windows >= _LEAST_WINDOWS)
    # A single window is searched for hum when it is scored.
    sought = Sought(lengths, steps, np.isnan(rates) & (windows > 1), hum)
    members = np.flatnonzero(((steps > 0) | sought.hum) & (points >= LEAST_POINTS))

    tasks = []
    for first in range(0, len(members), _SERIES_A_TASK):
        some = members[first : first + _SERIES_A_TASK]
        own = prepared.unbroken.pieces_of(some)
        pieces = prepared.unbroken.pieces[own.positions()]
        tasks.append((some, pieces, own.owners(), sought.take(some)))
    found = list(spread(partial(_search, samples, settings.transform), tasks))
    if not any(len(rows) for rows in found):
        return SeriesWaves()
    rows = np.concatenate(found)
    return SeriesWaves(PagedTable.store(rows, rows["series"], staging))


def _search(
    samples: Samples, transform: str, task: tuple[Integers, Spans, Integers, Sought]
) -> Records:
    (series, pieces, owners, sought), extra = task, extra_points(transform)

    def read(frames: Spans) -> Floats:
        values = take(samples, Spans(frames.start, frames.stop + extra))
        return transformed(values, frames.lengths + extra, transform)

    rows = np.empty(len(series), _ROW)
    rows["series"] = series
    rows["waves"] = find_waves(read, Spans(pieces.start, pieces.stop - extra), owners, sought)
    return rows[rows["waves"]["frequency"][:, 0] > 0]
