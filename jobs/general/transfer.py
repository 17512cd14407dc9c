"""How much `train` gains over the thesis's SVM on recordings that the general model never saw."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from jobs.general.corpus import LAST_FIFTH, read_index, read_series
from timearrow import train
from timearrow.analyses.model import multiscale
from timearrow.analyses.model.general.network import Network

_WINDOW, _FEWEST, _MOST = 500, 100, 600
_FEWEST_MOMENTS = 5


def training_errors(corpus: Path, network: Network) -> pd.DataFrame:
    """Within each large data set of the last fifth, in folds split by time."""
    errors = {}
    for name in read_index(corpus).query(f"fold == {LAST_FIFTH}")["dataset"]:
        cut = [
            (start, x[start : start + _WINDOW])
            for x in read_series(corpus, name)
            for start in range(0, len(x) - _WINDOW + 1, _WINDOW)
        ][:_MOST]
        moments = [start for start, _ in cut]
        if len(cut) < _FEWEST or len(set(moments)) < _FEWEST_MOMENTS:
            continue
        windows = np.array([window for _, window in cut])
        # The built-in weights have seen these data sets, so `network` stands in for them.
        with patch.object(multiscale, "built_in", return_value=network):
            models = [
                train(windows, moments=moments, method=method, scheduler="synchronous")
                for method in ("multiscale", "svm-rkhs")
            ]
        errors[name] = {model.method: 100 - 100 * model.report.accuracy.value for model in models}
    table = pd.DataFrame(errors).T
    table.loc["mean"] = table.mean()
    return table
