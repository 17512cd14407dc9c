"""A value for each electrode, on a head seen from above."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from timearrow.core.arrays import Columns, Flags, Floats
from timearrow.core.columns import LEVEL
from timearrow.core.errors import InputError
from timearrow.core.folder_names import SERIES
from timearrow.plots.chart import Axis, Chart, Discs, Line, Text
from timearrow.plots.colours import scale_for
from timearrow.plots.data import Data, choose_source, numbered, read_rows, require_numbers
from timearrow.plots.drawing import draw
from timearrow.plots.montage import find_electrodes, positions

# In radii of the head.
_LARGEST_DISC, _SMALLEST_DISC = 0.13, 0.035
_FRAME = Axis(-1.15, 1.15, kind="hidden")
# The column that says whether a measure is significant in a row, or names its direction.
_TESTS = dict.fromkeys(("irreversibility", "p_irreversible"), "q_irreversible")
_TESTS |= dict.fromkeys(("t", "difference"), "p_adjusted")
_CALLS = dict.fromkeys(("score", "arrow"), "direction")
_CALLS |= dict.fromkeys(("score_model", "probability_model"), "direction_model")
_FURTHER = {"lead": "points", "difference": "effect"}


def plot_scalp(
    series: Data, value: str = "score", *, source: str | None = None, ax: Axes | None = None
) -> Axes:
    """Colour each electrode by a value, on a head seen from above with the nose up.

    Series that are not named after an electrode are left out, and nothing is interpolated. An
    electrode with several rows shows their mean. One with a single row has a ring if it is
    significant after correction, or has a direction.

    Parameters
    ----------
    series : Results or pandas.DataFrame
        A run's results, rows of their `series` or `conditions`, or one measure of a comparison.
    value : str, default "score"
        Any numeric column, such as `irreversibility`, `lead` or a comparison's `difference`.
    source : str, optional
        The end of an input's path, or a glob. Without it, the mean over inputs.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_scalp(results, "lead")  # doctest: +SKIP
    """
    chosen = None if source is None else choose_source(series, source)
    rows = read_rows(series, SERIES, ["series", value], columns_for(value), source=chosen)
    require_numbers(rows, value)
    if not has_montage(rows):
        raise InputError("the series are not named after electrodes of the 10-20 or 10-05 system")
    return draw(scalp_charts([rows], value)[0], ax)


def columns_for(value: str) -> list[str]:
    """The further columns that a map of this value uses, if the table has them."""
    others = [_TESTS.get(value), _CALLS.get(value), _FURTHER.get(value)]
    return [f"{value}_low", f"{value}_high", *filter(None, others)]


def has_montage(rows: Columns) -> bool:
    return bool(_electrodes(tuple(numbered(rows["series"])[1])))


def scalp_charts(parts: Sequence[Columns], value: str) -> list[Chart]:
    """A map of each set of rows, all on one colour scale."""
    maps = [_by_electrode(rows, value) for rows in parts]
    is_slope = value == "difference" and "slope" in parts[0].get("effect", ())
    scale = scale_for(
        "slope" if is_slope else value,
        np.concatenate([each.values for each in maps]),
        noise=max(each.noise for each in maps),
    )
    charts = []
    for names, values, marked, _ in maps:
        if np.isnan(values).all():
            charts.append(Chart.saying("No electrode has a value"))
            continue
        x, y, radius = _layout(names)
        discs = Discs(x, y, radius, values, scale, names, marked)
        charts.append(Chart(_FRAME, _FRAME, [*_HEAD, discs], None, colour_bar=scale))
    return charts


class _Map(NamedTuple):
    names: tuple[str, ...]
    values: Floats
    marked: Flags
    noise: float
    """The half-width of a typical electrode's 95% interval."""


def _by_electrode(rows: Columns, value: str) -> _Map:
    codes, labels = numbered(rows["series"])
    electrodes = _electrodes(tuple(labels))
    places = {name: place for place, name in enumerate(dict.fromkeys(electrodes.values()))}
    owners = np.array([places.get(electrodes.get(label, ""), -1) for label in labels], int)[codes]
    used = (owners >= 0) & np.isfinite(rows[value])

    def sums(values: np.ndarray | None = None) -> Floats:
        weights = None if values is None else values[used].astype(float)
        return np.bincount(owners[used], weights, len(places)).astype(float)

    counts = sums()
    marked = (counts == 1) & (sums(_is_found(rows, value)) == 1)
    counts[counts == 0] = np.nan
    noises = np.sqrt(sums(_half_widths(rows, value) ** 2)) / counts
    noise = float(np.median(noises[known])) if (known := np.isfinite(noises)).any() else 0.0
    return _Map(tuple(places), sums(rows[value]) / counts, marked, noise)


def _is_found(rows: Columns, value: str) -> Flags:
    if (calls := rows.get(_CALLS.get(value, ""))) is not None:
        return (calls == "forward") | (calls == "backward")
    if (p_values := rows.get(_TESTS.get(value, ""))) is not None:
        return p_values.astype(float) <= LEVEL
    return np.zeros(len(rows[value]), bool)


def _half_widths(rows: Columns, value: str) -> Floats:
    if f"{value}_low" in rows and f"{value}_high" in rows:
        return (rows[f"{value}_high"].astype(float) - rows[f"{value}_low"].astype(float)) / 2
    if value == "lead" and "points" in rows:
        # A lead has no interval. This is the order of a correlation's error.
        return 1.5 / np.sqrt(np.maximum(rows["points"], 1))
    return np.zeros(len(rows[value]))


@lru_cache(maxsize=16)
def _electrodes(labels: tuple[str | None, ...]) -> dict[str, str]:
    """A study's recordings mostly share their labels."""
    return find_electrodes(label for label in labels if label is not None)


@lru_cache(maxsize=16)
def _layout(names: tuple[str, ...]) -> tuple[Floats, Floats, float]:
    """The centres, and a radius that leaves room for rings."""
    x, y = np.array([positions()[name] for name in names]).T
    distances = np.hypot(x - x[:, None], y - y[:, None])
    closest = distances[distances > 0].min(initial=1.0)
    return x, y, float(np.clip(0.42 * closest, _SMALLEST_DISC, _LARGEST_DISC))


def _head() -> list[Line | Text]:
    around, half = np.linspace(0, 2 * np.pi, 49), np.linspace(-1.75, 1.75, 9)
    ear = 1 + 0.08 * np.cos(half), 0.17 * np.sin(half)
    nose = np.array([-0.12, 0, 0.12]), np.array([0.993, 1.12, 0.993])
    outlines = [(np.cos(around), np.sin(around)), nose, ear, (-ear[0], ear[1])]
    x, y = (np.concatenate([[*line[axis], np.nan] for line in outlines]) for axis in (0, 1))
    return [Line(x, y, "grey", 1.0), Text(-0.95, 0.85, "L"), Text(0.95, 0.85, "R")]


_HEAD = _head()
