"""How fast timearrow is, as ratios to other tools measured in the same run.

    pip install --no-deps -r jobs/benchmarks/peers.txt
    python -m jobs.benchmarks.speed [SECTION]... [--edf eegmmidb_S001R04.edf] [--corpus FOLDER]

Run it on an idle machine. With no section named, it runs them all.
"""

import os

# Before NumPy and the peers start their thread pools.
os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pandas as pd

import timearrow
from jobs.benchmarks import peers
from timearrow.simulate import simulate

WINDOW = 500
COMMAND = (sys.executable, "-m", "timearrow")
Rows = Iterator[dict[str, object]]


class RealData(NamedTuple):
    edf: Path | None
    corpus: Path | None


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of a few tries."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def shell(*words: object, **environment: str) -> Callable[[], object]:
    return lambda: subprocess.run(
        list(map(str, words)), check=True, capture_output=True, env=os.environ | environment
    )


def whole_job(source: Path, scratch: Path, **options: object) -> tuple[float, pd.DataFrame]:
    """Seconds for `run` on one core, with reading, pooling and writing, and its windows."""
    options |= {"scheduler": "synchronous", "overwrite": True}
    elapsed = seconds(lambda: timearrow.run(source, scratch / "out", **options))
    return elapsed, timearrow.open_results(scratch / "out").windows


def corpus_windows(folder: Path) -> np.ndarray:
    """Up to 40 windows from each of every second data set. The others were used in tuning."""
    found = []
    for path in sorted(folder.glob("*.npz"))[1::2]:
        with np.load(path) as recordings:
            channels = np.atleast_2d(recordings[recordings.files[0]]).astype(float)
        windows = channels[:, : channels.shape[1] // WINDOW * WINDOW].reshape(-1, WINDOW)
        found.append(windows[:: len(windows) // 40 + 1])
    windows = np.concatenate(found)
    # Windows that are screened out would cost us nothing.
    return windows[timearrow.score(windows, analyses="irreversibility").status == "ok"]


def against_peers(scratch: Path, real: RealData) -> Rows:
    """The whole job against each peer's search over the same 36 orders, in one direction."""
    simulated = simulate(count=10_000)
    np.save(scratch / "simulated.npy", simulated)
    inputs = {"simulated": (scratch / "simulated.npy", simulated)}
    if edf := real.edf:
        import edfio

        channels = np.array([signal.data for signal in edfio.read_edf(edf).signals])
        inputs["EEG"] = edf, channels[:, : channels.shape[1] // WINDOW * WINDOW].reshape(-1, WINDOW)
    if real.corpus:
        windows = corpus_windows(real.corpus)
        np.save(scratch / "corpus.npy", windows)
        inputs["corpus"] = scratch / "corpus.npy", windows
    for name, (source, windows) in inputs.items():
        elapsed, rows = whole_job(source, scratch, window=WINDOW)
        ours = elapsed / len(rows)
        yield {"windows": name, "tool": "timearrow, whole job", "ms a window": 1e3 * ours}
        for tool, search in peers.SEARCHES.items():
            sample = windows[:: len(windows) // (32 if tool == "rustima" else 3) + 1]
            sample = (sample - sample.mean(1, keepdims=True)) / sample.std(1, keepdims=True)
            search(sample[0, :40])
            began = time.perf_counter()
            aics = [search(x) for x in sample]
            theirs = (time.perf_counter() - began) / len(sample)
            yield {
                "windows": name,
                "tool": tool,
                "ms a window": 1e3 * theirs,
                "times slower": theirs / ours,
                "mean AIC above ours": np.mean(aics - timearrow.score(sample).aic),
            }


def two_workers(scratch: Path, real: RealData) -> Rows:
    """The command on 50,000 windows, against twice one core's rate in `score` and in itself."""
    windows = simulate(count=50_000)
    np.save(scratch / "50,000 series.npy", windows)
    np.save(scratch / "50 series.npy", simulate(count=50, length=1000 * WINDOW))
    for name in ("50 series", "50,000 series"):
        words = ("run", scratch / f"{name}.npy", "--window", WINDOW, "--overwrite")
        run = partial(shell, *COMMAND, *words, "--out", scratch / name, "--workers")
        # The sides take turns, so that a slow spell of the machine meets all of them.
        sides = (lambda: timearrow.score(windows[:10_000]), run(1), run(2))
        in_memory, one, two = np.min([[seconds(side, 1) for side in sides] for _ in range(2)], 0)
        scored = timearrow.open_results(scratch / name).counts["scored"]
        yield {
            "input": name,
            "seconds": two,
            "percent of twice score": 100 * in_memory / 10_000 * scored / 2 / two,
            "percent of twice one worker": 100 * one / 2 / two,
        }


def window_lengths(scratch: Path, real: RealData) -> Rows:
    """The whole job's cost per point, against that of 500-point windows."""
    points = simulate(count=1, length=1_000_000)[0]
    np.save(scratch / "long.npy", points)
    lengths = np.exp(np.random.default_rng(0).uniform(np.log(30), np.log(3000), 1500)).astype(int)
    ids = np.repeat(np.arange(len(lengths)), lengths)[: len(points)]
    table = pd.DataFrame({"unique_id": ids.astype(str), "y": points[: len(ids)]})
    table.assign(ds=table.groupby("unique_id").cumcount()).to_parquet(scratch / "unequal.parquet")
    cases = {n: (scratch / "long.npy", n) for n in (WINDOW, 100, 2000, 10_000, 100_000)}
    cases["30 to 3,000"] = scratch / "unequal.parquet", None
    usual = None
    for name, (source, window) in cases.items():
        elapsed, rows = whole_job(source, scratch, window=window)
        cost = elapsed / rows.length.sum()
        usual = usual or cost
        yield {"points": name, "µs a point": 1e6 * cost, "against 500": cost / usual}


def small_things(scratch: Path, real: RealData) -> Rows:
    """Waiting times, in units of `python -c "import pandas, scipy.stats"`."""
    windows = simulate(count=100)
    np.save(scratch / "few.npy", windows)
    python = sys.executable, "-c"
    detect = "import numpy, timearrow; timearrow.detect(numpy.random.default_rng(0).random(500))"
    run = shell(*COMMAND, "run", scratch / "few.npy", "--out", scratch / "few", "--overwrite")
    unit = seconds(shell(*python, "import pandas, scipy.stats"), 5)
    times = {
        "the unit": unit,
        "--help": seconds(shell(*COMMAND, "--help"), 5),
        "import and one detect": seconds(shell(*python, detect), 5),
        "a run of 100 windows": seconds(run, 5),
        "the first compile": seconds(shell(*python, detect, TIMEARROW_CACHE=f"{scratch}/new"), 1),
        "a further detect": np.median([seconds(lambda x=x: timearrow.detect(x)) for x in windows]),
    }
    for name, elapsed in times.items():
        yield {"what": name, "ms": 1e3 * elapsed, "units": elapsed / unit}


def hsic(scratch: Path, real: RealData) -> Rows:
    """`hsic_test` against lingam's `hsic_test_gamma`."""
    lingam = peers.lingam_hsic()
    for n in (100, WINDOW, 3000):
        x, y = np.random.default_rng(0).standard_normal((2, n))
        ours, theirs = (
            seconds(lambda test=test, x=x, y=y: test(x, y), 20)
            for test in (timearrow.hsic_test, lingam)
        )
        yield {"points": n, "ms": 1e3 * ours, "lingam, ms": 1e3 * theirs, "ratio": theirs / ours}


SECTIONS = {
    "peers": against_peers,
    "workers": two_workers,
    "lengths": window_lengths,
    "small": small_things,
    "hsic": hsic,
}


@click.command(help=__doc__)
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--edf", type=click.Path(exists=True, path_type=Path), help="A real recording.")
@click.option(
    "--corpus", type=click.Path(exists=True, path_type=Path), help="A folder of NPZ files."
)
def main(sections: tuple[str, ...], edf: Path | None, corpus: Path | None) -> None:
    warnings.simplefilter("ignore")  # The peers warn about most fits.
    timearrow.detect(simulate(count=1)[0])
    for name in sections or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            table = pd.DataFrame(SECTIONS[name](Path(scratch), RealData(edf, corpus)))
        print(f"\n{SECTIONS[name].__doc__}\n{table.round(2).to_string(index=False, na_rep='')}")


if __name__ == "__main__":
    main()
