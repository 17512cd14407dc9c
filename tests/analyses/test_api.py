import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import timearrow
from timearrow.simulate import simulate

WINDOWS = simulate(count=3, length=300)


def test_detect_and_score_agree_on_every_column():
    result, frame = timearrow.detect(WINDOWS[1]), timearrow.score(WINDOWS)
    assert list(frame) == list(vars(result))
    for name, value in vars(result).items():
        cell = frame[name][1]
        assert pd.isna(cell) if value is None else np.array_equal(cell, value), name
    assert type(result.ar_order) is int


def test_a_result_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        timearrow.detect(WINDOWS[0]).score = 0


def test_any_array_like_will_do_and_is_left_unchanged():
    x = WINDOWS[0].copy()
    x.flags.writeable = False
    expected = timearrow.detect(x)
    for same in (list(x), pd.Series(x), pd.Series(x, dtype="Float64"), np.repeat(x, 2)[::2]):
        assert timearrow.detect(same) == expected
    frame = timearrow.score(pd.DataFrame(np.asfortranarray(WINDOWS), index=list("abc")))
    assert frame.score["a"] == expected.score


@pytest.mark.parametrize("scale", [1, 1e-12, 1e9])
def test_statsmodels_finds_the_same_likelihood_in_any_unit(scale):
    x = scale * (WINDOWS[0] + 5)
    result, mean, spread = timearrow.detect(x), x.mean(), x.std()
    x[:] = 0
    fit = pickle.loads(pickle.dumps(result)).to_statsmodels()
    assert fit.params.tolist() == [mean, *result.ar, *result.ma]
    assert fit.llf + len(x) * np.log(spread) == pytest.approx(result.log_likelihood, abs=1e-4)
    assert fit.forecast(400)[-1] == pytest.approx(mean, rel=1e-3, abs=0)


def test_forecasts_go_on_from_a_series_dates():
    days = pd.date_range("2020-01-01", periods=301)
    fit = timearrow.detect(pd.Series(WINDOWS[0], days[:-1]), max_order=(0, 0)).to_statsmodels()
    assert fit.forecast().to_dict() == {days[-1]: pytest.approx(WINDOWS[0].mean())}


def test_alpha_sets_the_evidence_that_a_direction_needs():
    result = timearrow.detect(WINDOWS[0])
    assert (result.direction, result.reason) == ("forward", None)
    strict = timearrow.detect(WINDOWS[0], alpha=result.p_direction / 2)
    assert (strict.direction, strict.reason) == ("undecided", "weak_evidence")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: timearrow.detect(WINDOWS), "Use score"),
        (lambda: timearrow.detect(1.0), "one series"),
        (lambda: timearrow.detect(np.ones(50)).to_statsmodels(), "every value is the same"),
        (lambda: timearrow.detect(WINDOWS[0], analyses="model").to_statsmodels(), "direction"),
        (lambda: timearrow.score(WINDOWS[0]), "Use detect"),
        (lambda: timearrow.score([[1, 2], [3]]), "regular array"),
        (lambda: timearrow.detect(["a"] * 40), "real numbers"),
        (lambda: timearrow.detect(WINDOWS[0] * 1j), "real numbers"),
        (lambda: timearrow.detect(np.zeros(1_000_001)), "limit is 1,000,000"),
        (lambda: timearrow.detect(WINDOWS[0], max_order=(11, 0)), "max_order.*10"),
        (lambda: timearrow.detect(WINDOWS[0], alhpa=0.1), "did you mean 'alpha'"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(timearrow.TimearrowError, match=message):
        call()
