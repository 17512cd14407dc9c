import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from timearrow.analyses.model.folds import WindowTimes
from timearrow.analyses.model.report import Accuracy
from timearrow.analyses.model.timing import timing_of_places
from timearrow.analyses.model.train_settings import TrainSettings


@given(st.integers(0, 999), st.integers(1, 4), st.integers(0, 30), st.integers(3, 7))
def test_each_window_is_held_out_once_from_all_that_overlap_it(seed, recordings, span, count):
    generator = np.random.default_rng(seed)
    recording, start = generator.integers(0, [[recordings], [100]], (2, 200))
    timing = WindowTimes(recording, start * 1.0, start * 1.0 + span)
    overlap = (recording[:, None] == recording) & (np.abs(start[:, None] - start) <= span)

    folds = list(timing.folds_by_time(count))

    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(200))
    for training, held_out in folds:
        assert not overlap[np.ix_(training, held_out)].any()
        assert span or len(training) + len(held_out) == 200


def test_recordings_of_one_moment_are_shared_among_the_folds():
    timing = WindowTimes(np.repeat(np.arange(10), 4), np.zeros(40), np.ones(40))
    assert [len(fold.held_out) for fold in timing.folds_by_time(5)] == [8] * 5


def places(**columns):
    unknown = {"time": pd.NaT, "onset": np.nan, "rate": np.nan}
    return pd.DataFrame(unknown | {"length": 101} | columns)


@pytest.mark.parametrize(
    ("frame", "start", "stop"),
    [
        (places(series=["a", "b"], start=0), [0, 1], [0, 1]),
        (places(series=["a", "b"], start=0, onset=3.0, rate=[100, 10]), [3, 3], [4, 13]),
        (places(series="a", start=[0, 50, 100]), [0, 50, 100], [100, 150, 200]),
        (
            places(series="a", start=[0, 50], time=pd.to_datetime([0, 100], unit="s")),
            [0, 100],
            [200, 300],
        ),
    ],
    ids=["unrelated series", "two rates", "no clock", "dates without a rate"],
)
def test_timing_of_places(frame, start, stop):
    timing = timing_of_places([frame], TrainSettings(folds=3))
    assert (timing.start.tolist(), timing.stop.tolist()) == (start, stop)


def test_interval_is_wilsons_for_half_as_many_windows():
    scores = np.repeat([1.0, -1.0], [1600, 400])
    accuracy = Accuracy.of(scores, np.arange(2000))
    expected = binomtest(800, 1000).proportion_ci(method="wilson")
    assert (accuracy.low, accuracy.high) == pytest.approx(expected, abs=1e-4)


def test_copies_of_a_window_do_not_narrow_the_interval():
    scores, moments = np.repeat([1.0, -1.0], [14, 6]), np.arange(20)
    copied = Accuracy.of(np.repeat(scores, 64), np.repeat(moments, 64))
    assert copied.low == pytest.approx(Accuracy.of(scores, moments).low)
