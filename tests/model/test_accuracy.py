"""What the methods get right, and whether they say so honestly."""

import numpy as np
import pytest

from jobs.papers.experiment import ORDERS, Setup
from jobs.papers.recordings import cross_validate
from timearrow import score, train
from timearrow.simulate import simulate


def accuracy(process, options, **settings):
    series = simulate(process, count=290, **options)
    return (np.sign(train(series[:90], **settings).score(series[90:])).mean() + 1) / 2


@pytest.mark.parametrize(
    "settings", [{"method": "svm-rkhs"}, {"method": "svm-rkhs-pca", "components": 5}]
)
@pytest.mark.parametrize(("r", "low", "high"), [(0.5, 0.9, 1), (1, 0.4, 0.6), (2, 0.9, 1)])
def test_rkhs_methods_on_the_thesis_arma(settings, r, low, high):
    assert low <= accuracy("arma", {"length": 200, "r": r}, **settings) <= high


def test_multiscale_on_random_ar():
    noises = ("laplace", "cauchy", "student", "uniform")
    cases = [{"noise": noise, "order": p, "seed": p} for noise in noises for p in ORDERS]
    assert np.mean([accuracy("random-ar", case) for case in cases]) >= 0.95


def test_multiscale_makes_far_fewer_errors_than_the_svm_on_recordings(data, tmp_path):
    setup = Setup(tmp_path, recordings=data / "windows.npz")
    multiscale, svm = (
        np.mean([1 - found.value for found in cross_validate(setup, method=method).values()])
        for method in ("multiscale", "svm-rkhs")
    )
    assert multiscale <= 0.6 * svm


def test_probabilities_come_true():
    model = train(simulate(count=1000, length=100, r=1.2))
    probability = model.probability(simulate(count=6000, length=100, r=1.2, seed=1))
    sureness = np.maximum(probability, 1 - probability)
    for band in (sureness < 0.7, (sureness >= 0.7) & (sureness < 0.9), sureness >= 0.9):
        assert (probability[band] > 0.5).mean() == pytest.approx(sureness[band].mean(), abs=0.06)


def test_short_windows_are_not_called_as_boldly_as_those_trained_on():
    model = train(simulate(count=100, r=1.5))
    short = simulate(count=500, length=40, r=1.5)
    calls = score(short, model=model, analyses="model")["direction_model"]
    assert (calls == "backward").mean() <= 0.01


def test_simultaneous_copies_do_not_pass_for_skill(caplog):
    moments = np.tile(np.arange(30), 8)
    noise = np.random.default_rng(0).normal(0, 0.01, (240, 100))
    channels = simulate(count=30, length=100, r=1)[moments] + noise

    assert train(channels).report.accuracy.beats_chance
    model = train(channels, moments=moments)

    assert "no better than chance" in caplog.text
    assert set(score(channels, model=model, analyses="model")["direction_model"]) == {"undecided"}


def test_it_says_when_an_arrow_does_not_carry_to_another_recording(caplog):
    first = simulate("logistic", count=60, length=100, observation_noise=0.1)
    second = simulate("logistic", count=40, length=100, observation_noise=0.1, seed=1)
    recordings = ["a"] * 60 + ["b"] * 40

    alike = train(np.vstack([first, second]), recordings=recordings).report
    assert alike.accuracy_across.value == 1
    unlike = train(np.vstack([first, -second]), recordings=recordings, method="svm-rkhs").report
    assert unlike.accuracy.beats_chance
    assert "On a recording left out, the model is no better than chance" in caplog.text


def test_cross_validation_finds_the_embedding_that_spans_the_lag():
    interleaved = simulate("ar1", count=60 * 4, length=150, noise="exponential")
    windows = interleaved.reshape(60, 4, 150).swapaxes(1, 2).reshape(60, -1)
    model = train(windows, method="svm-rkhs", embedding=(5, 3), c=(0.1, 1))
    assert model.recipe.embedding == 5
    assert model.report.accuracy.value > 0.9
