"""Time and memory of `timearrow train` beside `timearrow run`, on the same simulated windows.

python -m jobs.benchmarks.training --windows 100000
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import psutil

import timearrow
from timearrow.simulate import simulate

CHANNELS = 50
WINDOW = 500


def measure(*arguments: object) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak gigabytes of a command and all of its processes."""
    command = [sys.executable, "-m", "timearrow", *map(str, arguments)]
    began, cpu, peak = time.monotonic(), {}, 0
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as driver:
        while driver.poll() is None:
            with suppress(psutil.NoSuchProcess):
                processes = [driver, *driver.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in processes))
                cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in processes}
            time.sleep(0.1)
    if driver.returncode:
        raise click.ClickException(f"{' '.join(command)} failed")
    return time.monotonic() - began, sum(cpu.values()), peak / 1e9


@click.command()
@click.option("--windows", type=click.IntRange(10 * CHANNELS), default=100_000)
def main(windows: int) -> None:
    timearrow.detect(simulate()[0])  # Loads the kernels.
    with TemporaryDirectory() as folder:
        data = Path(folder, "data.npy")
        np.save(data, simulate(count=CHANNELS, length=windows // CHANNELS * WINDOW, r=1.1))
        for command in ("train", "run"):
            out = Path(folder, command)
            wall, cpu, peak = measure(command, data, "--window", WINDOW, "--out", out)
            click.echo(f"{command:6}{wall:6.1f} s, {cpu:6.1f} s of CPU, {peak:.2f} GB in all")


if __name__ == "__main__":
    main()
