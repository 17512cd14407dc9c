"""Differences that come from how the data were recorded, or from who is counted."""

import re

import mne
import numpy as np
import pandas as pd
import pytest
from scipy import signal

import timearrow
from jobs.studies.cleaning import hum
from jobs.studies.comparing import Design, ar, drawn, rejected
from timearrow import InputError, SettingsError, compare
from timearrow.comparing.passbands import passband
from timearrow.simulate import simulate

QUICK = {"window": 400, "analyses": "irreversibility", "scheduler": "synchronous"}
TEST = {"measure": "irreversibility", "permutations": 999}


def signals(seed, noise="exponential"):
    return simulate("ar1", count=2, length=4000, noise=noise, seed=seed)


def raw(x, rate):
    return mne.io.RawArray(x, mne.create_info(["Cz", "Fz"], rate, "eeg"), verbose=False)


def pairs(first, second):
    """The same eight recordings, treated in two ways."""
    return {
        f"sub-{seed}_task-{task}": make(signals(seed))
        for seed in range(8)
        for task, make in (("a", first), ("b", second))
    }


def remedy(inputs, out, cause):
    """The option that the refusal names."""
    with pytest.raises(InputError, match=f"the {cause} goes with the condition") as refusal:
        compare(timearrow.run(inputs, out, **QUICK), "a", "b", **TEST)
    name, *numbers = re.search(r"--(\w+) ([\d.]+) ?([\d.]+)?", str(refusal.value)).groups()
    return {name: numbers if numbers[1] else numbers[0]}


def with_hum(x):
    return raw(x + x.std() * hum(x.shape[1], 256, 50, np.random.default_rng(0)), 256)


@pytest.mark.parametrize(
    ("cause", "treat"),
    [
        ("sampling rate", lambda x: raw(signal.resample(x, x.shape[1] // 2, axis=1), 128)),
        ("filter", lambda x: raw(x, 256).filter(None, 30, verbose=False)),
        ("removal of mains hum", with_hum),
    ],
)
def test_the_same_recordings_are_refused_and_the_remedy_works(tmp_path, cause, treat):
    inputs = pairs(lambda x: raw(x, 256), treat)
    options = remedy(inputs, tmp_path / "first", cause)
    found = compare(timearrow.run(inputs, tmp_path / "next", **QUICK, **options), "a", "b", **TEST)
    assert found.overall["p_value"].item() > 0.05
    assert not found.notes


@pytest.mark.parametrize(("rate", "remedy"), [(128, "--resample 101"), (101, "at one rate")])
def test_what_resampling_leaves_of_the_rates_is_no_finding(tmp_path, rate, remedy):
    inputs = pairs(lambda x: raw(x, 256), lambda x: raw(signal.decimate(x, 2), 128))
    results = timearrow.run(inputs, tmp_path, resample=rate, **QUICK)
    with pytest.raises(InputError, match=f"rate before --resample goes with .*{remedy}"):
        compare(results, "a", "b", **TEST)


def test_resampling_to_the_lowest_rate_is_answered_where_it_leaves_no_difference(tmp_path):
    inputs = pairs(lambda x: raw(x, 256), lambda x: raw(signal.resample_poly(x, 1, 2, 1), 128))
    found = compare(timearrow.run(inputs, tmp_path, resample=128, **QUICK), "a", "b", **TEST)
    assert found.overall["p_value"].item() > 0.05


def test_a_large_difference_is_found_after_the_remedy(tmp_path):
    inputs = pairs(lambda x: raw(signals(int(1e6 * x[0, 0] ** 2), "gaussian"), 128), with_hum)
    found = compare(timearrow.run(inputs, tmp_path, resample=101, **QUICK), "a", "b", **TEST)
    assert found.overall["p_value"].item() < 0.05


def test_hum_is_not_held_against_a_large_difference(tmp_path):
    inputs = pairs(lambda x: raw(signals(int(1e6 * x[0, 0] ** 2), "gaussian"), 256), with_hum)
    found = compare(timearrow.run(inputs, tmp_path, **QUICK), "a", "b", **TEST)
    assert found.overall["p_value"].item() == 2 / 256


def test_windows_of_different_lengths_are_refused(tmp_path):
    inputs = pairs(lambda x: raw(x, 256), lambda x: raw(x[:, :1000], 256))
    with pytest.raises(InputError, match=r"window length .* \(1,000 to 4,000\).* --window"):
        compare(timearrow.run(inputs, tmp_path, **QUICK | {"window": None}), "a", "b", **TEST)


def test_entropy_production_of_unequal_dimensions_is_refused(tmp_path):
    inputs = {
        f"sub-{seed}_task-{task}": simulate("ring", count=40, length=length, seed=seed)
        for seed in range(6)
        for task, length in (("a", 400), ("b", 130))
    }
    options = QUICK | {"analyses": "multichannel", "window": 130, "layout": "rows"}
    with pytest.raises(InputError, match="number of components goes with the condition"):
        compare(timearrow.run(inputs, tmp_path, **options), "a", "b", measure="entropy_production")


def test_a_slight_gain_of_strong_entropy_production_is_not_told_from_the_amount_of_data(tmp_path):
    def ring(seed, coupling, length):
        x = np.random.default_rng(seed).normal(size=(length, 8))
        for time in range(1, length):
            x[time] += coupling * np.roll(x[time - 1], 1)
        return x.T

    inputs = {
        f"sub-{seed}_task-{task}": ring(seed, coupling, length)
        for seed in range(8)
        for task, coupling, length in (("a", 0.5, 4000), ("b", 0.54, 2000), ("c", 0.7, 2000))
    }
    options = QUICK | {"analyses": "multichannel", "lags": 1, "layout": "rows"}
    results, measure = timearrow.run(inputs, tmp_path, **options), "entropy_production"
    with pytest.raises(InputError, match="amount of data goes with the condition"):
        compare(results, "a", "b", measure=measure)
    found = compare(results, "a", "b", "c", measure=measure)
    assert found.overall["p_adjusted"].le(0.05).tolist() == [True, False, True, True]
    assert "amount of data" in found.notes[0]


def test_a_task_that_only_one_group_did_is_left_out(tmp_path):
    inputs = {
        f"sub-{g}{n}_task-rest": raw(signals(n + 9 * ord(g), "gaussian"), 256)
        for g in "ab"
        for n in range(5)
    }
    inputs |= {f"sub-b{n}_task-sums": raw(signals(n), 256) for n in range(5)}
    found = compare(timearrow.run(inputs, tmp_path, **QUICK), "a*", "b*", by="subject", **TEST)
    assert found.notes == ("Left out, as one side mostly lacks them: task 'sums'.",)
    assert abs(found.overall["difference"].item()) < 1e-3


def test_a_rate_that_is_only_unevenly_spread_is_adjusted_for(tmp_path):
    rates = {"a": [256, 256, 256, 128, 128], "b": [256, 256, 128, 128, 128]}
    inputs = {
        f"sub-{task}{number}_task-{task}": raw(signals(number + 9 * ord(task)), rate)
        for task, own in rates.items()
        for number, rate in enumerate(own)
    }
    found = compare(timearrow.run(inputs, tmp_path, **QUICK), "a", "b", **TEST)
    assert found.overall["covariates"].item() == "sampling rate"


@pytest.mark.parametrize(
    ("declared", "rate", "band", "left"),
    [
        ("", np.nan, None, "none"),
        ("HP:0.5Hz LP:100Hz [enhanced cassette BW]", 100, None, "above 0.5 Hz"),
        ("HP:DC LP:0.07kHz N:50", 256, None, "below 70 Hz, notch at 50 Hz"),
        ("HP:0.5Hz LP:45Hz N:50; zero-phase band-pass 1 to 30 Hz", 256, (1, 30), "none"),
        ("LP:30Hz; zero-phase band-pass 1 to 30 Hz", 256, (1, 30), "below 30 Hz"),
        ("LP:30Hz; resampled from 250 to 60 Hz", 60, None, "below 30 Hz"),
        ("resampled from 128 to 256 Hz", 256, None, "below 64 Hz"),
        ("bandpass 1-70", 256, None, "bandpass 1-70"),
    ],
)
def test_declared_filters_are_read(declared, rate, band, left):
    assert str(passband(declared, rate, band)) == left


def test_files_are_not_counted_as_people(tmp_path):
    for seed in range(8):
        path = tmp_path / f"tree/subject{seed % 2}/session{seed}/x.csv"
        path.parent.mkdir(parents=True)
        pd.DataFrame(signals(seed).T, columns=["Cz", "Fz"]).to_csv(path, index=False)
    results = timearrow.run(tmp_path / "tree", tmp_path / "out", **QUICK)
    question = (results, "*/subject0/*", "*/subject1/*")
    with pytest.raises(SettingsError, match=r"files are not people; .* --name-pattern"):
        compare(*question, unit="subject", **TEST)
    assert "holds for these recordings and not for people" in str(compare(*question, **TEST))

    pattern = "{subject}/{session}/*.csv"
    timearrow.run(tmp_path / "tree", tmp_path / "out", name_pattern=pattern, **QUICK)
    (row,) = compare(*question, unit="subject", **TEST).overall.itertuples()
    assert (row.count_a, row.count_b, row.p_value) == (1, 1, 1)


def test_reversible_groups_with_different_spectra_do_not_differ(tmp_path):
    generator, pools, design = np.random.default_rng(0), [], Design(10, 10)
    for phi, pulses in ((0.85, 0), (0.97, 0), (0.85, 0.4)):
        series = ar(generator, phi, pulses=pulses, count=300)
        results = timearrow.run(series, tmp_path, layout="rows", overwrite=True, **QUICK)
        pools.append({"subject": timearrow.tidy_table(results, channels=True)})

    def rate(first, second):
        values = drawn((first, second), "irreversibility", design, 500, generator)
        return rejected(values, "irreversibility", design)

    assert rate(pools[0], pools[1]) <= 7
    assert rate(pools[2], pools[1]) >= 95
