import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import timearrow
from timearrow.cli import main
from timearrow.simulate import simulate

COLUMNS = ["score_model", "probability_model", "direction_model"]
NEW = simulate(count=20, length=200, seed=2)


@pytest.fixture(scope="module")
def model():
    return timearrow.train(simulate(count=80, length=200, seed=1))


def test_run_score_and_detect_give_the_models_own_scores(model, tmp_path):
    model.save(tmp_path / "model.json")
    results = timearrow.run(NEW, tmp_path / "out", model=tmp_path / "model.json")
    windows = results.windows.sort_values("series", key=lambda names: names.astype(int))
    expected = model.score(NEW)
    assert np.array_equal(windows.score_model, expected)
    assert (windows.direction_model == "forward").mean() > 0.9
    assert np.array_equal(timearrow.score(NEW[:, ::-1], model=model).score_model, -expected)
    assert timearrow.detect(NEW[3], model=model).score_model == expected[3]


def test_the_columns_are_null_without_a_model_or_scores(model):
    assert timearrow.score(NEW, model="none")[COLUMNS].isna().all(axis=None)
    assert timearrow.score(np.ones((2, 200)), model=model)[COLUMNS].isna().all(axis=None)


def test_a_folder_holds_one_models_scores(model, tmp_path):
    timearrow.run(NEW, tmp_path, model=model)
    assert timearrow.run(NEW, tmp_path, model=model).run_file.progress.windows_kept == len(NEW)
    with pytest.raises(timearrow.TimearrowError, match=r"--model was .multiscale"):
        timearrow.run(NEW, tmp_path, model=timearrow.train(NEW))


def test_the_summary_counts_the_models_calls(model, tmp_path):
    clear = NEW[timearrow.score(NEW, model=model).direction_model == "forward"]
    palindrome = NEW[0] + NEW[0, ::-1]
    np.save(tmp_path / "x.npy", [*clear[:5], *clear[:3, ::-1], palindrome, np.ones(200)])
    model.save(tmp_path / "model.json")

    def summary(out, *options):
        arguments = ["run", tmp_path / "x.npy", "--out", tmp_path / out, *options]
        return CliRunner().invoke(main, list(map(str, arguments))).stderr

    calls = "It calls 5 of 9 series forward and 3 backward."
    assert calls in summary("with", "--model", tmp_path / "model.json")
    plain = summary("without", "--model", "none")
    assert "holds 10 windows" in plain
    assert "It calls" not in plain


def test_a_model_that_does_not_fit_is_refused(model, tmp_path):
    (tmp_path / "other.json").write_text("{}")
    for options, message in [
        ({"model": tmp_path / "other.json"}, "not a model"),
        ({"model": 3}, "give a model file"),
        ({"model": model, "transform": "diff"}, "trained with --transform none"),
    ]:
        with pytest.raises(timearrow.TimearrowError, match=message):
            timearrow.run(NEW, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def timed_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    timearrow.train(simulate(count=2, length=4000), path, window=200, rate=160)
    return path


def test_a_model_keeps_the_rates_that_are_known(model, timed_model):
    def timed(rate, x):
        return pd.DataFrame({"time_s": np.arange(len(x)) / rate, "x": x})

    series = simulate(count=4, length=2000)
    inputs = [*map(timed, (250, 100, 100.5), series), series[3]]
    assert timearrow.train(inputs, window=200).rates == pytest.approx((100, 250))
    assert timearrow.load_model(timed_model).rates == (160,)
    assert model.rates == ()


@pytest.mark.parametrize(("rate", "differs"), [(256, True), (161, False), (None, False)])
def test_another_rate_than_the_models_is_pointed_out(timed_model, tmp_path, rate, differs):
    np.save(tmp_path / "new.npy", NEW[:2])
    results = timearrow.run(tmp_path / "new.npy", tmp_path / "out", model=timed_model, rate=rate)
    status = CliRunner().invoke(main, ["status", str(tmp_path / "out")]).stdout
    for text in (str(results), status):
        assert ("trained at" in text) == differs
        assert ("trained at 160 Hz, but has scored series at 256 Hz in new.npy" in text) == differs


def test_a_models_rates_are_not_named_as_an_option(model, timed_model, tmp_path):
    timearrow.run(NEW[:2], tmp_path, model=model)
    with pytest.raises(timearrow.TimearrowError, match=r"settings: --model was [^;]*Use another"):
        timearrow.run(NEW[:2], tmp_path, model=timed_model, mains=model.mains)


CLEANED = {"window": 200, "rate": 200, "band": (1, 40), "resample": 100}


@pytest.fixture(scope="module")
def cleaned_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    timearrow.train(simulate(count=2, length=6000), path, **CLEANED)
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"band": None}, "with --band 1 40, but this run has no --band;"),
        ({"resample": 125}, "with --resample 100, but this run has --resample 125;"),
        ({"envelope": True}, "with no --envelope, but this run has --envelope;"),
        ({"reference": "average"}, "with no --reference, but this run has --reference average;"),
    ],
)
def test_other_cleaning_than_in_training_is_refused(cleaned_model, tmp_path, change, message):
    with pytest.raises(timearrow.TimearrowError, match=message):
        timearrow.run(NEW, tmp_path, model=cleaned_model, **CLEANED | change)


def test_the_same_cleaning_is_accepted_and_pooled(cleaned_model, tmp_path):
    x = simulate(count=2, length=2000, seed=4)
    results = timearrow.run(x, tmp_path, model=cleaned_model, **CLEANED)
    assert results.settings["mains"] == "auto"
    means = results.windows.groupby("series").score_model.mean()
    assert results.series.score_model.tolist() == pytest.approx(means.tolist(), abs=1e-5)
    assert results.sources.score_model[0] == pytest.approx(means.mean(), abs=1e-5)


def test_a_model_that_learnt_with_hum_scores_with_it_unless_told_otherwise(model, tmp_path):
    x = simulate(count=1, length=5000)[0]
    x += 3 * x.std() * np.sin(2 * np.pi * 50 * np.arange(5000) / 250)
    options = {"model": model, "window": 200, "rate": 250}
    kept = timearrow.run([x], tmp_path / "kept", **options)
    assert np.array_equal(kept.windows.score_model, model.score(x.reshape(-1, 200)))
    assert "Mains hum was left in, as it was in the model's training" in str(kept)
    removed = timearrow.run([x], tmp_path / "removed", mains="auto", **options)
    assert "trained with --mains keep, but this run has --mains auto" in str(removed)
