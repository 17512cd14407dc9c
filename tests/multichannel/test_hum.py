"""Hum whose phases differ by channel, with many aliased harmonics, is no arrow."""

import numpy as np
import pytest

import timearrow
from jobs.studies import cleaning
from jobs.studies.multichannel_systems import REVERSIBLE, under_hum
from timearrow.analyses.multichannel import sines
from timearrow.analyses.multichannel.channels import Channels
from timearrow.analyses.multichannel.hum import without_hum
from timearrow.core.errors import SettingsError
from timearrow.simulate import simulate


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def rejected_in_a_run(inputs, **options):
    sources = cleaning.run(inputs, analyses="multichannel", **options)[2]
    return (sources["p_multichannel"] <= 0.05).sum()


@pytest.mark.parametrize(
    ("rate", "hertz", "harmonics"), [(128, 60, 3), (256, 50, 15), (250, 50, 15), (500, 60, 25)]
)
@pytest.mark.parametrize("has_rate", [True, False])
def test_a_run_finds_no_arrow(rate, hertz, harmonics, has_rate, rng):
    inputs = [under_hum(rng, 5, 5000, rate, hertz, harmonics, size) for size in [0.3, 1, 10] * 2]
    assert rejected_in_a_run(inputs, rate=rate if has_rate else None) <= 1


def test_slow_aliases_are_no_arrow_at_a_multiple_of_the_mains(rng):
    inputs = [under_hum(rng, 8, 8000, 250, 50, 12, size) for size in [1, 10] * 5]
    assert rejected_in_a_run(inputs, rate=250) <= 1


def test_hum_that_is_kept_is_an_arrow(rng):
    x = under_hum(rng, 5, 3000, 256, 50, 3, 1)
    assert rejected_in_a_run([x], mains="keep") == 1
    assert timearrow.multichannel(x, mains="keep").p_value < 1e-6
    with pytest.raises(SettingsError, match="mains"):
        timearrow.multichannel(x, mains=50)


@pytest.mark.parametrize("rate", [256, None])
def test_the_call_sets_hum_aside_and_keeps_the_arrow_beside_it(rate, rng):
    ring = simulate("ring", count=4, length=6000)
    x = ring + cleaning.hum(6000, 256, 50, rng, 15, 3, 4)
    there, back = (timearrow.multichannel(x[:, ::way], rate=rate) for way in (1, -1))
    expected = timearrow.multichannel(ring).entropy_production[1]
    assert there.entropy_production[1] == pytest.approx(expected, rel=0.1)
    assert there.systems["without_sines"].all()
    assert there.p_value == back.p_value
    assert timearrow.multichannel(under_hum(rng, 4, 6000, 256, 50, 15, 3), rate=rate).p_value > 0.01


def test_a_sine_that_is_not_hum_stays_if_the_rate_is_given(rng):
    x = rng.normal(size=(2, 4000)) + np.sin(2 * np.pi * 11 / 256 * np.arange(4000) + [[0], [1]])
    assert timearrow.multichannel(x, rate=256).p_value < 1e-6
    assert timearrow.multichannel(x).p_value > 0.01


def test_the_hum_is_followed_across_breaks_gaps_and_a_flat_channel(rng):
    clean = REVERSIBLE["VAR"](rng, 4, 24_000)
    clean /= clean.std()
    x = clean + cleaning.hum(24_000, 256, 60, rng, 12, 10, 4)
    kept = np.arange(24_000) % 1200 < 1000
    x, clean = x[:, kept], clean[:, kept]
    x[0, 5300:5350], x[3], clean[3] = np.nan, 7.0, 7.0
    channels = Channels(4, 20_000, lambda a, b: x[:, a:b], np.arange(1000, 20_000, 1000))
    cleaned = without_hum(channels, 60 / 256).read(0, 20_000)
    assert np.array_equal(np.isnan(cleaned), np.isnan(x))
    assert np.nanstd(np.diff(cleaned - clean)) < 0.2
    assert (cleaned[3] == 7).all()


def test_hum_that_changes_in_size_is_no_arrow(rng):
    rejected, time = 0, np.arange(6000)
    for _ in range(8):
        sizes = 1 + 0.8 * np.sin(2 * np.pi * (time / 2500 + rng.random((4, 1))))
        x = REVERSIBLE["VAR"](rng, 4, 6000)
        x = x / x.std() + sizes * cleaning.hum(6000, 250, 60, rng, 2, 3, 4)
        rejected += timearrow.multichannel(x).p_value <= 0.05
    assert rejected <= 1


def test_a_long_recording_is_followed_whole_only_if_its_arrow_is_in_doubt(rng, monkeypatch):
    lengths = []

    def counted(channels, frequency):
        lengths.append(channels.length)
        return without_hum(channels, frequency)

    monkeypatch.setattr(sines, "without_hum", counted)
    monkeypatch.setattr(sines, "_FRAME_VALUES", 2**14)
    hum = cleaning.hum(12_000, 256, 50, rng, 15, 3, 4)
    assert timearrow.multichannel(simulate("ring", count=4, length=12_000) + hum).p_value < 1e-6
    assert max(lengths) == 4096
    assert timearrow.multichannel(rng.normal(size=hum.shape) + hum).p_value > 0.01
    assert max(lengths) == 12_000
