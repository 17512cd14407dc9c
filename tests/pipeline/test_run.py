import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import timearrow
from jobs.resilience.harness import KEY, READERS, WINDOW, assert_same_tables, parts_of
from timearrow.analyses.schemas import SCHEMAS
from timearrow.pipeline import totals


def test_each_row_holds_the_scores_of_its_own_window(recordings, undisturbed):
    windows = timearrow.open_results(undisturbed).windows
    assert len(windows) == 4224
    assert windows[KEY].equals(windows[KEY].sort_values(KEY))
    for row in windows.iloc[::101].itertuples():
        values = np.load(row.source)[row.start : row.start + WINDOW]
        assert row.score == timearrow.detect(values).score


@pytest.mark.parametrize("reader", READERS)
def test_every_library_reads_the_folder_as_it_is(reader, undisturbed):
    assert len(READERS[reader](undisturbed / "windows").drop_duplicates()) == 4224


def test_a_small_job_has_enough_parts_to_share_and_all_have_one_schema(undisturbed):
    parts = parts_of(undisturbed)
    assert 6 <= len(parts) <= 12
    assert all(pq.read_schema(part).equals(SCHEMAS["windows"]) for part in parts)


@pytest.mark.parametrize("batch_rows", [3, 50_000])
def test_totals_are_those_of_the_windows(batch_rows, out, monkeypatch):
    monkeypatch.setattr(totals, "_BATCH_ROWS", batch_rows)
    noise = pd.DataFrame(np.random.default_rng(0).exponential(size=(40_000, 9))).add_prefix("c")
    frame = noise.ewm(alpha=0.4).mean().assign(flat=1.0, c3=lambda f: f.c3.to_numpy()[::-1])
    results = timearrow.run([frame, frame[:900]], out, window=WINDOW, max_order=(1, 0))
    windows = results.windows.assign(
        windows=1,
        scored=lambda w: w.status == "ok",
        forward=lambda w: w.direction == "forward",
        backward=lambda w: w.direction == "backward",
    )
    counts = ["windows", "scored", "forward", "backward"]
    for table, key in ((results.series, ["source", "series"]), (results.sources, ["source"])):
        expected = windows.groupby(key, sort=False)[counts].sum()
        pd.testing.assert_frame_equal(table.set_index(key)[counts], expected)
    assert len({results.counts[name] for name in counts} - {0}) == 4
    assert results.counts["series"] == results.sources.series_count.sum() == 20
    assert len(results.to_dask().compute()) == results.counts["windows"] == len(windows)


def test_an_unreadable_input_fails_alone(recordings, tmp_path, out, caplog):
    bad = tmp_path / "bad.edf"
    bad.write_bytes(b"not a recording")
    results = timearrow.run([bad, recordings / "1.npy"], out, window=WINDOW)
    sources = results.sources.set_index("source")
    assert sources.status.to_dict() == {str(bad): "failed", str(recordings / "1.npy"): "ok"}
    assert results.failures == {str(bad): sources.error[str(bad)]}
    assert "bad.edf" in caplog.text
    assert len(results.windows) == 3


def test_with_no_readable_input_the_tables_still_have_their_columns(tmp_path, out):
    (tmp_path / "bad.npy").write_bytes(b"?")
    results = timearrow.run(tmp_path / "bad.npy", out)
    assert (
        list(pd.read_parquet(out / "windows")) == list(results.windows) == SCHEMAS["windows"].names
    )
    assert results.windows.empty
    assert results.series.empty


def test_run_json_describes_the_run(undisturbed):
    record = json.loads((undisturbed / "run.json").read_text())
    assert (record["format_version"], record["complete"]) == (2, True)
    assert record["settings"]["window"] == WINDOW
    assert "scheduler" not in record["settings"]
    assert record["versions"]["timearrow"] == timearrow.__version__
    assert record["counts"]["windows"] == 4224


def test_progress_counts_windows(recordings, out):
    seen = []
    options = {"window": WINDOW, "max_order": (1, 0)}
    timearrow.run(recordings, out, on_progress=lambda p: seen.append(p.model_copy()), **options)
    scoring = [progress for progress in seen if progress.stage == "scoring"]
    assert len({progress.windows_scored for progress in scoring}) == len(parts_of(out)) + 1
    assert {progress.windows_to_score for progress in scoring} == {4224}
    assert scoring[1].seconds_left > scoring[-1].seconds_left == 0


def test_a_script_needs_no_main_guard(recordings, out, undisturbed, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, timearrow\n"
        "print('started')\n"
        "timearrow.run(sys.argv[1], sys.argv[2], window=500, scheduler='processes', workers=2)\n"
    )
    ran = subprocess.run([sys.executable, script, recordings, out], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "started\n", "")
    assert_same_tables(out, undisturbed)


def test_a_small_job_does_not_import_distributed(recordings, out):
    program = "import sys, timearrow; timearrow.run(*sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", program, recordings / "4.npy", out]
    modules = subprocess.check_output(command, text=True).split()
    assert "dask.threaded" in modules
    assert "distributed" not in modules


def test_a_real_recording(data, out):
    results = timearrow.run(data / "eeg/eegmmidb_S001R04.edf", out, window=500)
    assert len(pd.read_parquet(out / "windows")) == 2560
    assert list(results.series.windows) == [40] * 64


def test_small_inputs_score_together_as_they_do_alone(recordings, tmp_path):
    inputs = [recordings / f"{number}.npy" for number in (1, 2, 4)]
    together = timearrow.run(inputs, tmp_path / "together", window=400)
    for path in inputs:
        alone = timearrow.run(path, tmp_path / "alone", window=400)
    for table in ("windows", "series", "sources"):
        expected = getattr(alone, table)
        pd.testing.assert_frame_equal(getattr(together, table), expected, check_exact=True)


@pytest.mark.parametrize("workers", [3, 64])
def test_a_large_table_gives_the_same_tables_however_its_work_is_shared(
    workers, tmp_path, monkeypatch
):
    values = np.random.default_rng(0).exponential(size=(20_000, 4)).round(4)
    pd.DataFrame(values).add_prefix("c").to_csv(path := tmp_path / "a.csv", index=False)
    options = {"window": 200, "analyses": "irreversibility,multichannel"}
    timearrow.run(path, tmp_path / "whole", scheduler="synchronous", **options)
    for name, value in (
        ("io.pieces.text.LEAST_PIECE_BYTES", 50_000),
        ("io.pieces.rows.LEAST_PIECE_CELLS", 9_000),
        ("pipeline.plan.LEAST_PART_COST", 5_000),
        ("pipeline.plan.CHUNK_POINTS", 2_000),
        ("pipeline.tasks.CHUNK_POINTS", 2_000),
    ):
        monkeypatch.setattr(f"timearrow.{name}", value)
    timearrow.run(path, tmp_path / "shared", scheduler="threads", workers=workers, **options)
    assert len(parts_of(tmp_path / "shared")) > 20
    assert_same_tables(tmp_path / "shared", tmp_path / "whole")
