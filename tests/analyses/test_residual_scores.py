import numpy as np
import pytest
from scipy import stats
from statsmodels.tsa.innovations.arma_innovations import arma_innovations

import timearrow
from tests.analyses import dense
from timearrow.analyses.direction.rules import thesis_rule
from timearrow.simulate import simulate


def both_ways(x, result):
    """Each direction's name, series and standardised residuals, by statsmodels."""
    x = dense.standardised(x)
    for name, series in (("forward", x), ("backward", x[::-1].copy())):
        residuals, _ = arma_innovations(series, result.ar, result.ma, normalize=True)
        yield name, series, dense.standardised(residuals)


@pytest.mark.parametrize("noise", ["power", "gaussian", "uniform", "cauchy", "exponential"])
@pytest.mark.parametrize("length", [30, 101, 500])
def test_every_score_matches_its_reference(noise, length):
    x = simulate(count=1, length=length, noise=noise, seed=length)[0]
    result = timearrow.detect(x)
    for name, series, residuals in both_ways(x, result):
        hsic, hsic_p = dense.hsic(residuals[1:], series[:-1])
        expected = {
            "hsic": hsic,
            "hsic_p": hsic_p,
            "jb_p": stats.jarque_bera(residuals).pvalue,
            "k4": stats.kstat(residuals, 4),
            "mmd": dense.mmd(residuals),
        }
        found = {key: getattr(result, f"{key}_{name}") for key in expected}
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-200)


@pytest.mark.parametrize("noise", ["power", "gaussian", "cauchy", "exponential"])
def test_the_direction_score_matches_its_dense_formula(noise):
    x = simulate(count=1, length=300, noise=noise)[0]
    result = timearrow.detect(x, criterion="bic")
    expected = dense.witness_score(*(residuals for *_, residuals in both_ways(x, result)))
    assert result.score == pytest.approx(expected, abs=1e-3)
    assert result.p_direction == pytest.approx(
        2 * stats.norm.sf(abs(result.score)), rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    ("length", "gap", "lags", "stride"), [(300, 2, 1, 3), (300, 0, 3, 1), (2200, 0, 1, 5)]
)
def test_hsic_takes_the_gap_and_lags_and_at_most_500_pairs(length, gap, lags, stride):
    x = simulate(count=1, length=length)[0]
    result = timearrow.detect(x, hsic_gap=gap, hsic_lags=lags)
    times = np.arange(lags, length, stride)
    for name, series, residuals in both_ways(x, result):
        expected = dense.hsic(residuals[times], series[times[:, None] - np.arange(1, lags + 1)])
        found = getattr(result, f"hsic_{name}"), getattr(result, f"hsic_p_{name}")
        assert found == pytest.approx(expected, rel=1e-3, abs=0)


def test_a_gap_that_leaves_too_few_pairs_gives_no_hsic():
    result = timearrow.detect(simulate(count=1, length=50)[0], hsic_gap=20)
    assert (result.status, result.hsic_p_forward, result.direction_hsic) == (
        "ok",
        None,
        "undecided",
    )


def test_permutations_agree_with_the_gamma_approximation():
    x = simulate(count=1, length=200, seed=2)[0]
    gamma, shuffled = timearrow.detect(x), timearrow.detect(x, hsic_method="permutation")
    assert shuffled.hsic_forward == gamma.hsic_forward
    assert shuffled.hsic_p_forward == pytest.approx(gamma.hsic_p_forward, abs=0.07)
    assert shuffled.hsic_p_forward * 1000 == pytest.approx(round(shuffled.hsic_p_forward * 1000))


@pytest.mark.parametrize(
    ("hsic_p", "jb_p", "expected"),
    [
        ((0.5, 0.01), (0.01, 0.5), "forward"),
        ((0.01, 0.5), (0.01, 0.5), "backward"),
        ((0.5, 0.01), (0.2, 0.5), "undecided"),
        ((0.04, 0.001), (0.01, 0.01), "undecided"),
        ((0.9, 0.1), (0.01, 0.01), "undecided"),
        ((0.07, 0.04), (0.01, 0.01), "undecided"),
    ],
)
def test_the_thesis_rule(hsic_p, jb_p, expected):
    assert thesis_rule(np.c_[list(hsic_p)], np.c_[list(jb_p)], 0.05, 0.05) == [expected]


def test_the_papers_rules_find_the_direction_of_their_own_process():
    scores = timearrow.score(simulate(count=60, r=0.5))
    for rule in ("direction_hsic", "direction_k4", "direction_mmd"):
        assert (scores[rule] == "forward").mean() > 0.85
