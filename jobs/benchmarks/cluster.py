"""How busy a job keeps a large cluster.

python -m jobs.benchmarks.cluster [--windows 500000] [--workers 256] [--pause 0.03]

The scheduler, the workers, the plan and the driver's loop are real. Each worker has one thread,
and all share this process. In place of scoring, a task sleeps for `--pause` seconds a window.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import dask
import numpy as np
from distributed import Client, LocalCluster

from timearrow.pipeline import plan
from timearrow.pipeline.clusters import LOOPBACK, PRIVATE_DASHBOARD, SCHEDULER_OPTIONS
from timearrow.pipeline.driver import Driver, list_inputs
from timearrow.pipeline.settings import RunSettings
from timearrow.pipeline.workers import Workers
from timearrow.store.folder import Folder
from timearrow.store.run_file import Progress

WINDOW = 500
# Workers that watch their process's memory and stack would fill it with their own monitors.
_LIGHT = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.worker.http.routes": [],
}


@contextmanager
def light_cluster(workers: int) -> Iterator[Client]:
    with (
        dask.config.set(_LIGHT),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",
            host=LOOPBACK,
            memory_limit=None,
            dashboard_address=PRIVATE_DASHBOARD,
            scheduler_kwargs=SCHEDULER_OPTIONS,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def index_job(work: Path, windows: int, files: int) -> list[plan.IndexedInput]:
    """The inputs of a job of sparse files, whose whole numbers need no search for gaps."""
    for number in range(files):
        shape = (windows // files * WINDOW,)
        np.lib.format.open_memmap(work / f"{number}.npy", "w+", np.int8, shape)
    settings = RunSettings.parse({"window": WINDOW, "scheduler": "synchronous"})
    folder = Folder.at(work / "out")
    with ExitStack() as cleanup:
        driver = Driver(Workers(settings, None, cleanup), Progress(), lambda _: None)
        return driver.index(list_inputs(work, folder, settings), folder, settings)


def sleep_through(pause: float, part: list[plan.Portion]) -> int:
    windows = sum(share.window_count for share in part)
    time.sleep(pause * windows)
    return windows


def busy_share(client: Client, parts: list[list[plan.Portion]], pause: float) -> float:
    """The share of the workers' time that goes into sleeping, from the first task to the last."""
    with ExitStack() as cleanup:
        driver = Driver(Workers(RunSettings(), client, cleanup), Progress(), lambda _: None)
        driver.score(partial(sleep_through, pause), parts, keep=lambda windows: windows)
    threads, progress = sum(client.nthreads().values()), driver.progress
    return pause * progress.windows_scored / (threads * progress.seconds_scoring)


@click.command(help=__doc__)
@click.option("--windows", default=500_000)
@click.option("--workers", default=256)
@click.option("--pause", default=0.03)
@click.option("--files", "counts", multiple=True, default=[1, 100])
def main(windows: int, workers: int, pause: float, counts: tuple[int, ...]) -> None:
    with light_cluster(workers) as client:
        for files in counts:
            with TemporaryDirectory() as work:
                parts = plan.plan_afresh(index_job(Path(work), windows, files), workers)
                print(
                    f"{windows:,} windows in {files} files: {len(parts)} parts keep {workers} "
                    f"workers {busy_share(client, parts, pause):.1%} busy"
                )


if __name__ == "__main__":
    main()
