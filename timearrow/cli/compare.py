"""`timearrow compare`."""

from typing import Any

import click

from timearrow.cli.options import options_from
from timearrow.comparing.settings import CompareSettings
from timearrow.core.wording import without_secrets


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("conditions", metavar="A B [C]...", nargs=-1)
@options_from(CompareSettings)
@click.option("--table", metavar="FILE", help="Also write what `timearrow table` does, as CSV.")
def compare(folder: str, conditions: tuple[str, ...], table: str | None, **options: Any) -> None:
    """Test whether conditions A and B differ in the results in DIR.

    A and B are conditions from --events, BIDS tasks, sessions or runs, labels, or the names of
    inputs. They may be globs. The table is written to DIR/comparisons.

    \b
    Examples:
      timearrow compare results rest task
      timearrow compare results patient control --covariate age
      timearrow compare results task rest --between group
      timearrow compare results wake N2 N3 REM --measure irreversibility
      timearrow compare results --slope age
    """
    from timearrow.comparing.comparison import compare as compare_conditions
    from timearrow.comparing.tidy import check_table_file, tidy_table

    if table is not None:
        check_table_file(table)
    comparison = compare_conditions(folder, *conditions, **options)
    click.echo(f"{comparison}\nWrote {comparison.path}")
    if table is not None:
        tidy_table(folder, table)
        click.echo(f"Wrote {without_secrets(table)}")
