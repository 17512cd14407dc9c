"""What the plots share: colours that colour-blind readers can tell apart, and literal text."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

# From Okabe and Ito's palette.
FORWARD, BACKWARD, IRREVERSIBLE = "#0072b2", "#d55e00", "#009e73"
CATEGORIES = ("#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#f0e442", "#000000")
INK, GREY, NO_DATA = "#1c2430", "#7d8590", "#d5d9de"

# Matplotlib would otherwise typeset whatever lies between two dollar signs.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
SMALL = 8

_SIGNED = LinearSegmentedColormap.from_list(
    "backward_forward", ["#7f3300", BACKWARD, "#f6c9a3", "#fbfbfb", "#add3ea", FORWARD, "#00375c"]
)


class Measure(NamedTuple):
    label: str
    signed: bool
    least_limit: float
    """The colour scale reaches at least this, so that noise is not stretched into a pattern."""


MEASURES = {
    "score": Measure("Direction score, z (positive is forward)", True, 4.0),
    "score_model": Measure("Model's score (positive is forward)", True, 1e-9),
    "arrow": Measure("Arrow (positive is forward)", True, 1e-9),
    "irreversibility": Measure("Irreversibility (effect size)", False, 1e-9),
    "p_irreversible": Measure("Evidence of irreversibility, -log₁₀ p", False, 3.0),
    "t": Measure("Difference, t", True, 4.0),
}


def measure_of(column: str) -> Measure:
    return MEASURES.get(column, Measure(column, False, 0.0))


def plotted(column: str, values: ArrayLike) -> np.ndarray:
    """A column's values on the scale that its `Measure` describes."""
    numbers = np.asarray(values, float)
    return -np.log10(np.maximum(numbers, 1e-300)) if column == "p_irreversible" else numbers


def colours_for(column: str, values: np.ndarray) -> ScalarMappable:
    """A scale that a few extreme values do not flatten."""
    measure, known = measure_of(column), values[np.isfinite(values)]
    low, high = np.quantile(known, [0.04, 0.96], method="nearest") if len(known) else (0.0, 1.0)
    if measure.signed:
        high = max(-low, high, measure.least_limit)
        low = -high
    elif column in MEASURES:
        low, high = 0.0, max(high, measure.least_limit)
    shades = (_SIGNED if measure.signed else colormaps["YlGnBu"]).with_extremes(bad=NO_DATA)
    colours = ScalarMappable(Normalize(low, high), shades)
    colours.set_array(known)
    return colours


def add_colour_bar(ax: Axes, colours: ScalarMappable, label: str, **placement: Any) -> None:
    """Its ends are pointed where values lie beyond them."""
    values, (low, high) = np.asarray(colours.get_array()), colours.get_clim()
    extend = ("neither", "min", "max", "both")[(values < low).any() + 2 * (values > high).any()]
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10])
    bar = ax.figure.colorbar(colours, ax=ax, extend=extend, ticks=ticks, **placement)
    bar.set_label(label, fontsize=SMALL, **LITERAL)
    bar.ax.tick_params(labelsize=SMALL, length=2)
    bar.ax.spines[:].set_visible(False)


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (5.0, 3.5)) -> Axes:
    if ax is None:
        # Imported here, so that writing a report never starts a window system.
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def add_legend(
    ax: Axes, handles: Sequence[Artist], labels: Iterable[str], **placement: Any
) -> None:
    """A legend above the axes, where it hides nothing."""
    placement = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 2, **placement}
    legend = ax.legend(
        handles, labels, frameon=False, fontsize=SMALL, borderaxespad=0.2, **placement
    )
    for text in legend.get_texts():
        text.set(**LITERAL)


def say_empty(ax: Axes, message: str) -> Axes:
    ax.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def shortened(name: object, most: int = 40) -> str:
    """A name on one line. A long one loses its middle, since names tend to differ at the ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
