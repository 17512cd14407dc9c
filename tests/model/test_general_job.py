"""The job that trains the general model. Only the last test needs PyTorch."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit

from jobs.general.calibration import calibrate
from jobs.general.corpus import LAST_FIFTH, read_index
from jobs.general.examples import Examples, simulated_training
from timearrow.analyses.model.general.network import Network, calibrated
from timearrow.simulate import simulate


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    names = [f"set{number}" for number in range(20)]
    for seed, name in enumerate(names):
        np.savez(folder / name, x=simulate(count=20, length=2500, r=2, seed=seed))
    producers = [f"lab{number // 2}" for number in range(20)]
    index = pd.DataFrame({"dataset": names, "field": "simulated", "producer": producers})
    index.to_csv(folder / "index.csv")
    return folder


def test_a_producer_lies_in_one_fold_and_a_fifth_of_them_are_set_aside(corpus):
    folds = read_index(corpus).groupby("producer")["fold"]
    assert (folds.nunique() == 1).all()
    assert (folds.first() == LAST_FIFTH).sum() == 2


def test_calibration_undoes_overconfidence():
    # Twice a normal score of this mean and variance overstates its log-odds twofold.
    scores = 2 * np.random.default_rng(0).normal(1, np.sqrt(2), 20_000)
    calibration = calibrate(pd.DataFrame({"kind": "windows", "score": scores, "weight": 1.0}))
    stated = expit(np.abs(calibrated(scores, calibration)))
    for band in (stated < 0.7, stated > 0.9):
        assert (scores[band] > 0).mean() == pytest.approx(stated[band].mean(), abs=0.03)
    assert (scores[stated > 0.9] > 0).mean() > 0.93


def test_the_job_writes_weights_that_the_package_scores_as_pytorch_does(corpus, tmp_path):
    torch = pytest.importorskip("torch")
    from jobs.general.__main__ import main
    from jobs.general.training import Trainer

    options = ["--size", "4", "--members", "1", "--steps", "30", "--out", tmp_path / "w.npz"]
    result = CliRunner().invoke(main, list(map(str, [corpus, *options])), catch_exceptions=False)
    assert "The last fifth: 4 data sets" in result.output
    examples = Examples.of(simulated_training(24, seed=2))
    every = np.arange(len(examples.labels))
    with (tmp_path / "w.npz").open("rb") as file:
        assert np.isfinite(Network.read(file).score(examples.features(every))).all()

    trainer = Trainer(examples, members=1, steps=30)
    member = trainer.fit_member(set(), [0, 0]).eval()
    with torch.no_grad():
        expected = member(*trainer.inputs_of(every)).numpy()
    found = trainer.fit(set(), 0).score(examples.features(every))
    assert np.abs(expected).max() > 1
    assert found == pytest.approx(expected, abs=0.05)
