import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import timearrow
from tests.analyses import dense

SAMPLES = {
    "gaussian": lambda generator, m: generator.standard_normal(m),
    "cauchy": lambda generator, m: generator.standard_cauchy(m),
    "mostly_ties": lambda generator, m: np.r_[1, 0, generator.poisson(0.2, m - 2)],
    "one_spike": lambda generator, m: np.r_[1.0, np.zeros(m - 1)],
    "rounded": lambda generator, m: np.r_[9, np.round(3 * generator.standard_normal(m - 1))] / 10,
    "far_clusters": lambda generator, m: (
        generator.standard_normal(m) + 1e7 * (np.arange(m) % 5 == 0)
    ),
    "vectors": lambda generator, m: generator.standard_normal((m, 3)),
}


@pytest.mark.parametrize("kind", SAMPLES)
@given(other=st.sampled_from(list(SAMPLES)), m=st.integers(6, 300), seed=st.integers(0, 999))
def test_it_matches_the_dense_formula(kind, other, m, seed):
    generator = np.random.default_rng(seed)
    x, y = SAMPLES[kind](generator, m), SAMPLES[other](generator, m)
    result = timearrow.hsic_test(x, y)
    statistic, p_value = dense.hsic(x, y)
    assert result.statistic == pytest.approx(statistic, rel=1e-3, abs=1e-9)
    assert result.p_value == pytest.approx(p_value, rel=1e-3, abs=1e-12)


@pytest.mark.parametrize("kind", ["gaussian", "cauchy", "rounded", "one_spike"])
def test_it_matches_on_many_pairs(kind):
    generator = np.random.default_rng(0)
    x, y = SAMPLES[kind](generator, 2100), generator.standard_normal(2100)
    result = timearrow.hsic_test(x, y)
    assert (result.statistic, result.p_value) == pytest.approx(dense.hsic(x, y), rel=1e-3)


@pytest.mark.parametrize("method", ["gamma", "permutation"])
def test_it_holds_its_size_and_sees_uncorrelated_dependence(method):
    samples = np.random.default_rng(1).standard_normal((400, 2, 60))
    p_values = [timearrow.hsic_test(x, y, method, permutations=99).p_value for x, y in samples]
    assert 0.025 < np.mean(np.array(p_values) <= 0.05) < 0.08
    x, noise = samples[0]
    assert timearrow.hsic_test(x, x**2 + 0.1 * noise, method).p_value <= 0.001


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_scale_changes_nothing(scale):
    x, y = np.random.default_rng(2).standard_normal((2, 80))
    expected = timearrow.hsic_test(x, y).p_value
    assert timearrow.hsic_test(x * scale, y).p_value == pytest.approx(expected, rel=1e-4)


def test_a_constant_is_independent_of_everything():
    result = timearrow.hsic_test(np.ones(50), np.arange(50))
    assert (result.statistic, result.p_value) == (0, 1)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.arange(9), {}, "x has 9 rows but y has 10"),
        (np.arange(3), {}, "takes 6 to"),
        (np.r_[np.nan, np.arange(9)], {}, "NaN"),
        (np.arange(10), {"method": "exact"}, "'gamma' or 'permutation'"),
    ],
)
def test_bad_input_is_refused(x, options, message):
    with pytest.raises(timearrow.TimearrowError, match=message):
        timearrow.hsic_test(x, np.arange(10), **options)
