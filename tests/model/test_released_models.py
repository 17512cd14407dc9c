"""A stored model holds only weights, so the features that they multiply must never drift."""

from pathlib import Path

import pytest

import timearrow
from timearrow.simulate import simulate

# What each file of format_version 1 scored when it was written.
SCORES = {
    "multiscale": [12.65827, 13.03317],
    "svm-rkhs": [6.09781, 5.01828],
    "svm-rkhs-pca": [1.59563, 3.83033],
    "svm-naive": [0.53594, -0.38775],
}


@pytest.mark.parametrize("method", SCORES)
def test_a_released_model_still_gives_its_scores(method):
    model = timearrow.load_model(Path(__file__).parent / "released" / f"{method}.json")
    assert model.rates == ()
    scores = model.score(simulate(count=2, length=600, seed=5))
    assert scores == pytest.approx(SCORES[method], abs=1e-3)
