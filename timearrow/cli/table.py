"""`timearrow table`."""

import click


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--out", metavar="FILE", help="The CSV file to write. Without it, standard output.")
@click.option("--channels", is_flag=True, help="A row for each channel too.")
def table(folder: str, out: str | None, channels: bool) -> None:
    """Write a row for each subject and condition in DIR, as CSV for R or JASP.

    The columns are the pooled measures and the labels, such as group and age.

    \b
    Examples:
      timearrow table results --out study.csv
      timearrow table results --channels --out channels.csv
    """
    from timearrow.comparing.tidy import tidy_table, to_csv
    from timearrow.core.wording import count_of, without_secrets

    rows = tidy_table(folder, out, channels=channels)
    if out is None:
        click.echo(to_csv(rows), nl=False)
    else:
        click.echo(f"Wrote {count_of(len(rows), 'row')} to {without_secrets(out)}", err=True)
