"""Small versions of jobs/studies/direction.py."""

import numpy as np
import pytest

import timearrow
from jobs.studies import direction as study
from timearrow.analyses.direction.analysis import WHY_UNDECIDED
from timearrow.simulate import simulate


def test_power_on_the_thesis_grid():
    calls = study.grid(count=100).mean()
    assert calls["direction forward"] >= 70
    assert calls["direction backward"] <= 0.2


def test_reversible_processes_are_rarely_decided():
    assert study.reversible(count=500, lengths=(30, 100)).max(axis=None) <= 1


def test_nonlinear_processes_are_rarely_called_backward():
    assert study.misleading(count=100, lengths=(500,)).max(axis=None) <= 2


def test_real_windows_are_rarely_called_backward(data):
    with np.load(data / "windows.npz") as recordings:
        windows = np.concatenate(list(recordings.values()))
    assert study.calls(windows)["direction backward"] <= 0.5


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"process": "iid-student"}, "white_noise"),
        ({"process": "gaussian-arma"}, "weak_evidence"),
        ({"process": "lozi"}, "nonlinear"),
        ({"process": "shift"}, "nonlinear"),
        ({"process": "random-walk", "noise": "exponential", "length": 100}, "near_symmetric"),
    ],
)
def test_an_undecided_window_says_why(options, reason):
    reasons = set(timearrow.score(simulate(count=100, **options)).reason.dropna())
    assert reason in reasons <= set(WHY_UNDECIDED)


def test_rounding_is_not_taken_for_noise():
    scores = timearrow.score(simulate("rounded-sine", count=100), alpha=0.5)
    assert "coarse" in set(scores.reason)
    assert set(scores.direction) == {"undecided"}
