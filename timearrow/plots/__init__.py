"""The report's plots. Each draws on the axes it is given, or on new ones, and returns them.

A plot of windows is a tally that takes them a batch at a time, so that a folder of any size fits
in memory, and the report can fill all its tallies in one pass.
"""

from timearrow.plots.heatmap import plot_heatmap
from timearrow.plots.intervals import plot_comparison, plot_intervals
from timearrow.plots.p_values import plot_p_values
from timearrow.plots.rules import plot_agreement, plot_decisions
from timearrow.plots.scalp import plot_scalp
from timearrow.plots.window import plot_window

__all__ = [
    "plot_agreement",
    "plot_comparison",
    "plot_decisions",
    "plot_heatmap",
    "plot_intervals",
    "plot_p_values",
    "plot_scalp",
    "plot_window",
]
