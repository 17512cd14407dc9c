"""Seconds that each reader and each other command takes, on a small and a large input.

python -m jobs.benchmarks.commands
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import edfio
import mne
import numpy as np
import pandas as pd
from scipy.io import savemat

from jobs.benchmarks.speed import COMMAND, WINDOW, seconds, shell
from timearrow.cut.survey import survey
from timearrow.read.inputs import find_inputs
from timearrow.settings.reading import ReadSettings
from timearrow.simulate import simulate

RATE, TRIAL_SECONDS = 250, 4
SHAPES = {"small": (4, 25_000), "large": (64, 125_000)}


def write_edf(path: Path, x: np.ndarray) -> None:
    onsets = range(0, x.shape[1] // RATE, TRIAL_SECONDS)
    edfio.Edf(
        [edfio.EdfSignal(row, RATE, label=f"E{k}") for k, row in enumerate(x)],
        annotations=[
            edfio.EdfAnnotation(t, TRIAL_SECONDS, "AB"[k % 2]) for k, t in enumerate(onsets)
        ],
    ).write(path)


def write_tsf(path: Path, x: np.ndarray) -> None:
    lines = (f"T{k}:{','.join(map(str, row.tolist()))}\n" for k, row in enumerate(x))
    path.write_text("@attribute series_name string\n@data\n" + "".join(lines))


def write_fif(path: Path, x: np.ndarray) -> None:
    mne.io.RawArray(x, mne.create_info(len(x), RATE, "eeg"), verbose=False).save(
        path, verbose=False
    )


def wide(x: np.ndarray) -> pd.DataFrame:
    times = pd.date_range("2020", periods=x.shape[1], freq="min", name="time")
    return pd.DataFrame(x.T, times).add_prefix("E").reset_index()


WRITERS: dict[str, Callable[[Path, np.ndarray], object]] = {
    "a.edf": write_edf,
    "a_raw.fif": write_fif,
    "a.npy": np.save,
    "a.npz": np.savez,
    "a.mat": lambda path, x: savemat(path, {"x": x}),
    "a.csv": lambda path, x: wide(x).to_csv(path, index=False),
    "german.csv": lambda path, x: wide(x).to_csv(path, index=False, sep=";", decimal=","),
    "a.parquet": lambda path, x: wide(x).to_parquet(path),
    "shuffled.parquet": lambda path, x: (
        wide(x).melt("time", var_name="series").sample(frac=1).to_parquet(path, index=False)
    ),
    "a.feather": lambda path, x: wide(x).to_feather(path),
    "a.tsf": write_tsf,
    "sixteenth.xlsx": lambda path, x: wide(x[:, : x.shape[1] // 16]).to_excel(path, index=False),
}


def read_whole(path: Path) -> None:
    with tempfile.TemporaryDirectory() as staging:
        found = survey(*find_inputs(path), ReadSettings(window=WINDOW), staging)
        for windows in found.ranges(2**17):
            found.load(windows)


def timings(folder: Path, x: np.ndarray) -> Iterator[tuple[str, float]]:
    for name, write in WRITERS.items():
        write(folder / name, x)
        yield f"read {name}", seconds(lambda name=name: read_whole(folder / name), 2)
    cutting, out = (folder / "a.edf", "--window", WINDOW), folder / "out"
    commands = {
        "inspect": cutting,
        "run": (*cutting, "--events", "A,B", "--out", out),
        "status": (out,),
        "compare": (out, "A", "B"),
        "report": (out,),
        "train": (*cutting, "--out", folder / "model.json"),
    }
    for name, arguments in commands.items():
        yield name, seconds(shell(*COMMAND, name, *arguments), 1)


def main() -> None:
    columns = {}
    for name, (count, length) in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            x = simulate(count=count, length=length).round(4)
            columns[f"{name}, {x.size // WINDOW:,} windows"] = dict(timings(Path(folder), x))
    print(pd.DataFrame(columns).round(3).to_string())


if __name__ == "__main__":
    main()
