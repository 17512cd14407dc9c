import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from timearrow import train
from timearrow.analyses.model.calls import model_columns
from timearrow.analyses.model.model import load_model
from timearrow.analyses.model.windows import as_batch
from timearrow.core.errors import InputError, SettingsError
from timearrow.preprocess.settings import PrepareSettings
from timearrow.simulate import simulate

WINDOWS = simulate(count=60, length=200, r=1.5)


@pytest.fixture(scope="module", params=["multiscale", "svm-naive", "svm-rkhs", "svm-rkhs-pca"])
def model(request):
    return train(WINDOWS, method=request.param)


@pytest.fixture(scope="module")
def default_model():
    return train(WINDOWS)


@pytest.fixture(scope="module")
def ragged():
    lengths = [30, 31, 200, 99, 200, 9001, 200, 200, 101, 200, 9001]
    return [simulate(count=1, length=n, seed=seed)[0] for seed, n in enumerate(lengths)]


def test_reversal_negates_the_score_exactly(model, ragged):
    scores = model.score(ragged)
    assert scores.all()
    assert (model.score([x[::-1] for x in ragged]) == -scores).all()


def test_neighbours_change_nothing(model, ragged):
    assert model.score(ragged).tolist() == [model.score([x])[0] for x in ragged]


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_units_change_nothing(model, scale, offset):
    np.testing.assert_allclose(model.score(WINDOWS * scale + offset), model.score(WINDOWS), 1e-3)


def test_only_windows_that_are_ok_get_columns(model):
    x = WINDOWS[0]
    bad = [np.ones(99), np.arange(99.0), x[:3], np.append(x, np.nan), x[:0]]
    columns = model_columns(
        *model.scores_and_log_odds(as_batch([*bad, np.append(x, x[::-1])])), 0.95
    )

    np.testing.assert_array_equal(columns["score_model"], [np.nan] * 5 + [0])
    np.testing.assert_array_equal(columns["probability_model"], [np.nan] * 5 + [0.5])
    assert columns["direction_model"].tolist() == [None] * 5 + ["undecided"]
    assert np.isnan(model.score(bad)).all()
    assert model.score(np.empty((0, 100))).shape == (0,)


def test_a_saved_model_scores_the_same(model, tmp_path):
    model.save(tmp_path / "new" / "model.json")
    loaded = load_model(tmp_path / "new" / "model.json")
    assert loaded.digest == model.digest
    assert (loaded.score(WINDOWS) == model.score(WINDOWS)).all()


def test_scoring_needs_no_scikit_learn(tmp_path):
    train(WINDOWS, tmp_path / "model.json", method="svm-rkhs-pca")
    script = (
        "import sys; sys.modules['sklearn'] = None; import numpy as np;"
        "from timearrow.analyses.model.model import load_model;"
        "load_model('model.json').score(np.random.default_rng(0).random((2, 50)))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def edited(change):
    def damage(content):
        fields = json.loads(content)
        change(fields, fields["model"]["classifier"]["weights"])
        return json.dumps(fields).encode()

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-40], "is damaged"),
        (lambda _: b"", "not a model"),
        (lambda _: b"[" * 100_000, "not a model"),
        (lambda _: b'{"format_version": 1, "settings": {}}', "not a model"),
        (lambda _: pickle.dumps([1.0]), "not a model"),
        (edited(lambda fields, _: fields.update(format_version=99)), "format_version 99"),
        (edited(lambda fields, _: fields["model"].pop("slope")), "model.slope"),
        (edited(lambda _, weights: weights.pop()), "features"),
        (edited(lambda _, weights: weights.insert(0, float("nan"))), "finite"),
        (edited(lambda _, weights: weights.reverse()), "digest"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(default_model, tmp_path, damage, message):
    path = tmp_path / "model.json"
    default_model.save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        load_model(path)


def test_only_a_model_is_replaced(default_model, tmp_path):
    default_model.save(tmp_path / "model.json")
    default_model.save(tmp_path / "model.json")
    (tmp_path / "data.csv").write_text("1\n2\n")
    with pytest.raises(SettingsError, match="did not write it"):
        default_model.save(tmp_path / "data.csv")
    with pytest.raises(SettingsError, match="choose another name"):
        default_model.save(tmp_path)
    with pytest.raises(InputError, match="cannot read"):
        load_model(tmp_path / "absent.json")


def test_other_inputs_than_it_was_trained_for_are_refused(default_model):
    with pytest.raises(SettingsError, match="--transform none"):
        default_model.require_preparation(PrepareSettings(transform="diff"))
    with pytest.raises(InputError, match=r"pass \[x\]"):
        default_model.score(WINDOWS[0])
