"""A folder that 0.1.0 wrote must open, and take further runs, in every later release.

`released/format-1` holds a run of `store_recording("a")` with `OPTIONS`, and one comparison.
Never write it again: a new format gets a folder beside it.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import timearrow
from timearrow.cli import main
from timearrow.simulate import simulate

OPTIONS = {"window": 300, "events": "rest,task", "max_order": (2, 2), "scheduler": "synchronous"}
KEY = ["source", "series", "start"]


def store_recording(name):
    """Eight trials of a channel that runs forward and one that runs backward, at a fixed URL."""
    forward, backward = simulate(count=2, length=2400, seed=1)
    table = pd.DataFrame({"time_s": np.arange(2400) / 100, "Cz": forward, "Pz": backward[::-1]})
    table["condition"] = np.tile(np.repeat(["rest", "task"], 300), 4)
    url = f"memory://released/sub-{name}_eeg.csv"
    table.to_csv(url, index=False, float_format="%.4f")
    return url


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parent / "released" / "format-1", tmp_path / "copy")


def test_it_opens_with_its_stored_values(folder):
    results = timearrow.open_results(folder)
    windows, series = results.windows, results.series
    assert windows["direction"].tolist() == ["forward"] * 8 + ["backward"] * 8
    assert windows["score"][[0, 15]].tolist() == pytest.approx([5.688290, -6.729133])
    assert windows.loc[1, ["start", "onset", "condition", "trial"]].tolist() == [300, 3, "task", 1]
    assert series["score"].tolist() == pytest.approx([7.387305, -7.304477])
    assert results.sources[["status", "series_count"]].to_numpy().tolist() == [["ok", 2]]
    assert results.to_dask()["score"].compute().tolist() == windows["score"].tolist()
    for table in ("windows", "series", "sources"):
        stored = pd.read_parquet(folder / table)
        pd.testing.assert_frame_equal(getattr(results, table)[stored.columns], stored)


def test_status_and_report_give_its_answer(folder):
    status, report = (
        CliRunner().invoke(main, [name, str(folder)]) for name in ("status", "report")
    )
    assert (status.exit_code, report.exit_code) == (0, 0)
    page = (folder / "report.html").read_text("utf-8")
    for text in (status.stdout, page):
        assert "sub-a_eeg.csv is irreversible (p = 6.9e-13)" in text
        assert "1 run forward and 1 backward" in text
    assert "rest against task" in page


def test_compare_gives_its_stored_table_again(folder):
    (path,) = (folder / "comparisons").iterdir()
    stored = pd.read_parquet(path)
    found = timearrow.compare(folder, "rest", "task")
    pd.testing.assert_frame_equal(found.table[stored.columns], stored)
    assert list(path.parent.iterdir()) == [path]


def test_a_new_input_is_added_and_the_old_one_is_pooled_from_its_stored_sums(folder):
    before = timearrow.open_results(folder)
    windows, series = before.windows, before.series.drop(columns="q_irreversible")
    after = timearrow.run(store_recording("b"), folder, **OPTIONS)
    assert after.sources["status"].tolist() == ["ok", "ok"]
    assert after.windows["subject"].tolist() == ["a"] * 16 + ["b"] * 16
    pd.testing.assert_frame_equal(after.windows[:16], windows, check_exact=True)
    pd.testing.assert_frame_equal(after.series.loc[:1, series.columns], series)


def test_its_input_is_replaced_when_it_changes(folder):
    before = timearrow.open_results(folder).windows
    after = timearrow.run(store_recording("a"), folder, **OPTIONS)
    assert after.run_file.progress.windows_scored == 16
    pd.testing.assert_frame_equal(after.windows[KEY], before[KEY])
