from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from jobs.studies.comparing import Design, rejected
from timearrow.comparing.permutation import permutation_test
from timearrow.comparing.regression import LinearModel, estimate

OPTIONS = {"permutations": 999, "seed": 0}


def groups(levels, strata=None, covariates=None):
    levels = np.asarray(levels, int)
    covariates = np.empty((len(levels), 0)) if covariates is None else covariates
    return LinearModel.of_levels(levels, covariates, 0 * levels if strata is None else strata)


def deviate(t, freedom):
    return np.sqrt(freedom * np.log1p(t**2 / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)


def welch(a, b, axis=0):
    test = stats.ttest_ind(a, b, axis=axis, equal_var=False)
    return deviate(test.statistic, test.df)


def test_the_deviate_is_about_as_rare_as_its_t():
    t, freedom = np.meshgrid([1, 2, 3, 5], [4, 10, 50])
    assert deviate(t, freedom) == pytest.approx(stats.norm.isf(stats.t.sf(t, freedom)), rel=0.01)


def test_two_samples_match_scipy_and_plain_step_down():
    values, in_first = np.random.default_rng(0).normal(size=(10, 4)), np.arange(10) < 4
    values[in_first] += [3, 0, 1.5, 0.5]
    found = permutation_test(groups(~in_first), values, **OPTIONS)
    a, b = values[in_first], values[~in_first]
    expected = stats.ttest_ind(a, b, equal_var=False)
    assert found.labellings == 210
    assert np.array(found.estimates) == pytest.approx(
        np.array([a.mean(0) - b.mean(0), *expected.confidence_interval(), *expected])
    )
    assert found.p_value == pytest.approx(
        stats.permutation_test((a, b), welch, alternative="greater").pvalue
    )

    choices = map(list, combinations(range(10), 4))
    null = np.array([welch(values[rows], np.delete(values, rows, axis=0)) for rows in choices])
    order, so_far = list(np.argsort(-null[0])), 0
    for rank, variable in enumerate(order):
        so_far = max(so_far, np.mean(null[:, order[rank:]].max(axis=1) >= null[0, variable]))
        assert found.p_adjusted[variable] == pytest.approx(so_far)


def test_families_are_corrected_apart():
    values, model = np.random.default_rng(4).normal(size=(12, 6)), groups(np.arange(12) % 2)
    together = permutation_test(model, values, families=np.arange(6) % 2, **OPTIONS)
    for family in (0, 1):
        alone = permutation_test(model, values[:, family::2], **OPTIONS)
        assert together.p_adjusted[family::2].tolist() == alone.p_adjusted.tolist()


def test_pairs_match_scipy():
    generator = np.random.default_rng(1)
    a, b = generator.normal([[0.8], [0]], 1, (2, 8)) + generator.normal(0, 50, 8)
    model = groups(np.arange(16) >= 8, np.tile(np.arange(8), 2))
    found = permutation_test(model, np.concatenate([a, b])[:, None], **OPTIONS)
    expected = stats.ttest_rel(a, b)
    assert np.ravel(found.estimates) == pytest.approx(
        [np.mean(a - b), *expected.confidence_interval(), *expected]
    )
    assert found.p_value == pytest.approx(
        stats.permutation_test((a - b,), np.mean, permutation_type="samples").pvalue
    )


@pytest.mark.parametrize("strata", [1, 4])
def test_covariates_and_gaps_match_statsmodels(strata):
    generator = np.random.default_rng(5)
    table = pd.DataFrame(generator.normal(size=(40, 4)), columns=["y", "gappy", "age", "dose"])
    table = table.assign(a=1.0 * (np.arange(40) % 3 == 0), stratum=np.arange(40) % strata)
    table.loc[::7, "gappy"] = np.nan
    model = groups(1 - table["a"], table["stratum"].to_numpy(), table[["age", "dose"]].to_numpy())
    found, _ = estimate(model, table[["y", "gappy"]].to_numpy())
    for variable, name in enumerate(["y", "gappy"]):
        fit = smf.ols(f"{name} ~ a + age + dose + C(stratum)", table).fit(cov_type="HC2")
        assert found.difference[variable] == pytest.approx(fit.params["a"])
        assert found.t[variable] == pytest.approx(fit.tvalues["a"])


def test_a_slope_with_a_covariate_is_freedman_and_lane_by_refitting():
    y, x, age = np.random.default_rng(6).normal(size=(3, 6))
    reduced, full = np.column_stack([np.ones(6), age]), np.column_stack([x, np.ones(6), age])
    fitted = reduced @ np.linalg.lstsq(reduced, y)[0]
    inverse = np.linalg.pinv(full)
    left = np.eye(6) - full @ inverse

    def size(values):
        variance = inverse[0] ** 2 @ ((left @ values) ** 2 / np.diag(left))
        return abs(inverse[0] @ values) / np.sqrt(variance)

    null = np.array([size(fitted + (y - fitted)[list(each)]) for each in permutations(range(6))])
    found = permutation_test(
        LinearModel(x[:, None], age[:, None], np.zeros(6, int)), y[:, None], **OPTIONS
    )
    assert (found.labellings, abs(found.estimates.t[0])) == (720, pytest.approx(null[0]))
    assert found.p_value[0] == pytest.approx(np.mean(null >= null[0] * (1 - 1e-9)))


def test_three_groups_are_tested_by_their_largest_difference():
    levels = np.repeat([0, 1, 2], [3, 3, 2])
    values = np.random.default_rng(7).normal(levels)
    orders = np.array(sorted(set(permutations(levels))))
    parts = [np.array([values[order == level] for order in orders]) for level in range(3)]
    null = np.max([welch(a, b, axis=1) for a, b in combinations(parts, 2)], axis=0)
    found = permutation_test(groups(levels), values[:, None], **OPTIONS)
    assert (found.labellings, found.p_value[0]) == (560, pytest.approx(np.mean(null >= null[0])))


def test_drawn_labellings_hold_the_family_error_despite_gaps_and_unequal_spread():
    generator = np.random.default_rng(2)
    in_first, strata, studies = np.arange(60) % 3 == 0, np.arange(60) // 30, 40
    model, families = groups(~in_first, strata), np.arange(studies).repeat(8)

    def any_found(seed):
        values = generator.normal(size=(60, studies, 8)) + generator.normal(size=(60, studies, 1))
        values = values * (1 + in_first[:, None, None]) + 9 * strata[:, None, None]
        values = np.where(generator.random((60, 1, 8)) < 0.1, np.nan, values).reshape(60, -1)
        found = permutation_test(model, values, permutations=99, seed=seed, families=families)
        return found.p_adjusted.reshape(studies, 8).min(axis=1) <= 0.05

    assert 0.02 <= np.mean([any_found(seed) for seed in range(40)]) <= 0.08


def test_a_small_noisy_group_is_not_found_too_often():
    values = np.random.default_rng(9).normal(size=(30, 4000))
    values[6:] /= 30
    assert 3 <= rejected(values, "score", Design(6, 24)) <= 5.7


def test_a_variable_that_one_group_lacks_is_not_tested():
    values, in_first = np.random.default_rng(3).normal(size=(8, 3)), np.arange(8) < 4
    values[in_first, 0], values[:, 2] = np.nan, 1
    found = permutation_test(groups(~in_first), values, **OPTIONS)
    assert np.isnan(found.p_adjusted).tolist() == [True, False, False]
    assert found.p_value[2] == 1


def test_one_case_against_a_group_takes_the_group_s_variance():
    values = np.append(9, np.random.default_rng(8).normal(size=24))
    found = permutation_test(groups(np.arange(25) > 0), values[:, None], **OPTIONS)
    assert found.estimates.t == pytest.approx(stats.ttest_ind(values[:1], values[1:]).statistic)
    assert found.p_value[0] == 1 / 25
