"""One input's windows as a picture: a row for each series, time across, and conditions above."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from timearrow.core.arrays import Columns, Floats, Integers
from timearrow.core.folder_names import SERIES, WINDOWS
from timearrow.plots.chart import Axis, Cells, Chart
from timearrow.plots.colours import CATEGORIES, ColourScale, scale_for
from timearrow.plots.data import (
    Data,
    batches,
    choose_source,
    concatenate,
    numbered,
    read_rows,
    require_numbers,
    take,
)
from timearrow.plots.drawing import draw
from timearrow.plots.labels import distinct_labels
from timearrow.plots.time_axis import time_axis
from timearrow.store.results import Results

MOST_ROWS, MOST_CELLS = 256, 32_768
PLACES = ("series", "start", "length", "onset", "time", "condition")

_LEAST_COLUMNS, _MOST_COLUMNS = 4, 512
_STRIPS = (*CATEGORIES, "grey")
# In units of the font's size: the height of a condition's strip, and that of so many series.
_STRIP_HEIGHT, _HEIGHTS = 1.5, ((1, 4, 16, 64), (4.0, 7.0, 19.0, 46.0))
_DAY = np.timedelta64(1, "D")
_CLIPPED = 0.01
# How cells are merged. Their other columns are added.
_MERGE = dict.fromkeys(("row", "start", "onset", "time"), np.minimum) | {"stop": np.maximum}


def plot_heatmap(
    windows: Data, value: str = "score", *, source: str | None = None, ax: Axes | None = None
) -> Axes:
    """Colour each window of one input, by series and time, under a strip for each condition.

    Grey is where no window was scored. Only the first 256 series are drawn, and in a long series
    neighbouring windows are averaged.

    Parameters
    ----------
    windows : Results or pandas.DataFrame
        A run's results, or rows of their `windows`.
    value : str, default "score"
        Any numeric column.
    source : str, optional
        The end of an input's path, or a glob. It is needed if there are several.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_heatmap(results, "p_irreversible", source="sub-01*")  # doctest: +SKIP
    """
    chosen, heatmap = choose_source(windows, source), Heatmap([value])
    if isinstance(windows, Results):
        heatmap.add_rates(read_rows(windows, SERIES, ["series", "rate"], source=chosen))
    for rows in batches(windows, WINDOWS, ["source", *PLACES, value]):
        require_numbers(rows, value)
        heatmap.add(take(rows, rows["source"] == chosen))
    return draw(heatmap.charts()[value], ax)


class Heatmap:
    """Takes windows a batch at a time, and keeps cells of one or more neighbouring windows."""

    def __init__(self, values: Sequence[str], most_cells: int = MOST_CELLS) -> None:
        self.rows: dict[str, int] = {}
        self.is_cut = self.is_averaged = False
        self._values, self._most_cells = values, most_cells
        self._rates: dict[str, float] = {}
        self._conditions: dict[str, int] = {}
        self._cells: Columns = {}
        self._length = 0.0

    def add_rates(self, series: Columns) -> None:
        """Rates give the time axis its unit, and a series' only window its duration."""
        self._rates = dict(zip(series["series"], series["rate"], strict=True))

    def add(self, windows: Columns) -> None:
        codes, names = numbered(windows["series"])
        for name in names[: MOST_ROWS + 1]:
            if len(self.rows) < MOST_ROWS:
                self.rows.setdefault(name, len(self.rows))
        rows = np.array([self.rows.get(name, -1) for name in names], int)[codes]
        if (rows < 0).any():
            self.is_cut, windows, rows = True, take(windows, rows >= 0), rows[rows >= 0]
        if not len(rows):
            return
        days = (windows["time"].astype("datetime64[us]") - np.datetime64(0, "us")) / _DAY
        cells = {"row": rows, "start": windows["start"], "onset": windows["onset"].astype(float)}
        cells |= {"time": days, "stop": windows["start"] + windows["length"]}
        cells["strips"] = self._strips_of(windows["condition"])
        numbers = np.column_stack([_to_mean(name, windows[name]) for name in self._values])
        cells |= {"sums": np.nan_to_num(numbers), "counts": np.isfinite(numbers).astype(np.int32)}
        self._length = self._length or max(float(windows["length"].max()), 1.0)
        self._cells = self._merged(concatenate([self._cells, cells]) if self._cells else cells)

    def _strips_of(self, conditions: np.ndarray) -> np.ndarray:
        """[window, strip]. The last is for no condition, the one before for all further ones."""
        codes, names = numbered(conditions)
        known = self._conditions
        strips = [
            len(_STRIPS)
            if name is None
            else min(known.setdefault(name, len(known)), len(_STRIPS) - 1)
            for name in names
        ]
        return np.eye(len(_STRIPS) + 1, dtype=np.int32)[strips][codes]

    def coarsen(self) -> None:
        """Keep about half as many cells, as far as that leaves a few in each row."""
        if self._cells:
            self._most_cells = len(self._cells["row"]) * 2 // 3
            self._cells = self._merged(self._cells)

    @property
    def _most_columns(self) -> int:
        return min(max(self._most_cells // len(self.rows), _LEAST_COLUMNS), _MOST_COLUMNS)

    def _merged(self, cells: Columns) -> Columns:
        cells = take(cells, np.lexsort([cells["start"], cells["row"]]))
        rows, most = cells["row"], self._most_columns
        if not (self.is_averaged or np.bincount(rows).max() > most):
            return cells
        last = cells["start"][np.searchsorted(rows, rows, "right") - 1]
        # Widths double, so a cell always fits inside a later, wider one.
        doublings = np.ceil(np.log2(np.maximum((last + 1) / (most * self._length), 2.0**-20)))
        bins = cells["start"] // (self._length * 2**doublings)
        firsts = np.flatnonzero(np.diff(rows, prepend=-1) | (np.diff(bins, prepend=-1) != 0))
        self.is_averaged = True
        return {name: _MERGE.get(name, np.add).reduceat(cells[name], firsts) for name in cells}

    def charts(self) -> dict[str, Chart]:
        """A chart for each of the columns of values."""
        charts = dict.fromkeys(self._values, Chart.saying("No window was scored"))
        if not (cells := self._cells):
            return charts
        rates = np.array([self._rates.get(name) for name in self.rows], float)
        x, begins, ends = time_axis(cells, rates)
        edges, shown = _shared_columns(cells["row"], begins, ends, 2 * self._most_columns)
        count = len(self.rows)
        height = float(np.interp(count, *_HEIGHTS))
        strips = self._strip_marks(edges, shown, _STRIP_HEIGHT * count / height)
        ticks = [((strip.top + strip.bottom) / 2, strip.rows[0]) for strip in strips]
        ticks += enumerate(distinct_labels(self.rows, 28))
        y = Axis(count - 0.5, strips[0].top if strips else -0.5, "", "names", ticks)
        height *= (y.start - y.end) / count
        for value, sums, counts in zip(
            self._values, cells["sums"].T, cells["counts"].T, strict=True
        ):
            if counts.any():
                means = _from_mean(value, sums / np.where(counts, counts, np.nan))
                scale = scale_for(value, means, clip=_CLIPPED)
                values = np.append(means, np.nan)[shown]
                picture = Cells(edges, -0.5, count - 0.5, values, scale, list(map(str, self.rows)))
                charts[value] = Chart(x, y, [picture, *strips], height, wide=True, colour_bar=scale)
        return charts

    def _strip_marks(self, edges: Floats, shown: Integers, height: float) -> list[Cells]:
        """Each condition's share of the windows in each column, so that no trial is too short."""
        names = distinct_labels(self._conditions, 28)
        if len(names) > len(_STRIPS):
            names[len(_STRIPS) - 1 :] = [f"{len(names) - len(_STRIPS) + 1:,} others"]
        if not names:
            return []
        counts = np.pad(self._cells["strips"], ((0, 1), (0, 0)))[shown].sum(axis=0)
        shares = counts.T / np.maximum(counts.sum(axis=1), 1)
        tops = -0.5 - height * (0.3 + np.arange(len(names), 0, -1))
        # In order of name, so that a condition has one colour in all the figures.
        order = sorted(
            range(len(names)), key=lambda strip: (strip == len(CATEGORIES), names[strip])
        )
        return [
            Cells(edges, top, top + 0.85 * height, shares[[at]], _share_scale(colour), [names[at]])
            for at, top, colour in zip(order, tops, _STRIPS, strict=False)
        ]


def _share_scale(colour: str) -> ColourScale:
    return ColourScale(colour, np.linspace(0, 1, 17), "share of the windows")


def _to_mean(name: str, values: np.ndarray) -> Floats:
    """p-values are averaged as their logarithms."""
    numbers = values.astype(float)
    return np.log(np.maximum(numbers, 1e-300)) if name == "p_irreversible" else numbers


def _from_mean(name: str, means: Floats) -> Floats:
    return np.exp(means) if name == "p_irreversible" else means


def _shared_columns(
    rows: Integers, begins: Floats, ends: Floats, most: int
) -> tuple[Floats, Integers]:
    """The edges of columns that all rows share, and the cell at each [row, column], or -1.

    Cells are in order of row and time. Where they overlap, the later one shows.
    """
    left, span = begins.min(), ends.max() - begins.min()
    edges = np.unique(np.concatenate([begins, ends]))
    # One window's end and the next one's beginning may differ by rounding.
    edges = edges[np.diff(edges, prepend=-np.inf) > 1e-4 * span]
    if len(edges) > most + 1:
        edges = np.linspace(left, left + span, most + 1)
    edges[-1] = left + span
    centres = (edges[1:] + edges[:-1]) / 2
    # A cell that is narrower than a column still takes one.
    firsts = np.minimum(np.searchsorted(centres, begins), np.searchsorted(edges, ends) - 1)
    firsts = firsts.clip(0, len(centres) - 1)
    stops = np.maximum(np.searchsorted(centres, ends), firsts + 1)
    shown = np.full((rows.max() + 1, len(centres)), -1)
    shown[rows, firsts] = np.arange(len(rows))
    shown = np.maximum.accumulate(shown, axis=1)
    return edges, np.where(np.arange(len(centres)) < np.append(stops, 0)[shown], shown, -1)
