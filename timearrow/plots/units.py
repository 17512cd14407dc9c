"""The values behind a comparison: each subject, recording or trial as a point."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from timearrow.comparing.stored import Comparison
from timearrow.core.arrays import Columns, Floats
from timearrow.core.errors import InputError
from timearrow.plots.chart import Axis, Chart, Line, Mark, Points
from timearrow.plots.colours import CATEGORIES, measure_of
from timearrow.plots.data import numbered, select, split, take
from timearrow.plots.drawing import draw
from timearrow.plots.labels import distinct_labels, number, shortened

# Beyond this many points, none can be picked out, and lines between them hide more than they show.
_MOST_NAMED = 2_000
_SPREAD, _GAP = 0.36, 0.5
_HEIGHT = 22
# Multiples of this spread points evenly, and the same way each time.
_GOLDEN = 0.618034


def plot_units(
    comparison: Comparison, measure: str = "irreversibility", *, ax: Axes | None = None
) -> Axes:
    """Draw each unit of a comparison as a point, by group and condition, with a bar at each mean.

    Lines join the conditions of one subject. For a slope, the points lie over the label's values.

    Parameters
    ----------
    comparison : Comparison
        What `compare` gave.
    measure : str, default "irreversibility"
        One of the measures that were compared.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_units(timearrow.compare(results, "task", "rest", between="group"))  # doctest: +SKIP
    """
    if not isinstance(comparison, Comparison):
        raise InputError(f"expected what `compare` gives, but got {type(comparison).__name__}")
    if measure not in comparison.observations:
        raise InputError(f"the comparison holds no values of {measure!r}; compare it again")
    return draw(observations_chart(comparison, measure), ax)


def observations_chart(
    comparison: Comparison, measure: str, groups: pd.Series | None = None
) -> Chart:
    """`groups` has a group for each unit's name, and is used if the comparison had none."""
    table, first = comparison.observations, comparison.overall.loc[[measure]].iloc[0]
    if groups is not None and table["group"].isna().all():
        table = table.assign(group=table["name"].map(groups))
    rows = select(table, ["name", "condition", "group", "x", measure])
    order = [name for name in (first["a"], first["b"]) if name in set(rows["condition"])]
    if first["effect"] == "slope":
        return _slope_chart(rows, measure, order, str(first["between"]), first["difference"])
    return units_chart(rows, measure, order)


def units_chart(rows: Columns, measure: str, order: list[str]) -> Chart:
    """The rows have a `name`, a `condition` and a `group`. `order` has the first conditions."""
    rows = take(rows, np.isfinite(rows[measure]))
    if not len(rows[measure]):
        return Chart.saying("Nothing could be measured")
    conditions = list(dict.fromkeys([*order, *numbered(rows["condition"])[1]]))
    groups = dict(sorted(split(rows, "group").items(), key=lambda item: str(item[0])))
    condition_labels = distinct_labels((name or "" for name in conditions), 16)
    group_labels = distinct_labels(("no group" if name is None else name for name in groups), 20)
    has_groups, has_conditions = len(groups) > 1, len(conditions) > 1
    marks: list[Mark] = []
    ticks: list[tuple[float, str]] = []
    for index, (label, own) in enumerate(zip(group_labels, groups.values(), strict=True)):
        left, colour = index * (len(conditions) + _GAP), CATEGORIES[index % len(CATEGORIES)]
        levels = np.array([conditions.index(name) for name in own["condition"]])
        units, y = numbered(own["name"])[0], own[measure]
        x = left + levels + _SPREAD * ((units + 1) * _GOLDEN % 1 - 0.5)
        legend = label if has_groups and has_conditions else ""
        marks += _joins(units, levels, x, y, colour)
        marks.append(_points(x, y, own["name"], colour, legend))
        for level in np.unique(levels):
            mean, at = y[levels == level].mean(), left + level
            marks.append(Line([at - 0.3, at + 0.3], [mean, mean], "ink", 2.0))
            ticks.append(
                (at, condition_labels[level] if has_conditions or not has_groups else label)
            )
    x_axis = Axis(ticks[0][0] - 0.6, ticks[-1][0] + 0.6, "", "names", ticks)
    return Chart(x_axis, Axis.around(rows[measure], _label(measure)), marks, _HEIGHT)


def _joins(units: np.ndarray, levels: np.ndarray, x: Floats, y: Floats, colour: str) -> list[Line]:
    order = np.lexsort([levels, units])
    same = np.flatnonzero(np.diff(units[order]) == 0)
    if not 0 < len(same) <= _MOST_NAMED:
        return []
    a, b = order[same], order[same + 1]
    return [Line.segments((x[a], x[b]), (y[a], y[b]), colour, 0.7, 0.3)]


def _points(x: Floats, y: Floats, names: np.ndarray, colour: str, label: str = "") -> Points:
    named = zip(names, y, strict=True) if len(y) <= _MOST_NAMED else ()
    tips = [f"{name}: {number(value)}" for name, value in named]
    return Points(
        x, y, colour, size=4.5 if len(y) < 200 else 3, opacity=0.8, tips=tips, label=label
    )


def _slope_chart(rows: Columns, measure: str, order: list[str], label: str, slope: float) -> Chart:
    table = pd.DataFrame(rows).astype({"x": float})
    points, title = table.groupby("name", sort=False)[["x", measure]].mean(), _label(measure)
    if len(order) == 2:
        a, b = (table[table["condition"] == name].set_index("name")[measure] for name in order)
        points[measure] = a - b
        title = " less ".join(shortened(name, 16) for name in order)
    points = points.dropna()
    if points.empty:
        return Chart.saying("Nothing could be measured")
    x, y = points.to_numpy().T
    ends = np.array([x.min(), x.max()])
    fit = Line(ends, y.mean() + slope * (ends - x.mean()), "ink")
    marks: list[Mark] = [_points(x, y, points.index.to_numpy(), CATEGORIES[0]), fit]
    return Chart(Axis.around(x, shortened(label)), Axis.around(y, title), marks, _HEIGHT)


def _label(measure: str) -> str:
    return "Mean direction score, z" if measure == "score" else measure_of(measure).label
