"""A chart with the words that go with it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from timearrow.plots.chart import Cells, Chart, Discs

# The names of this many channels can be read in a quarter of the page.
_FEW = 32


class Figure(NamedTuple):
    name: str
    """The name of its file, less the input's name and the extension."""
    title: str
    chart: Chart


class Panels(NamedTuple):
    """Figures that stand side by side over one caption."""

    figures: Sequence[Figure]
    caption: str

    @property
    def layout(self) -> str:
        """How the page's width is divided among them."""
        charts = [figure.chart for figure in self.figures]
        if charts[0].wide:
            return "whole"
        marks = [mark for chart in charts for mark in chart.marks]
        if len(charts) == 4 and all(chart.height is None for chart in charts):
            is_dense = any(
                len(mark.values) > _FEW for mark in marks if isinstance(mark, Cells | Discs)
            )
            return "halves" if is_dense else "quarters"
        return "halves" if len(charts) in (1, 2, 4) else "thirds"


def panels(figures: Iterable[Figure], *sentences: str | bool | None) -> list[Panels]:
    """The figures that are not empty, under a caption of the sentences that apply."""
    shown = [figure for figure in figures if not figure.chart.is_empty]
    caption = " ".join(text for text in sentences if isinstance(text, str))
    return [Panels(shown, caption)] if shown else []


def named(*parts: object) -> str:
    """A figure's name from those of its parts that exist, such as its condition."""
    return "-".join(str(part) for part in parts if part is not None)


def titled(title: str, *parts: object) -> str:
    details = ", ".join(str(part) for part in parts if part is not None)
    return f"{title}: {details}" if details else title
