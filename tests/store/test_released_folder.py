"""A folder that a release wrote must open, and take further runs, in every later release.

Each folder in `released` was made by `write_folder`. Never write one again once its format is
released: a new format gets a folder beside it.
"""

import itertools
import json
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import timearrow
from jobs.resilience.harness import Crash, assert_same_tables, crashing_after
from timearrow.analyses.schemas import SCHEMAS
from timearrow.cli import main
from timearrow.simulate import simulate

RELEASED = Path(__file__).parent / "released"
OPTIONS = {"window": 300, "events": "rest,task", "max_order": (2, 2), "scheduler": "synchronous"}


def store_recording(name):
    """Eight trials of a channel that runs forward and one that runs backward, at a fixed URL."""
    forward, backward = simulate(count=2, length=2400, seed=ord(name) - 96)
    table = pd.DataFrame({"time_s": np.arange(2400) / 100, "Cz": forward, "Pz": backward[::-1]})
    table["condition"] = np.tile(np.repeat(["rest", "task"], 300), 4)
    url = f"memory://released/sub-{name}_eeg.csv"
    table.to_csv(url, index=False, float_format="%.4f")
    return url


def write_folder(path):
    timearrow.compare(timearrow.run(store_recording("a"), path, **OPTIONS), "rest", "task")
    Path(path, "_timearrow/lock").unlink(missing_ok=True)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED / "format-1", tmp_path / "copy")


def test_format_2_opens_whole_and_takes_a_further_run(tmp_path):
    folder = shutil.copytree(RELEASED / "format-2", tmp_path / "copy")
    rows = {"windows": 16, "series": 2, "sources": 1, "conditions": 4, "scales": 20}
    rows |= {"systems": 10, "pairs": 2}
    stored = {table: pd.read_parquet(folder / table) for table in rows}
    assert {table: len(frame) for table, frame in stored.items()} == rows
    results = timearrow.open_results(folder)
    assert results.series["direction"].tolist() == ["forward", "backward"]
    for table, frame in stored.items():
        pd.testing.assert_frame_equal(getattr(results, table)[frame.columns], frame)
    for command in ("status", "report"):
        assert CliRunner().invoke(main, [command, str(folder)]).exit_code == 0
    assert "rest against task" in (folder / "report.html").read_text("utf-8")

    results = timearrow.run(store_recording("b"), folder, **OPTIONS)
    assert results.sources["status"].tolist() == ["ok", "ok"]
    for table, frame in stored.items():
        same = [name for name in frame if not name.startswith(("q_", "notes"))]
        found = results.read(table)[: len(frame)].to_pandas()
        pd.testing.assert_frame_equal(found[same], frame[same], check_exact=True)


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
        assert "1 runs forward and 1 backward" in text
    assert "rest against task" in page


def assert_old_rows_are_kept(folder, before):
    after = timearrow.open_results(folder)
    for table in ("windows", "series", "sources"):
        found = pq.read_table(folder / table)[: len(before[table])].to_pandas()
        same = before[table].columns.difference(["q_irreversible", "notes"])
        pd.testing.assert_frame_equal(found[same], before[table][same], check_exact=True)
        assert all(pq.read_schema(path) == SCHEMAS[table] for path in (folder / table).iterdir())
    assert after.sources["status"].tolist() == ["ok", "ok"]
    assert after.sources["notes"].str.contains("older version", na=False).tolist() == [True, False]
    assert after.windows["subject"].tolist() == ["a"] * 16 + ["b"] * 16


def stored_tables(folder):
    return {name: pd.read_parquet(folder / name) for name in ("windows", "series", "sources")}


def test_a_new_input_is_added_and_the_old_one_keeps_its_rows_with_a_notice(folder):
    before = stored_tables(folder)
    timearrow.run(store_recording("b"), folder, **OPTIONS)
    assert_old_rows_are_kept(folder, before)
    status = CliRunner().invoke(main, ["status", str(folder)])
    assert "An older version of the methods scored sub-a_eeg.csv" in status.stdout


def test_no_crash_while_it_is_brought_up_to_date_loses_a_row(folder, tmp_path):
    before, url = stored_tables(folder), store_recording("b")
    options = OPTIONS | {"analyses": "irreversibility"}
    for survived in itertools.count():
        out = shutil.copytree(folder, tmp_path / str(survived))
        with suppress(Crash), crashing_after(survived):
            timearrow.run(url, out, **options)
            break
        timearrow.run(url, out, **options)
        assert_old_rows_are_kept(out, before)
    assert survived > 10


def test_its_own_input_is_scored_again_as_in_a_fresh_run(folder, tmp_path):
    for out in (folder, tmp_path / "fresh"):
        results = timearrow.run(store_recording("a"), out, **OPTIONS)
        assert (results.run_file.progress.windows_scored, results.notices) == (16, [])
    assert_same_tables(folder, tmp_path / "fresh")


def test_its_input_is_not_doubled_if_it_has_moved_meanwhile(folder, tmp_path):
    """Format 1 knew a file by its size and time alone."""
    path = tmp_path / "sub-a_eeg.csv"
    pd.read_csv(store_recording("a")).to_csv(path, index=False)
    marks = [[str(path.stat().st_size), str(path.stat().st_mtime)]]
    manifest = json.loads((folder / "_timearrow/manifest.json").read_text())
    (entry,) = manifest["entries"].values()
    entry["edition"]["fingerprint"] = sha256(repr(marks).encode()).hexdigest()[:32]
    (folder / "_timearrow/manifest.json").write_text(json.dumps(manifest))
    results = timearrow.run(path, folder, **OPTIONS)
    assert (results.sources["source"].tolist(), len(results.windows)) == ([str(path)], 16)
