"""`timearrow report`."""

import os
import sys

import click

# Each takes about 200 MB.
_MOST_WORKERS = 8


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--out", metavar="FILE", help="Write here instead of to DIR/report.html.")
@click.option(
    "--figures",
    metavar="FOLDER",
    help="Also write every figure, for every input, as SVG and PDF at a journal's column width.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    help=f"Processes that draw those files. By default, one for each core, up to {_MOST_WORKERS}.",
)
def report(folder: str, out: str | None, figures: str | None, workers: int | None) -> None:
    """Write a report of the results in DIR, as one HTML file that works offline.

    \b
    Examples:
      timearrow report results
      timearrow report results --figures figures
      timearrow report s3://bucket/results --out report.html
    """
    from timearrow.core.wording import count_of, without_secrets
    from timearrow.report import write_report

    written, is_terminal = 0, sys.stderr.isatty()

    def progress(count: int) -> None:
        nonlocal written
        written = count
        if is_terminal:
            click.echo(f"{count_of(count, 'figure')}\r", nl=False, err=True)

    workers = workers or min(os.cpu_count() or 1, _MOST_WORKERS)
    page = write_report(folder, out, figures=figures, workers=workers, progress=progress)
    click.echo(f"Wrote {page}", err=True)
    if figures is not None:
        where = without_secrets(figures)
        click.echo(f"Wrote {count_of(written, 'figure')} to {where}, as SVG and PDF", err=True)
