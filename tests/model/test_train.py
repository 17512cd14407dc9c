"""Training on files, on each scheduler and from the command line."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import Client

from timearrow import train
from timearrow.analyses.model.model import load_model
from timearrow.cli.train import train as train_command
from timearrow.core.errors import InputError, SettingsError
from timearrow.simulate import simulate

CHANNELS = simulate(count=3, length=4000)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", CHANNELS)
    np.savetxt("b.csv", simulate(count=2, length=4000, seed=1).T, delimiter=",", header="u,v")
    return tmp_path


def test_files_arrays_and_cut_rows_give_one_model(folder):
    rows = train(CHANNELS.reshape(-1, 200), moments=np.tile(np.arange(20), 3))
    assert train("a.npy", window=200) == rows
    assert train(CHANNELS, window=200) == rows


def test_a_frame_with_unnamed_columns_holds_a_window_a_row():
    windows = CHANNELS.reshape(-1, 200)
    assert train(pd.DataFrame(windows)) == train(windows)


def test_the_scheduler_changes_nothing_and_no_copies_are_left(folder):
    options = {"window": 200, "step": 100, "scratch": "scratch"}
    here = train(["a.npy", "b.csv"], scheduler="synchronous", **options)
    with Client(processes=False, dashboard_address=None, set_as_default=False) as client:
        assert train(["a.npy", "b.csv"], client=client, **options) == here
    assert not list((folder / "scratch").iterdir())


def test_the_command_reports_and_goes_on_past_a_bad_input(folder):
    (folder / "broken.edf").write_bytes(b"0" * 50)
    np.save("flat.npy", np.zeros(400))
    line = (
        "a.npy b.csv broken.edf flat.npy --window 200 --method svm-rkhs --c 1 --c 10 --out m.json"
    )

    result = CliRunner().invoke(train_command, line, catch_exceptions=False)

    assert result.exit_code == 1
    assert "svm-rkhs on 100 windows from 2 inputs" in result.stderr
    assert "On a recording left out" in result.stderr
    assert "Left out 2 windows" in result.stderr
    assert str(load_model("m.json").report.accuracy) in result.stderr


@pytest.mark.parametrize(
    ("inputs", "options", "error", "message"),
    [
        (CHANNELS, {}, InputError, "needs 10 windows"),
        (np.ones((20, 100)), {}, InputError, "has 0 of 20"),
        (CHANNELS.reshape(20, -1), {"rate": 100}, InputError, "too few separate moments"),
        (CHANNELS, {"moments": [1, 2]}, InputError, "a label for each of 3 rows"),
        (CHANNELS, {"moments": [1, 2, 3], "window": 100}, SettingsError, "windows already"),
        (CHANNELS, {"degree": 3}, SettingsError, "not for multiscale"),
        (CHANNELS, {"method": "svm-rkhs", "embedding": 20}, SettingsError, "10,626 moments"),
        (CHANNELS, {"metod": "svm-rkhs"}, SettingsError, "did you mean 'method'"),
        (np.zeros(10**6), {"window": 100, "step": 1}, InputError, "longer --step"),
        ("absent.edf", {}, InputError, "no such file"),
    ],
)
def test_refusals(inputs, options, error, message):
    with pytest.raises(error, match=message):
        train(inputs, **options)
