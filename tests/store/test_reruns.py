"""A second run on a folder: what is kept, added, replaced and refused."""

import itertools
import json
import shutil
from contextlib import suppress
from functools import partial

import pandas as pd
import pytest

import timearrow
from jobs.resilience.harness import (
    KEY,
    Crash,
    assert_same_tables,
    crashing_after,
    parts_of,
    stop_after_one_part,
    write_recording,
)
from timearrow.analyses.schemas import SCHEMAS
from timearrow.pipeline import plan
from timearrow.store.folder import FolderError


def stamps(out, pattern="*/*.parquet"):
    return {path: path.stat().st_mtime_ns for path in out.glob(pattern)}


def rows(out, table="windows"):
    frame = pd.read_parquet(out / table)
    keys = [name for name in KEY if name in frame]
    return frame.sort_values(keys, ignore_index=True, kind="stable")


def assert_same_rows(out, expected):
    for table in SCHEMAS:
        pd.testing.assert_frame_equal(rows(out, table), rows(expected, table))


def test_a_rerun_with_nothing_to_do_touches_no_table(run, inputs, out):
    run(inputs, out)
    before = stamps(out)
    progress = run(inputs, out, workers=3, scheduler="threads").run_file.progress
    assert (progress.windows_kept, progress.windows_scored) == (12, 0)
    assert stamps(out) == before


def test_new_inputs_are_added_and_those_not_named_stay(run, inputs, out, tmp_path):
    run([inputs / "a.npy", inputs / "b.npy"], out)
    before = stamps(out, "windows/*")
    run(inputs / "c.npy", out)
    assert before.items() < stamps(out, "windows/*").items()
    run(inputs, tmp_path / "at once")
    assert_same_tables(out, tmp_path / "at once")


def test_a_changed_input_is_replaced_within_a_shared_part(run, inputs, out, tmp_path):
    run(inputs, out)
    for version, windows in enumerate([7, 2, 4]):
        write_recording(inputs / "a.npy", windows, seed=9)
        assert run(inputs, out).run_file.progress.windows_scored == windows
        run(inputs, tmp_path / f"fresh-{version}")
        assert_same_rows(out, tmp_path / f"fresh-{version}")


def test_an_input_that_turns_unreadable_keeps_its_rows_and_says_so(run, inputs, out):
    before = run(inputs, out).windows
    (inputs / "b.npy").write_bytes(b"cut off")
    results = run(inputs, out)
    pd.testing.assert_frame_equal(results.windows, before)
    assert list(results.sources.status) == ["ok", "failed", "ok"]
    assert "keep its rows" in results.sources.error[1]

    assert not run(inputs / "a.npy", out).failures
    write_recording(inputs / "b.npy", windows=1)
    assert list(run(inputs, out).sources.windows) == [4, 1, 4]


@pytest.mark.parametrize("table", ["windows", "series", "sources"])
def test_a_deleted_table_is_made_again(table, run, inputs, out, tmp_path):
    run(inputs, out)
    shutil.copytree(out, tmp_path / "copy")
    shutil.rmtree(out / table)
    run(inputs, out)
    assert_same_tables(out, tmp_path / "copy")


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_crash_at_any_change_to_the_folder_is_resumed(
    overwrite, run, inputs, tmp_path, monkeypatch
):
    run = partial(run, analyses="irreversibility")
    run(inputs, tmp_path / "before")
    monkeypatch.setattr(plan, "LEAST_PART_COST", 1)  # From here on, a part for each input.
    write_recording(inputs / "b.npy", windows=3, seed=7)
    (inputs / "c.npy").rename(inputs / "moved.npy")
    write_recording(inputs / "d.npy", windows=2, seed=8)
    run(inputs, tmp_path / "fresh")

    for survived in itertools.count():
        out = shutil.copytree(tmp_path / "before", tmp_path / f"crash-{survived}")
        with suppress(Crash), crashing_after(survived):
            run(inputs, out, overwrite=overwrite)
            break
        assert not parts_of(out) or not rows(out).duplicated(KEY).any()
        if json.loads((out / "run.json").read_text())["complete"]:
            assert_same_tables(out, tmp_path / "before")
        run(inputs, out)
        assert_same_rows(out, tmp_path / "fresh")
    assert survived > 12


def test_old_rows_stay_until_all_the_new_ones_are_there(run, inputs, out):
    before = run(inputs, out).windows
    write_recording(inputs / "a.npy", windows=600)
    with pytest.raises(Crash):
        run(inputs, out, on_progress=stop_after_one_part)
    pd.testing.assert_frame_equal(rows(out), before)
    assert run(inputs, out).run_file.progress.windows_scored == 400


def test_an_unfinished_input_that_is_not_named_again_is_not_called_ok(run, inputs, out):
    write_recording(inputs / "a.npy", windows=600)
    with pytest.raises(Crash):
        run(inputs / "a.npy", out, on_progress=stop_after_one_part)
    with pytest.raises(FolderError, match="unfinished"):
        timearrow.open_results(out)
    assert len(timearrow.open_results(out, allow_unfinished=True).windows) == 200

    assert list(run(inputs / "b.npy", out).sources.status) == ["failed", "ok"]
    assert list(run(inputs / "a.npy", out).sources.windows) == [600, 4]


def test_other_settings_are_refused_by_name(run, inputs, out):
    run(inputs, out)
    before = stamps(out) | stamps(out, "run.json")
    with pytest.raises(FolderError, match=r"--window was 500 and is now 400; --alpha.*--overwrite"):
        run(inputs, out, window=400, alpha=0.01)
    assert stamps(out) | stamps(out, "run.json") == before


def test_a_folder_with_no_rows_takes_other_settings(run, inputs, out):
    assert run(inputs, out, window="4s").failures
    assert not run(inputs, out, window="4s", rate=100).failures


def test_overwrite_removes_only_what_timearrow_wrote(run, inputs, out):
    run(inputs, out)
    mine = [out / "notes.txt", out / "windows/part-0.parquet", out / "series/README"]
    for path in mine:
        path.write_text("mine")
    results = run(inputs / "a.npy", out, window=1000, overwrite=True)
    assert (len(results.windows), len(results.sources)) == (2, 1)
    assert [path.read_text() for path in mine] == ["mine"] * 3


@pytest.mark.parametrize("name", ["run.json", "windows/part-all.parquet"])
def test_another_program_s_folder_is_refused_even_with_overwrite(name, run, inputs, out):
    (out / "windows").mkdir(parents=True)
    (out / name).write_text("{}")
    with pytest.raises(FolderError, match="timearrow's"):
        run(inputs, out, overwrite=True)
    assert [path for path in out.rglob("*") if path.is_file()] == [out / name]


@pytest.mark.parametrize("lost", ["_timearrow/manifest.json", "_timearrow/receipts/*"])
def test_rows_that_have_lost_their_records_are_neither_doubled_nor_dropped(lost, run, inputs, out):
    run(inputs, out)
    next(out.glob(lost)).unlink()
    with pytest.raises(FolderError, match="--overwrite"):
        run(inputs, out)
    assert len(rows(out)) == len(run(inputs, out, overwrite=True).windows) == 12


def test_a_newer_format_is_refused_by_name(run, inputs, out):
    run(inputs, out)
    (out / "run.json").write_text('{"format_version": 99}')
    with pytest.raises(FolderError, match="format_version 99"):
        timearrow.open_results(out)
    with pytest.raises(FolderError, match="format_version 99"):
        run(inputs, out, overwrite=True)


@pytest.mark.parametrize("name", ["results", "a [b] *c?", "day=1/it's"])
def test_the_folder_may_have_any_name_and_lie_among_the_inputs(name, run, inputs):
    for _ in range(2):
        results = run(inputs, inputs / name)
        assert (len(results.windows), len(results.sources)) == (12, 3)
    assert list(results.to_dask()[["length", "start"]].compute().start) == list(
        results.windows.start
    )
