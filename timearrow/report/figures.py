"""A chart with the words that go with it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from timearrow.plots.chart import Chart


class Figure(NamedTuple):
    name: str
    """Of its file, less the input's name and the extension."""
    title: str
    chart: Chart


class Panels(NamedTuple):
    """Figures that stand side by side over one caption."""

    figures: Sequence[Figure]
    caption: str


def panels(figures: Iterable[Figure], *sentences: str | bool | None) -> list[Panels]:
    """Those that have something to show, with the sentences that apply. Empty if none has."""
    shown = [figure for figure in figures if not figure.chart.is_empty]
    caption = " ".join(text for text in sentences if isinstance(text, str))
    return [Panels(shown, caption)] if shown else []


def named(*parts: object) -> str:
    """A figure's name from those of its parts that exist, such as its condition."""
    return "-".join(str(part) for part in parts if part is not None)


def titled(title: str, *parts: object) -> str:
    details = ", ".join(str(part) for part in parts if part is not None)
    return f"{title}: {details}" if details else title
