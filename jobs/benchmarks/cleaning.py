"""What cleaning adds to a whole run on 64 channels of EEG at 500 Hz.

python -m jobs.benchmarks.cleaning [--minutes 480] [--analyses NAMES] [STEP]...

Each run has a fresh process and one core. Its cost is CPU time, for each window of the bare job.
Only the steps that remove hum get a recording with hum, since hum that stays in slows the fits.
"""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

import timearrow
from jobs.benchmarks.reading import peak_megabytes
from jobs.benchmarks.reading_inputs import repeat_as_edf, signal
from jobs.studies.cleaning import hum

CHANNELS, RATE = 64, 500
STEPS = {
    "bare": {},
    "mains": {"mains": "auto"},
    "reference-and-mains": {"reference": "average", "mains": "auto"},
    "band": {"band": (1, 40)},
    "envelope": {"band": (8, 12), "envelope": True},
    "resample": {"resample": 250},
    "reject": {"reject": "150uV"},
}


def measure(short: Path, path: Path, options: dict) -> tuple[float, float]:
    """CPU seconds once the libraries are loaded, and the peak of memory in megabytes."""
    options = {"window": RATE, "mains": "keep", "scheduler": "synchronous"} | options
    with TemporaryDirectory() as out:
        timearrow.run(short, f"{out}/short", series=["E0", "E1"], **options)
        began = time.process_time()
        timearrow.run(path, f"{out}/long", **options)
        return time.process_time() - began, peak_megabytes()


@click.command(help=__doc__)
@click.argument("steps", nargs=-1, type=click.Choice(list(STEPS)))
@click.option("--minutes", type=click.IntRange(1), default=10)
@click.option("--analyses", help="By default, all.")
def main(steps: tuple[str, ...], minutes: int, analyses: str | None) -> None:
    lines = hum(60 * RATE, RATE, 50, np.random.default_rng(0), size=2, channels=CHANNELS)
    chosen, first = {"analyses": analyses} if analyses else {}, None
    with TemporaryDirectory() as folder:
        short, path = Path(folder, "short.edf"), Path(folder, "long.edf")
        for step in steps or STEPS:
            minute = 100 * (signal(CHANNELS, 60 * RATE) + lines * ("mains" in STEPS[step]))
            repeat_as_edf(short, minute, 1)
            repeat_as_edf(path, minute, minutes)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds, peak = process.submit(measure, short, path, STEPS[step] | chosen).result()
            first = first or seconds
            each = 1e6 * seconds / (CHANNELS * 60 * minutes)
            print(f"{step}: {each:.0f} µs a window, {seconds / first:.2f} times, {peak:.0f} MB")


if __name__ == "__main__":
    main()
