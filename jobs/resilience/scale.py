"""Measure a large run, many small files, large final tables and the cost of a task.

    python -m jobs.resilience.scale [SECTION]... [--windows 1000000] [--files 10000]

The inputs take 2 GB of the temporary folder for each million windows. With no section named, it
runs them all.
"""

import operator
import statistics
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import numpy as np
import psutil
import pyarrow.parquet as pq

from jobs.resilience.harness import WINDOW, finish, parts_of, running, write_recordings
from timearrow import run
from timearrow.io.identity import Snapshot
from timearrow.io.inputs import find_inputs
from timearrow.pipeline.clusters import local_cluster

WINDOWS_PER_FILE = 1_000
TASKS = 2_000


class Cost(NamedTuple):
    seconds: float
    driver_seconds: float
    """CPU time."""
    driver_bytes: int
    worker_bytes: int

    def __str__(self) -> str:
        workers = f", largest worker {self.worker_bytes / 1e6:.0f} MB" * bool(self.worker_bytes)
        return (
            f"{self.seconds:.1f} s; driver {self.driver_seconds:.1f} CPU s and "
            f"{self.driver_bytes / 1e6:.0f} MB{workers}"
        )


def cost_of_run(inputs: Path, out: Path, *options: object) -> Cost:
    driver_seconds, driver_bytes, worker_bytes = 0.0, 0, 0
    began = time.perf_counter()
    with running(inputs, out, *options) as driver:
        while driver.poll() is None:
            with suppress(psutil.NoSuchProcess):
                driver_seconds = sum(driver.cpu_times()[:2])
                driver_bytes = max(driver_bytes, driver.memory_info().rss)
                for child in driver.children(recursive=True):
                    worker_bytes = max(worker_bytes, child.memory_info().rss)
            time.sleep(0.05)
        finish(driver)
    return Cost(time.perf_counter() - began, driver_seconds, driver_bytes, worker_bytes)


def many_windows(work: Path, most: int) -> None:
    for windows in (most // 10, most):
        inputs, out = work / f"in-{windows}", work / f"out-{windows}"
        write_recordings(inputs, windows // WINDOWS_PER_FILE, WINDOWS_PER_FILE)
        cost = cost_of_run(inputs, out, "--scheduler", "processes")
        rows = [pq.read_metadata(part).num_rows for part in parts_of(out)]
        assert sum(rows) == windows
        megabytes = statistics.median(part.stat().st_size for part in parts_of(out)) / 1e6
        print(f"{windows:,} windows: {cost}; {len(rows)} parts of {megabytes:.2f} MB")


def many_files(work: Path, files: int) -> None:
    inputs, out = write_recordings(work / "in", files, windows_each=1), work / "out"
    options = {"window": WINDOW, "scheduler": "synchronous"}
    run(next(inputs.iterdir()), work / "warm-up", **options)
    began = time.process_time()
    run(inputs, out, **options)
    whole = time.process_time() - began

    items = find_inputs(inputs)
    began = time.process_time()
    for item in items:  # As a run does: once to know it, and again after reading and scoring.
        snapshot = Snapshot.take([item.file])
        snapshot.check()
        snapshot.check()
    share = (time.process_time() - began) / whole
    print(f"{files:,} files on one core: {1e3 * whole / files:.2f} CPU ms each")
    print(f"of which knowing them by content: {share:.1%}")
    print(f"a rerun with nothing to do: {cost_of_run(inputs, out)}")


def many_pairs(work: Path) -> None:
    """Short recordings of 128 channels, whose final tables are far larger than their windows."""
    for files in (25, 250):
        (inputs := work / f"in-{files}").mkdir()
        for number in range(files):
            np.save(inputs / f"{number}.npy", np.random.default_rng(number).random((128, WINDOW)))
        out, analyses = work / f"out-{files}", "irreversibility,multichannel"
        cost = cost_of_run(inputs, out, "--scheduler=processes", "--lags=1", "--analyses", analyses)
        pairs = pq.read_metadata(next((out / "pairs").iterdir())).num_rows
        print(f"{pairs:,} rows of pairs: {cost}")


def one_task() -> None:
    """The scheduler runs inside the driver, so this process's CPU time is the cost of both."""
    with local_cluster(workers=2) as cluster:
        cluster.map(operator.neg, range(20), lambda *_: None)
        began = time.process_time()
        cluster.map(operator.neg, range(TASKS), lambda *_: None)
        print(f"scheduler and client: {1e3 * (time.process_time() - began) / TASKS:.2f} ms a task")


@click.command(help=__doc__)
@click.argument("sections", nargs=-1, type=click.Choice(["task", "files", "pairs", "windows"]))
@click.option("--windows", default=1_000_000, help="A multiple of 10,000.")
@click.option("--files", default=10_000)
def main(sections: tuple[str, ...], windows: int, files: int) -> None:
    measures = {
        "task": lambda _: one_task(),
        "files": lambda work: many_files(work, files),
        "pairs": many_pairs,
        "windows": lambda work: many_windows(work, windows),
    }
    for name in sections or measures:
        with TemporaryDirectory() as work:
            measures[name](Path(work))


if __name__ == "__main__":
    main()
