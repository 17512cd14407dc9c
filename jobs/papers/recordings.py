"""`multiscale` against the thesis's SVMs, trained and tested within each of several recordings.

The data are an NPZ file with a matrix of windows for each recording and, beside it, an
`_index.csv` with each window's `key`, `row` and `start_sample`.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jobs.papers.experiment import Experiment, Setup, mark_chance
from timearrow import train
from timearrow.analyses.model.report import Accuracy

METHODS = {
    "multiscale": {},
    "svm-rkhs": {"method": "svm-rkhs"},
    "svm-rkhs, tuned": {"method": "svm-rkhs", "embedding": (3, 5), "c": (0.1, 1, 10)},
    "svm-rkhs-pca": {"method": "svm-rkhs-pca"},
    "svm-naive": {"method": "svm-naive"},
}


def _load(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All the windows, and the recording and start of each."""
    index = pd.read_csv(path.with_name(f"{path.stem}_index.csv")).sort_values(["key", "row"])
    with np.load(path) as archive:
        windows = np.vstack([archive[key] for key in index["key"].unique()])
    return windows, index["key"].to_numpy(), index["start_sample"].to_numpy()


def cross_validate(setup: Setup, **options: object) -> dict[str, Accuracy]:
    windows, keys, starts = _load(setup.recordings)
    return {
        key: train(windows[keys == key], moments=starts[keys == key], **options).report.accuracy
        for key in np.unique(keys)
    }


def measure(setup: Setup) -> pd.DataFrame:
    (windows, keys, starts), rows = _load(setup.recordings), []
    for name, options in METHODS.items():
        accuracies = cross_validate(setup, **options)
        if len(accuracies) > 1 and name in ("multiscale", "svm-rkhs"):
            together = train(windows, moments=starts, recordings=keys, **options)
            accuracies["left out"] = together.report.accuracy_across
        rows += [
            (name, key, *(100 - 100 * share for share in (a.value, a.high, a.low)))
            for key, a in accuracies.items()
        ]
    return pd.DataFrame(rows, columns=["method", "recording", "error", "low", "high"])


def draw(table: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    errors = table.pivot_table("error", "recording", "method", sort=False)
    errors.plot.bar(ax=axes, rot=0, ylabel="error, %", title="Folds split by time")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    mark_chance(axes)


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    errors = table.pivot_table("error", "recording", "method", sort=False)
    errors.loc["mean within"] = errors.drop("left out", errors="ignore").mean()
    return errors


RECORDINGS = Experiment(measure, draw, summarise, "recordings")
