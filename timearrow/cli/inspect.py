"""`timearrow inspect`: what a run would read, before any work is done."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from timearrow.cli.options import options_from
from timearrow.core.errors import InputError
from timearrow.core.wording import count_of, rate_in_words, without_secrets
from timearrow.io.study.bids import ENTITY_COLUMNS
from timearrow.preprocess.settings import InputSettings

if TYPE_CHECKING:
    from timearrow.windows.index import WindowIndex

_MOST_SERIES = 200
_HEADINGS = {"missing_points": "missing", "time_order": "order", "declared_filter": "filter"}
_COLUMNS = ["series", "type", "points", "rate", "unit", "time_order", "breaks", "missing_points"]
_COLUMNS += ["windows", "declared_filter", "labels"]


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--all", "show_all", is_flag=True, help=f"List more than {_MOST_SERIES} series.")
@options_from(InputSettings)
def inspect(inputs: tuple[str, ...], show_all: bool, **options: Any) -> None:
    """Show how the inputs would be read and cut, without scoring them."""
    from timearrow.io.inputs import find_inputs
    from timearrow.windows.indexing import index_input

    settings = InputSettings.parse(options)
    found = find_inputs(inputs, settings=settings)
    windows = failed = 0
    for input in found:
        with TemporaryDirectory(prefix="timearrow-") as staging:
            try:
                index = index_input(input, settings, staging)
            except (InputError, OSError) as error:
                click.echo(f"{input.source}: {without_secrets(str(error))}\n", err=True)
                failed += 1
                continue
            click.secho(input.source, bold=True)
            click.echo("".join(f"  {line}\n" for line in _describe(index, show_all)))
            windows += index.window_count
    if len(found) > 1:
        click.echo(
            f"In all: {windows:,} windows from {len(found) - failed:,} of {len(found):,} inputs."
        )
    if failed:
        raise SystemExit(1)


def _describe(index: "WindowIndex", show_all: bool) -> Iterator[str]:
    from timearrow.io.channels.types import pooled_into_input

    series = index.series_table()
    rows = (series if show_all else series.slice(0, _MOST_SERIES)).to_pylist()
    yield f"{len(series):,} series, {count_of(index.window_count, 'window')}."
    entities = [f"{key} {rows[0][key]}" for key in ENTITY_COLUMNS if rows[0][key]]
    if entities:
        yield f"It belongs to {', '.join(entities)}."
    yield from index.details
    yield from index.notes
    if (pooled := pooled_into_input(series["type"].combine_chunks()).sum()) < len(series):
        yield f"Its own result is pooled over its {count_of(pooled, 'brain channel')}."
    columns = [
        _column(_HEADINGS.get(name, name), [row[name] for row in rows])
        for name in _COLUMNS
        if any(row[name] not in (None, [], "misc") for row in rows)
    ]
    yield from ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    if len(rows) < len(series):
        yield f"and {len(series) - len(rows):,} more, which --all lists"


def _column(heading: str, values: list[Any]) -> list[str]:
    cells = [heading, *map(_cell, values)]
    width = max(map(len, cells))
    align = str.rjust if isinstance(values[0], int | float) else str.ljust
    return [align(cell, width) for cell in cells]


def _cell(value: Any) -> str:
    match value:
        case int():
            return f"{value:,}"
        case float():
            return rate_in_words(value)
        case list():
            return ", ".join(f"{key}={text}" for key, text in value)
    return value or ""
