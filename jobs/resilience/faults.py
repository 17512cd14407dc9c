"""Break a run in each way, run it again if need be, and compare it with an undisturbed one.

python -m jobs.resilience.faults [--windows 20000] [--kills 20] [--small-disk DIR]
"""

import os
import random
import shutil
import signal
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from jobs.resilience.harness import (
    alive,
    assert_same_tables,
    finish,
    listening_hosts,
    parts_of,
    run_to_end,
    running,
    wait_until,
    watched,
    workers_among,
    write_recordings,
)

PROCESSES = ("--scheduler", "processes", "--workers", 2)
THREADS = ("--scheduler", "threads", "--workers", 2)


def kill_a_worker_mid_task(inputs: Path, out: Path) -> None:
    with running(inputs, out, *PROCESSES) as driver:
        wait_until(lambda: parts_of(out))
        family = driver.children(recursive=True)
        assert listening_hosts([driver, *family]) == {"127.0.0.1"}
        workers_among(family)[0].kill()
        finish(driver)


def kill_a_worker_after_it_wrote(inputs: Path, out: Path) -> None:
    death_record = out.with_suffix(".died")
    preload = Path(__file__).with_name("die_after_writing.py")
    environment = {
        "DASK_DISTRIBUTED__WORKER__PRELOAD": repr([str(preload)]),
        "DEATH_RECORD": str(death_record),
    }
    run_to_end(inputs, out, *PROCESSES, environment=environment)
    assert death_record.exists()


def kill_the_driver(inputs: Path, out: Path, kills: int, seconds: float) -> None:
    """Each rerun has another number of workers, and lives for up to `seconds` once it has begun."""
    chance = random.Random(0)
    orphans = []
    for attempt in range(kills):
        scheduler = ("threads", "processes")[attempt % 2]
        before = _last_saved(out)
        with running(inputs, out, "--scheduler", scheduler, "--workers", 1 + attempt % 3) as driver:
            wait_until(lambda before=before: _last_saved(out) != before or driver.poll())
            if scheduler == "processes":
                parts = parts_of(out)
                wait_until(lambda parts=parts: parts_of(out) != parts or driver.poll() is not None)
            time.sleep(chance.uniform(0, seconds))
            if driver.poll() is None:
                orphans += driver.children(recursive=True)
                driver.kill()
            assert driver.wait() in (0, -signal.SIGKILL), driver.stderr.read()
    kept = {part: part.stat().st_mtime_ns for part in parts_of(out)}
    run_to_end(inputs, out)
    assert kept == {part: part.stat().st_mtime_ns for part in kept}, "a finished part was redone"
    wait_until(lambda: not alive(orphans))


def press_ctrl_c(inputs: Path, out: Path) -> None:
    for options in (THREADS, PROCESSES):
        before = parts_of(out)
        with running(inputs, out, *options) as driver:
            wait_until(lambda before=before: parts_of(out) != before)
            family = [driver, *driver.children(recursive=True)]
            os.killpg(driver.pid, signal.SIGINT)
            assert "same command" in finish(driver, status=130)
            wait_until(lambda family=family: not alive(family))
    run_to_end(inputs, out)


def fill_the_disk(inputs: Path, out: Path) -> None:
    """`out` must be on a small disk of its own."""
    ballast = out.with_suffix(".ballast")
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(out.parent).free - 200_000)
    try:
        assert "No space left" in run_to_end(inputs, out, status=1)
    finally:
        ballast.unlink()
    run_to_end(inputs, out)


def check(fault: Callable[[Path, Path], None], inputs: Path, out: Path, expected: Path) -> None:
    with watched(out):
        fault(inputs, out)
    assert_same_tables(out, expected)
    assert [part.name for part in parts_of(out)] == [part.name for part in parts_of(expected)]


def _last_saved(out: Path) -> int:
    run_file = out / "run.json"
    return run_file.stat().st_mtime_ns if run_file.exists() else 0


@click.command(help=__doc__)
@click.option("--windows", default=20_000)
@click.option("--kills", default=20)
@click.option("--small-disk", type=Path, help="A folder on a disk that may be filled.")
def main(windows: int, kills: int, small_disk: Path | None) -> None:
    with TemporaryDirectory() as work, TemporaryDirectory(dir=small_disk) as small:
        inputs = write_recordings(Path(work, "inputs"), files=10, windows_each=windows // 10)
        expected = Path(work, "undisturbed")
        run_to_end(inputs, expected)
        faults = {
            "a worker killed mid-task": kill_a_worker_mid_task,
            "a worker killed after it wrote": kill_a_worker_after_it_wrote,
            f"the driver killed {kills} times": partial(kill_the_driver, kills=kills, seconds=0.3),
            "Ctrl-C": press_ctrl_c,
        }
        if small_disk:
            faults["a full disk"] = fill_the_disk
        for name, fault in faults.items():
            check(fault, inputs, Path(small if fault is fill_the_disk else work, name), expected)
            print(f"{name}: the same tables")


if __name__ == "__main__":
    main()
