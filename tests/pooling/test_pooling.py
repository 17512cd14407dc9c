import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import signal, stats

import timearrow
from jobs.studies import pooling as study
from timearrow.cli import main
from timearrow.kernels.pooling.rows import add_rows
from timearrow.pipeline import plan, tasks
from timearrow.pooling import final
from timearrow.pooling.final import QValues
from timearrow.simulate import simulate

QUICK = {"max_order": (2, 0)}
KEPT = ["p_irreversible", "irreversibility", "irreversibility_low", "p_direction", "reason"]


def pooled(data, **options):
    """The rows of the series, then that of the input."""
    return pd.concat(study.run(data, **QUICK | options), ignore_index=True)


def test_q_values_match_scipy():
    p = np.random.default_rng(0).random(200).round(2) ** 3
    batches, q_values = np.array_split(np.insert(p, 5, np.nan), 3), QValues()
    for batch in batches:
        q_values.add(batch)
    found = np.concatenate([q_values.of(batch) for batch in batches])
    assert np.isnan(found[5])
    assert np.delete(found, 5) == pytest.approx(stats.false_discovery_control(p))


def test_a_series_of_one_window_has_that_windows_test():
    data = simulate("bilinear", count=8, length=400)
    series, windows = pooled(data)[:-1], timearrow.score(data, **QUICK)
    for column in ("p_irreversible", "irreversibility"):
        assert series[column].tolist() == pytest.approx(windows[column].tolist(), rel=1e-4)
    expected = stats.false_discovery_control(series["p_irreversible"])
    assert series["q_irreversible"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("length", "step"), [(9000, 200), (1000, 50), (950, 50), (420, 1)])
def test_reversal_mirrors_the_pooled_results(length, step):
    data = simulate("arma", count=3, length=length, r=1.5)
    data[1, length // 2 - 5 : length // 2 + 5] = np.nan if step == 1 else 0
    ahead, back = (pooled(x, window=200, step=step) for x in (data, data[:, ::-1]))
    pd.testing.assert_frame_equal(ahead[KEPT], back[KEPT], rtol=1e-9, atol=0)
    assert ahead["score"].tolist() == pytest.approx((-back["score"]).tolist())
    assert ahead["arrow_low"].tolist() == pytest.approx((-back["arrow_high"]).tolist())


@pytest.mark.parametrize("bytes_at_once", [1, 2**19, 2**30])
def test_the_division_of_the_work_changes_nothing(bytes_at_once, monkeypatch):
    data = [
        simulate("arma", count=1, length=n, r=1.5, seed=n)[0] for n in (300, 5000, 10, 900, 200)
    ]
    data = pd.DataFrame(dict(zip("abcde", map(pd.Series, data), strict=True)))
    whole = pooled(data, window=100)
    monkeypatch.setattr(final, "_BYTES_AT_ONCE", bytes_at_once)
    monkeypatch.setattr(tasks, "CHUNK_POINTS", 700)
    for name, value in (("CHUNK_POINTS", 700), ("LEAST_PART_COST", 3000)):
        monkeypatch.setattr(plan, name, value)
    pd.testing.assert_frame_equal(pooled(data, window=100), whole, check_exact=True)
    assert whole["reason"][2] == "unscored"
    assert whole.loc[2, ["p_irreversible", "score", "arrow"]].isna().all()


def test_pooling_finds_what_single_windows_cannot():
    table = pooled(simulate("arma", count=4, length=20_000, r=1.25), window=200, max_order=(2, 2))
    assert (table["forward"] < 0.2 * table["windows"]).all()
    assert (table["direction"] == "forward").all()
    assert (table["q_irreversible"] < 1e-3).all()
    assert (table[["arrow_low", "irreversibility_low"]] > 0).all(axis=None)


def test_copies_and_overlap_add_no_evidence():
    x = simulate("arma", count=1, length=4000, r=1.25)
    alone = pooled(x, window=500).iloc[-1]
    copied = pooled(np.repeat(x, 10, axis=0), window=500).iloc[-1]
    assert copied["score"] == pytest.approx(alone["score"])
    assert copied["irreversibility_low"] == pytest.approx(alone["irreversibility_low"], 1e-3)
    assert pooled(x, window=500, step=25).iloc[-1]["score"] == pytest.approx(alone["score"], abs=1)


def test_series_are_aligned_by_their_times():
    x = simulate("arma", count=1, length=4200, r=1.25)[0]
    whole = pd.DataFrame({"id": "whole", "time": np.arange(4200), "value": x})
    halves = whole.assign(id=np.repeat(["early", "late"], 2100))
    alone = pooled(whole, window=300).iloc[-1]
    assert pooled(pd.concat([whole, halves]), window=300).iloc[-1]["score"] == pytest.approx(
        alone["score"]
    )


def test_size_on_correlated_channels_with_overlap():
    rates = study.size(25, 100, 5, ("gaussian-arma", "iid-student", "volatility")).mean()
    assert rates.filter(like="series").max() <= 7
    assert rates.filter(like="source").max() <= 12  # Of only 75 recordings.


def test_the_interval_of_a_strong_arrow_covers_when_windows_are_few():
    series = pooled(simulate("arma", count=300, length=1000, r=2), window=500, max_order=(0, 0))
    truth = series["arrow"].mean()
    assert ((series["arrow_low"] < truth) & (truth < series["arrow_high"])).mean() >= 0.92


def test_processes_that_mislead_the_score_are_not_called_backward():
    names = ("logistic", "henon + noise", "mackey-glass + noise", "bilinear", "threshold-ar")
    calls = study.directions({name: study.MISLEADING[name] for name in names}, 3, 3000, 500)
    assert (calls["irreversible"] == 100).all()
    assert not calls["backward"].any()
    assert "backward" not in calls["together"].tolist()


def test_a_filters_own_arrow_is_withheld():
    noise = simulate("ar1", count=2, length=40_000, phi=0, noise="cauchy")
    table = pooled(signal.sosfilt(signal.butter(8, 0.3, output="sos"), noise), window=500)
    assert table["reason"].tolist() == ["filtered"] * 3


def test_the_summary_opens_with_the_answer(tmp_path):
    np.save(tmp_path / "x.npy", simulate("ar1", count=2, length=4000, noise="exponential"))
    timearrow.run(tmp_path / "x.npy", tmp_path / "out", window=500, **QUICK)
    lines = CliRunner().invoke(main, ["status", str(tmp_path / "out")]).output.splitlines()
    assert lines[1].startswith("x.npy is irreversible (p = ")
    assert "and runs forward" in lines[1]
    assert lines[2].startswith("2 of 2 series are irreversible")


def test_no_real_recording_is_called_backward(data):
    recordings = ["eegmat_Subject00_2.edf", "sleepedf_short_psg.edf", "muse_p300_s1.csv"]
    _, sources = study.run([data / "eeg" / name for name in recordings], window=500)
    assert (sources["q_irreversible"] < 0.01).all()
    assert "backward" not in sources["direction"].tolist()


def test_a_scale_is_tested_as_it_would_be_alone_even_if_some_windows_are_too_short(tmp_path):
    x = simulate("bilinear", count=3, length=2000)
    x[0, [600, 700, 800, 1000]] = x[1, ::150] = np.nan

    def scales(wanted):
        options = {"analyses": "irreversibility", "gaps": "split", "scheduler": "synchronous"}
        found = timearrow.run(x, tmp_path / wanted, scales=wanted, **options).scales
        return found[found["scale"] == 8].reset_index(drop=True)

    assert scales("8")["p_irreversible"].isna().tolist() == [False, True, False]
    pd.testing.assert_frame_equal(scales("1,8"), scales("8"), rtol=1e-9, atol=0)


@pytest.mark.parametrize("combine", [np.add, np.maximum])
def test_rows_are_added_as_numpy_adds_them(combine):
    random = np.random.default_rng(0)
    rows, owners = random.normal(size=(50, 37)), random.integers(0, 6, 50)
    found, expected = np.zeros((2, 7, 37))
    add_rows(rows, owners, combine is np.maximum, found)
    combine.at(expected, owners, rows)
    assert np.array_equal(found, expected)
