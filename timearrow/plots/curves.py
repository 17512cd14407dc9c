"""At which time scale the arrow lies: curves over the lag and over the scale."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes

from timearrow.core.arrays import Columns, Floats
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import SCALES, SERIES, SYSTEMS
from timearrow.io.channels.types import pooled_into_input
from timearrow.plots.chart import Area, Axis, Chart, Line, Mark, Points, Rule, Shape
from timearrow.plots.colours import CATEGORIES, measure_of
from timearrow.plots.data import (
    Data,
    choose_rows,
    choose_source,
    numbered,
    read_rows,
    split,
    take,
)
from timearrow.plots.drawing import draw
from timearrow.plots.labels import distinct_labels, number, with_interval
from timearrow.store.results import Results

MOST_CURVES = len(CATEGORIES)
_SHAPES: tuple[Shape, ...] = ("circle", "square", "diamond", "up", "down", "right")


class Kind(NamedTuple):
    """The columns of a kind of curve."""

    x: str
    y: str
    p_value: str

    @property
    def columns(self) -> list[str]:
        return [self.x, self.y, f"{self.y}_low", f"{self.y}_high", self.p_value]


OVER_LAG = Kind("lag", "entropy_production", "p_multichannel")
OVER_SCALE = Kind("scale", "irreversibility", "p_irreversible")


class Curve(NamedTuple):
    x: Floats
    """In samples."""
    y: Floats
    low: Floats
    high: Floats
    p_values: Floats
    """NaN where the point is a mean of several rows."""


class Curves(NamedTuple):
    kind: Kind
    by_name: Mapping[str | None, Curve]
    rate: float
    """Samples a second, or NaN."""
    mean_of: int = 1
    """How many series or recordings each curve is the mean of."""


def plot_lags(
    systems: Data, *, source: str | None = None, group: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the entropy production of a group of channels over the lag, a curve for each condition.

    The bands are 95% intervals, and a point is filled where its own p-value is 0.05 or less.

    Parameters
    ----------
    systems : Results or pandas.DataFrame
        A run's results, or rows of their `systems`.
    source : str, optional
        The end of an input's path, or a glob. It is needed if there are several.
    group : str, optional
        It is needed if the input has several.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_lags(results, source="sub-01*")  # doctest: +SKIP
    """
    chosen, optional = choose_source(systems, source), ["group", "condition", "lag_seconds"]
    rows = read_rows(systems, SYSTEMS, OVER_LAG.columns, optional, source=chosen)
    return draw(curves_chart(lag_curves(choose_rows(rows, "group", group))), ax)


def plot_scales(
    scales: Data, *, source: str | None = None, series: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw irreversibility over the time scale, a curve for each condition.

    Several series give their mean, within the mean of their 95% intervals. Given `Results`, it
    takes only an input's brain channels if it has any, and only those at the commonest rate.
    Without conditions, up to six series have a curve each.

    Parameters
    ----------
    scales : Results or pandas.DataFrame
        A run's results, or rows of their `scales`.
    source : str, optional
        The end of an input's path, or a glob. It is needed if there are several.
    series : str, optional
        Draw only this one.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_scales(results, source="sub-01*", series="Cz")  # doctest: +SKIP
    """
    chosen, metadata = choose_source(scales, source), None
    rows = read_rows(scales, SCALES, ["series", *OVER_SCALE.columns], ["condition"], source=chosen)
    rows = choose_rows(rows, "series", series, only_one=False)
    if isinstance(scales, Results):
        metadata = read_rows(scales, SERIES, ["series", "type", "rate"], source=chosen)
        metadata = choose_rows(metadata, "series", series, only_one=False)
    return draw(curves_chart(scale_curves(rows, metadata)), ax)


def lag_curves(rows: Columns) -> Curves:
    """A curve for each condition, from one group's rows of `systems`."""
    rates = rows["lag"] / rows.get("lag_seconds", np.nan)
    return Curves(
        OVER_LAG, _curves(rows, OVER_LAG, "condition"), rates[0] if len(rates) else np.nan
    )


def scale_curves(rows: Columns, series: Columns | None, *, by_series: bool = True) -> Curves:
    """From one input's rows of `scales` and, if they are at hand, of `series`.

    A few series in one condition have a curve each, if that is allowed `by_series`.
    """
    rate = np.nan
    if series is not None and len(series["series"]):
        series = take(series, pooled_into_input(pa.array(series["type"], pa.string())))
        series = max(split(series, "rate").values(), key=lambda part: len(part["rate"]))
        codes, names = numbered(rows["series"])
        wanted, rate = set(series["series"]), series["rate"][0]
        rows = take(rows, np.array([name in wanted for name in names], bool)[codes])
    rows = take(rows, np.isfinite(rows["irreversibility"]))
    count = len(numbered(rows["series"])[1])
    has_conditions = "condition" in rows and len(numbered(rows["condition"])[1]) > 1
    if by_series and 1 < count <= MOST_CURVES and not has_conditions:
        return Curves(OVER_SCALE, _curves(rows, OVER_SCALE, "series"), rate)
    return Curves(OVER_SCALE, _curves(rows, OVER_SCALE, "condition"), rate, count)


def _curves(rows: Columns, kind: Kind, by: str) -> dict[str | None, Curve]:
    rows, curves = take(rows, np.isfinite(rows[kind.y].astype(float))), {}
    for name, part in (split(rows, by) if by in rows else {None: rows}).items():
        x, places, counts = np.unique(part[kind.x], return_inverse=True, return_counts=True)
        y, low, high, p = (np.bincount(places, part[each]) / counts for each in kind.columns[1:])
        curves[name] = Curve(x.astype(float), y, low, high, np.where(counts == 1, p, np.nan))
    return dict(sorted(curves.items(), key=lambda item: str(item[0]))) if by != "series" else curves


def mean_curves(recordings: Sequence[Curves]) -> Curves:
    """The mean of the recordings at the commonest rate, with one standard error on each side."""
    rate = Counter(f"{each.rate:.3g}" for each in recordings).most_common(1)[0][0]
    alike = [each for each in recordings if f"{each.rate:.3g}" == rate]
    curves = {}
    for name in sorted({name for each in alike for name in each.by_name}, key=str):
        own = [each.by_name[name] for each in alike if name in each.by_name]
        xs, ys = (np.concatenate([curve[axis] for curve in own]) for axis in (0, 1))
        x, places, counts = np.unique(xs, return_inverse=True, return_counts=True)
        y = np.bincount(places, ys) / counts
        squares = np.bincount(places, (ys - y[places]) ** 2)
        error = np.sqrt(squares / np.where(counts > 1, counts * (counts - 1), np.nan))
        curves[name] = Curve(x, y, y - error, y + error, np.full(len(x), np.nan))
    return Curves(alike[0].kind, curves, alike[0].rate, len(alike))


def curves_chart(curves: Curves) -> Chart:
    shown = {name: curve for name, curve in curves.by_name.items() if len(curve.x)}
    shown = dict(list(shown.items())[:MOST_CURVES])
    if not shown:
        return Chart.saying("Nothing could be measured")
    samples = np.unique(np.concatenate([curve.x for curve in shown.values()]))
    factor, unit = _unit(samples[-1], curves.rate)
    labels = distinct_labels(name or "" for name in shown)
    bands: list[Mark] = []
    lines: list[Mark] = []
    for label, curve, colour, shape in zip(
        labels, shown.values(), CATEGORIES, _SHAPES, strict=False
    ):
        x, known = factor * curve.x, np.isfinite(curve.low + curve.high)
        outline = np.r_[x[known], x[known][::-1]], np.r_[curve.low[known], curve.high[known][::-1]]
        bands.append(Area(*outline, colour, 0.16))
        if known.sum() == 1:
            bands.append(Line(*outline, colour))
        lines.append(Line(x, curve.y, colour, label=label))
        tips = np.array([_tip(label, unit, *point) for point in zip(x, *curve[1:], strict=True)])
        size = 3 if np.isnan(curve.p_values).all() else 5.5
        for hollow in (False, True):
            if (which := (curve.p_values > LEVEL) == hollow).any():
                told = tips[which].tolist()
                lines.append(
                    Points(x[which], curve.y[which], colour, shape, size, hollow, tips=told)
                )
    ticks = [(at, number(at)) for at in factor * samples]
    title = f"{'Lag' if curves.kind == OVER_LAG else 'Time scale'} ({unit})"
    x_axis = Axis(ticks[0][0] / 1.25, ticks[-1][0] * 1.25, title, "log", ticks)
    extent = np.concatenate([[0.0], *(np.concatenate(curve[1:4]) for curve in shown.values())])
    y_axis = Axis.around(extent, measure_of(curves.kind.y).label)
    return Chart(x_axis, y_axis, [*bands, Rule("y", 0), *lines])


def _unit(longest: float, rate: float) -> tuple[float, str]:
    """What to multiply samples by, and its name."""
    if not rate > 0 or 1 / rate > 2 * 86_400:  # Months and years are not steady in seconds.
        return 1.0, "samples"
    units = {"days": 86_400, "hours": 3_600, "minutes": 60, "s": 1, "ms": 1e-3}
    name = next((name for name, size in units.items() if longest / rate >= 3 * size), "ms")
    return 1 / (rate * units[name]), name


def _tip(label: str, unit: str, x: float, y: float, low: float, high: float, p: float) -> str:
    tip = f"{label}{', ' * bool(label)}{number(x)} {unit}: {with_interval(y, low, high)}"
    return f"{tip}, p = {number(p, 2)}" if p == p else tip
