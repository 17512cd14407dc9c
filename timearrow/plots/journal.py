"""A chart as SVG and PDF files for a journal: one or two columns wide, with text as text."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib.style
from fontTools import subset
from matplotlib import font_manager
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.text import Text

from timearrow.core.locations import MARK
from timearrow.plots.chart import COLUMN_MM, PAGE_MM, Chart
from timearrow.plots.drawing import draw, size_in_inches

FORMATS = ("svg", "pdf")

_FAMILY = "DejaVu Sans"
_USUAL_LETTERS = frozenset(map(chr, range(32, 127))) | set("\n±≤…\N{MINUS SIGN}")
_STYLE = {
    "font.size": 7,
    "axes.linewidth": 0.6,
    "svg.fonttype": "none",
    "svg.hashsalt": MARK,
    # Journals refuse the default, Type 3 fonts.
    "pdf.fonttype": 42,
    **dict.fromkeys(("xtick.major.width", "ytick.major.width"), 0.6),
}


@contextmanager
def small_font() -> Iterator[Path]:
    """A temporary copy of Matplotlib's font, with only the usual letters.

    Matplotlib cuts a font down anew for each PDF. With the whole font, that takes as long as
    drawing both files.
    """
    options = subset.Options(glyph_names=True, hinting=False, layout_features=["kern"])
    options.drop_tables += ["FFTM", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(_USUAL_LETTERS))
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "font.ttf")
        with subset.load_font(font_manager.findfont(_FAMILY), options) as font:
            subsetter.subset(font)
            font.save(path)
        yield path


def as_files(chart: Chart, font: Path) -> tuple[bytes, bytes]:
    """The chart in each of the `FORMATS`. `font` comes from `small_font`."""
    svg, pdf = BytesIO(), BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The SVG's viewer has fonts for the letters that Matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently")
        width = (PAGE_MM if chart.wide else COLUMN_MM) / 25.4
        figure = Figure(size_in_inches(chart, width), layout="constrained")
        ax = draw(chart, figure.subplots())
        for axis in (ax.xaxis, ax.yaxis):
            if not axis.get_label_text():
                # Otherwise every tick is measured at each drawing, to place the empty label.
                axis.set_label_coords(0, 0)
        for image in ax.images:
            # Some viewers blur an image of few rows.
            rows: Any = image.get_array()
            image.set_data(rows.repeat(max(1, min(256 // len(rows), 32)), axis=0))
        # `savefig` would draw each file twice, the first time only to lay it out.
        FigureCanvasSVG(figure).print_svg(svg, metadata={"Creator": MARK, "Date": None})
        figure.set_layout_engine("none")
        texts = figure.findobj(Text)
        if all(_USUAL_LETTERS.issuperset(text.get_text()) for text in texts):
            for text in texts:
                text.get_fontproperties().set_file(font)
        FigureCanvasPdf(figure).print_pdf(pdf, metadata={"Creator": MARK, "CreationDate": None})
    return svg.getvalue(), pdf.getvalue()
