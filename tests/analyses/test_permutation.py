from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from timearrow.comparing.permutation import permutation_test

OPTIONS = {"permutations": 999, "seed": 0}


def welch(a, b, axis=0):
    return np.abs(stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic)


def test_two_samples_match_scipy_and_plain_step_down():
    values, in_first = np.random.default_rng(0).normal(size=(10, 4)), np.arange(10) < 4
    values[in_first] += [3, 0, 1.5, 0.5]
    found = permutation_test(values, in_first, np.zeros(10, int), **OPTIONS)
    a, b = values[in_first], values[~in_first]
    expected = stats.permutation_test((a, b), welch, alternative="greater")
    assert found.labellings == 210
    assert found.difference == pytest.approx(a.mean(axis=0) - b.mean(axis=0))
    assert found.t == pytest.approx(stats.ttest_ind(a, b, equal_var=False).statistic)
    assert found.p_value == pytest.approx(expected.pvalue)

    groups = map(list, combinations(range(10), 4))
    null = np.array([welch(values[rows], np.delete(values, rows, axis=0)) for rows in groups])
    order, so_far = list(np.argsort(-null[0])), 0
    for rank, variable in enumerate(order):
        so_far = max(so_far, np.mean(null[:, order[rank:]].max(axis=1) >= null[0, variable]))
        assert found.p_adjusted[variable] == pytest.approx(so_far)


def test_pairs_match_scipy():
    generator = np.random.default_rng(1)
    a, b = generator.normal([[0.8], [0]], 1, (2, 8)) + generator.normal(0, 50, 8)
    values, strata = np.concatenate([a, b])[:, None], np.tile(np.arange(8), 2)
    found = permutation_test(values, np.arange(16) < 8, strata, **OPTIONS)
    expected = stats.permutation_test((a - b,), np.mean, permutation_type="samples")
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.difference == pytest.approx(np.mean(a - b))


def test_drawn_labellings_hold_the_family_error_despite_gaps_and_unequal_spread():
    generator = np.random.default_rng(2)
    in_first, strata = np.arange(60) % 3 == 0, np.arange(60) // 30

    def any_found(seed):
        values = generator.normal(size=(60, 8)) + generator.normal(size=(60, 1))
        values = values * (1 + in_first[:, None]) + 9 * strata[:, None]
        values[generator.random(values.shape) < 0.1] = np.nan
        found = permutation_test(values, in_first, strata, permutations=99, seed=seed)
        return found.p_adjusted.min() <= 0.05

    assert 0.02 <= np.mean([any_found(seed) for seed in range(500)]) <= 0.08


def test_a_variable_that_one_group_lacks_is_not_tested():
    values, in_first = np.random.default_rng(3).normal(size=(8, 3)), np.arange(8) < 4
    values[in_first, 0], values[:, 2] = np.nan, 1
    found = permutation_test(values, in_first, np.zeros(8, int), **OPTIONS)
    assert np.isnan(found.p_adjusted).tolist() == [True, False, False]
    assert found.p_value[2] == 1
