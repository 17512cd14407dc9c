"""A figure as data: two axes, and marks in the units of those axes.

Each plot builds a `Chart`, and nothing else decides what a figure shows. `drawing` puts a chart on
Matplotlib axes, and the report's script draws the same chart in a browser. Neither knows one plot
from another. A colour is a key of the themes in `colours`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from timearrow.core.arrays import Flags, Floats
from timearrow.plots.colours import ColourScale

Shape = Literal["circle", "diamond", "square", "left", "right", "up", "down"]
Dash = Literal["solid", "dashed", "dotted"]
# One column of a journal's page, and two.
COLUMN_MM, PAGE_MM = 89, 183


@dataclass(frozen=True)
class Axis:
    start: float
    """At the left or the bottom. It may be the larger end."""
    end: float
    label: str = ""
    kind: Literal["numbers", "shares", "dates", "log", "names", "hidden"] = "numbers"
    """Dates are days since 1970, and shares are shown as percentages."""
    ticks: Sequence[tuple[float, str]] = ()
    """Positions and their labels. Numbers, shares and dates choose their own."""

    @classmethod
    def around(cls, values: ArrayLike, label: str) -> Self:
        """An axis of numbers that holds the values, with a margin."""
        known = np.asarray(values, float)
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
        margin = 0.06 * (high - low) or 0.1 * abs(high) or 1.0
        return cls(low - margin, high + margin, label)

    @classmethod
    def of_names(cls, names: Sequence[str], *, downward: bool = False, label: str = "") -> Self:
        """A name at each whole number from 0."""
        ends = (-0.5, len(names) - 0.5)[:: -1 if downward else 1]
        return cls(ends[0], ends[1], label, "names", list(enumerate(names)))


HIDDEN = Axis(0, 1, kind="hidden")


@dataclass(frozen=True)
class Points:
    x: ArrayLike
    y: ArrayLike
    colour: str
    shape: Shape = "circle"
    size: float = 5.0
    hollow: bool = False
    opacity: float = 1.0
    tips: Sequence[str] = ()
    """What the report says of each point when the pointer is on it."""
    label: str = ""
    """Its entry in the legend. The same holds for the other marks."""


@dataclass(frozen=True)
class Line:
    """It is broken at each NaN."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    width: float = 1.3
    dash: Dash = "solid"
    opacity: float = 1.0
    label: str = ""

    @classmethod
    def segments(
        cls,
        x: tuple[ArrayLike, ArrayLike],
        y: tuple[ArrayLike, ArrayLike],
        colour: str,
        width: float = 1.3,
        opacity: float = 1.0,
    ) -> Self:
        """Separate strokes, from the first of each pair to the second."""
        x0, x1, y0, y1, gap = np.broadcast_arrays(*x, *y, np.nan)
        xs, ys = (np.stack(ends, axis=-1).ravel() for ends in ((x0, x1, gap), (y0, y1, gap)))
        return cls(xs, ys, colour, width, opacity=opacity)


@dataclass(frozen=True)
class Rule:
    """A line across the whole chart, at one value of an axis."""

    axis: Literal["x", "y"]
    at: float
    colour: str = "grey"
    dash: Dash = "solid"
    label: str = ""


@dataclass(frozen=True)
class Area:
    """A filled polygon."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    opacity: float = 1.0


@dataclass(frozen=True)
class Bars:
    """They rise from 0, centred on `x`."""

    x: ArrayLike
    y: ArrayLike
    width: float
    colour: str
    tips: Sequence[str] = ()
    label: str = ""


@dataclass(frozen=True)
class Cells:
    """A grid of coloured rectangles, whose rows are equally high."""

    edges: Floats
    """The edges of the columns, on the x axis."""
    top: float
    bottom: float
    values: Floats
    """[row, column], with NaN where there is none."""
    scale: ColourScale
    rows: Sequence[str]
    """Their whole names."""
    columns: Sequence[str] = ()
    """The same, if the columns are not spans of the x axis."""
    marked: Flags | None = None
    """The cells that get a dot."""
    antisymmetric: bool = False
    """Whether the values are minus their transpose, so that half of them say it all."""


@dataclass(frozen=True)
class Discs:
    """Coloured circles. Their radius is in units of the x axis."""

    x: ArrayLike
    y: ArrayLike
    radius: float
    values: Floats
    scale: ColourScale
    names: Sequence[str]
    marked: Flags
    """The discs that get a ring. It stands clear of the disc, so that it shows on any colour."""


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str
    colour: str = "grey"


Mark: TypeAlias = Points | Line | Rule | Area | Bars | Cells | Discs | Text


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    """Later ones lie on top."""
    height: float | None = 15.0
    """The height inside the axes, in units of the font's size. None makes them square."""
    wide: bool = False
    """Whether it needs the whole width of a page."""
    colour_bar: ColourScale | None = None

    @classmethod
    def saying(cls, message: str) -> Self:
        """In place of a chart that has nothing to show."""
        return cls(HIDDEN, HIDDEN, [Text(0.5, 0.5, message)], 5)

    @property
    def is_empty(self) -> bool:
        return all(isinstance(mark, Text) for mark in self.marks)

    @property
    def legend(self) -> list[Points | Line | Rule | Bars]:
        """The first mark that has each label."""
        firsts: dict[str, Points | Line | Rule | Bars] = {}
        for mark in self.marks:
            if isinstance(mark, Points | Line | Rule | Bars) and mark.label:
                firsts.setdefault(mark.label, mark)
        return list(firsts.values())
