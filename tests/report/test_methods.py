"""The methods say what was done in the run, and nothing that was not."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import timearrow
from timearrow.analyses.irreversibility.sign_flips import FLIPS
from timearrow.core.wording import rate_in_words
from timearrow.report import methods
from timearrow.report.contents import Contents
from timearrow.simulate import simulate


def text_of(results):
    return " ".join(methods.describe(Contents(timearrow.open_results(results))).paragraphs)


def test_a_default_run(cap):
    text = text_of(cap)
    for words in (
        *("rate was 100 Hz", "No filter was applied", "200 samples long", r"a ($\rest$)"),
        *("dithered", f"{FLIPS:,} sign flips", "Student's t of each feature", "Bonferroni"),
        *("up to (2, 2)", "δ = 0.07", "lags of 1, 2, 4, 8 and 16 samples", "whole trials within"),
    ):
        assert words in text
    assert "Mains hum" not in text


def test_cleaning_and_chosen_scales(run):
    hum = 3 * np.sin(2 * np.pi * 50 * np.arange(6000) / 250)
    table = pd.DataFrame(
        (simulate(count=3, length=6000) + hum * [[1], [2], [3]]).T, columns=["C3", "Cz", "C4"]
    )
    cleaning = {"reference": "average", "band": (1, 30), "resample": 125, "reject": 1e3}
    results = run(table, rate=250, window="4s", scales="1,40ms", lags="2", **cleaning)
    text = text_of(results)
    for words in (
        *("its average", "hum at 50 Hz", "from 3 series", "from 1 to 30 Hz", "rate was 125 Hz"),
        *("exceeded 1000", "4 s long", "1 sample and 40 ms", "lags of 2 samples"),
        "No direction was called",
    ):
        assert words in text
    assert "No filter" not in text


def test_what_a_users_model_was_trained_on(run):
    model = timearrow.train(simulate(count=2, length=4000), window=200, rate=100)
    text = text_of(run(simulate(count=1, length=400), window=200, model=model, analyses="model"))
    assert "on 40 windows of 1 input, at 100 Hz" in text
    assert "general model" not in text


def test_a_study_and_its_references(study, interaction):
    paragraphs, references = methods.describe(Contents(study))
    assert "of 12 subjects" in paragraphs[0]
    assert f"whole subjects ({interaction.table.permutations[0]:,} labellings)" in paragraphs[-1]
    for entry in references:
        assert entry.split(",")[0] in " ".join(paragraphs)
    assert any(entry.startswith("Freedman") for entry in references)


def test_a_released_folder_has_the_methods_of_its_own_version(tmp_path):
    released = Path(__file__).parents[1] / "store/released/format-1"
    text = text_of(shutil.copytree(released, tmp_path / "old"))
    assert "standardised and dithered" in text
    assert "Welch's t" in text
    assert not any(words in text for words in ("trend", "entropy", "HC2", "scored by"))


@pytest.mark.parametrize(
    ("rate", "words"),
    [
        (2048.0, "2,048 Hz"),
        (0.5, "one sample every 2 seconds"),
        (1 / 900, "one sample every 15 minutes"),
        (1 / 604_800, "one sample every 7 days"),
        (1 / (31 * 86_400), "one sample every month"),
        (1 / (365 * 86_400), "one sample every year"),
    ],
)
def test_rates_in_words(rate, words):
    assert rate_in_words(rate) == words
