"""What the multichannel test adds to a default run, and its memory on an hour of MEG.

python -m jobs.benchmarks.multichannel time [RECORDING]
python -m jobs.benchmarks.multichannel memory
"""

import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import psutil

from jobs.benchmarks.analyses import CHANNELS, POINTS, cost
from jobs.resilience.harness import command
from timearrow.analyses.registry import ANALYSES
from timearrow.simulate import simulate

WINDOW, REPEATS = 500, 2
MEG_CHANNELS, MEG_RATE, HOUR = 306, 1000, 3600


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("time")
@click.argument("recording", type=click.Path(exists=True, path_type=Path), required=False)
def added_time(recording: Path | None) -> None:
    """Processor time with and without the test, start-up aside."""
    others = [each.name for each in ANALYSES if each.optional and each.name != "multichannel"]
    with TemporaryDirectory() as folder:
        if recording is None:
            recording = Path(folder, "simulated.npy")
            np.save(recording, simulate(count=CHANNELS, length=POINTS))
        times = [
            [cost(recording, WINDOW, analyses) for analyses in (None, ",".join(others))]
            for _ in range(REPEATS)
        ]
    default, without = np.min(times, axis=0)
    click.echo(f"{default:.3f} ms a window, {without:.3f} without: {default / without - 1:+.1%}")


@main.command()
def memory() -> None:
    """The largest resident size of any process. It writes a temporary file of 2.2 GB."""
    rng, shape = np.random.default_rng(0), (MEG_CHANNELS, MEG_RATE * HOUR)
    with TemporaryDirectory() as folder:
        recording = Path(folder, "meg.npy")
        for row in np.lib.format.open_memmap(recording, "w+", np.int16, shape):
            row[:] = rng.integers(-1000, 1000, len(row), np.int16)
        options = "--analyses", "multichannel", "--window", "10s", "--workers", 2
        driver = psutil.Popen(
            command("run", recording, "--out", f"{folder}/out", "--rate", MEG_RATE, *options)
        )
        largest = 0
        while driver.poll() is None:
            with suppress(psutil.NoSuchProcess):
                processes = driver, *driver.children(recursive=True)
                largest = max(largest, *(each.memory_info().rss for each in processes))
            time.sleep(0.05)
    if driver.returncode:
        raise click.ClickException("the run failed")
    click.echo(f"{largest / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
