"""`timearrow report`."""

import click


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--out", metavar="FILE", help="Write here instead of to DIR/report.html.")
def report(folder: str, out: str | None) -> None:
    """Write a report of the results in DIR, as one HTML file that works offline.

    \b
    Examples:
      timearrow report results
      timearrow report s3://bucket/results --out report.html
    """
    from timearrow.report import write_report

    click.echo(f"Wrote {write_report(folder, out)}", err=True)
