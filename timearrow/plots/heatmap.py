"""One input's windows as a picture: a row for each series, time across, and conditions above."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from timearrow.plots import style
from timearrow.plots.tables import (
    Data,
    choose_source,
    require_numbers,
    series_batches,
    window_batches,
)
from timearrow.store.results import Results

MOST_ROWS = 256
_MOST_CELLS, _PIXELS, _MOST_LABELS, _LABEL_INCHES = 256, 1024, 64, 0.085
# Series that cover less of a common time axis than this are drawn from their own first samples.
_LEAST_COVER = 0.2
_DATES = "Date and time"
_MERGE = dict.fromkeys(("start", "onset", "time", "lowest"), "min")
_MERGE |= dict.fromkeys(("stop", "highest"), "max")


def plot_heatmap(
    windows: Data, value: str = "score", *, source: str | None = None, ax: Axes | None = None
) -> Axes:
    """Colour each window of one input by a column of `windows`. Grey is where none was scored.

    `source` is a path, file name or glob, and is needed if there are several inputs. Only the
    first 256 series are drawn, and in a long series neighbouring windows are averaged.
    """
    chosen, heatmap = choose_source(windows, source), Heatmap([value])
    if isinstance(windows, Results):
        for batch in series_batches(windows, ["source", "series", "rate"]):
            heatmap.add_rates(batch[batch["source"] == chosen])
    for batch in window_batches(windows, ["source", *heatmap.columns]):
        require_numbers(batch, value)
        heatmap.add(batch[batch["source"] == chosen])
    return heatmap.draw(value, ax)


class Heatmap:
    """Keeps cells, each of one or more neighbouring windows of a series."""

    def __init__(self, values: Sequence[str]) -> None:
        self.columns = ["series", "start", "length", "onset", "time", "condition", *values]
        self.rows: dict[str, int] = {}
        self.is_cut = self.is_averaged = False
        self.values = values
        self._rates: dict[str, float] = {}
        self._conditions: dict[str, int] = {}
        self._cells = pd.DataFrame()

    @property
    def height(self) -> float:
        """Inches in which the labels do not collide."""
        return max(2.6, 1.2 + 0.115 * min(len(self.rows), _MOST_LABELS))

    def add_rates(self, series: pd.DataFrame) -> None:
        """Rates give the time axis its unit, and a series' only window its duration."""
        rows = series.head(MOST_ROWS - len(self._rates))
        self._rates.update(zip(rows["series"], rows["rate"], strict=True))

    def add(self, windows: pd.DataFrame) -> None:
        for name in windows["series"].unique()[: MOST_ROWS + 1]:
            if len(self.rows) < MOST_ROWS:
                self.rows.setdefault(name, len(self.rows))
            self.is_cut |= name not in self.rows
        windows = windows[windows["series"].isin(list(self.rows))]
        if windows.empty:
            return
        for name in windows["condition"].dropna().unique():
            self._conditions.setdefault(name, len(self._conditions))
        condition = windows["condition"].map(self._conditions).astype(float)
        cells = windows[["start", "onset", "time"]].assign(
            row=windows["series"].map(self.rows).astype(int),
            stop=windows["start"] + windows["length"],
            lowest=condition,
            highest=condition,
        )
        for value in self.values:
            numbers = style.plotted(value, windows[value])
            cells[f"sum {value}"], cells[f"count {value}"] = numbers, ~np.isnan(numbers) * 1
        self._merge(pd.concat([self._cells, cells]) if len(self._cells) else cells)

    def _merge(self, cells: pd.DataFrame) -> None:
        # Widths are powers of two, so a cell always fits inside a later, wider one.
        last = cells.groupby("row")["start"].transform("max").to_numpy(float)
        most = _MOST_CELLS if len(self.rows) <= MOST_ROWS / 2 else _MOST_CELLS / 2
        width = 2 ** np.ceil(np.log2(np.maximum(last / most, 1)))
        groups = cells.groupby([cells["row"].to_numpy(), cells["start"].to_numpy(float) // width])
        ways = dict.fromkeys(cells.columns, "sum") | _MERGE | {"row": "first"}
        self._cells = groups.agg(ways).reset_index(drop=True)
        self.is_averaged |= len(self._cells) < len(cells)

    def draw(self, value: str, ax: Axes | None = None) -> Axes:
        ax, cells = style.axes_or_new(ax, (9, self.height)), self._cells
        if cells.empty or not cells[f"count {value}"].any():
            return style.say_empty(ax, "No window was scored")
        rates = np.array([self._rates.get(name) for name in self.rows], float)
        axis, begins, ends = _spans(cells, rates[cells["row"]])
        left, right = begins.min(), ends.max()
        shown = _cell_in_each_pixel(cells["row"].to_numpy(), begins, ends)
        means = (cells[f"sum {value}"] / cells[f"count {value}"]).to_numpy(float)
        colours, count = style.colours_for(value, means), len(self.rows)
        ax.imshow(
            np.append(means, np.nan)[shown],
            colours.cmap,
            clim=colours.get_clim(),
            aspect="auto",
            interpolation="none",
            extent=(left, right, count - 0.5, -0.5),
        )
        stride = math.ceil(count * _LABEL_INCHES * ax.figure.dpi / ax.bbox.height)
        names = [style.shortened(name, 30) for name in list(self.rows)[::stride]]
        ax.set_yticks(range(0, count, stride), names, size=7 if count > 12 else 9, **style.LITERAL)
        ax.tick_params(axis="y", length=0)
        ax.spines[:].set_visible(False)
        _label_time(ax, axis)
        label = style.measure_of(value).label.replace(" (", "\n(").replace(", -", ",\n-")
        style.add_colour_bar(ax, colours, label, pad=0.015, fraction=0.03, aspect=25)
        if self._conditions:
            pure = cells["lowest"].where(cells["lowest"] == cells["highest"])
            band = np.fmax.reduce(np.append(pure, np.nan)[shown], axis=0)
            self._draw_conditions(ax, band, left, right)
        return ax

    def _draw_conditions(self, ax: Axes, band: np.ndarray, left: float, right: float) -> None:
        names = [style.shortened(name, 26) for name in self._conditions]
        palette = [*style.CATEGORIES, style.GREY]
        if len(names) > len(palette):
            names[len(palette) - 1 :] = [f"{len(names) - len(palette) + 1:,} others"]
        thickness = len(self.rows) * 0.16 / (self.height - 1)
        top = -0.5 - 1.3 * thickness
        ax.imshow(
            band[None],
            ListedColormap(palette),
            vmin=-0.5,
            vmax=len(palette) - 0.5,
            aspect="auto",
            interpolation="none",
            extent=(left, right, top + thickness, top),
        )
        ax.set_ylim(len(self.rows) - 0.5, top)
        handles = [Patch(color=colour) for colour in palette[: len(names)]]
        style.add_legend(ax, handles, names, ncols=4)


def _label_time(ax: Axes, label: str) -> None:
    ax.set_xlabel(label)
    if label == _DATES:
        locator = dates.AutoDateLocator()
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        ax.xaxis.set_major_formatter(FuncFormatter(lambda number, _: f"{number:.12g}"))


def _spans(cells: pd.DataFrame, rates: np.ndarray) -> tuple[str, np.ndarray, np.ndarray]:
    """The label of the time axis, and where each cell begins and ends on it."""
    rows, starts, stops = (cells[name].to_numpy(float) for name in ("row", "start", "stop"))
    for axis in ("onset", "time"):
        if cells[axis].isna().any():
            continue
        column = cells[axis].to_numpy()
        begins = np.asarray(dates.date2num(column) if axis == "time" else column, float)
        # The time that a sample takes. The lower quartile passes over pauses.
        steps = pd.DataFrame({"time": begins, "samples": starts}).groupby(rows).diff()
        pace = (steps["time"] / steps["samples"]).groupby(rows).transform("quantile", 0.25)
        if not (pace.dropna() > 0).all() or pace.isna().all():
            continue
        second = (pace * rates).dropna().median()
        pace = pace.fillna(pd.Series(second / rates)).fillna(pace.median())
        ends = begins + (stops - starts) * pace.to_numpy()
        spans = pd.Series(ends).groupby(rows).max() - pd.Series(begins).groupby(rows).min()
        if spans.median() >= _LEAST_COVER * (ends.max() - begins.min()):
            label = "Time (s)" if abs(second - 1) < 0.1 else "Time"
            return _DATES if axis == "time" else label, begins, ends
    return "Sample", starts, np.maximum(stops, starts + 1)


def _cell_in_each_pixel(rows: np.ndarray, begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """[row, pixel], or -1 for none. Where windows overlap, the later one shows."""
    scale = _PIXELS / (ends.max() - begins.min())
    firsts, lasts = (np.rint((x - begins.min()) * scale).astype(int) for x in (begins, ends))
    shown = np.full((rows.max() + 1, _PIXELS), -1)
    for cell, (row, first, last) in enumerate(zip(rows, firsts, lasts, strict=True)):
        shown[row, min(first, _PIXELS - 1) : max(last, first + 1)] = cell
    return shown
