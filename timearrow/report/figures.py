"""Draws what was gathered, as SVG to be placed in the page."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from io import StringIO
from itertools import count
from typing import Any

import matplotlib.style
import pandas as pd
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from timearrow.plots import plot_comparison, plot_intervals, plot_scalp, style
from timearrow.plots.intervals import height_for
from timearrow.plots.montage import find_electrodes
from timearrow.report.gather import SCALP_VALUES, Findings

# Inches. They stand to one another as the page's columns do, so that all text has one size.
_WHOLE, _HALF, _THIRD = 10.0, 4.9, 3.25
_STYLE = {
    "svg.fonttype": "none",
    "font.size": 8.5,
    "axes.edgecolor": style.GREY,
    "xtick.color": style.GREY,
    "ytick.color": style.GREY,
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), style.INK
    ),
}


class Figures:
    """Each method gives the pictures of one part of the page."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._serials = count()

    def heatmaps(self, source: str) -> Iterator[Markup]:
        heatmap = self._findings.windows.heatmaps[source]
        for value in heatmap.values:
            yield self._svg(partial(heatmap.draw, value), _WHOLE, heatmap.height)

    def scalps(self, series: pd.DataFrame) -> Iterator[Markup]:
        return (self._svg(partial(plot_scalp, series, value), _HALF, 4.4) for value in SCALP_VALUES)

    def mean_scalps(self) -> Iterator[Markup]:
        sums = self._findings.series.electrodes
        return self.scalps(sums.div(sums["count"], axis=0).reset_index(names="series"))

    def intervals(self, table: pd.DataFrame) -> Iterator[Markup]:
        height = height_for(table["p_irreversible"].count())
        yield self._svg(partial(plot_intervals, table, "irreversibility"), _HALF, height)
        yield self._svg(partial(plot_intervals, table, "arrow"), _HALF, height)

    def comparison(self, table: pd.DataFrame, measure: str) -> Iterator[Markup]:
        rows = table[table["measure"] == measure]
        height = height_for(len(rows))
        yield self._svg(partial(plot_comparison, table, measure), _HALF, height)
        if find_electrodes(rows["series"].dropna()):
            yield self._svg(partial(plot_scalp, rows, "t"), _HALF, max(height, 4.0))

    def p_values(self) -> Iterator[Markup]:
        histograms = [*self._findings.windows.p_values, self._findings.series.p_values]
        return (self._svg(histogram.draw, _THIRD, 2.7) for histogram in histograms)

    def decisions(self) -> Iterator[Markup]:
        sweeps = self._findings.windows.sweeps.values()
        return (self._svg(sweep.draw_decisions, _THIRD, 2.8) for sweep in sweeps)

    def agreements(self) -> Iterator[Markup]:
        sweeps = self._findings.windows.sweeps.values()
        return (self._svg(sweep.draw_agreement, _THIRD, 2.7) for sweep in sweeps)

    def _svg(self, draw: Callable[..., Any], width: float, height: float) -> Markup:
        # The salt keeps the ids of the page's pictures apart, and the same from run to run.
        salt = {"svg.hashsalt": str(next(self._serials))}
        text = StringIO()
        with matplotlib.style.context(["default", _STYLE, salt]), warnings.catch_warnings():
            # The browser sets the text, in fonts that have the letters which Matplotlib's lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently")
            figure = Figure((width, height), layout="constrained")
            draw(ax=figure.subplots())
            metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            # `savefig` would draw the whole figure twice, the first time only to lay it out.
            FigureCanvasSVG(figure).print_svg(text, metadata=metadata)
        svg = text.getvalue()
        # Groups are numbered anew in each picture. Matplotlib has escaped all text.
        return Markup(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))
