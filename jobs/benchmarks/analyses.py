"""What each analysis costs alone, reading and writing included, beside the default job.

python -m jobs.benchmarks.analyses [RECORDING] [--window 500]
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

import timearrow
from timearrow.analyses.registry import ANALYSES
from timearrow.simulate import simulate

CHANNELS, POINTS = 64, 150_000


def cost(recording: Path, window: int, analyses: str | None) -> float:
    """Milliseconds of CPU time a window."""
    with TemporaryDirectory() as folder:
        began = time.process_time()
        results = timearrow.run(
            recording, folder, window=window, analyses=analyses, scheduler="synchronous"
        )
        return 1e3 * (time.process_time() - began) / results.counts["windows"]


@click.command(help=__doc__)
@click.argument("recording", type=click.Path(exists=True, path_type=Path), required=False)
@click.option("--window", default=500, help="Samples in a window.")
def main(recording: Path | None, window: int) -> None:
    with TemporaryDirectory() as folder:
        np.save(small := Path(folder, "small.npy"), simulate(count=2, length=2 * window))
        cost(small, window, None)  # Loads the kernels.
        if recording is None:
            recording = Path(folder, "simulated.npy")
            np.save(recording, simulate(count=CHANNELS, length=POINTS))
        names = [analysis.name for analysis in ANALYSES if analysis.optional]
        # The least of three tries, taken in turn, so that a slow spell meets every side.
        tries = [[cost(recording, window, name) for name in (None, *names)] for _ in range(3)]
        whole, *others = map(min, zip(*tries, strict=True))
        click.echo(f"{'default':16}{whole:.3f} ms")
        for name, alone in zip(names, others, strict=True):
            click.echo(f"{name:16}{alone:.3f} ms, {alone / whole:.1%} of the default")


if __name__ == "__main__":
    main()
