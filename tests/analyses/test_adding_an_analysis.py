"""A new analysis takes one file and one line, and folders written before it stay usable."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import zscore

import timearrow
from timearrow.simulate import simulate

# A process of its own, since the list is read as the options and the schemas are imported.
PROGRAM = """
import sys
from tests.analyses.toy_analysis import Toy
from timearrow.analyses.registry import ANALYSES

ANALYSES.append(Toy())

import timearrow
from timearrow.cli import main

data, old, new = sys.argv[1:]
before = timearrow.open_results(old)
assert before.windows["p_irreversible"].notna().all() and before.windows["peaks"].isna().all()
assert before.series["peaks"].isna().all() and "irreversible" in str(before)
options = ["--window", "500", "--analyses", "toy", "--peak-height", "1.5"]
main(["run", data, "--out", new, *options])
"""


def test_a_toy_analysis_is_scored_and_pooled_and_an_older_folder_still_opens(tmp_path):
    data = simulate("arma", count=2, length=150_000)
    paths = [tmp_path / name for name in ("x.npy", "old", "new")]
    np.save(paths[0], data)
    timearrow.run(paths[0], paths[1], window=500, analyses="irreversibility")
    subprocess.run(
        [sys.executable, "-c", PROGRAM, *paths], cwd=Path(__file__).parents[2], check=True
    )

    peaks = (np.abs(zscore(data.reshape(2, -1, 500), axis=2)) > 1.5).sum(axis=2)
    windows, series, sources = (
        pd.read_parquet(paths[2] / table) for table in ("windows", "series", "sources")
    )
    assert windows["peaks"].tolist() == peaks.ravel().tolist()
    assert series["peaks"].tolist() == peaks.sum(axis=1).tolist()
    assert sources["peaks"].tolist() == [peaks.sum()]
    assert windows["score"].isna().all()
    assert series["forward"].isna().all()
