"""Draws a chart with Matplotlib, on a user's axes or on new ones."""

import math
import textwrap
from typing import Any

import matplotlib
import numpy as np
from matplotlib import dates, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colorizer import Colorizer, ColorizingArtist
from matplotlib.colors import FuncNorm, LinearSegmentedColormap, Normalize
from matplotlib.path import Path

from timearrow.plots import chart as marks
from timearrow.plots.chart import Axis, Chart
from timearrow.plots.colours import LIGHT, ColourScale
from timearrow.plots.labels import number

COLOURS = LIGHT.colours
# Matplotlib would otherwise typeset whatever lies between two dollar signs.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_MARKERS = {"circle": "o", "diamond": "D", "square": "s"}
_MARKERS |= {"left": "<", "right": ">", "up": "^", "down": "v"}
_PIXELS = 1024
# Sizes of text, as shares of the font's: that of most labels, and the least that can be read.
_SMALL, _SMALLEST = 0.86, 0.6
_LETTER_WIDTH = 0.62


def draw(chart: Chart, ax: Axes | None = None) -> Axes:
    ax = axes_or_new(ax, size_in_inches(chart, 9.0 if chart.wide else 5.0))
    inches = np.array([ax.bbox.width, ax.bbox.height]) / ax.figure.dpi
    if chart.height is None:
        inches[:] = inches.min()
    artists = {id(mark): _draw_mark(ax, mark, chart, 72 * inches[0]) for mark in chart.marks}
    _draw_axis(ax, "x", chart.x, 72 * inches[0])
    _draw_axis(ax, "y", chart.y, 72 * inches[1])
    if chart.height is None:
        ax.set_box_aspect(1)
    if chart.x.kind == chart.y.kind == "hidden":
        ax.set_axis_off()
    if legend := chart.legend:
        labels = [mark.label for mark in legend]
        widest = (max(map(len, labels)) * _LETTER_WIDTH + 3) * _SMALL * _font()
        handles = [artists[id(mark)] for mark in legend]
        add_legend(ax, handles, labels, max(1, int(72 * inches[0] / widest)))
    if chart.colour_bar:
        _draw_colour_bar(ax, chart.colour_bar, beside=_has_bar_beside(chart))
    return ax


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (5.0, 3.5)) -> Axes:
    if ax is None:
        # Imported here, so that writing a report never starts a window system.
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def add_legend(ax: Axes, handles: list[Any], labels: list[str], columns: int) -> None:
    """A legend above the axes, where it hides nothing."""
    spacing = {"borderaxespad": 0.2, "columnspacing": 1, "handlelength": 1.5, "handletextpad": 0.4}
    legend = ax.legend(
        handles,
        labels,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=_SMALL * _font(),
        **spacing,
    )
    for text in legend.get_texts():
        text.set(**LITERAL)


def _font() -> float:
    return float(matplotlib.rcParams["font.size"])


def size_in_inches(chart: Chart, width: float) -> tuple[float, float]:
    """A figure's width and height, with room for the labels."""
    if chart.height is None:
        return width, width + 4 * _font() / 72
    has_bar_below = chart.colour_bar is not None and not _has_bar_beside(chart)
    margins = 4.5 + 1.5 * bool(chart.legend) + 4.5 * has_bar_below
    return width, (1.1 * chart.height + margins) * _font() / 72


def _has_bar_beside(chart: Chart) -> bool:
    """A low chart has no room there for the bar's label."""
    return chart.height is not None and chart.height >= 14


def _draw_mark(ax: Axes, mark: marks.Mark, chart: Chart, points: float) -> Artist | None:
    """`points` is the width of the axes. Returns what stands for the mark in a legend."""
    weight = _font() / 10
    if isinstance(mark, marks.Cells):
        return _draw_cells(ax, mark, points)
    if isinstance(mark, marks.Discs):
        return _draw_discs(ax, mark, points / abs(chart.x.end - chart.x.start))
    style: dict[str, Any] = {"color": COLOURS[mark.colour], "zorder": 2}
    match mark:
        case marks.Points():
            face = COLOURS["paper" if mark.hollow else mark.colour]
            style |= {"marker": _MARKERS[mark.shape], "ms": mark.size * weight, "mfc": face}
            style |= {"ls": "", "mew": weight * mark.hollow}
            return ax.plot(mark.x, mark.y, alpha=mark.opacity, label=mark.label, **style)[0]
        case marks.Line():
            style |= {"lw": mark.width * weight, "ls": mark.dash, "solid_capstyle": "butt"}
            return ax.plot(mark.x, mark.y, alpha=mark.opacity, label=mark.label, **style)[0]
        case marks.Rule():
            across = ax.axvline if mark.axis == "x" else ax.axhline
            return across(mark.at, lw=0.8 * weight, ls=mark.dash, **style)
        case marks.Area():
            return ax.fill(mark.x, mark.y, alpha=mark.opacity, lw=0, **style)[0]
        case marks.Bars():
            return ax.bar(mark.x, mark.y, mark.width, **style)[0]
        case marks.Text():
            return ax.text(mark.x, mark.y, mark.text, ha="center", va="center", **style, **LITERAL)


def _draw_cells(ax: Axes, cells: marks.Cells, points: float) -> Artist:
    left, right, colours = cells.edges[0], cells.edges[-1], _colorizer(cells.scale)
    centres = left + (np.arange(_PIXELS) + 0.5) * (right - left) / _PIXELS
    image = ax.imshow(
        cells.values[:, np.searchsorted(cells.edges, centres) - 1],
        colorizer=colours,
        aspect="auto",
        interpolation="none",
        extent=(left, right, cells.bottom, cells.top),
    )
    if cells.marked is not None:
        rows, columns = np.nonzero(cells.marked)
        x = (cells.edges[columns] + cells.edges[columns + 1]) / 2
        y = cells.top + (rows + 0.5) * (cells.bottom - cells.top) / len(cells.values)
        inks = np.array(_inks_on(colours.to_rgba(cells.values[rows, columns])))
        size = min(0.3 * points / len(cells.edges), 0.55 * _font())
        for ink in np.unique(inks):
            ax.plot(x[inks == ink], y[inks == ink], "o", color=ink, ms=size, mew=0)
    return image


def _draw_discs(ax: Axes, discs: marks.Discs, points_per_unit: float) -> Artist:
    centres = np.column_stack([discs.x, discs.y])
    faces, radius = _colorizer(discs.scale).to_rgba(discs.values), discs.radius * points_per_unit
    circles = [Path.circle(tuple(centre), discs.radius) for centre in centres]
    filled = PathCollection(circles, fc=faces, ec=COLOURS["pale"], lw=0.4, zorder=3)
    ax.add_collection(filled)
    rings = [Path.circle(tuple(centre), 1.17 * discs.radius) for centre in centres[discs.marked]]
    width = min(0.13 * radius, 1.2)
    ax.add_collection(PathCollection(rings, fc="none", ec=COLOURS["ink"], lw=width, zorder=3))
    size = min(_SMALL * _font(), 1.9 * radius / (_LETTER_WIDTH * max(map(len, discs.names))))
    if size >= 0.8 * _SMALLEST * _font():
        # The names lie inside their discs, so the layout need not measure them.
        style = {"ha": "center", "va": "center", "size": size, "in_layout": False, **LITERAL}
        for name, (x, y), ink in zip(discs.names, centres, _inks_on(faces), strict=True):
            ax.text(x, y, name, color=ink, **style)
    return filled


def _inks_on(faces: np.ndarray) -> list[str]:
    return [COLOURS["paper" if dark else "ink"] for dark in faces[:, :3] @ [0.3, 0.6, 0.1] < 0.5]


def _colorizer(scale: ColourScale) -> Colorizer:
    shades = LinearSegmentedColormap.from_list(scale.palette, LIGHT.palettes[scale.palette])
    low, high = scale.stops[[0, -1]]
    norm = Normalize(low, high)
    if scale.ticks:
        steps = np.linspace(0, 1, len(scale.stops))
        norm = FuncNorm((scale.positions, lambda at: np.interp(at, steps, scale.stops)), low, high)
    return Colorizer(shades.with_extremes(bad=COLOURS["no_data"]), norm)


def _draw_colour_bar(ax: Axes, scale: ColourScale, *, beside: bool) -> None:
    """Its ends are pointed where values lie beyond them."""
    placement: dict[str, Any] = {"location": "bottom", "shrink": 0.7, "aspect": 30, "pad": 0.02}
    if ax.get_box_aspect() is None:
        placement |= {"shrink": 0.3, "pad": 0.05}
    if beside:
        placement = {"pad": 0.015, "fraction": 0.03, "aspect": 25}
    bar = ax.figure.colorbar(
        ColorizingArtist(_colorizer(scale)),
        ax=ax,
        extend=("neither", "min", "max", "both")[scale.beyond[0] + 2 * scale.beyond[1]],
        ticks=list(scale.ticks) or ticker.MaxNLocator(4, steps=[1, 2, 5, 10]),
        format=ticker.FuncFormatter(lambda value, _: number(value, 6)),
        **placement,
    )
    label = scale.label.replace(" (", "\n(") if beside else scale.label
    bar.set_label(label, fontsize=_SMALL * _font(), **LITERAL)
    bar.ax.tick_params(labelsize=_SMALL * _font(), length=2)
    bar.ax.spines[:].set_visible(False)


def _draw_axis(ax: Axes, name: str, axis: Axis, points: float) -> None:
    """`points` is its length."""
    own = ax.xaxis if name == "x" else ax.yaxis
    if axis.kind == "log":
        ax.set(**{f"{name}scale": "log"})
        own.minorticks_off()
    letters = max(int(2 * points / _font()), 30)
    own.set_label_text(textwrap.fill(axis.label, letters), **LITERAL)
    own.set_tick_params(labelsize=_SMALL * _font())
    if axis.kind == "names":
        own.set_tick_params(length=0)
        ax.spines["bottom" if name == "x" else "left"].set_visible(False)
    if axis.ticks:
        labels = [label for _, label in axis.ticks]
        places = abs(axis.end - axis.start) if axis.kind == "names" else len(labels)
        size, room = _SMALL * _font(), points / places
        is_crowded = name == "x" and max(map(len, labels)) * _LETTER_WIDTH * size > room
        is_turned = is_crowded and axis.kind == "names"
        if name == "y" or is_turned:
            needed = size = min(size, max(room / 1.1, _SMALLEST * _font()))
        else:
            needed = max(map(len, labels)) * _LETTER_WIDTH * size
        style = {"size": size, "rotation": 90 * is_turned, **LITERAL}
        own.set_ticks(*zip(*_spaced(axis, needed / points), strict=True), **style)
    else:
        locator, formatter = ticks_for(axis, is_long=points > 45 * _font())
        own.set(major_locator=locator, major_formatter=formatter)
    ax.set(**{f"{name}lim": (axis.start, axis.end)})


def _spaced(axis: Axis, share: float) -> list[tuple[float, str]]:
    """The ticks that lie at least this share of the axis from the last one kept."""
    warp = math.log if axis.kind == "log" else float
    least, kept = share * abs(warp(axis.end) - warp(axis.start)), list(axis.ticks[:1])
    for at, label in axis.ticks[1:]:
        if abs(warp(at) - warp(kept[-1][0])) >= least:
            kept.append((at, label))
    return kept


def ticks_for(axis: Axis, *, is_long: bool = False) -> tuple[ticker.Locator, ticker.Formatter]:
    """What places and words the ticks of an axis that names none."""
    if axis.kind == "dates":
        days = dates.AutoDateLocator(minticks=4, maxticks=9)
        return days, dates.ConciseDateFormatter(days)
    locator = ticker.MaxNLocator(10 if is_long else 6, steps=[1, 2, 5, 10])
    if axis.kind == "shares":
        return locator, ticker.FuncFormatter(lambda value, _: f"{number(100 * value, 6)}%")
    return locator, ticker.FuncFormatter(lambda value, _: number(round(value, 14), 12))
