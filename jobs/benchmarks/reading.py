"""What reading costs in time and memory, on a small and a large input of each format.

python -m jobs.benchmarks.reading

Each input is generated in a temporary folder (set TMPDIR; 10 GB are needed), and then read in a
fresh process just as a worker reads it. Times are CPU seconds, once the format's library is loaded.
"""

import multiprocessing
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import psutil
import pyarrow as pa

from jobs.benchmarks.reading_inputs import WRITERS
from timearrow.io.inputs import find_inputs
from timearrow.pipeline.plan import CHUNK_POINTS
from timearrow.preprocess.settings import InputSettings
from timearrow.windows.index import WindowIndex
from timearrow.windows.indexing import index_input

WINDOW = 500
SMALL = 0.001


def peak_megabytes() -> float:
    """Of this process alone: `getrusage` would count the one that started it too."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1000


def assert_in_order(index: WindowIndex) -> None:
    for windows in index.ranges(CHUNK_POINTS):
        loaded = index.load(windows)
        series = np.array([int(name.split()[1]) for name in loaded.places["series"].to_pylist()])
        first = loaded.places["start"].to_numpy() + series / 10_000
        expected = first[:, None] + np.arange(WINDOW)
        np.testing.assert_allclose(loaded.values, expected.ravel(), rtol=0, atol=1e-6)


def read_all(path: Path) -> tuple[WindowIndex, float]:
    """Index an input and load all its windows. Also gives the seconds that this took."""
    began = time.process_time()
    # The inputs repeat a block of noise, whose spectral lines would be taken for hum.
    settings = InputSettings(window=WINDOW, mains="keep")
    index = index_input(find_inputs(path)[0], settings, f"{path}.staging")
    for windows in index.ranges(CHUNK_POINTS):
        index.load(windows)
    return index, time.process_time() - began


def measure(small: Path, large: Path) -> str:
    pa.set_cpu_count(1)
    first, again = read_all(small)[1], read_all(small)[1]
    index, seconds = read_all(large)
    peak = peak_megabytes()
    if large.suffix == ".parquet":
        assert_in_order(index)
    size = sum(part.stat().st_size for part in large.parent.rglob("*") if _is_input(part))
    return (
        f"{large.suffix}: imports {first - again:.1f} s; small {1000 * again:,.0f} ms; "
        f"large ({size / 1e6:,.0f} MB, {index.point_count / 1e6:,.0f} million values) "
        f"{seconds:.1f} s, peak {peak:,.0f} MB"
    )


def _is_input(path: Path) -> bool:
    return path.is_file() and ".staging" not in str(path)


def measure_run(path: Path, options: tuple[str, ...]) -> str:
    """The most memory that any one process holds in a whole run on one worker."""
    command = [sys.executable, "-m", "timearrow", "run", path, "--out", f"{path}.results"]
    peaks = dict[int, int]()
    with subprocess.Popen([*command, "--workers", "1", *options]) as run:
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                driver = psutil.Process(run.pid)
                for process in (driver, *driver.children(recursive=True)):
                    peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
            time.sleep(0.1)
    if run.returncode:
        raise click.ClickException("the run failed")
    own = peaks.pop(run.pid)
    worker = max(peaks.values(), default=own)
    return (
        f"{path.suffix}: peak {worker / 1e6:,.0f} MB in the worker, {own / 1e6:,.0f} in the driver"
    )


@click.command(help=__doc__)
@click.argument("formats", nargs=-1, type=click.Choice(list(WRITERS)))
@click.option("--scale", type=click.FloatRange(SMALL), default=1.0, help="Of the full size.")
@click.option("--run", "run_options", help="Measure a whole run instead, with these options.")
def main(formats: tuple[str, ...], scale: float, run_options: str | None) -> None:
    context = multiprocessing.get_context("spawn")
    for name in formats or WRITERS:
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as process:
            small, large = (Path(folder, size, f"input.{name}") for size in ("small", "large"))
            for path, share in ((small, SMALL), (large, scale)):
                path.parent.mkdir()
                WRITERS[name](path, share)
            if run_options is None:
                print(process.submit(measure, small, large).result(), flush=True)
            else:
                print(measure_run(large, tuple(run_options.split())), flush=True)


if __name__ == "__main__":
    main()
