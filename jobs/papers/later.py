"""Models trained on the start of a recording, and tested on the rest."""

from posixpath import basename

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jobs.papers.experiment import Experiment, Setup, mark_chance, panels
from jobs.papers.real_data import raw_windows
from timearrow import score, train
from timearrow.core.errors import InputError

# The bands of `multiscale` were chosen on this many samples of each channel of eegmmidb.
EARLY_POINTS = 9_000
METHODS = ("multiscale", "svm-rkhs")


def _percentages(early: pd.DataFrame, later: pd.DataFrame, method: str) -> dict[str, float]:
    model = train(np.stack(early["values"]), moments=early["start"], method=method)
    scores = score(np.stack(later["values"]), model=model).query("status == 'ok'")
    decided = scores.query("direction_model != 'undecided'")
    return {
        "error": 50 - 50 * np.sign(scores["score_model"]).mean(),
        "decided": 100 * len(decided) / len(scores),
        "right when decided": 100 * (decided["direction_model"] == "forward").mean(),
    }


def measure(setup: Setup) -> pd.DataFrame:
    rows = []
    for source, windows in raw_windows(setup.eeg, window=500).groupby("source"):
        is_early = windows["start"] < EARLY_POINTS
        if is_early.all() or not is_early.any():
            continue
        rows += [
            {"recording": basename(source), "method": method}
            | _percentages(windows[is_early], windows[~is_early], method)
            for method in METHODS
        ]
    if not rows:
        raise InputError(f"no recording has windows both before and after sample {EARLY_POINTS:,}")
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame, figure: Figure) -> None:
    for axes, rows in panels(figure, table, "recording"):
        rows.set_index("method")["error"].plot.bar(ax=axes, rot=0, ylabel="error, %")
        mark_chance(axes)


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_index(["recording", "method"])


LATER = Experiment(measure, draw, summarise, "eeg")
