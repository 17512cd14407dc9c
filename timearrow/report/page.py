"""Fills the page's templates."""

import json
import re
import zlib
from base64 import b64encode
from functools import partial
from hashlib import sha256
from importlib.resources import files
from posixpath import basename
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from timearrow.analyses.answer import answer, verdict_on
from timearrow.analyses.direction.analysis import WHY_UNDECIDED
from timearrow.analyses.registry import ANALYSES
from timearrow.analyses.result import WHY_UNSCORED
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import SOURCES
from timearrow.core.locations import MARK
from timearrow.core.wording import count_of, share_of
from timearrow.plots.chart import COLUMN_MM, PAGE_MM
from timearrow.plots.colours import DARK, LIGHT
from timearrow.plots.labels import shortened
from timearrow.report import methods, recordings
from timearrow.report.contents import Contents
from timearrow.report.file_names import figure_name, file_name
from timearrow.report.packing import pack
from timearrow.report.reading import Recording

# In the order in which they need one another.
_SCRIPTS = ("svg.js", "marks.js", "chart.js", "saving.js", "figures.js", "tables.js", "page.js")
# This leaves a margin for the error of a sample below the page's limit of 15 MB.
_PAGE_BYTES, _SAMPLED = 14_300_000, 12
_HALVINGS = 5 * (Recording.halve_heatmap, Recording.halve_table, Recording.halve_matrices)


class Packed(NamedTuple):
    """A recording's part of the page, which the script unpacks when it is chosen."""

    name: str
    content: str
    """HTML, deflated and in base 64."""


def render(contents: Contents) -> str:
    results, templates = contents.results, _templates()
    folder = files(__package__).joinpath("templates")
    script = "".join(folder.joinpath(name).read_text("utf-8") for name in _SCRIPTS)
    script = f'"use strict";\n{script}'
    fill = partial(
        templates.get_template("report.html").render,
        name=basename(str(results.folder)),
        results=results,
        counts=contents.overview.counts,
        overview=contents.overview,
        study=contents.study,
        sections=contents.sections,
        scored_inputs=len(contents.scored),
        shown={each.source: number for number, each in enumerate(contents.recordings, 1)},
        opening=next((at for at, each in enumerate(contents.recordings) if each.has_montage), 0),
        answer=list(filter(None, answer(results))),
        notes=results.notes_on_reading(),
        methods=methods.describe(contents),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        look={
            "light": LIGHT._asdict(),
            "dark": DARK._asdict(),
            "columnMm": COLUMN_MM,
            "pageMm": PAGE_MM,
        },
    )
    without = fill(
        recordings=[
            Packed(contents.overview.names[each.source], "") for each in contents.recordings
        ]
    )
    return fill(
        recordings=_packed(contents, templates, _PAGE_BYTES - len(without.encode(errors="replace")))
    )


def _packed(contents: Contents, templates: Environment, room: int) -> list[Packed]:
    """Within about `room` bytes. All recordings lose detail alike until a sample of them fits."""
    results, overview, every = contents.results, contents.overview, contents.recordings
    analyses = [analysis for analysis in ANALYSES if analysis.name in results.methods]
    rows = {row["source"]: row for row in results.read(SOURCES).to_pylist()}
    # Otherwise the table of all series has them.
    with_series = overview.counts["series"] > overview.listed_series and len(rows) > 1

    def pack_one(recording: Recording) -> Packed:
        row, name = rows[recording.source], overview.names[recording.source]
        html = templates.get_template("recording.html").render(
            name=name,
            row=row,
            prefix=contents.prefixes[recording.source],
            verdict=verdict_on(row, analyses, alone=len(contents.scored) == 1),
            lacks_windows=bool(recording.heatmap.rows) and not recording.spans_time,
            groups=recordings.panels_of(recording),
            tables=recordings.tables_of(recording, overview.why_unscored, with_series=with_series),
        )
        return Packed(name, b64encode(zlib.compress(html.encode(errors="replace"))).decode())

    # In order of size, so that the sample stands for all even where sizes differ.
    by_size = sorted(every, key=lambda each: -len(each.series["series"]))
    sample = by_size[:: len(every) // _SAMPLED] if len(every) > 2 * _SAMPLED else []
    for halve in _HALVINGS:
        if sum(len(pack_one(each).content) for each in sample) * len(every) <= room * len(sample):
            break
        for recording in every:
            halve(recording)
    return list(map(pack_one, every))


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"n": "{:,}".format, "code": _with_code, "json": _as_json, "packed": pack}
    templates.filters |= {"shortened": shortened, "share": share_of, "file_name": file_name}
    templates.globals |= {"count": count_of, "figure_name": figure_name, "MARK": MARK}
    templates.globals |= {"LEVEL": LEVEL, "WHY_UNDECIDED": WHY_UNDECIDED}
    templates.globals["WHY_UNSCORED"] = WHY_UNSCORED
    return templates


def _as_json(value: Any) -> Markup:
    """For an attribute in single quotes, so that the many double ones need no escaping."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    return Markup(text.replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;"))


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`(.*?)`", r"<code>\1</code>", str(escape(text))))
