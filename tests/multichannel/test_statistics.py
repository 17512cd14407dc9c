"""The test in memory, against dense formulas and systems whose value is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.studies import multichannel as study
from jobs.studies.multichannel_systems import REVERSIBLE, draw_var, mixed, ring
from timearrow import multichannel
from timearrow.analyses.multichannel import sums
from timearrow.analyses.multichannel.channels import Channels, profile_of
from timearrow.core.errors import InputError, SettingsError
from timearrow.simulate import simulate


@pytest.mark.parametrize("by_pair", [False, True])
@pytest.mark.parametrize("values_at_once", [2**22, 450, 60])
def test_the_sums_are_those_of_a_plain_loop(monkeypatch, by_pair, values_at_once):
    monkeypatch.setattr(sums, "VALUES_AT_ONCE", values_at_once)
    monkeypatch.setattr(sums, "_MOST_PIECES", 7)
    rng, lags, breaks = np.random.default_rng(0), np.array([1, 3, 40]), np.array([150, 152, 333])
    x = np.where(rng.random((3, 600)) < 0.05, np.nan, rng.standard_normal((3, 600)))
    channels = Channels(3, 600, Channels.of(x).read, breaks)
    seen = profile_of(channels)
    found = sums.lagged_sums(channels, seen, lags, by_pair=by_pair)

    z = (x - seen.centres[:, None]) / seen.scales[:, None]
    z = z if by_pair else z + 0 * z.sum(axis=0)
    segments = breaks.searchsorted(np.arange(600), "right")
    for index, (lag, edges) in enumerate(zip(lags, sums._block_edges(600, lags), strict=True)):
        lagged, early, powers = np.zeros((21, 3, 3)), np.zeros((3, 3)), np.zeros((21, 3))
        for t in range(600 - lag):
            block = edges.searchsorted(t, "right") - 1
            powers[block] += np.nansum(z[:, [t, t + lag]] ** 2, axis=1)
            if segments[t] == segments[t + lag]:
                now, then = np.nan_to_num(
                    [z[:, t] + 0 * z[:, t + lag], z[:, t + lag] + 0 * z[:, t]]
                )
                lagged[block] += np.outer(now, then)
                early += np.outer(now, now)
        np.testing.assert_allclose(found.lagged[index, :, :3, :3], lagged, atol=1e-11)
        np.testing.assert_allclose(found.early[index, :3, :3], early, atol=1e-11)
        np.testing.assert_allclose(found.powers[index], powers, atol=1e-11)


def test_asymmetry_and_insideout_follow_their_formulas():
    x = simulate("ring", count=4, length=3000, coupling=-0.3)
    result = multichannel(x)
    for pair in result.pairs.itertuples():
        leader, follower = pd.Series(x[pair.leader]), pd.Series(x[pair.follower])
        ahead, behind = (leader.corr(follower.shift(way * pair.lag)) for way in (-1, 1))
        assert pair.asymmetry == pytest.approx(abs(ahead) - abs(behind))
    expected = [study.insideout(x, lag) for lag in result.systems.index]
    assert result.systems["insideout"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("coupling", [0.3, -0.3])
def test_each_channel_of_a_ring_leads_the_next_whatever_the_sign(coupling):
    pairs = multichannel(simulate("ring", count=5, length=4000, coupling=coupling)).pairs
    strongest = pairs.nlargest(5, "asymmetry")
    assert ((strongest["follower"] - strongest["leader"]) % 5 == 1).all()
    assert (strongest["p_adjusted"] < 1e-4).all()


def test_a_delay_shows_as_the_lag_and_as_the_lead():
    source, *noise = np.random.default_rng(0).standard_normal((4, 2008))
    x = np.array([source[8:], source[:-8], 0 * source[8:]]) + np.array(noise)[:, 8:]
    result = multichannel(x, ["10ms", "40ms", "80ms"], rate=100)
    assert result.pairs.query("p_adjusted < 0.05").iloc[:, :3].to_numpy().tolist() == [[0, 1, 8]]
    assert result.lead.tolist() == pytest.approx([0.25, -0.25, 0], abs=0.06)


@pytest.mark.parametrize(("channels", "nats"), [(2, 0.5), (8, 0), (8, 0.2), (24, 0.5)])
def test_the_estimate_is_unbiased_and_its_interval_covers(channels, nats):
    found = study.estimates(channels, 0.5, nats, points=1000, draws=150)
    assert found["mean"] == pytest.approx(nats, rel=0.06, abs=0.004)
    assert found["covered"] >= 0.92


def test_mixing_leaves_the_estimate_as_it_is():
    rng = np.random.default_rng(0)
    x = draw_var(rng, ring(6, 0.5, 0.2), 2000)
    expected = multichannel(x).entropy_production
    np.testing.assert_allclose(multichannel(mixed(rng, x)).entropy_production, expected, atol=1e-8)


@pytest.mark.parametrize("system", REVERSIBLE)
def test_a_reversible_system_is_seldom_found(system):
    assert max(study.false_alarms(REVERSIBLE[system], 6, 600, draws=200)) <= 0.07


@pytest.mark.parametrize("system", ["slow VAR", "smooth", "rhythms", "band-passed"])
def test_more_channels_than_independent_samples_give_no_arrow(system):
    rng = np.random.default_rng(0)
    results = [multichannel(REVERSIBLE[system](rng, 60, 300)) for _ in range(12)]
    rows = pd.concat(result.systems for result in results)
    assert np.median([result.p_value for result in results]) > 0.15
    assert rows["entropy_production"].abs().max() < 10
    assert rows.loc[16, "note"].str.contains("lower bound").all()


@given(
    channels=st.integers(2, 12),
    points=st.integers(45, 900),
    system=st.sampled_from(list(REVERSIBLE)),
    missing=st.sampled_from([0, 0.002, 0.05]),
)
def test_reversal_swaps_every_leader_and_changes_nothing_else(channels, points, system, missing):
    rng = np.random.default_rng(points)
    x = REVERSIBLE[system](rng, channels, points)
    x[1, 1:] += x[0, :-1]
    x[rng.random(x.shape) < missing] = np.nan
    forward, backward = multichannel(x), multichannel(x[:, ::-1])
    swapped = backward.pairs.rename(columns={"leader": "follower", "follower": "leader"})
    exact = ["leader", "follower", "lag", "p_value", "p_adjusted"]
    pd.testing.assert_frame_equal(forward.pairs[exact], swapped[exact], check_exact=True)
    np.testing.assert_equal(*(each.systems["p_multichannel"].array for each in (forward, backward)))
    np.testing.assert_allclose(forward.entropy_production, backward.entropy_production, atol=1e-6)


def test_it_prints_as_a_summary():
    text = str(multichannel(simulate("ring", count=4, length=3000)))
    assert text.startswith("An arrow between the channels (p = ")
    assert "Pairs with a clear leader: 4 of 6." in text


@pytest.mark.parametrize(
    ("shape", "options", "error", "message"),
    [
        ((100,), {}, InputError, "one in each row"),
        ((1000, 3), {}, InputError, "Transpose"),
        ((3, 100), {"lags": [0]}, SettingsError, "lags"),
        ((3, 100), {"lags": "20ms"}, InputError, "needs a sampling rate"),
        ((3, 100), {"rate": -1}, SettingsError, "rate"),
    ],
)
def test_a_wrong_call_is_refused(shape, options, error, message):
    with pytest.raises(error, match=message):
        multichannel(np.zeros(shape), **options)


@pytest.mark.parametrize("width", [1, 4, 7, 33])
def test_filtering_is_numpys_correlation_and_a_gap_spoils_only_its_own_reach(width):
    generator = np.random.default_rng(width)
    values, taps = generator.normal(size=(3, 2500)), generator.normal(size=(3, width))
    values[1, 1030] = np.nan
    filtered = Channels.of(values).filtered(taps)
    expected = [np.correlate(row, own) for row, own in zip(values, taps, strict=True)]
    np.testing.assert_allclose(filtered.read(0, filtered.length), expected, atol=1e-12)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_slowness_is_the_share_of_variance_between_blocks_at_any_scale(scale):
    blocks = np.random.default_rng(0).normal(size=(40, 21, 101)) + np.arange(21)[:, None] / 20
    blocks[:, 3] = 0.1
    between = ((blocks.mean(axis=2).T - np.median(blocks.mean(axis=2), axis=1)) ** 2).sum(axis=0)
    expected = (between / (between + blocks.var(axis=2).sum(axis=1))).max()
    profile = profile_of(Channels.of(scale * blocks.reshape(40, -1)))
    assert profile.slowness == pytest.approx(expected)
