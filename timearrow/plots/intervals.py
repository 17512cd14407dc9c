"""A line for each series or input: pooled effects, and differences between conditions."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from timearrow.comparing.stored import Comparison
from timearrow.core.arrays import Columns, Floats
from timearrow.core.columns import LEVEL
from timearrow.core.errors import InputError, SettingsError
from timearrow.core.wording import short_names
from timearrow.plots.chart import Axis, Chart, Line, Mark, Points, Rule, Shape
from timearrow.plots.colours import measure_of
from timearrow.plots.data import select, take
from timearrow.plots.drawing import draw
from timearrow.plots.labels import distinct_labels, shortened, with_interval

MOST_LINES = 24
_Looks = Mapping[str, tuple[str, Shape]]
_UNCLEAR = "not significant"


def plot_intervals(
    table: pd.DataFrame,
    value: Literal["irreversibility", "arrow"] = "irreversibility",
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw an effect and its 95% interval, for the 24 rows with the least p-values.

    Parameters
    ----------
    table : pandas.DataFrame
        Rows of `series` or of `sources`.
    value : {"irreversibility", "arrow"}
        The effect.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_intervals(results.series, "arrow")  # doctest: +SKIP
    """
    needed = ["source", value, f"{value}_low", f"{value}_high", "p_irreversible", "q_irreversible"]
    rows = select(table, [*needed, "direction"], ["series", "p_direction"])
    return draw(intervals_chart(rows, value), ax)


def intervals_chart(rows: Columns, value: str) -> Chart:
    inputs = short_names(set(rows["source"]))
    p_values = [rows[name] for name in ("p_direction", "p_irreversible") if name in rows]
    order = np.lexsort(np.array(p_values, float))
    rows = take(rows, order[np.isfinite(rows[value][order].astype(float))][:MOST_LINES])
    homes = [inputs[source] for source in rows["source"]]
    names = distinct_labels(homes, 24 if "series" in rows else 36)
    if "series" in rows:
        series = distinct_labels(rows["series"], 22 if len(inputs) > 1 else 36)
        names = [f"{a}: {b}" if len(inputs) > 1 else b for a, b in zip(names, series, strict=True)]
    looks: _Looks
    if value == "arrow":
        kinds = rows["direction"]
        looks = {"forward": ("forward", "right"), "backward": ("backward", "left")}
        looks = {**looks, "undecided": ("grey", "circle")}
    else:
        kinds, looks = _significance(rows["q_irreversible"], f"q ≤ {LEVEL}")
    ends = [rows[f"{value}{end}"] for end in ("", "_low", "_high")]
    return _lines_chart(names, ends, kinds, looks, measure_of(value).label)


def plot_comparison(
    table: Comparison | pd.DataFrame,
    measure: str = "score",
    *,
    value: Literal["t", "difference"] = "t",
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean over channels, and the channels that differ most, in one measure.

    Parameters
    ----------
    table : Comparison or pandas.DataFrame
        What `compare` gave, or its `table`.
    measure : str, default "score"
        One of the measures that were compared.
    value : {"t", "difference"}
        The statistic, or the difference itself with its 95% interval.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_comparison(comparison, "irreversibility", value="difference")  # doctest: +SKIP
    """
    if value not in ("t", "difference"):
        raise SettingsError(f"value: choose t or difference, but got {value!r}")
    table = table.table if isinstance(table, Comparison) else table
    return draw(comparison_chart(comparison_rows(table, measure, value), value), ax)


def comparison_rows(table: pd.DataFrame, measure: str, value: str) -> Columns:
    """The rows of one measure, less any omnibus test, which has no effect to draw."""
    ends = ["difference", "difference_low", "difference_high"] if value == "difference" else []
    optional = ["effect", "between", "group_a", "group_b"]
    rows = select(table, ["a", "b", "measure", "series", "t", "p_adjusted", *ends], optional)
    rows = dict.fromkeys(optional, np.full(len(table), None)) | rows
    if measure not in rows["measure"].tolist():
        raise InputError(f"the comparison has no measure {measure!r}")
    return take(rows, (rows["measure"] == measure) & (rows["effect"] != "omnibus"))


def effects_of(rows: Columns) -> list[str]:
    """What each row is the difference of, such as "task less rest"."""
    names = ("effect", "a", "b", "between", "group_a", "group_b")
    return [_effect(*row) for row in zip(*(rows[name] for name in names), strict=True)]


def _effect(effect: Any, a: Any, b: Any, between: Any, group_a: Any, group_b: Any) -> str:
    conditions = " less ".join(shortened(name, 20) for name in (a, b) if isinstance(name, str))
    if effect == "slope":
        return f"slope{f' of {conditions}' * bool(conditions)} on {shortened(between, 20)}"
    if not isinstance(between, str):
        return conditions
    return f"{shortened(group_a, 20)} less {shortened(group_b, 20)}, in {conditions}"


def comparison_chart(rows: Columns, value: str, most: int = MOST_LINES) -> Chart:
    """If there are several effects, as among three conditions, only their means are drawn."""
    is_mean = np.array([name is None for name in rows["series"]], bool)
    measure = str(rows["measure"][0]).replace("_", " ") if len(is_mean) else ""
    if is_mean.sum() > 1:
        rows = take(rows, np.flatnonzero(is_mean)[:most])
        names, label = effects_of(rows), "difference"
    else:
        sizes = np.where(is_mean, np.inf, np.nan_to_num(np.abs(rows["t"].astype(float))))
        kept = np.argsort(-sizes, kind="stable")[:most]
        rows = take(rows, np.sort(kept) if len(kept) == len(sizes) else kept)
        names = distinct_labels("mean of all" if name is None else name for name in rows["series"])
        label = "".join(effects_of(take(rows, slice(1))))
    kinds, looks = _significance(rows["p_adjusted"], f"corrected p ≤ {LEVEL}")
    if value == "t":
        t = rows["t"].astype(float)
        ends = [t, np.zeros(len(t)), t]
        return _lines_chart(names, ends, kinds, looks, f"t of {measure}, {label}", are_stems=True)
    ends = [rows[f"difference{end}"] for end in ("", "_low", "_high")]
    return _lines_chart(names, ends, kinds, looks, f"{measure.capitalize()}: {label}")


def _significance(p_values: np.ndarray, found: str) -> tuple[np.ndarray, _Looks]:
    kinds = np.where(p_values.astype(float) <= LEVEL, found, _UNCLEAR)
    return kinds, {found: ("found", "diamond"), _UNCLEAR: ("grey", "circle")}


def _lines_chart(
    names: Sequence[str],
    ends: Sequence[Floats],
    kinds: np.ndarray,
    looks: _Looks,
    label: str,
    *,
    are_stems: bool = False,
) -> Chart:
    """`ends` has the points, and the two ends of their lines."""
    point, low, high = np.array(ends, float)
    if not np.isfinite(point).any():
        return Chart.saying("Nothing could be measured")
    marks: list[Mark] = [Rule("x", 0)]
    told = np.full(len(low), np.nan) if are_stems else low
    for kind, (colour, shape) in looks.items():
        if len(lines := np.flatnonzero((kinds == kind) & np.isfinite(point))):
            tips = [
                f"{names[at]}: {with_interval(point[at], told[at], high[at])}"
                for at in lines.tolist()
            ]
            marks.append(Line.segments((low[lines], high[lines]), (lines, lines), colour))
            marks.append(Points(point[lines], lines, colour, shape, 5.5, tips=tips, label=kind))
    x = Axis.around(np.concatenate([[0], point, low, high]), label)
    height = max(1.25 * len(names), min(2.2 * len(names) + 3, 21))
    return Chart(x, Axis.of_names(names, downward=True), marks, height)
