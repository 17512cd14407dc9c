import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from jobs.resilience.harness import write_recording
from timearrow import open_results
from timearrow.pipeline.settings import Job, read_job_file
from timearrow.store.folder import Folder
from timearrow.store.lock import locked
from timearrow.store.run_file import RunFile

ROOT = Path(__file__).parents[2]


def test_a_run_reports_on_standard_error(timearrow):
    result = timearrow("run a.npy --out out --window 500 --max-order 2 1 --series * --missing -9")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Scoring: 0 of 4 windows" in result.stderr
    assert "holds 4 windows of 1 series from 1 input" in result.stderr
    settings = open_results("out").settings
    assert (settings["max_order"], settings["missing"]) == ([2, 1], ["-9"])


def test_the_summary_gives_no_directions_that_were_not_asked_for(timearrow):
    said = timearrow("run a.npy --out out --window 500 --analyses irreversibility").stderr
    for text in (said, str(open_results("out"))):
        assert "4 scored" in text
        assert "undecided" not in text


def test_inputs_with_one_file_name_are_told_apart(timearrow):
    for seed, folder in enumerate(("monday", "tuesday")):
        write_recording(Path(folder, "rest.npy"), windows=2, seed=seed)
    shutil.copy("tuesday/rest.npy", "tuesday/rest copy.npy")
    said = timearrow("run monday tuesday --out out --window 500").stderr
    assert "  tuesday/rest.npy: " in said
    assert "also hold tuesday/rest.npy," in timearrow("run monday --out out --window 500").stderr


def test_a_failed_input_gives_status_1_and_the_rest_is_done(timearrow):
    Path("b.edf").write_text("no recording")
    result = timearrow("run . --out out --window 500")
    assert result.exit_code == 1
    assert "1 input failed" in result.stderr
    assert len(open_results("out").windows) == 4
    assert "b.edf" in timearrow("status out").stdout
    assert timearrow("run a.npy --out out --window 500").exit_code == 0


def test_options_beside_a_job_file_win(timearrow):
    Path("job.toml").write_text(
        'inputs = "a.npy"\nout = "out"\nwindow = 500\nmax-order = [1, 0]\nhsic_gap = 2\n'
    )
    assert timearrow("run --job job.toml --window 1000").exit_code == 0
    settings = open_results("out").settings
    assert (settings["window"], settings["max_order"], settings["hsic_gap"]) == (1000, [1, 0], 2)


def test_the_same_options_match_however_they_are_given(timearrow):
    Path("job.toml").write_text('window = 500\nmissing = [-9]\nalpha = 1e-2\nseries = "*"')
    assert timearrow("run a.npy --out out --job job.toml").exit_code == 0
    again = timearrow("run a.npy --out out --window 500 --missing -9 --alpha 0.01 --series *")
    assert "kept 4" in again.stderr


@pytest.mark.parametrize(
    ("line", "job", "said"),
    [
        ("run a.npy", "", "--out"),
        ("run --out out", "", "at least one input"),
        ("run b.npy --out out", "", "no such file"),
        ("run . --out .", "", "a folder of its own"),
        ("run a.npy --out a.npy", "", "cannot write to"),
        ("run a.npy --out nowhere://out", "", "nowhere"),
        ("run a.npy --out out --windw 5", "", "--window"),
        ("run a.npy --out out --alpha 2", "", "alpha"),
        ("run a.npy --out out --workers 0", "", "workers"),
        ("run a.npy --out out --scheduler thread", "", "threads"),
        ("run a.npy --out out --scheduler what://127.0.0.1:1", "", "cannot reach"),
        ("run a.npy --out out --job none.toml", "", "cannot read the job file"),
        ("run a.npy --out out --job job.toml", "window = ", "cannot read the job file"),
        ("run a.npy --out out --job job.toml", "windw = 5", "did you mean 'window'"),
        ("run a.npy --out out --job job.toml", "[cluster]\ncore = 5", "did you mean 'cores'"),
        ("run a.npy --out out --job job.toml", "hsic-gap = 1\nhsic_gap = 2", "twice"),
        ("submit job.toml", 'inputs = "a.npy"', "out"),
        ("status out", "", "no run.json"),
    ],
)
def test_a_mistake_gives_status_2_and_writes_nothing(line, job, said, timearrow):
    Path("job.toml").write_text(job)
    result = timearrow(line)
    assert result.exit_code == 2
    assert said in result.stderr
    assert not Path("out").exists()


def test_a_folder_in_use_is_refused_and_its_status_says_how_far_it_is(timearrow):
    timearrow("run a.npy --out out --window 500")
    assert timearrow("status out").stdout.startswith("Complete")

    folder = Folder.at("out")
    progress = {"windows_kept": 50, "windows_scored": 100, "windows_to_score": 400}
    progress |= {"stage": "scoring", "seconds_scoring": 2, "failures": {"b.edf": "cut off"}}
    unfinished = RunFile(settings={}, methods={}, tables=(), versions={}, progress=progress)
    Path("out/run.json").write_text(unfinished.model_dump_json())
    with locked(folder):
        assert "in use" in timearrow("run a.npy --out out --overwrite").stderr
        lines = timearrow("status out").stdout.splitlines()
    assert lines[0].startswith("Running")
    assert lines[1:] == [
        "Scoring: 150 of 450 windows, 50/s, 6.0 s left",
        "1 input failed in the latest run:",
        "  b.edf: cut off",
    ]
    assert timearrow("status out").stdout.startswith("Stopped")


@pytest.mark.parametrize(
    ("line", "table"),
    [("status out", "sources"), ("compare out a b", "windows"), ("compare out a b", "series")],
)
def test_a_damaged_or_lost_table_is_named(line, table, timearrow):
    timearrow("run a.npy --out out --window 500")
    next(Path("out", table).iterdir()).write_text("no Parquet")
    assert f"cannot read {Path('out', table).absolute()}/part" in timearrow(line).stderr
    shutil.rmtree(f"out/{table}")
    assert f"has lost its {table}" in timearrow(line).stderr


@pytest.mark.parametrize(
    ("line", "needless"),
    [
        ("run --help", "numpy pandas pyarrow dask numba fsspec"),
        ("status out", "pandas scipy dask numba"),
        ("report out", "scipy dask numba"),
        ("run a.npy --out another", "distributed matplotlib sklearn"),
    ],
)
def test_a_command_imports_nothing_heavy_that_it_can_do_without(line, needless, timearrow):
    timearrow("run a.npy --out out --window 500")
    command = [sys.executable, "-X", "importtime", "-m", "timearrow", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {entry.rpartition("|")[2].strip() for entry in log.splitlines()}
    assert "click" in imported
    assert not imported & set(needless.split())


@pytest.mark.parametrize("path", [*ROOT.glob("jobs/*.toml"), ROOT / "deploy/slurm/job.toml"])
def test_the_job_files_are_valid(path):
    Job.parse(read_job_file(path))


@pytest.mark.parametrize("names", [["Cz"], {"Cz"}, pd.Index(["Cz"]), np.array(["Cz"]), "Cz"])
def test_a_repeatable_option_takes_one_value_or_any_collection(names):
    assert Job.parse({"inputs": "a.npy", "out": "out", "series": names}).series == ("Cz",)
