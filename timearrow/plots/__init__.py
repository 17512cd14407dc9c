"""The report's plots. Each draws on the Matplotlib axes it is given, or on new ones.

A plot builds a `chart.Chart`, which says what the figure shows and not how it is drawn. The report
draws the same charts in the browser, and writes them as SVG and PDF. A plot of windows takes them
a batch at a time, so that a folder of any size fits in memory.
"""

from timearrow.plots.curves import plot_lags, plot_scales
from timearrow.plots.heatmap import plot_heatmap
from timearrow.plots.histograms import plot_p_values, plot_probabilities
from timearrow.plots.intervals import plot_comparison, plot_intervals
from timearrow.plots.pairs import plot_pairs
from timearrow.plots.rules import plot_agreement, plot_decisions
from timearrow.plots.scalp import plot_scalp
from timearrow.plots.units import plot_units
from timearrow.plots.window import plot_window

__all__ = [
    "plot_agreement",
    "plot_comparison",
    "plot_decisions",
    "plot_heatmap",
    "plot_intervals",
    "plot_lags",
    "plot_p_values",
    "plot_pairs",
    "plot_probabilities",
    "plot_scales",
    "plot_scalp",
    "plot_units",
    "plot_window",
]
