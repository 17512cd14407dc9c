"""What users do to a folder between runs must never leave it saying something false."""

import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import timearrow
from jobs.resilience.harness import (
    Crash,
    assert_same_tables,
    parts_of,
    stop_after_one_part,
    write_recording,
)
from timearrow.analyses.irreversibility.analysis import Irreversibility
from timearrow.core.locations import MARK
from timearrow.store.folder import Folder, FolderError

COMPARISON = "comparisons/trial-a-vs-b-0123abcd.parquet"
QUICK = {"analyses": "irreversibility"}


def delete(path):
    path.unlink()


def truncate(path):
    path.write_bytes(path.read_bytes()[:-100])


def zero_some_scores(path):
    group = pq.read_metadata(path).row_group(0)
    columns = map(group.column, range(group.num_columns))
    column = next(each for each in columns if each.path_in_schema == "p_irreversible")
    with path.open("r+b") as file:
        file.seek(column.data_page_offset + column.total_compressed_size - 8)
        file.write(bytes(8))


@pytest.mark.parametrize("damage", [delete, truncate, zero_some_scores])
@pytest.mark.parametrize("table", ["windows", "series"])
def test_damage_is_noticed_and_a_rerun_mends_it(table, damage, run, inputs, out, tmp_path):
    run(inputs / "a.npy", out, **QUICK)
    run(inputs, out, **QUICK)
    shutil.copytree(out, tmp_path / "whole")
    damage(max((out / table).iterdir()))
    with pytest.raises(FolderError, match="same command again"):
        timearrow.open_results(out).read(table)
    mended = run(inputs, out, **QUICK)
    assert mended.run_file.progress.windows_scored == (8 if table == "windows" else 0)
    assert_same_tables(out, tmp_path / "whole")


def test_a_damaged_shared_part_beside_a_changed_input_and_one_that_is_gone(run, inputs, out):
    run(inputs, out)
    truncate(*parts_of(out))
    assert not timearrow.open_results(out, allow_unfinished=True).complete
    write_recording(inputs / "a.npy", windows=2)
    sources = run([inputs / "a.npy", inputs / "b.npy"], out).sources
    assert sources["windows"].tolist() == [2, 4, 0]
    assert "windows are missing" in sources["error"][2]


def test_inputs_that_were_not_named_are_pointed_out_and_can_be_pruned(run, inputs, out, tmp_path):
    (inputs / "bad.npy").write_bytes(b"?")
    run(inputs, out)
    for name in ("bad.npy", "b.npy"):
        (inputs / name).unlink()
    results = run(inputs, out)
    assert results.sources["status"].tolist() == ["ok"] * 3
    assert "also hold b.npy, which the latest run did not name" in str(results)

    assert not run(inputs, out, prune=True).notices
    run(inputs, tmp_path / "fresh")
    assert_same_tables(out, tmp_path / "fresh")


def test_comparisons_and_the_report_go_when_the_rows_change_and_not_before(run, inputs, out):
    results = run([inputs / "a.npy", inputs / "b.npy"], out)
    for name in (COMPARISON, "report.html"):
        results.write_derived(name, MARK.encode())
    (inputs / "a.npy").touch()
    run([inputs / "a.npy", inputs / "b.npy"], out)
    assert (out / COMPARISON).exists()
    assert (out / "report.html").exists()

    with pytest.raises(Crash):
        run(inputs, out, on_progress=stop_after_one_part)
    assert not (out / COMPARISON).exists()
    assert not (out / "report.html").exists()
    run(inputs, out)
    with pytest.raises(FolderError, match="has changed"):
        results.write_derived(COMPARISON, b"made from the earlier tables")


def test_a_report_of_the_user_s_own_is_neither_deleted_nor_replaced(run, inputs, out):
    out.mkdir()
    (out / "report.html").write_text("<title>My notes on timearrow</title>")
    run(inputs / "a.npy", out)
    results = run(inputs, out, overwrite=True)
    with pytest.raises(timearrow.TimearrowError, match="timearrow did not write it"):
        results.write_derived("report.html", MARK.encode())
    assert "My notes" in (out / "report.html").read_text()


@pytest.mark.parametrize("is_local", [True, False])
def test_a_run_whose_folder_is_made_anew_by_another_stops(is_local, run, inputs, out):
    url = str(out) if is_local else f"memory://{out}"
    others = []

    def remake(progress):
        if progress.stage == "scoring" and not others:
            filesystem, root = timearrow.core.locations.locate(url)
            filesystem.rm(root, recursive=True)
            others.append(run(inputs / "c.npy", url).windows)

    with pytest.raises(FolderError, match="was deleted, moved or taken over"):
        run(inputs / "a.npy", url, on_progress=remake)
    pd.testing.assert_frame_equal(timearrow.open_results(url).windows, others[0])


def test_overwrite_erases_nothing_until_an_input_has_been_read(run, inputs, out, tmp_path):
    run(inputs, out)
    shutil.copytree(out, tmp_path / "before")
    with pytest.raises(timearrow.InputError, match=r"left as they were.*typo"):
        run(inputs, out, overwrite=True, series="typo")
    assert_same_tables(out, tmp_path / "before")


def test_a_stopped_overwrite_goes_on_and_a_finished_one_starts_again(run, inputs, out):
    run(inputs, out)
    path = write_recording(inputs / "long.npy", windows=600)
    with pytest.raises(Crash):
        run(path, out, overwrite=True, on_progress=stop_after_one_part, **QUICK)
    for scored in (400, 600):
        results = run(path, out, overwrite=True, **QUICK)
        assert (results.run_file.progress.windows_scored, len(results.windows)) == (scored, 600)


def test_a_new_method_rescores_what_is_named_and_announces_the_rest(run, inputs, out, monkeypatch):
    before = run(inputs, out).series
    (inputs / "a.npy").unlink()
    monkeypatch.setattr(Irreversibility, "version", Irreversibility.version + 1)
    for scored in (8, 0):
        results = run(inputs, out)
        assert results.run_file.progress.windows_scored == scored
        assert results.outdated == [str(inputs / "a.npy")]
        assert "An older version of the methods scored a.npy" in str(results)
        pd.testing.assert_frame_equal(results.series, before)
        assert len(results.conditions) == 3


def test_an_older_method_s_rows_that_are_lost_are_not_called_ok(run, inputs, out, monkeypatch):
    run(inputs, out, **QUICK)
    monkeypatch.setattr(Irreversibility, "version", Irreversibility.version + 1)
    truncate(*(out / "scales").iterdir())
    sources = run([inputs / "b.npy", inputs / "c.npy"], out, **QUICK).sources
    assert sources["status"].tolist() == ["failed", "ok", "ok"]
    assert "was lost" in sources["error"][0]
    assert run(inputs, out, **QUICK).sources["status"].tolist() == ["ok"] * 3


@pytest.mark.parametrize(("gaps", "scored"), [("split", 0), ("join", 12)])
def test_an_option_that_the_folder_does_not_record_never_refuses(gaps, scored, run, inputs, out):
    run(inputs, out)
    record = json.loads((out / "run.json").read_text())
    del record["settings"]["gaps"]
    (out / "run.json").write_text(json.dumps(record))
    assert timearrow.open_results(out).settings["gaps"] == "split"
    assert run(inputs, out, gaps=gaps).run_file.progress.windows_scored == scored


def test_a_folder_s_name_may_hold_two_colons(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wide = np.random.default_rng(0).exponential(size=(40, 500))  # Large enough to be staged.
    assert len(run(wide, "a::b", **QUICK).windows) == 40
    assert [path.name for path in tmp_path.iterdir()] == ["a::b"]


def test_a_file_is_replaced_in_one_step_where_a_rename_cannot_replace(out, monkeypatch):
    """As on Windows, where `shutil.move` would then copy over the old file."""
    folder = Folder.at(out)
    folder.make("_timearrow/scratch")
    folder.write("run.json", b"old")
    monkeypatch.setattr("os.rename", lambda *_: (_ for _ in ()).throw(FileExistsError()))
    with (out / "run.json").open("rb") as reader:
        folder.write("run.json", b"new")
        assert (reader.read(), folder.read("run.json")) == (b"old", b"new")
