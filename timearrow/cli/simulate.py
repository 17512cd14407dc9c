"""`timearrow simulate`."""

from pathlib import Path
from typing import Any

import click

from timearrow.cli.options import options_from
from timearrow.simulate.settings import SimulationSettings


@click.command()
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write: .npy has a series a row, .csv and .parquet a series a column.",
)
@options_from(SimulationSettings)
def simulate(out: Path, **options: Any) -> None:
    """Write seeded series of a known process, oldest value first.

    \b
    Examples:
      timearrow simulate --out arma.npy --count 1000 --r 0.5
      timearrow simulate --out henon.csv --process henon --observation-noise 0.2
    """
    from timearrow.simulate.files import write_simulation

    count, length = write_simulation(out, options)
    click.echo(f"Wrote {count:,} series of {length:,} points to {out}.", err=True)
