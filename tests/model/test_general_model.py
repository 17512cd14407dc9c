"""The built-in model, through the public calls."""

from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

import timearrow
from timearrow.analyses.model.general import release
from timearrow.simulate import NONLINEAR, REVERSIBLE, simulate

COLUMNS = ["score_model", "probability_model", "direction_model"]
DIGESTS = {"general-1": "687aa337701bad21"}


def score(windows):
    return timearrow.score(windows, analyses="model")


def run(series, out, **options):
    return timearrow.run(series, out, analyses="model", scheduler="synchronous", **options)


def share(rows, way):
    return (rows.direction_model == way).mean()


def test_other_weights_or_features_need_another_name():
    weights = Path(release.__file__).with_name(f"{release.NAME}.npz").read_bytes()
    assert len(weights) < 1_000_000
    assert sha256(weights).hexdigest()[:16] == DIGESTS[release.NAME]
    scores = score(simulate(count=2, length=600, seed=5)).score_model
    assert list(scores) == pytest.approx([6.926, 7.549], abs=1e-2)


@pytest.mark.parametrize("length", [30, 77, 500, 5001])
def test_only_reversal_changes_a_score_and_it_does_so_exactly(length):
    x = np.vstack([simulate(p, count=3, length=length) for p in ("arma", "rounded-ar", "henon")])
    scores = score(x).score_model.to_numpy()
    assert np.abs(scores).min() > 0
    assert np.array_equal(score(x[:, ::-1]).score_model, -scores)
    assert np.array_equal(score(x[4:5]).score_model, scores[4:5])
    for changed in (-x, 1e-9 * x, 1e150 * x, 3 * x - 1000):
        assert score(changed).score_model.to_numpy() == pytest.approx(scores, abs=1e-3)


def test_a_window_with_no_direction_to_tell_scores_nothing():
    x = simulate(count=1, length=200)[0]
    found = score([x + x[::-1], np.ones(200), np.full(200, np.nan)])
    assert found.loc[0, COLUMNS].tolist() == [0, 0.5, "undecided"]
    assert found.loc[1:, COLUMNS].isna().all(axis=None)


@pytest.mark.parametrize("process", REVERSIBLE)
@pytest.mark.parametrize("length", [50, 500])
def test_a_reversible_window_is_left_undecided(process, length):
    found = score(simulate(process, count=200, length=length, seed=8))
    assert share(found, "forward") + share(found, "backward") <= 0.01


def test_no_number_of_windows_gives_a_reversible_process_a_direction(tmp_path):
    random, time = np.random.default_rng(4), np.arange(200_000)
    ar = lfilter([1], [1, -0.95], random.normal(size=len(time)))
    series = {
        "gaussian": ar,
        "hum": ar + 5 * np.sin(2 * np.pi * time / 5 + 1),
        "heavy tails": random.standard_cauchy(len(time)),
        "quantised": np.round(ar / 4),
        "skewed": np.exp(ar / 4),
        "drifting": ar + time / 100,
    }
    results = run(np.array(list(series.values())), tmp_path, window=200, step=100)
    assert (results.series.scored > 1000).all()
    for table in (results.series, results.conditions, results.sources):
        assert (table.probability_model - 0.5).abs().max() < 0.2


def test_nonlinear_processes_are_called_forward():
    found = [score(simulate(process, count=40, seed=8)) for process in NONLINEAR]
    assert np.mean([share(each, "forward") for each in found]) > 0.7
    assert max(share(each, "backward") for each in found) <= 0.05


@pytest.mark.parametrize("noise", ["uniform", "laplace", "exponential", "cauchy"])
def test_it_never_contradicts_the_test_where_the_theorem_holds(noise):
    found = timearrow.score(simulate("random-ar", count=100, noise=noise, seed=8))
    tested = found[found.direction == "forward"]
    assert len(tested) > 20
    assert share(tested, "backward") == 0
    assert (tested.score_model > 0).mean() > 0.9


def test_pooled_scores_are_negated_by_reversal_and_sharper_than_a_windows(tmp_path):
    x = simulate("ar1", count=3, length=20_000, noise="exponential", seed=2)
    ahead = run(x, tmp_path / "ahead", window=100)
    behind = run(x[:, ::-1], tmp_path / "behind", window=100)
    for table in ("series", "conditions", "sources"):
        assert np.array_equal(
            getattr(ahead, table).score_model, -getattr(behind, table).score_model
        )
        assert share(getattr(ahead, table), "forward") == 1
    assert share(ahead.windows, "forward") < 0.5
    assert ahead.sources.forward_model[0] == (ahead.windows.direction_model == "forward").sum()


def test_overlap_and_copies_add_no_evidence(tmp_path):
    x = simulate("ar1", count=1, length=1000, noise="laplace", seed=2)
    apart = run(x, tmp_path / "apart", window=200).sources.iloc[0]
    dense = run(x, tmp_path / "dense", window=200, step=2).sources.iloc[0]
    copies = run(np.repeat(x, 20, axis=0), tmp_path / "copies", window=200).sources.iloc[0]
    assert dense.score_model == pytest.approx(apart.score_model, rel=0.3)
    assert copies.probability_model == pytest.approx(apart.probability_model, abs=1e-5)


def test_the_summary_and_the_folder_name_the_model(tmp_path):
    np.save(tmp_path / "x.npy", simulate("henon", count=2))
    results = run(tmp_path / "x.npy", tmp_path / "out")
    assert results.series.score_model.to_numpy() == pytest.approx(results.windows.score_model, 1e-5)
    assert results.methods["model"]["name"] == release.NAME
    assert "learnt from public data and is not a test, calls x.npy forward (prob" in str(results)


@pytest.mark.parametrize("off", [{"model": "none"}, {"analyses": "direction"}])
def test_it_can_be_turned_off(tmp_path, off):
    results = timearrow.run(simulate(count=2), tmp_path, scheduler="synchronous", **off)
    for table in (results.windows, results.series, results.sources):
        assert table[COLUMNS].isna().all(axis=None)
    assert "model" not in results.methods


@pytest.mark.parametrize(
    ("options", "flag"),
    [({"transform": "diff"}, "--transform diff"), ({"band": (1, 30)}, "--band"), ({}, None)],
)
def test_series_unlike_those_of_the_calibration_get_a_caution(tmp_path, options, flag):
    summary = str(run(simulate(count=2, length=2000), tmp_path, rate=100, **options))
    assert (f"not calibrated on series prepared with {flag}," in summary) == bool(flag)
    assert ("not calibrated" in summary) == bool(flag)
