import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import timearrow
from timearrow.analyses.api import score_table
from timearrow.analyses.settings import ScoreSettings
from timearrow.simulate import LINEAR, REVERSIBLE, simulate

OPPOSITE = {"forward": "backward", "backward": "forward"}


def rows_of(windows):
    offsets = np.cumsum([0, *map(len, windows)])
    return score_table(np.concatenate(windows, dtype=float), offsets, ScoreSettings()).to_pylist()


def mirrored(row):
    swapped = {
        "_".join(OPPOSITE.get(word, word) for word in name.split("_")): value
        for name, value in row.items()
    }
    directions = {k: OPPOSITE.get(v, v) for k, v in row.items() if k.startswith("direction")}
    scores = {name: row[name] and -row[name] for name in ("score", "score_model")}
    forward = row["probability_model"]
    backward = {"probability_model": forward and pytest.approx(1 - forward, abs=1e-15)}
    return swapped | directions | scores | backward


def assert_reversal_mirrors(windows):
    assert rows_of([x[::-1] for x in windows]) == [mirrored(row) for row in rows_of(windows)]


@given(st.sampled_from([*LINEAR, *REVERSIBLE]), st.integers(30, 400), st.integers(0, 999))
def test_reversal_mirrors_every_statistic_exactly(process, length, seed):
    assert_reversal_mirrors(simulate(process, count=3, length=length, seed=seed))


def test_reversal_mirrors_every_series_of_the_mixed_collection(data):
    table = pd.read_parquet(data / "mixed.parquet")
    assert_reversal_mirrors([rows.value.to_numpy() for _, rows in table.groupby("series_id")])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_window_that_equals_its_reversal_has_no_direction(sign):
    half = simulate(count=1, length=200)[0]
    x = 3 + np.r_[half, sign * half[::-1]]
    assert_reversal_mirrors([x])
    result = timearrow.detect(x)
    assert (result.score, result.reason) == (0, "symmetric")
    assert {result.direction_k4, result.direction_mmd, result.direction_hsic} == {"undecided"}


def test_neighbours_and_batch_size_change_nothing():
    generator = np.random.default_rng(0)
    windows = [x[: generator.integers(20, 900)] for x in simulate(count=160, length=900)]
    windows[5][3], windows[9][:] = np.nan, 1.0
    together = rows_of(windows)
    assert rows_of(windows[::-1]) == together[::-1]
    assert [rows_of([x])[0] for x in windows] == together


CHANGES = {
    "tiny": lambda x: x * 1e-12,
    "huge": lambda x: x * 1e12,
    "negated": lambda x: -x,
    "offset": lambda x: x + 1e6 * x.std(axis=1, keepdims=True),
}


def assert_directions_survive_changes(windows):
    before = timearrow.score(windows).direction
    for name, change in CHANGES.items():
        after = timearrow.score(change(windows)).direction
        decided = (before != "undecided") | (after != "undecided")
        assert (before == after).mean() >= 0.98, name
        assert (before == after)[decided].mean() >= 0.98, name


def test_scale_sign_and_offset_leave_directions_alone():
    assert_directions_survive_changes(simulate(count=300, length=200, r=1.5))


def test_scale_sign_and_offset_leave_real_directions_alone(data):
    with np.load(data / "windows.npz") as recordings:
        assert_directions_survive_changes(recordings["biosemi_512hz"])


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_scales_neither_overflow_nor_underflow(scale):
    x = simulate(count=1)[0]
    assert timearrow.detect(x * scale).score == pytest.approx(timearrow.detect(x).score, rel=1e-4)
