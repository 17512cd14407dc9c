"""Each gets the right answer, or a reason."""

import numpy as np
import pytest

from jobs.studies.multichannel_systems import (
    BURN_IN,
    REVERSIBLE,
    autoregressions,
    mixed,
    sampled_in_turn,
    skewed,
)
from timearrow import multichannel
from timearrow.simulate import simulate

RING = simulate("ring", count=6, length=6000)
EXPECTED = multichannel(RING).entropy_production[1]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def at_lag_one(x, **options):
    return multichannel(x, **options).systems.loc[1]


def finds_the_ring(result):
    clear = result.pairs.query("p_adjusted < 0.05")
    found = set(zip(clear["leader"], clear["follower"], strict=True))
    return result.p_value < 1e-4 and found >= {(k, (k + 1) % 6) for k in range(6)}


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_an_average_reference_gives_what_any_other_reference_does(precision):
    row = at_lag_one((RING - RING.mean(axis=0)).astype(precision))
    assert (row["channels"], row["components"], row["note"]) == (6, 5, None)
    expected = at_lag_one(RING[1:] - RING[0])["entropy_production"]
    assert row["entropy_production"] == pytest.approx(expected, rel=1e-4)


def test_a_copy_adds_nothing_and_does_not_lead_its_original():
    result = multichannel(np.vstack([RING, 5 - 3 * RING[0]]))
    assert result.entropy_production[1] == pytest.approx(EXPECTED)
    assert result.pairs.query("leader % 6 == follower % 6")["p_value"].tolist() == [1]
    assert multichannel(RING[[0, 0]]).p_value == 1


@pytest.mark.parametrize("value", [0, 1e9 + 0.1, np.nan, np.inf])
def test_a_flat_or_empty_channel_is_left_out_and_named(value):
    result = multichannel(np.vstack([RING, np.full(6000, value)]))
    assert result.entropy_production[1] == pytest.approx(EXPECTED)
    assert result.systems.loc[1, "note"] == "Left out as flat or empty: '6'."
    assert result.lead.isna().tolist() == [False] * 6 + [True]


@pytest.mark.parametrize(
    ("x", "reason"),
    [
        (RING[:, :30], "This lag needs 40 samples, not 30."),
        (RING[:, :0], "This lag needs 40 samples, not 0."),
        (RING[:2] * [[0], [1]], "Fewer than two channels vary."),
        (np.where(np.arange(6000) % 2 == [[0], [1]], RING[:2], np.nan), "too few unbroken"),
        (np.where(np.arange(6000) // 3000 == [[0], [1]], RING[:2], np.nan), "too few unbroken"),
    ],
)
def test_what_cannot_be_tested_gets_a_reason(x, reason):
    result = multichannel(x, 1)
    assert np.isnan(result.p_value)
    assert result.pairs.empty
    assert reason in str(result)


def test_an_arrow_is_found_among_more_channels_than_samples(rng):
    x = rng.standard_normal((150, 3)) @ simulate("ring", count=3, length=120, coupling=0.45)
    row = at_lag_one(x + rng.standard_normal(x.shape), lags=1)
    assert row["p_multichannel"] < 0.05
    assert row["components"] < 120 / 5
    assert "lower bound" in row["note"]


def test_gaps_that_differ_by_channel_are_left_out(rng):
    result = multichannel(np.where(rng.random(RING.shape) < 0.1, np.nan, RING))
    assert finds_the_ring(result)
    assert result.entropy_production[1] == pytest.approx(EXPECTED, rel=0.25)


def test_pairs_are_tested_even_if_no_time_has_every_channel():
    result = multichannel(np.where(np.arange(6000) // 50 % 6 == np.c_[:6], np.nan, RING))
    assert finds_the_ring(result)
    assert np.isnan(result.entropy_production[1])
    assert "Too few times have every channel" in result.systems.loc[1, "note"]


@pytest.mark.parametrize("freedom", [1, 3])
def test_heavy_tails_neither_hide_an_arrow_nor_make_one(rng, freedom):
    noise = rng.standard_t(freedom, (3, 3001))
    x = noise[:, 1:] + [[0], [0.3], [0]] * noise[0, :-1]
    clear = multichannel(x).pairs.query("p_adjusted < 0.05")
    assert clear[["leader", "follower", "lag"]].to_numpy().tolist() == [[0, 1, 1]]
    p_values = [multichannel(rng.standard_t(freedom, (4, 500))).p_value for _ in range(100)]
    assert np.mean(np.less(p_values, 0.05)) <= 0.07


@pytest.mark.parametrize("size", [1e3, 1e9, 1e300])
@pytest.mark.parametrize("length", [1, 100])
def test_one_huge_artefact_is_left_out(rng, size, length):
    x = RING.copy()
    x[:3, 2000 : 2000 + length] = size * rng.uniform(1, 2, (3, length))
    result = multichannel(x)
    assert finds_the_ring(result)
    assert result.entropy_production[1] == pytest.approx(EXPECTED, rel=0.03)
    assert f"Left out as artefacts: {length} sample" in result.systems.loc[1, "note"]


def test_price_levels_are_tested_by_their_changes():
    result = multichannel(100 * np.exp(np.cumsum(RING, axis=1) / 1000))
    assert result.systems["differenced"].all()
    assert finds_the_ring(result)
    assert result.entropy_production[1] == pytest.approx(EXPECTED, rel=0.05)


def test_units_and_offsets_change_nothing():
    x = (RING + 1000) * np.logspace(-150, 150, 6)[:, None]
    assert multichannel(x).entropy_production[1] == pytest.approx(EXPECTED)


# Four channels have only six pairs, so a skew's pattern is harder to tell from chance.
@pytest.mark.parametrize(("channels", "most"), [(4, 4), (12, 2)])
def test_a_skew_alone_is_seldom_an_arrow(rng, channels, most):
    systems = [skewed(rng, channels, 3000) for _ in range(30)]
    assert sum(multichannel(x, skew="keep").p_value < 0.05 for x in systems) >= 28
    assert sum(multichannel(x).p_value < 0.05 for x in systems) <= most


def test_a_skew_is_measured_and_reversal_negates_it(rng):
    x = sampled_in_turn(REVERSIBLE["VAR"](rng, 8, 4000), 0.4)
    forward, backward = at_lag_one(x), at_lag_one(x[:, ::-1])
    assert forward["skew"] == pytest.approx(0.4, abs=0.02)
    assert backward["skew"] == pytest.approx(-forward["skew"])
    assert backward["p_multichannel"] == forward["p_multichannel"]


def test_a_scan_is_taken_out_beside_an_arrow_of_the_signal(rng):
    x = simulate("ring", count=16, length=8000 + BURN_IN, coupling=0.1)
    x = mixed(rng, x) + 10 * autoregressions(np.array([0.9]), rng.normal(size=(1, 9000)))
    row, true = at_lag_one(sampled_in_turn(x, 15 / 16), rate=100), at_lag_one(x, rate=100)
    assert (row["skew"], np.isnan(true["skew"])) == (15 / 16, True)
    assert row["p_multichannel"] < 1e-6
    assert row["entropy_production"] == pytest.approx(true["entropy_production"], rel=0.5)


def test_a_wave_that_takes_a_sample_from_channel_to_channel_is_no_skew(rng):
    wave = autoregressions(np.array([0.95]), rng.standard_normal((1, 5000)))[0]
    x = np.array([wave[8 - k :][:4000] for k in range(8)]) + rng.standard_normal((8, 4000))
    result = multichannel(x, rate=100)
    assert result.systems["skew"].isna().all()
    assert result.pairs.eval("leader < follower and p_adjusted < 0.05").all()
