"""Measure a large run, a rerun with nothing to do, and the cost of a task.

python -m jobs.resilience.scale [--windows 1000000] [--files 10000] [--tasks 2000]

The inputs take 2 GB of the temporary folder for each million windows.
"""

import operator
import statistics
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil
import pyarrow.parquet as pq

from jobs.resilience.harness import finish, parts_of, run_to_end, running, write_recordings
from timearrow.pipeline.clusters import local_cluster

WINDOWS_PER_FILE = 1_000


def measure_run(work: Path, windows: int) -> float:
    """Returns the time per window."""
    inputs = write_recordings(work / f"in-{windows}", windows // WINDOWS_PER_FILE, WINDOWS_PER_FILE)
    out = work / f"out-{windows}"
    driver_bytes = worker_bytes = 0
    began = time.perf_counter()
    with running(inputs, out, "--scheduler", "processes") as driver:
        while driver.poll() is None:
            with suppress(psutil.NoSuchProcess):
                driver_bytes = max(driver_bytes, driver.memory_info().rss)
                for child in driver.children(recursive=True):
                    worker_bytes = max(worker_bytes, child.memory_info().rss)
            time.sleep(0.2)
        finish(driver)
    seconds = time.perf_counter() - began
    rows = [pq.read_metadata(part).num_rows for part in parts_of(out)]
    assert sum(rows) == windows
    megabytes = statistics.median(part.stat().st_size for part in parts_of(out)) / 1e6
    print(
        f"{windows:,} windows: {seconds:.1f} s, {1e3 * seconds / windows:.3f} ms each; "
        f"driver {driver_bytes / 1e6:.0f} MB, largest worker {worker_bytes / 1e6:.0f} MB; "
        f"{len(rows)} parts, median {statistics.median(rows):,.0f} rows and {megabytes:.2f} MB"
    )
    return seconds / windows


def measure_rerun(work: Path, files: int) -> None:
    inputs, out = write_recordings(work / "many", files, windows_each=1), work / "out-many"
    for name in ("first run", "rerun with nothing to do"):
        began = time.perf_counter()
        run_to_end(inputs, out)
        print(f"{files:,} files, {name}: {time.perf_counter() - began:.1f} s")


def measure_task(tasks: int) -> None:
    """The scheduler runs inside the driver, so this process's CPU time is the cost of both."""
    with local_cluster(workers=2) as cluster:
        cluster.map(operator.neg, range(20), lambda *_: None)
        began = time.process_time()
        cluster.map(operator.neg, range(tasks), lambda *_: None)
        print(f"scheduler and client: {1e3 * (time.process_time() - began) / tasks:.2f} ms a task")


@click.command(help=__doc__)
@click.option("--windows", default=1_000_000, help="A multiple of 10,000.")
@click.option("--files", default=10_000)
@click.option("--tasks", default=2_000)
def main(windows: int, files: int, tasks: int) -> None:
    with TemporaryDirectory() as work:
        measure_task(tasks)
        measure_rerun(Path(work), files)
        tenth, whole = (measure_run(Path(work), count) for count in (windows // 10, windows))
        print(f"time per window, against a tenth of the size: {whole / tenth:.2f}")


if __name__ == "__main__":
    main()
