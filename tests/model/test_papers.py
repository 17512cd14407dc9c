"""The papers' experiments at a sliver of their repetitions, and a claim that each must bear out."""

import numpy as np
import pytest

from jobs.papers import cumulants, later, svm_simulated
from jobs.papers.__main__ import EXPERIMENTS
from jobs.papers.experiment import Setup
from timearrow.simulate import simulate

CLAIMS = {
    "svm-arma": lambda summary: summary.loc[(500, "svm-rkhs"), 2.0] < 10,
    "svm-ar": lambda summary: summary["non_gaussian"].idxmin() == "multiscale",
    "svm-eeg": lambda summary: summary.loc["svm-rkhs", ("mean", "other channels, later")] < 10,
    "svm-components": lambda summary: summary.squeeze().tolist() == [50, 100],
    "svm-collection": lambda summary: summary.loc["svm-rkhs", ("mean", "other series")] < 10,
    "rule-acceptance": lambda summary: summary.loc[("ARMA(2,2)", "backward"), 2.0] < 30,
    "rule-ar": lambda summary: summary.loc["uniform", ("right", "direction_hsic")] > 70,
    "rule-eeg": lambda summary: summary["right"].min(axis=None) > 90,
    "rule-collection": lambda summary: summary["right"].min(axis=None) > 90,
    "gaussianity-simulated": lambda summary: summary[0.5].min() > 70,
    "gaussianity-eeg": lambda summary: summary["k4"].min() > 90,
    "cumulants": lambda summary: summary.loc["largest miss"].astype(float).max() < 0.1,
    "later": lambda summary: summary["error"].max() < 10,
}


@pytest.mark.parametrize("name", CLAIMS)
def test_experiment(name, tmp_path, monkeypatch):
    monkeypatch.setattr(svm_simulated, "EXPONENTS", (2.0,))
    monkeypatch.setattr(svm_simulated, "ORDERS", (3,))
    monkeypatch.setattr(cumulants, "PHIS", np.array([-0.6, 0.3, 0.6]))
    monkeypatch.setattr(later, "EARLY_POINTS", 3000)
    np.save(tmp_path / "series.npy", simulate(count=12, length=5500))
    inputs = (str(tmp_path / "series.npy"),)

    summary = EXPERIMENTS[name].run(name, Setup(tmp_path, 0, 0.01, inputs, inputs))

    assert CLAIMS[name](summary)
    assert {path.suffix for path in tmp_path.glob(f"{name}.*")} == {".parquet", ".png"}
