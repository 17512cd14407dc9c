"""The CPU time that the general model takes for a window, on one core.

python -m jobs.benchmarks.model
"""

from time import process_time
from timeit import repeat

import click

from timearrow.analyses.model.general.features import describe
from timearrow.analyses.model.general.network import built_in
from timearrow.analyses.model.windows import as_batch
from timearrow.analyses.screening import screen
from timearrow.simulate import simulate


@click.command()
@click.option("--length", default=500, show_default=True)
def main(length: int) -> None:
    windows, _, _ = screen(as_batch(simulate(count=300, length=length)))
    features = describe(windows)
    steps = {"features": lambda: describe(windows), "network": lambda: built_in().score(features)}
    for name, step in steps.items():
        seconds = min(repeat(step, timer=process_time, number=1, repeat=10))
        click.echo(f"{name:9}{1e6 * seconds / len(windows):6.1f} microseconds a window")


if __name__ == "__main__":
    main()
