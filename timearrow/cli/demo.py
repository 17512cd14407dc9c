"""`timearrow demo`."""

import sys
from pathlib import Path

import click

from timearrow.cli.run import run_and_summarise


@click.command()
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default="timearrow-demo",
    show_default=True,
    help="Folder for the demo's inputs and results.",
)
def demo(out: Path) -> None:
    """Run the main job on simulated recordings of known direction and a few real series."""
    from timearrow.report import write_report
    from timearrow.simulate.demo import WINDOW, write_demo_inputs

    inputs = write_demo_inputs(out / "demo-inputs")
    results = run_and_summarise(inputs, out, window=WINDOW, scheduler="processes", workers=2)
    click.echo(f"Wrote {write_report(results)}", err=True)
    if results.failures:
        sys.exit(1)
