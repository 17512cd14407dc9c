"""Which channel leads which, as a matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from timearrow.core.arrays import Columns
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import PAIRS, SERIES
from timearrow.plots.chart import Axis, Cells, Chart
from timearrow.plots.colours import scale_for
from timearrow.plots.data import Data, choose_rows, choose_source, numbered, read_rows
from timearrow.plots.drawing import draw
from timearrow.plots.labels import distinct_labels
from timearrow.store.results import Results

COLUMNS = ("leader", "follower", "asymmetry", "p_value", "p_adjusted")

# The noise is taken from the mean size of the pairs that are not significant. In short series that
# is large, but a scale need not reach beyond the asymmetries that correlations can have.
_NOISE_FACTOR, _MOST_NOISE = 1.5, 0.15


def plot_pairs(
    pairs: Data,
    *,
    source: str | None = None,
    group: str | None = None,
    condition: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Show who leads whom: a cell is blue where its row's channel leads its column's.

    A dot marks a pair that is significant after correction. To lead is not to cause.

    Parameters
    ----------
    pairs : Results or pandas.DataFrame
        A run's results, rows of their `pairs`, or the `pairs` that `multichannel` gives.
    source : str, optional
        The end of an input's path, or a glob. It is needed if there are several.
    group, condition : str, optional
        Each is needed if the input has several.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_pairs(results, source="sub-01*", condition="rest")  # doctest: +SKIP
    >>> plot_pairs(timearrow.multichannel(X).pairs)  # doctest: +SKIP
    """
    chosen = choose_source(pairs, source)
    rows = read_rows(pairs, PAIRS, COLUMNS, ["group", "condition"], source=chosen)
    rows = choose_rows(choose_rows(rows, "group", group), "condition", condition)
    if isinstance(pairs, Results):
        order = read_rows(pairs, SERIES, ["series"], source=chosen)["series"].tolist()
    else:
        order = numbered(np.column_stack([rows["leader"], rows["follower"]]).ravel())[1]
        order = order if any(isinstance(name, str) for name in order) else sorted(order)
    return draw(pair_charts([rows], order)[0], ax)


def pair_charts(parts: Sequence[Columns], order: Sequence[object]) -> list[Chart]:
    """A matrix of each set of pairs, all on one colour scale, with the channels in this order."""
    sizes, p_values = (
        np.concatenate([rows[name] for rows in parts]) for name in ("asymmetry", "p_value")
    )
    chance = np.abs(sizes[p_values > LEVEL])
    noise = min(_NOISE_FACTOR * chance.mean(), _MOST_NOISE) if len(chance) else 0.0
    scale = scale_for("asymmetry", sizes, noise=noise)
    every = np.concatenate(
        [np.array(order, object), *(rows[end] for rows in parts for end in COLUMNS[:2])]
    )
    order, charts = numbered(every)[1], []
    known = pd.Index(order, dtype=object)
    for rows in parts:
        ends = [known.get_indexer(pd.Index(rows[end], dtype=object)) for end in COLUMNS[:2]]
        present, places = np.unique(ends, return_inverse=True)
        if not len(present):
            charts.append(Chart.saying("No pair was tested"))
            continue
        leaders, followers = places.reshape(2, -1)
        values = np.full((len(present), len(present)), np.nan)
        values[leaders, followers], values[followers, leaders] = (
            rows["asymmetry"],
            -rows["asymmetry"],
        )
        marked = np.zeros(values.shape, bool)
        marked[leaders, followers] = marked[followers, leaders] = rows["p_adjusted"] <= LEVEL
        names = [str(order[place]) for place in present]
        edges, labels = np.arange(-0.5, len(names), dtype=float), distinct_labels(names, 16)
        cells = Cells(edges, -0.5, edges[-1], values, scale, names, names, marked, True)
        x, y = Axis.of_names(labels), Axis.of_names(labels, downward=True)
        charts.append(Chart(x, y, [cells], None, colour_bar=scale))
    return charts
