"""Made-up recordings, `timearrow run` as a real process, and readers that watch its output."""

import itertools
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pyarrow.parquet as pq
from scipy.signal import lfilter

import timearrow
from timearrow.analyses.schemas import SCHEMAS
from timearrow.store.folder import Folder
from timearrow.store.run_file import Progress

# Only so that a hang ends. No check depends on how quick the machine is.
_HUNG_SECONDS = 3600
WINDOW = 500
KEY = ["source", "series", "start"]
READERS = {
    "pandas": lambda folder: pd.read_parquet(folder, columns=KEY),
    "Dask": lambda folder: dd.read_parquet(folder, columns=KEY).compute(scheduler="sync"),
    "DuckDB": lambda folder: duckdb.connect().read_parquet(f"{folder}/*").select(*KEY).df(),
    "Polars": lambda folder: pl.read_parquet(folder, columns=KEY).to_pandas(),
}


def write_recording(path: Path, windows: int, seed: int = 0) -> Path:
    """An AR(1) process with skewed noise, as an NPY file."""
    noise = np.random.default_rng(seed).exponential(size=windows * WINDOW) - 1
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, lfilter([1], [1, -0.6], noise).astype(np.float32))
    return path


def write_recordings(folder: Path, files: int, windows_each: int) -> Path:
    for number in range(files):
        write_recording(folder / f"{number:05}.npy", windows_each, seed=number)
    return folder


class Crash(BaseException):
    """Ends a run in this process where a kill might have."""


@contextmanager
def crashing_after(changes: int) -> Iterator[None]:
    """Let this many files of an output folder be put in place or removed, and no more."""
    steps = itertools.count(-changes)

    def crashing(change: Callable[..., None]) -> Callable[..., None]:
        def step(*arguments: object) -> None:
            if next(steps) >= 0:
                raise Crash
            change(*arguments)

        return step

    with patch.multiple(Folder, move=crashing(Folder.move), remove=crashing(Folder.remove)):
        yield


def stop_after_one_part(progress: Progress) -> None:
    if progress.windows_scored:
        raise Crash


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "timearrow", *map(str, arguments)]


@contextmanager
def running(
    inputs: Path | str, out: Path | str, *options: object, environment: dict[str, str] | None = None
) -> Iterator[psutil.Popen]:
    """`timearrow run` in a process group of its own, as a shell would start it."""
    with psutil.Popen(
        command("run", inputs, "--out", out, "--window", WINDOW, *options),
        env=os.environ | (environment or {}),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as driver:
        try:
            yield driver
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*driver.children(recursive=True), driver]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


def finish(driver: psutil.Popen, status: int = 0) -> str:
    """Wait for a run, check how it ended and return what it said."""
    said = driver.communicate(timeout=_HUNG_SECONDS)[1]
    assert driver.returncode == status, said
    assert "Traceback" not in said, said
    return said


def run_to_end(
    inputs: Path | str,
    out: Path | str,
    *options: object,
    status: int = 0,
    environment: dict[str, str] | None = None,
) -> str:
    with running(inputs, out, *options, environment=environment) as driver:
        return finish(driver, status)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _HUNG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def parts_of(out: Path) -> list[Path]:
    return sorted(Path(out, "windows").glob("*"))


def alive(processes: list[psutil.Process]) -> list[psutil.Process]:
    def is_alive(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    return list(filter(is_alive, processes))


def workers_among(processes: list[psutil.Process]) -> list[psutil.Process]:
    """A local cluster's workers: the processes that listen and have started no others."""
    return [each for each in processes if listening_hosts([each]) and not each.children()]


def listening_hosts(processes: list[psutil.Process]) -> set[str]:
    hosts = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            sockets = process.net_connections()
            hosts |= {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
    return hosts


def assert_same_tables(out: Path, expected: Path) -> None:
    """The same rows in the same order, read the way a user would."""
    assert timearrow.open_results(out).complete
    for table in SCHEMAS:
        found, wanted = (pq.read_table(Path(folder, table)) for folder in (out, expected))
        assert found.equals(wanted), f"{table}: {len(found)} rows differ from {len(wanted)}"


@contextmanager
def watched(out: Path) -> Iterator[None]:
    """Read `windows` again and again with four libraries; fail on a bad file or a doubled row."""
    done, problems = threading.Event(), []

    def look() -> None:
        for name, read in READERS.items():
            if parts_of(out):
                try:
                    assert not read(Path(out, "windows")).duplicated().any(), "a doubled row"
                except Exception as error:
                    problems.append(f"{name}: {error!r}")

    def watch() -> None:
        while not done.wait(0.5):
            look()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
    look()
    assert not problems, problems
