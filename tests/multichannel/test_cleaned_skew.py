"""A converter's skew is taken out before `--reference` and `--resample` can hide it."""

from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import convolve

import timearrow
from jobs.resilience.harness import assert_same_tables
from jobs.studies.multichannel_systems import (
    BURN_IN,
    REVERSIBLE,
    autoregressions,
    mixed,
    sampled_in_turn,
)
from timearrow.analyses.multichannel.channels import VALUES_AT_ONCE
from timearrow.preprocess.aligning import aligning_taps
from timearrow.simulate import simulate

NAMES, SCAN = [f"c{k}" for k in range(16)], 15 / 16
CLEANINGS = [
    {"reference": "average"},
    {"reference": "c3"},
    {"reference": "c0,c15"},
    {"reference": "average", "series": ["c1", "c2", "c3", "c9"]},
    {"reference": "average", "band": (1, 30)},
    {"reference": "average", "resample": 125},
    {"resample": 125},
]


@pytest.fixture
def run(tmp_path):
    def run(x, out, scheduler="synchronous", **options):
        x = pd.DataFrame(x.T, columns=NAMES[: len(x)]) if isinstance(x, np.ndarray) else x
        options = {"analyses": "multichannel", "rate": 250, "scheduler": scheduler} | options
        return timearrow.run(x, tmp_path / out, **options)

    return run


def with_common_signal(rng, x):
    return x + 10 * autoregressions(np.array([0.9]), rng.normal(size=(1, x.shape[1] + BURN_IN)))


def reversible(channels, points, span):
    rng = np.random.default_rng(0)
    x = with_common_signal(rng, REVERSIBLE["VAR"](rng, channels, points + BURN_IN))
    return sampled_in_turn(x, span)


def ring(span):
    rng = np.random.default_rng(0)
    x = simulate("ring", count=16, length=8000 + BURN_IN, coupling=0.1)
    return sampled_in_turn(with_common_signal(rng, mixed(rng, x)), span)


@pytest.mark.parametrize(("cleaning", "span"), list(zip(CLEANINGS, cycle([SCAN, 0.4]))), ids=str)
def test_reversible_channels_that_were_sampled_in_turn_have_no_arrow(run, cleaning, span):
    x = reversible(16, 6000, span)
    kept, aligned = (run(x, skew, skew=skew, **cleaning) for skew in ("keep", "auto"))
    assert kept.sources["p_multichannel"][0] < 1e-4
    assert aligned.sources["p_multichannel"][0] > 0.05
    assert aligned.systems["skew"][0] == pytest.approx(span, abs=0.02)


@pytest.mark.parametrize("cleaning", [CLEANINGS[0], CLEANINGS[2], CLEANINGS[-1]], ids=str)
def test_an_arrow_of_the_signal_keeps_the_value_that_it_has_without_a_skew(run, cleaning):
    # The interpolation drops the top of the band, so the channels without a skew must lose it too.
    unskewed = convolve(ring(0), aligning_taps(0, 1), "valid")
    true = run(unskewed, "true", lags=1, **cleaning).systems
    found = run(ring(SCAN), "found", lags=1, **cleaning).systems
    assert (found["skew"][0], np.isnan(true["skew"][0])) == (SCAN, True)
    assert found["entropy_production"][0] == pytest.approx(true["entropy_production"][0], rel=0.02)


def test_a_skew_is_found_in_few_channels_with_no_rate(run):
    results = run(reversible(6, 6000, 0.5), "out", reference="average", rate=None)
    assert results.systems["skew"][0] == pytest.approx(0.5, abs=0.02)
    assert results.sources["p_multichannel"][0] > 0.05


def test_gaps_and_hum_leave_no_arrow_and_reversal_changes_no_p_value(run):
    x, rng = reversible(16, 12_000, SCAN), np.random.default_rng(1)
    x += 20 * np.sin(2 * np.pi * (np.arange(x.shape[1]) / 5 + rng.random((16, 1))))
    x[:, 300::300], x[5, 1000:1100] = np.nan, np.nan
    forward, backward = (run(x[:, ::way], str(way), reference="average") for way in (1, -1))
    assert forward.sources["p_multichannel"][0] > 0.05
    assert forward.systems["skew"].equals(-backward.systems["skew"])
    assert forward.systems["p_multichannel"].equals(backward.systems["p_multichannel"])


def test_a_long_recording_gives_the_same_tables_on_any_number_of_workers(run, tmp_path):
    np.save(path := tmp_path / "a.npy", np.tile(ring(SCAN), VALUES_AT_ONCE // 120_000))
    options = {"reference": "average", "lags": 1, "window": 10_000}
    assert run(path, "alone", **options).systems["skew"][0] == SCAN
    run(path, "shared", "threads", workers=2, **options)
    assert_same_tables(tmp_path / "shared", tmp_path / "alone")


def test_every_reference_gives_one_value_on_a_real_amplifier(run, data):
    """Each leaves the same differences between channels, so the same entropy production."""
    path = data / "eeg/eegmmidb_S001R04.edf"
    plain, *referenced = (
        run(path, str(to), rate=None, reference=to, lags=1).systems["entropy_production"][0]
        for to in (None, "average", "Cz", "T9,T10")
    )
    assert referenced == pytest.approx([5.06] * 3, abs=0.03)
    assert max(referenced) < plain
