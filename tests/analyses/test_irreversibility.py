import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import timearrow
from jobs.studies import irreversibility as study
from timearrow.analyses.irreversibility import effect, sign_flips
from timearrow.analyses.irreversibility.features import odd_features
from timearrow.analyses.irreversibility.settings import FEATURES, SCALES
from timearrow.analyses.screening import screen
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.batch import Batch
from timearrow.simulate import simulate

WEIGHTS = np.outer(1 / np.array(SCALES), np.ones(len(FEATURES)))
WEIGHTS /= WEIGHTS.sum()
POINTS = np.ones((1, BLOCKS))


def random_sums(seed, shift=0.0):
    return np.random.default_rng(seed).normal(shift, 1, (1, len(SCALES), len(FEATURES), BLOCKS))


def blocks_of(sums):
    weights = sign_flips.scale_weights(np.array([SCALES]))
    return sign_flips.BlockSums(sums, POINTS, weights)


def features_of(x):
    canonical, _, orientations = screen(Batch(x.copy(), np.array([0, len(x)])))
    return odd_features(canonical, orientations)


def all_flips():
    halves = product(sign_flips.HALF_FLIPS, repeat=2)
    return np.array([[*early, 1, *late[::-1]] for early, late in halves])


def test_the_flips_are_a_group_that_reversal_keeps():
    flips = all_flips()
    members = set(map(tuple, flips))
    assert len(members) == sign_flips.FLIPS
    assert members == set(map(tuple, flips[:, ::-1])) == set(map(tuple, flips * flips[123]))


@given(st.integers(0, 1000))
def test_the_statistics_match_the_plain_formula(seed):
    (sums,) = random_sums(seed)
    z = sums @ all_flips().T / np.sqrt((sums**2).sum(axis=-1, keepdims=True))
    alone = np.cosh(2 * z).mean(axis=1)
    tests = np.vstack([WEIGHTS.sum(axis=1) @ alone, alone])
    statistics = np.empty((1, sign_flips.FLIPS))
    (p_values,) = sign_flips.flip_signs(blocks_of(sums[None]), statistics)
    assert statistics[0] == pytest.approx(tests[0], 1e-5)
    assert p_values == pytest.approx((tests >= tests[:, :1]).mean(axis=1), abs=2 / sign_flips.FLIPS)


def test_the_tail_is_scipys_t_test_with_bonferroni():
    sums = random_sums(0, shift=1.5)
    tails = stats.ttest_1samp(sums[0], 0, axis=-1).pvalue
    expected = [(tails / WEIGHTS).min(), *len(FEATURES) * tails.min(axis=1)]
    assert sign_flips.flip_signs(blocks_of(sums))[0] == pytest.approx(expected, rel=1e-9, abs=0)
    assert max(expected) < 1e-5


@pytest.mark.parametrize(
    ("windows", "gap", "ends"), [(1, 4, 4), (2, 7, 2), (4, 6, 1), (21, 1, 1), (500, 1, 1)]
)
def test_the_effect_size_and_its_jackknife_match_the_plain_formula(windows, gap, ends):
    sums = random_sums(1, shift=0.5)

    def plain(blocks):
        pairs = [(i, j) for i in blocks for j in blocks if j - i > gap]
        pairs = [(i, j) for i, j in pairs if i >= ends or j < BLOCKS - ends]
        return np.mean([np.sum(WEIGHTS * sums[0, ..., i] * sums[0, ..., j]) for i, j in pairs])

    whole = plain(range(BLOCKS))
    without = np.array([plain(np.delete(np.arange(BLOCKS), block)) for block in range(BLOCKS)])
    error = np.sqrt((BLOCKS - 1) * np.mean((without - whole) ** 2))
    products = effect.block_products(blocks_of(sums), np.array([1 / windows]))
    found = effect.effect_columns(products[:, sign_flips.TOGETHER])
    assert found["irreversibility"] == pytest.approx(whole)
    assert found["irreversibility_high"] == pytest.approx(whole + stats.t.ppf(0.975, 20) * error)


def test_the_step_features_match_the_plain_formula():
    x = stats.zscore(simulate("bilinear", count=1, length=500)[0])

    def bounded(values):
        return values / np.hypot(values, 1.5 * np.abs(values).mean())

    steps, level = bounded(np.diff(x)), bounded(x)
    into, onward, here = steps[:-1], steps[1:], level[1:-1]
    growth = onward**2 - into**2
    weights = [into * onward, here, here**2 - np.mean(level**2)]
    terms = np.array([into * onward * (into + onward), *(growth * weight for weight in weights)])
    sums, spreads = features_of(x)
    assert spreads[0, 0, :4] == pytest.approx(np.sqrt(np.mean(terms**2, axis=1)), rel=1e-2)
    assert sums[0, 0, :4].sum(axis=1) * spreads[0, 0, :4] == pytest.approx(terms.sum(axis=1), 0.02)


@given(st.integers(30, 900), st.sampled_from(["arma", "logistic", "rounded-ar"]))
def test_reversal_negates_the_features_and_reverses_their_blocks(length, process):
    x = simulate(process, count=1, length=length, seed=length)[0]
    sums = features_of(x).sums
    assert sums.any()
    assert np.array_equal(features_of(x[::-1]).sums, -sums[..., ::-1])


def test_units_and_sign_change_nothing():
    windows = simulate("rounded-ar", count=50, length=200)
    assert study.p_values(3 - 1e-5 * windows) == pytest.approx(study.p_values(windows), abs=2e-3)


def test_a_palindrome_is_reversible():
    x = simulate("logistic", count=1, length=200)[0]
    result = timearrow.detect(np.concatenate([x, x[::-1]]))
    assert (result.p_irreversible, result.irreversibility) == (1, 0)


def test_a_run_of_this_test_alone_never_loads_the_arma_kernels(tmp_path):
    program = f"""
import sys, numpy, timearrow
x = numpy.random.default_rng(0).random((2, 500))
timearrow.run(x, {str(tmp_path)!r}, analyses="irreversibility", scheduler="synchronous")
print(*sys.modules)"""
    modules = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "timearrow.kernels.irreversibility" in modules
    assert "timearrow.kernels.arma" not in modules


def test_size():
    rates = study.size(600, (30, 100, 500))
    assert rates.max(axis=None) <= 7
    assert rates.mean(axis=None) >= 2


def test_power():
    rates = study.power(100, (500,))[500]
    assert rates.drop(["arma r=1.5", "threshold-ar", "bilinear"]).min() >= 95
    assert rates["arma r=1.5"] >= 90
    assert rates["threshold-ar"] >= 80
