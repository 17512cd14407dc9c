"""The distribution of p-values, against the flat one that chance gives."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from timearrow.core.columns import LEVEL
from timearrow.plots import style
from timearrow.plots.tables import Data, require_numbers, window_batches

_BINS = round(1 / LEVEL)
_EDGES = np.arange(_BINS + 1) / _BINS


def plot_p_values(rows: Data, column: str = "p_irreversible", *, ax: Axes | None = None) -> Axes:
    """A histogram of one column of p-values: of a run's windows, or of any table's rows."""
    histogram = PValues(column)
    for batch in window_batches(rows, [column]):
        require_numbers(batch, column)
        histogram.add(batch)
    return histogram.draw(ax)


class PValues:
    def __init__(self, column: str, rows: str = "rows") -> None:
        self.column, self._rows = column, rows
        self.counts = np.zeros(_BINS, int)

    def add(self, table: pd.DataFrame) -> None:
        # Each bin holds its upper edge, so the first holds just what counts as significant.
        bins = np.searchsorted(_EDGES[1:-1], table[self.column].dropna().to_numpy(float))
        self.counts += np.bincount(bins, minlength=_BINS)

    def draw(self, ax: Axes | None = None) -> Axes:
        ax, total = style.axes_or_new(ax), self.counts.sum()
        if not total:
            return style.say_empty(ax, "No p-values")
        colours = [style.IRREVERSIBLE, *["#aab2bc"] * (_BINS - 1)]
        bars = ax.bar(_EDGES[:-1] + LEVEL / 2, self.counts / total, 0.92 * LEVEL, color=colours)
        chance = ax.axhline(LEVEL, color=style.INK, linestyle="--", linewidth=1)
        ax.set_xlabel(self.column, **style.LITERAL)
        ax.set(xlim=(0, 1), ylabel=f"Share of {total:,} {self._rows}")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        style.add_legend(ax, [bars[0], chance], [f"p ≤ {LEVEL}", "chance"])
        return ax
