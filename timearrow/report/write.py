"""Fills the page's templates and stores the result."""

import os
import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from posixpath import basename
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from timearrow.analyses.answer import answer, notes_on_reading
from timearrow.analyses.direction.analysis import WHY_UNDECIDED
from timearrow.analyses.irreversibility.settings import FEATURES, SCALES
from timearrow.analyses.result import WHY_UNSCORED
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.columns import LEVEL
from timearrow.core.errors import SettingsError
from timearrow.plots import heatmap, intervals, rules, style
from timearrow.report import gather
from timearrow.report.figures import Figures
from timearrow.store.folder import REPORT_FILE, SCRATCH, Folder, FolderError
from timearrow.store.results import Results, open_results


def write_report(
    results: Results | str | os.PathLike[str], out: str | os.PathLike[str] | None = None
) -> str:
    """Write a run's report as one HTML file that works offline, and return where it is.

    It goes to `report.html` in the run's folder, unless `out` names another file or URL.
    """
    if out is not None and not os.fspath(out).lower().endswith((".html", ".htm")):
        raise SettingsError(f"out: name a file that ends in .html, but got {os.fspath(out)!r}")
    results = open_results(results)
    folder = results.folder
    try:
        findings = gather.gather(results)
    except (OSError, ValueError) as error:
        raise FolderError(f"cannot read the tables in {folder}: {error}") from None
    page = _render(results, findings).encode(errors="replace")
    parent, name = (folder.url, REPORT_FILE) if out is None else os.path.split(out)
    home = Folder.at(parent or ".")
    try:
        if out is None:
            home.make(SCRATCH)
            home.write(name, page)
        else:
            # Written in place, so that no scratch folder is left among the user's own files.
            if home.is_local:
                home.make("")
            home.put(name, page)
    except OSError as error:
        raise FolderError(f"cannot write to {home}: {error}. Choose a place with --out") from None
    return f"{home}/{name}"


def _render(results: Results, findings: gather.Findings) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"n": "{:,}".format, "g": _figures, "code": _with_code}
    templates.filters |= {"shortened": style.shortened, "share": _share}
    templates.tests["known"] = pd.notna
    script = files(__package__).joinpath("page/report.js").read_text("utf-8")
    templates.globals |= {
        "name": basename(str(results.folder)),
        "folder": str(results.folder),
        "run": results.run_file,
        "counts": results.counts,
        "settings": results.settings,
        "answer": list(filter(None, answer(results))),
        "found": findings,
        "figures": Figures(findings),
        "names": intervals.short_names(findings.sources["source"]),
        "notes": notes_on_reading(results),
        "script": Markup(script),
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        **_constants(),
    }
    return templates.get_template("report.html").render()


def _constants() -> dict[str, Any]:
    """What the page quotes from the rest of the program."""
    return {
        "LEVEL": LEVEL,
        "WHY_UNDECIDED": WHY_UNDECIDED,
        "WHY_UNSCORED": WHY_UNSCORED,
        "RULES": rules.RULES,
        "LEAST_SHARED": rules.LEAST_SHARED,
        "SCALES": SCALES,
        "FEATURES": FEATURES,
        "BLOCKS": BLOCKS,
        "MOST_ROWS": gather.MOST_ROWS,
        "MOST_RECORDINGS": gather.MOST_RECORDINGS,
        "MOST_LINES": intervals.MOST_LINES,
        "MOST_HEATMAP_ROWS": heatmap.MOST_ROWS,
    }


def _figures(number: float | None, digits: int = 2) -> str:
    return "" if pd.isna(number) else f"{number:.{digits}g}"


def _share(part: int, whole: int) -> str:
    """A percentage that is rounded neither to none nor to all."""
    share = part / max(whole, 1)
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`(.*?)`", r"<code>\1</code>", str(escape(text))))
