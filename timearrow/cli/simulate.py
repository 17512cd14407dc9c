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
    type=click.Path(path_type=Path),
    help="The file to write: .npy has a series a row, .csv and .parquet a series a column.",
)
@click.option(
    "--study",
    metavar="SUBJECTS",
    type=click.IntRange(2, 1000),
    help="Write an EEG study of two groups and two conditions instead, as a BIDS tree in --out.",
)
@options_from(SimulationSettings)
def simulate(out: Path, study: int | None, **options: Any) -> None:
    """Write seeded series of a known process, oldest value first.

    \b
    Examples:
      timearrow simulate --out arma.npy --count 1000 --r 0.5
      timearrow simulate --out henon.csv --process henon --observation-noise 0.2
      timearrow simulate --out study --study 40
    """
    if study:
        from timearrow.simulate.study import write_study

        if options.keys() - {"seed"}:
            raise click.UsageError("--study takes only --out and --seed")
        write_study(out, study, SimulationSettings.parse(options).seed)
        click.echo(f"Wrote a study of {study} subjects to {out}.", err=True)
        return
    if out.is_dir():
        raise click.BadParameter(f"{out} is a folder", param_hint="--out")
    from timearrow.simulate.files import write_simulation

    count, length = write_simulation(out, options)
    click.echo(f"Wrote {count:,} series of {length:,} points to {out}.", err=True)
