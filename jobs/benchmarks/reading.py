"""What reading costs in time and memory, at full size.

python -m jobs.benchmarks.reading

Each input is generated in a temporary folder (set TMPDIR; 10 GB are needed), and then read in a
fresh process just as a worker reads it. Times are CPU seconds.
"""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from scipy.signal import lfilter

import timearrow
from timearrow.io.inputs import find_inputs
from timearrow.pipeline.plan import CHUNK_POINTS
from timearrow.preprocess.settings import InputSettings
from timearrow.windows.index import WindowIndex, index_input

WINDOW = 500
CHANNELS = 64


def signal(rows: int, points: int) -> np.ndarray:
    return lfilter([1], [1, -0.8], np.random.default_rng(0).laplace(size=(rows, points)))


def write_edf(path: Path, scale: float) -> None:
    """2 GB of 64 channels at 256 Hz, in records of a second."""
    minute = (100 * signal(CHANNELS, 60 * 256)).astype("<i2").reshape(CHANNELS, 60, 256)
    minutes = round(scale * 2e9 / minute.nbytes)
    fixed = [("0", 8), ("X", 80), ("X", 80), ("01.01.24", 8), ("00.00.00", 8)]
    fixed += [(256 * (CHANNELS + 1), 8), ("", 44), (60 * minutes, 8), (1, 8), (CHANNELS, 4)]
    each = [("", 80), ("uV", 8), (-500, 8), (500, 8), (-32768, 8), (32767, 8), ("", 80), (256, 8)]
    fields = fixed + [(f"E{i}", 16) for i in range(CHANNELS)]
    fields += [field for field in [*each, ("", 32)] for _ in range(CHANNELS)]
    with path.open("wb") as stream:
        stream.write("".join(str(text).ljust(size) for text, size in fields).encode())
        for _ in range(minutes):
            stream.write(minute.swapaxes(0, 1).tobytes())


def write_npy(path: Path, scale: float) -> None:
    """A series in each column, which is the costlier way round."""
    np.save(path, np.ascontiguousarray(signal(CHANNELS, int(scale * 1e6)).T))


def write_parquet(path: Path, scale: float) -> None:
    """100 million shuffled rows of 10,000 series. Each value says where it belongs."""
    order = np.random.default_rng(0).permutation(int(scale * 1e8))
    names = pa.array([f"series {i}" for i in range(10_000)])
    schema = pa.schema({"unique_id": pa.string(), "ds": pa.timestamp("s"), "y": pa.float64()})
    with pq.ParquetWriter(path, schema) as writer:
        for rows in np.array_split(order, 100):
            step, series = np.divmod(rows, len(names))
            columns = [names.take(series), 1_700_000_000 + 60 * step, step + series / len(names)]
            writer.write_table(pa.table(columns, schema=schema))


def write_csv(path: Path, scale: float) -> None:
    """Two million timed rows of 16 series."""
    rows = int(scale * 2e6)
    columns = {"time": (1_700_000_000 + np.arange(rows)).astype("datetime64[s]")}
    columns |= {f"E{i}": values.round(6) for i, values in enumerate(signal(16, rows))}
    pyarrow.csv.write_csv(pa.table(columns), path)


WRITERS = {"edf": write_edf, "npy": write_npy, "parquet": write_parquet, "csv": write_csv}


def peak_megabytes() -> float:
    """Of this process alone: `getrusage` would count the one that started it too."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1000


def assert_in_order(surveyed: WindowIndex) -> None:
    for windows in surveyed.ranges(CHUNK_POINTS):
        loaded = surveyed.load(windows)
        series = np.array([int(name.split()[1]) for name in loaded.places["series"].to_pylist()])
        first = loaded.places["start"].to_numpy() + series / 10_000
        expected = first[:, None] + np.arange(WINDOW)
        np.testing.assert_allclose(loaded.values, expected.ravel(), rtol=0, atol=1e-6)


def measure(path: Path) -> str:
    pa.set_cpu_count(1)
    began = time.process_time()
    surveyed = index_input(find_inputs(path)[0], InputSettings(window=WINDOW), f"{path}.staging")
    surveying = time.process_time() - began
    for windows in surveyed.ranges(CHUNK_POINTS):
        surveyed.load(windows)
    reading, peak = time.process_time() - began, peak_megabytes()
    found = (
        f"{path.name}: {path.stat().st_size / 1e6:,.0f} MB, {surveyed.window_count:,} windows, "
        f"surveyed in {surveying:.1f} s and read in {reading:.1f} s in all, peak {peak:,.0f} MB"
    )
    if path.suffix == ".parquet":
        assert_in_order(surveyed)
        return f"{found}; every series is in order"
    if path.suffix == ".csv":
        began = time.process_time()
        pyarrow.csv.read_csv(path)
        return f"{found}; {reading / (time.process_time() - began):.2f} times pyarrow's time"
    sample = surveyed.load(range(256)).values.reshape(-1, WINDOW)
    timearrow.score(sample[:1])  # loads the compiled kernels
    began = time.process_time()
    timearrow.score(sample)
    scoring = (time.process_time() - began) / len(sample) * surveyed.window_count
    return f"{found}; {reading / (reading + scoring):.1%} of reading and scoring"


@click.command(help=__doc__)
@click.argument("formats", nargs=-1, type=click.Choice(list(WRITERS)))
@click.option("--scale", type=click.FloatRange(0.1), default=1.0, help="A share of the full size.")
def main(formats: tuple[str, ...], scale: float) -> None:
    context = multiprocessing.get_context("spawn")
    for name in formats or WRITERS:
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as process:
            path = Path(folder, f"input.{name}")
            WRITERS[name](path, scale)
            print(process.submit(measure, path).result(), flush=True)


if __name__ == "__main__":
    main()
