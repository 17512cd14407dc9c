"""Writes docs/reference.md from the commands' options and the tables' columns.

python -m jobs.reference
"""

import html
import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
import pyarrow as pa

import timearrow
from timearrow.analyses.schemas import POOLED, RECORDS
from timearrow.cli import main
from timearrow.cli.options import help_of
from timearrow.comparing.columns import Difference
from timearrow.core.arrow import ARROW_TYPES
from timearrow.core.columns import Column, columns_of
from timearrow.core.places import Identity
from timearrow.pipeline.cluster_settings import ClusterSettings

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
INTRODUCTION = """\
# Options, calls and columns

`python -m jobs.reference` writes this page from the code. An option has the same name as a key in a
job file and, with `_` for `-`, as a keyword in Python.
"""


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    for cells in (header, ["---"] * len(header), *rows):
        text = (" ".join(cell.split()).replace("|", "\\|") for cell in cells)
        yield f"| {' | '.join(text)} |"
    yield ""


def _commands() -> Iterator[str]:
    described: dict[tuple[str, str], str] = {}
    for name in sorted(main.commands, key=lambda name: name != "run"):
        command = main.commands[name]
        context = click.Context(command)
        usage = " ".join(["timearrow", name, *command.collect_usage_pieces(context)])
        yield f"### `{usage}`\n\n{command.get_short_help_str(200)}\n"
        options = [option for option in command.params if isinstance(option, click.Option)]
        own, shared = [], []
        for flag, text in (option.get_help_record(context) for option in options):
            if described.setdefault((flag, text), name) == "run" != name:
                shared.append(f"`{flag.split()[0]}`")
            else:
                own.append((f"`{flag}`", html.escape(text, quote=False)))
        if own:
            yield from _table(("option", "meaning"), own)
        if shared:
            yield f"As for `run`: {', '.join(shared)}.\n"


def _type_name(kind: pa.DataType) -> str:
    return "list" if pa.types.is_list(kind) else "map" if pa.types.is_map(kind) else str(kind)


def _column_sections() -> Iterator[tuple[str, list[Column]]]:
    """Columns that several tables share are given once, and the others under each table."""
    identity = [column for column in columns_of(Identity) if column.name != "series"]
    pooled = list(columns_of(*POOLED))
    yield "Every table but `sources` and `comparisons`", identity
    yield "`series`, `conditions` and `sources`", pooled
    for table, records in (RECORDS | {"comparisons": (Difference,)}).items():
        shared = identity * (table not in ("sources", "comparisons"))
        shared += pooled * (table in ("series", "conditions", "sources"))
        given = {column.name for column in shared}
        yield f"`{table}`", [column for column in columns_of(*records) if column.name not in given]


def page() -> str:
    lines = [INTRODUCTION, "## Commands\n", *_commands(), "### A job file's `[cluster]` table\n"]
    keys = ClusterSettings.model_fields.items()
    lines += _table(
        ("key", "meaning"), ((f"`{key.replace('_', '-')}`", help_of(field)) for key, field in keys)
    )
    lines.append("## Python\n\n`help()` on each gives its arguments.\n")
    summaries = {name: inspect.getdoc(getattr(timearrow, name)) for name in timearrow.__all__}
    lines += _table(
        ("name", "what it is"),
        ((f"`timearrow.{name}`", text.split("\n\n")[0]) for name, text in summaries.items()),
    )
    lines.append("## Columns\n")
    for title, columns in _column_sections():
        lines.append(f"### {title}\n")
        rows = ((f"`{c.name}`", _type_name(ARROW_TYPES[c.type]), c.meaning) for c in columns)
        lines += _table(("column", "type", "meaning"), rows)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
