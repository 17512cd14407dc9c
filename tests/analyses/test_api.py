import dataclasses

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
