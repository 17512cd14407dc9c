"""Places windows on a common axis: seconds if they have onsets, else dates, else samples."""

from typing import Literal

import numpy as np

from timearrow.core.arrays import Columns, Floats, Integers
from timearrow.plots.chart import Axis

# Series that cover less of a common time axis than this are drawn from their own first samples.
_LEAST_COVER = 0.2


def time_axis(cells: Columns, rates: Floats) -> tuple[Axis, Floats, Floats]:
    """The axis, and where each cell begins and ends on it.

    The cells are in order of `row` and `start`, and have a `stop`, an `onset` and a `time` in days.
    `rates` has one for each row.
    """
    rows, starts, stops = cells["row"], cells["start"].astype(float), cells["stop"].astype(float)
    for column in ("onset", "time"):
        begins = cells[column]
        if np.isnan(begins).any():
            continue
        paces = _paces(rows, starts, begins, len(rates))
        known = np.isfinite(paces)
        if not known.any() or (paces[known] <= 0).any():
            continue
        seconds = (paces * rates)[known & np.isfinite(rates)]
        second = np.median(seconds) if len(seconds) else np.nan
        paces = np.where(known, paces, second / rates)
        paces[np.isnan(paces)] = np.median(paces[known])
        ends = begins + (stops - starts) * paces[rows]
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        spans = np.maximum.reduceat(ends, firsts) - begins[firsts]
        if np.median(spans) >= _LEAST_COVER * (ends.max() - begins.min()):
            if column == "time":
                return _spanning(begins, ends, "Date and time", "dates")
            return _spanning(begins, ends, "Time (s)" if abs(second - 1) < 0.1 else "Time")
    return _spanning(starts, np.maximum(stops, starts + 1), "Sample")


def _spanning(
    begins: Floats, ends: Floats, label: str, kind: Literal["numbers", "dates"] = "numbers"
) -> tuple[Axis, Floats, Floats]:
    return Axis(float(begins.min()), float(ends.max()), label, kind), begins, ends


def _paces(rows: Integers, starts: Floats, begins: Floats, count: int) -> Floats:
    """The time that a sample of each row takes, or NaN. The lower quartile passes over pauses."""
    usable = (np.diff(rows) == 0) & (np.diff(starts) > 0)
    owners, paces = rows[1:][usable], np.diff(begins)[usable] / np.diff(starts)[usable]
    paces = np.append(paces[np.lexsort([paces, owners])], np.nan)
    sizes = np.bincount(owners, minlength=count)
    return paces[np.where(sizes > 0, sizes.cumsum() - sizes + (sizes - 1) // 4, -1)]
