"""Seconds that each reader and each other command takes, on a small and a large input.

python -m jobs.benchmarks.commands
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import edfio
import mne
import numpy as np
import pandas as pd
from scipy.io import savemat

from jobs.benchmarks.speed import COMMAND, WINDOW, seconds, shell
from timearrow.io.inputs import find_inputs
from timearrow.pipeline.plan import CHUNK_POINTS
from timearrow.preprocess.settings import InputSettings
from timearrow.simulate import simulate
from timearrow.windows.indexing import index_input

RATE, TRIAL_SECONDS = 250, 4
SHAPES = {"small": (4, 25_000), "large": (64, 125_000)}
SMALL_FILES = 1_000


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
    "sixteenth.jsonl": lambda path, x: wide(x[:, : x.shape[1] // 16]).to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
}
# What a user would write to get the same table in time order, with no checks and no windows.
WITH_PANDAS: dict[str, Callable[[Path], object]] = {
    "a.csv": lambda path: pd.read_csv(path, parse_dates=["time"]),
    "shuffled.parquet": lambda path: pd.read_parquet(path).sort_values(["series", "time"]),
    "sixteenth.xlsx": lambda path: pd.read_excel(path, engine="calamine"),
    "sixteenth.jsonl": lambda path: pd.to_datetime(pd.read_json(path, lines=True)["time"]),
}


# The formats in which a collection often comes as one short series in each file.
ONE_WINDOW_WRITERS: dict[str, Callable[[Path, np.ndarray], object]] = {
    "values.csv": lambda path, x: pd.DataFrame({"x": x[0]}).to_csv(path, index=False),
    **{name: WRITERS[name] for name in ("a.csv", "a.parquet", "a.npy", "a.edf")},
}


def read_whole(path: Path) -> None:
    with tempfile.TemporaryDirectory() as staging:
        for item in find_inputs(path):
            found = index_input(item, InputSettings(window=WINDOW), staging)
            for windows in found.ranges(CHUNK_POINTS):
                found.load(windows)
            found.series_table()


def small_file_timings(folder: Path) -> Iterator[tuple[str, dict[str, float]]]:
    """Milliseconds a file, to read it and for the whole of a run on one core."""
    x = simulate(count=SMALL_FILES, length=WINDOW).round(4)
    for name, write in ONE_WINDOW_WRITERS.items():
        inputs = folder / name.replace(".", "_")
        inputs.mkdir()
        for k, row in enumerate(x):
            write(inputs / f"{k}{name}", row[None])
        run = shell(*COMMAND, "run", inputs, "--scheduler", "synchronous", "--out", f"{inputs}_out")
        taken = {"read": seconds(partial(read_whole, inputs), 1), "run": seconds(run, 1)}
        yield name, {what: 1000 * time / SMALL_FILES for what, time in taken.items()}


def timings(folder: Path, x: np.ndarray) -> Iterator[tuple[str, float]]:
    for name, write in WRITERS.items():
        write(folder / name, x)
        yield f"read {name}", seconds(partial(read_whole, folder / name), 2)
        if name in WITH_PANDAS:
            yield f"pandas {name}", seconds(partial(WITH_PANDAS[name], folder / name), 2)
    cutting, out = (folder / "a.edf", "--window", WINDOW), folder / "out"
    commands = {
        "inspect": cutting,
        "run": (*cutting, "--events", "A,B", "--out", out, "--overwrite"),
        "status": (out,),
        "compare": (out, "A", "B"),
        "report": (out,),
        "train": (*cutting, "--out", folder / "model.json"),
    }
    for name, arguments in commands.items():
        yield name, seconds(shell(*COMMAND, name, *arguments), 2)


def main() -> None:
    columns = {}
    for name, (count, length) in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            x = simulate(count=count, length=length).round(4)
            columns[f"{name}, {x.size // WINDOW:,} windows"] = dict(timings(Path(folder), x))
    print(pd.DataFrame(columns).round(3).to_string())
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame(dict(small_file_timings(Path(folder)))).T
    print(f"\nMilliseconds a file, over {SMALL_FILES:,} files of one window\n{table.round(1)}")


if __name__ == "__main__":
    main()
