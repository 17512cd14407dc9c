"""Runs each page's `python` and `sh` blocks in order, in a folder with the files they name."""

import re
import shlex
import shutil
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import timearrow
from timearrow.cli import main
from timearrow.simulate import simulate

ROOT = Path(__file__).parents[2]


def blocks(page):
    return re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", page.read_text("utf-8"))


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if blocks(page)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    labels, rate = ("C3", "Cz", "C4", "Oz"), 160
    channels = simulate(count=len(labels), length=96 * rate)
    edfio.Edf(
        [edfio.EdfSignal(x, rate, label=label) for x, label in zip(channels, labels, strict=True)],
        annotations=[edfio.EdfAnnotation(4 * k, 4, f"T{(0, 1, 0, 2)[k % 4]}") for k in range(24)],
    ).write(folder / "recording.edf")
    shutil.copy(folder / "recording.edf", folder / "another.edf")
    days = pd.bdate_range("2020-01-01", periods=600, name="date")
    prices = 100 * np.exp(np.cumsum(simulate(count=3, length=len(days)).T / 100, axis=0))
    pd.DataFrame(prices, days, ["oil", "gold", "wheat"])[::-1].to_csv(folder / "prices.csv")
    (folder / "nightly.toml").write_text('inputs = ["prices.csv"]\nout = "nightly"\nwindow = 250\n')
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    if not any(re.search(r"""out[ =]"?results""", code) for _, code in blocks(page)):
        timearrow.run("recording.edf", "results", window=200, events="T0=rest,T1=task,T2=task")
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            outcome = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert (program, outcome.exit_code) == ("timearrow", 0), f"{line}\n{outcome.output}"
