"""A value for each electrode, on a head seen from above."""

import math
from itertools import combinations, starmap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Circle, Ellipse, Polygon

from timearrow.core.columns import LEVEL
from timearrow.core.errors import InputError
from timearrow.plots import style
from timearrow.plots.montage import find_electrodes, positions
from timearrow.plots.tables import Data, choose_source, require_numbers, select
from timearrow.store.results import Results

# In radii of the head. A disc smaller than the last has no room for its name.
_LARGEST_DISC, _SMALLEST_DISC, _NAMED_DISC = 0.14, 0.04, 0.07
# The column that says whether a measure is significant in a row.
_TESTS = {
    "irreversibility": "q_irreversible",
    "p_irreversible": "q_irreversible",
    "t": "p_adjusted",
}


def plot_scalp(
    series: Data, value: str = "score", *, source: str | None = None, ax: Axes | None = None
) -> Axes:
    """Colour each electrode by a column of the `series` table, or of a comparison's table.

    Series that are not named after an electrode are left out. Nothing is interpolated. An
    electrode with several rows, as when `source` does not pick one input, shows their mean. One
    with a single row has a heavy ring if it is significant after correction, or has a direction.
    """
    table = series.series if isinstance(series, Results) else series
    require_numbers(select(table, ["series", value]), value)
    if source is not None:
        table = table[table["source"] == choose_source(table, source)]
    electrodes = find_electrodes(table["series"].dropna().unique())
    if not electrodes:
        raise InputError("the series are not named after electrodes of the 10-20 or 10-05 system")
    rows = pd.DataFrame({"value": style.plotted(value, table[value]), "ring": _rings(table, value)})
    groups = rows.groupby(table["series"].map(electrodes).to_numpy())
    means = groups["value"].mean()
    ringed = (groups["ring"].all() & (groups.size() == 1)).to_numpy()

    ax = style.axes_or_new(ax, (4.2, 4.6))
    centres = [positions()[name] for name in means.index]
    closest = min(starmap(math.dist, combinations(centres, 2)))
    radius = float(np.clip(0.49 * closest, _SMALLEST_DISC, _LARGEST_DISC))
    colours = style.colours_for(value, means.to_numpy())
    faces = colours.to_rgba(means.to_numpy())
    _draw_head(ax)
    discs = PatchCollection(
        [Circle(centre, radius) for centre in centres],
        facecolors=faces,
        edgecolors=np.where(ringed, "black", "#b4bac2").tolist(),
        linewidths=np.where(ringed, 1.8, 0.5).tolist(),
    )
    ax.add_collection(discs)
    if radius >= _NAMED_DISC:
        for name, centre, face in zip(means.index, centres, faces, strict=True):
            ink = "white" if face[:3] @ [0.3, 0.6, 0.1] < 0.5 else style.INK
            ax.text(*centre, name, ha="center", va="center", color=ink, size=min(9, 75 * radius))
    label = style.measure_of(value).label
    style.add_colour_bar(ax, colours, label, location="bottom", shrink=0.7, aspect=30, pad=0.01)
    return ax


def _rings(table: pd.DataFrame, value: str) -> np.ndarray:
    if value in ("score", "arrow") and "direction" in table:
        return np.asarray(table["direction"] != "undecided")
    if _TESTS.get(value) in table:
        return np.asarray(table[_TESTS[value]] <= LEVEL)
    return np.zeros(len(table), bool)


def _draw_head(ax: Axes) -> None:
    nose = Polygon([(-0.12, 0.97), (0, 1.13), (0.12, 0.97)])
    ears = [Ellipse((side, 0), 0.16, 0.34) for side in (-1, 1)]
    for part in (nose, *ears, Circle((0, 0), 1)):
        part.set(facecolor="white", edgecolor=style.GREY, zorder=0.5)
        ax.add_patch(part)
    for side, letter in ((-1, "L"), (1, "R")):
        ax.text(side, 0.85, letter, ha="center", color=style.GREY)
    ax.set(xlim=(-1.16, 1.16), ylim=(-1.16, 1.16), aspect="equal")
    ax.set_axis_off()
