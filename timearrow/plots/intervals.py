"""A line for each series or input: pooled effects, and differences between conditions."""

from collections import Counter
from collections.abc import Iterable
from posixpath import basename
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from timearrow.core.columns import LEVEL
from timearrow.core.errors import InputError
from timearrow.plots import style
from timearrow.plots.tables import select

MOST_LINES = 24


def plot_intervals(
    table: pd.DataFrame,
    value: Literal["irreversibility", "arrow"] = "irreversibility",
    *,
    ax: Axes | None = None,
) -> Axes:
    """An effect and its 95% interval for the rows of `series` or `sources` with the least p."""
    ends = [f"{value}_low", f"{value}_high"]
    select(table, ["source", value, *ends, "p_irreversible", "q_irreversible", "direction"])
    rows = table.dropna(subset="p_irreversible")
    rows = rows.sort_values("p_irreversible", kind="stable").head(MOST_LINES)
    inputs = short_names(table["source"].unique())
    names = [style.shortened(inputs[source], 32) for source in rows["source"]]
    if "series" in rows:
        homes = [f"{style.shortened(name, 22)}: " * (len(inputs) > 1) for name in names]
        series = [style.shortened(name, 32) for name in rows["series"]]
        names = [home + name for home, name in zip(homes, series, strict=True)]
    if value == "arrow":
        kinds = rows["direction"]
        marks = {"forward": (style.FORWARD, ">"), "backward": (style.BACKWARD, "<")}
        marks["undecided"] = style.GREY, "o"
    else:
        found, other = f"q ≤ {LEVEL}", "not significant"
        kinds = np.where(rows["q_irreversible"] <= LEVEL, found, other)
        marks = {found: (style.IRREVERSIBLE, "D"), other: (style.GREY, "o")}
    ax = _draw_lines(ax, names, rows[[value, *ends]].to_numpy(float), np.asarray(kinds), marks)
    ax.set_xlabel(style.measure_of(value).label)
    return ax


def plot_comparison(table: pd.DataFrame, measure: str = "score", *, ax: Axes | None = None) -> Axes:
    """The channels that differ most in one measure, from the table that `compare` gives."""
    rows = select(table, ["a", "b", "measure", "series", "t", "p_adjusted"])
    rows = rows[rows["measure"] == measure]
    if rows.empty:
        raise InputError(f"the comparison has no measure {measure!r}")
    a, b = (style.shortened(rows[side].iloc[0], 26) for side in "ab")
    sizes = rows["t"].abs().where(rows["series"].notna(), np.inf).to_numpy()
    rows = rows.iloc[np.argsort(-sizes, kind="stable")[:MOST_LINES]]
    t = rows["t"].to_numpy(float)
    found, other = f"corrected p ≤ {LEVEL}", "not significant"
    ax = _draw_lines(
        ax,
        ["mean of all" if pd.isna(name) else style.shortened(name, 32) for name in rows["series"]],
        np.column_stack([t, np.zeros(len(t)), t]),
        np.where(rows["p_adjusted"] <= LEVEL, found, other),
        {found: (style.IRREVERSIBLE, "D"), other: (style.GREY, "o")},
    )
    ax.set_xlabel(f"t of {measure}, {a} less {b}", **style.LITERAL)
    return ax


def short_names(sources: Iterable[str]) -> dict[str, str]:
    """Each input's file name, or its whole path if another has the same name."""
    names = {source: basename(source) or source for source in sources}
    uses = Counter(names.values())
    return {source: name if uses[name] == 1 else source for source, name in names.items()}


def height_for(lines: int) -> float:
    """Inches in which the labels do not collide."""
    return 1.3 + 0.16 * min(max(lines, 4), MOST_LINES)


def _draw_lines(
    ax: Axes | None,
    names: list[str],
    numbers: np.ndarray,
    kinds: np.ndarray,
    marks: dict[str, tuple[str, str]],
) -> Axes:
    """`numbers` has a point and the two ends of its line. `marks` has each kind's look."""
    ax = style.axes_or_new(ax, (5, height_for(len(names))))
    if not names:
        return style.say_empty(ax, "No window was scored")
    ax.axvline(0, color=style.INK, linewidth=0.6)
    for kind, (colour, marker) in marks.items():
        lines = np.flatnonzero(kinds == kind)
        point, low, high = numbers[lines].T
        ax.hlines(lines, low, high, color=colour, linewidth=1.2)
        ax.plot(point, lines, marker, color=colour, markersize=5)
    ax.set_yticks(range(len(names)), names, size=style.SMALL, **style.LITERAL)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=5)
    ax.spines["left"].set_visible(False)
    handles = [Line2D([], [], color=c, marker=m, ms=5, ls="") for c, m in marks.values()]
    placement = {"loc": "lower right", "bbox_to_anchor": (1, 1), "handletextpad": 0}
    style.add_legend(ax, handles, marks, ncols=3, columnspacing=0.5, **placement)
    return ax
