"""The distributions of p-values, against what chance gives, and of the model's probabilities."""

import numpy as np
from matplotlib.axes import Axes

from timearrow.core.arrays import Columns, Floats, Integers
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import WINDOWS
from timearrow.plots.chart import Axis, Bars, Chart, Mark, Rule
from timearrow.plots.colours import measure_of
from timearrow.plots.data import Data, batches, require_numbers
from timearrow.plots.drawing import draw

_BINS = round(1 / LEVEL)
_EDGES = np.arange(_BINS + 1) / _BINS
_LABELS = {"p_irreversible": "p-value of irreversibility", "p_direction": "p-value of direction"}


def plot_p_values(rows: Data, column: str = "p_irreversible", *, ax: Axes | None = None) -> Axes:
    """Draw a histogram of p-values, against the flat one that chance gives.

    Parameters
    ----------
    rows : Results or pandas.DataFrame
        A run's results, for their windows, or any table.
    column : str, default "p_irreversible"
        The column of p-values.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_p_values(results.series, "p_direction")  # doctest: +SKIP
    """
    histogram = PValues(column)
    for batch in batches(rows, WINDOWS, [column]):
        require_numbers(batch, column)
        histogram.add(batch)
    return draw(histogram.chart(), ax)


def plot_probabilities(rows: Data, *, ax: Axes | None = None) -> Axes:
    """Draw a histogram of the model's probabilities, in colour where it names a direction.

    Parameters
    ----------
    rows : Results or pandas.DataFrame
        A run's results, for their windows, or rows of `windows`, `series` or `sources`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_probabilities(results.series)  # doctest: +SKIP
    """
    histogram = Probabilities()
    for batch in batches(rows, WINDOWS, Probabilities.COLUMNS):
        histogram.add(batch)
    return draw(histogram.chart(), ax)


class PValues:
    def __init__(self, column: str, things: str = "rows") -> None:
        self.column, self.things = column, things
        self.counts = np.zeros(_BINS, int)

    def add(self, rows: Columns) -> None:
        self.counts += _binned(rows[self.column])

    def chart(self) -> Chart:
        if not (total := self.counts.sum()):
            return Chart.saying("No p-values")
        marks: list[Mark] = [
            _bars(self.counts, total, slice(1), "found", f"p ≤ {LEVEL}"),
            _bars(self.counts, total, slice(1, None), "pale", ""),
            Rule("y", LEVEL, "ink", "dashed", "chance"),
        ]
        return _histogram(marks, self.counts, _LABELS.get(self.column, self.column), self.things)


class Probabilities:
    COLUMNS = ("probability_model", "direction_model")

    def __init__(self, things: str = "rows") -> None:
        self.things = things
        self._counts = {way: np.zeros(_BINS, int) for way in ("undecided", "backward", "forward")}

    def add(self, rows: Columns) -> None:
        for way, counts in self._counts.items():
            counts += _binned(rows["probability_model"][rows["direction_model"] == way])

    def chart(self) -> Chart:
        every = np.sum(list(self._counts.values()), axis=0)
        if not (total := every.sum()):
            return Chart.saying("The model scored nothing")
        # The calls are drawn over the bars of all rows, so what is left in view is undecided.
        marks: list[Mark] = [_bars(every, total, slice(None), "pale", "undecided")]
        for way in ("backward", "forward"):
            if (counts := self._counts[way]).any():
                marks.append(_bars(counts, total, counts > 0, way, way))
        return _histogram(marks, every, measure_of("probability_model").label, self.things)


def _binned(values: Floats) -> Integers:
    """Each bin holds its upper edge, so the first holds just what counts as significant."""
    values = values.astype(float)
    return np.bincount(np.searchsorted(_EDGES[1:-1], values[~np.isnan(values)]), minlength=_BINS)


def _bars(counts: Integers, total: int, which: slice | np.ndarray, colour: str, label: str) -> Bars:
    lows, counts = _EDGES[:-1][which], counts[which]
    tips = [
        f"{a:g} to {a + LEVEL:.2g}: {n:,} of {total:,}" for a, n in zip(lows, counts, strict=True)
    ]
    return Bars(lows + LEVEL / 2, counts / total, 0.92 * LEVEL, colour, tips, label)


def _histogram(marks: list[Mark], counts: Integers, label: str, things: str) -> Chart:
    top = 1.05 * max(counts.max() / counts.sum(), LEVEL)
    y = Axis(0, top, f"Share of {counts.sum():,} {things}", "shares")
    return Chart(Axis(0, 1, label), y, marks, 13)
