"""Fills the page's templates."""

import json
import re
import zlib
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from posixpath import basename
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from timearrow.analyses.answer import answer, notes_on_reading, verdict_on
from timearrow.analyses.direction.analysis import WHY_UNDECIDED
from timearrow.analyses.registry import ANALYSES
from timearrow.analyses.result import WHY_UNSCORED
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import SOURCES
from timearrow.core.locations import MARK
from timearrow.core.wording import count_of, share_of
from timearrow.plots import drawing
from timearrow.plots.colours import DARK, LIGHT
from timearrow.plots.labels import shortened
from timearrow.report import methods, recordings
from timearrow.report.contents import Contents
from timearrow.report.files import figure_name, file_name
from timearrow.report.packing import pack
from timearrow.store.manifest import OUTDATED_NOTE

# In the order in which they need one another.
_SCRIPTS = ("svg.js", "marks.js", "chart.js", "saving.js", "figures.js", "tables.js", "page.js")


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
    notes = notes_on_reading(results)
    notes.pop(OUTDATED_NOTE, None)  # A notice says it.
    return templates.get_template("report.html").render(
        name=basename(str(results.folder)),
        results=results,
        counts=contents.overview.counts,
        overview=contents.overview,
        study=contents.study,
        sections=contents.sections,
        scored_inputs=len(contents.scored),
        shown={each.source: number for number, each in enumerate(contents.recordings, 1)},
        recordings=list(_packed(contents, templates)),
        answer=list(filter(None, answer(results))),
        notes=notes,
        methods=methods.describe(contents),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        look={
            "light": LIGHT._asdict(),
            "dark": DARK._asdict(),
            "columnMm": drawing.COLUMN_MM,
            "pageMm": drawing.PAGE_MM,
        },
    )


def _packed(contents: Contents, templates: Environment) -> Iterator[Packed]:
    results, overview = contents.results, contents.overview
    analyses = [analysis for analysis in ANALYSES if analysis.name in results.methods]
    rows = {row["source"]: row for row in results.read(SOURCES).to_pylist()}
    template = templates.get_template("recording.html")
    # Otherwise the table of all series has them.
    with_series = overview.counts["series"] > overview.listed_series and len(rows) > 1
    for recording in contents.recordings:
        row, name = rows[recording.source], overview.names[recording.source]
        html = template.render(
            name=name,
            row=row,
            prefix=contents.prefixes[recording.source],
            verdict=verdict_on(row, analyses, alone=len(contents.scored) == 1),
            groups=recordings.panels_of(recording),
            tables=recordings.tables_of(recording, overview.why_unscored, with_series=with_series),
        )
        yield Packed(name, b64encode(zlib.compress(html.encode(errors="replace"))).decode())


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
