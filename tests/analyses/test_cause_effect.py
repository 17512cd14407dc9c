from collections import Counter

import numpy as np
import pytest
from scipy.stats import linregress

from timearrow import cause_effect
from timearrow.analyses.direction.independence import hsic_test
from timearrow.core.errors import InputError, SettingsError

X, NOISE = np.random.default_rng(0).uniform(-1, 1, (2, 400))


def directions(law, effect):
    draw = getattr(np.random.default_rng(1), law)
    pairs = (draw(size=(2, 500)) for _ in range(100))
    return Counter(cause_effect(x, effect(x, noise)).direction for x, noise in pairs)


@pytest.mark.parametrize("law", ["uniform", "laplace", "exponential", "standard_cauchy"])
def test_non_gaussian_pairs_show_their_direction(law):
    calls = directions(law, lambda x, noise: noise - x)
    assert calls["x->y"] >= 85
    assert calls["y->x"] == 0


@pytest.mark.parametrize(
    ("law", "effect"),
    [("normal", np.add), ("laplace", lambda _, noise: noise), ("normal", lambda x, e: x**3 + e)],
    ids=["gaussian", "independent", "nonlinear"],
)
def test_other_pairs_are_undecided(law, effect):
    assert directions(law, effect)["undecided"] >= 97


def test_p_values_are_those_of_least_squares_residuals():
    y = 2 * X + NOISE
    fit = linregress(X, y)
    expected = hsic_test(X, y - fit.slope * X).p_value
    assert cause_effect(X, y).p_x_causes_y == pytest.approx(expected, rel=1e-3)


def test_swapping_mirrors_and_units_change_nothing():
    ahead, behind = cause_effect(X, X + NOISE), cause_effect(X + NOISE, X)
    assert (ahead.direction, behind.direction) == ("x->y", "y->x")
    assert ahead.p_x_causes_y == behind.p_y_causes_x
    assert cause_effect(1e-200 * X, 1e200 * (5 - X - NOISE)).direction == "x->y"


@pytest.mark.parametrize(("y", "reason"), [(0 * X, "constant"), (3 - X, "deterministic")])
def test_pairs_without_noise(y, reason):
    result = cause_effect(X, y)
    assert (result.direction, result.reason) == ("undecided", reason)


@pytest.mark.parametrize(
    ("y", "message"),
    [(X[1:], "399"), (X[:5], "30 to"), (np.append(X[1:], np.nan), "NaN"), (["a"] * 400, "real")],
)
def test_bad_input(y, message):
    with pytest.raises(InputError, match=message):
        cause_effect(X, y)


def test_bad_alpha():
    with pytest.raises(SettingsError, match="alpha"):
        cause_effect(X, NOISE, alpha=2)
