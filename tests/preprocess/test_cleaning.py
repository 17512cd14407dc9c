"""Each cleaning step against MNE or SciPy on the whole recording."""

import mne
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

import timearrow
from jobs.studies.cleaning import OPTIONS, cleaned, hum, rejection_rate
from tests.io.reading import noise, read
from timearrow import InputError, SettingsError
from timearrow.preprocess.resample import low_pass
from timearrow.simulate import simulate

RATE = 250


@pytest.fixture(scope="module")
def channels():
    return simulate("ar1", count=3, length=30_000, phi=0.95) + np.array([[0], [40], [-7]])


def assert_agree(found, expected, edge=0):
    inside = slice(edge, expected.shape[1] - edge)
    assert found.shape == expected.shape
    assert np.abs(found - expected)[:, inside].max() < 1e-6 * expected[:, inside].std(axis=1).min()


@pytest.mark.parametrize("band", [(1, 40), (8, 12), (0, 30), (0.1, 120)])
def test_the_band_pass_is_mnes(channels, band):
    expected = mne.filter.filter_data(channels, RATE, band[0] or None, band[1], verbose="error")
    assert_agree(cleaned(channels, rate=RATE, band=band), expected)


def test_the_envelope_is_that_of_scipys_hilbert_transform(channels):
    # Faded at both ends, since SciPy's transform wraps around.
    faded = signal.detrend(channels) * signal.windows.tukey(channels.shape[1], 0.3)
    band = mne.filter.filter_data(faded, RATE, 8, 12, verbose="error")
    found = cleaned(faded, rate=RATE, band=(8, 12), envelope=True)
    assert_agree(found, np.abs(signal.hilbert(band)), edge=5000)


@pytest.mark.parametrize(
    ("rate", "up", "down"), [(125, 1, 2), (100, 2, 5), (256, 128, 125), (250, 1, 1)]
)
def test_resampling_is_scipys(channels, rate, up, down):
    expected = signal.resample_poly(
        channels, up, down, axis=1, window=low_pass(up, down) if up > 1 else ("kaiser", 5.0)
    )
    assert_agree(cleaned(channels, rate=RATE, resample=rate), expected, edge=30)


def test_an_offset_leaves_no_ripple_in_resampling(channels):
    found = cleaned(channels + 60_000, rate=RATE, resample=160) - 60_000
    assert_agree(found, cleaned(channels, rate=RATE, resample=160))


def test_resampled_windows_keep_their_times_and_trials():
    seconds = np.arange(2000) / RATE
    table = pd.DataFrame(
        {"time_s": seconds, "x": np.sin(seconds), "condition": np.repeat(list("abab"), 500)}
    )
    reading = read(table, events="b", window="1s", resample=100, value_column="x")
    assert reading.places.onset.tolist() == pytest.approx([2, 3, 6, 7])
    assert reading.places.trial.tolist() == [1, 1, 3, 3]
    assert reading.windows[1] == pytest.approx(np.sin(3 + np.arange(100) / 100), abs=1e-3)
    facts = reading.series.loc["x", ["rate", "points", "declared_filter"]]
    assert facts.tolist() == [100, 800, "resampled from 250 to 100 Hz"]


@pytest.mark.parametrize(
    ("reference", "mnes"), [("average", "average"), ("Cz", ["Cz"]), ("Cz,Pz", ["Cz", "Pz"])]
)
def test_the_reference_is_mnes_and_spares_other_channels(reference, mnes):
    info = mne.create_info(["Fz", "Cz", "Pz", "ECG"], RATE, ["eeg"] * 3 + ["ecg"])
    raw = mne.io.RawArray(noise(4, 900), info, verbose="error")
    expected = raw.copy().set_eeg_reference(mnes, verbose="error").get_data()
    np.testing.assert_allclose(cleaned(raw, reference=reference), expected, atol=1e-12)
    np.testing.assert_allclose(
        cleaned(raw, reference=reference, series="Fz"), expected[:1], atol=1e-12
    )


def test_no_window_spans_a_change_in_the_reference():
    x = noise(3, 300)
    x[2, 100:150] = np.nan
    average = read(x, reference="average")
    assert average.spans("0") == [(0, 100), (100, 50), (150, 150)]
    np.testing.assert_allclose(average.windows[1], (x[0] - x[:2].mean(axis=0))[100:150])
    assert read(x, reference="2").spans("0") == [(0, 100), (150, 150)]


@pytest.mark.parametrize("name", OPTIONS)
@settings(max_examples=5)
@given(points=st.integers(500, 9000), gap=st.integers(1, 9000))
def test_cleaning_ignores_how_it_is_split_and_what_lies_past_a_break(name, points, gap):
    x = noise(2, 9001) + hum(9001, RATE, 50, np.random.default_rng(0))
    x[:, gap] = np.nan
    options = {"rate": RATE, "window": 50, "mains": "keep"} | OPTIONS[name]
    whole = read(x, **options)
    np.testing.assert_array_equal(
        np.hstack(read(x, points, **options).windows), np.hstack(whole.windows)
    )
    if name != "mains":  # Its lines are found in all pieces together.
        x[:, :gap] *= 1000
        changed = read(x, **options).windows
        for index in np.flatnonzero(whole.places.onset > gap / RATE):
            np.testing.assert_array_equal(changed[index], whole.windows[index])


@pytest.mark.parametrize("name", [name for name in OPTIONS if name != "resample"])
def test_cleaning_commutes_with_reversal_to_the_last_bit(name):
    x = noise(2, 20_001) + hum(20_001, RATE, 60, np.random.default_rng(1))
    ahead, back = (cleaned(each, rate=RATE, **OPTIONS[name]) for each in (x, x[:, ::-1]))
    assert not np.array_equal(ahead, x)
    np.testing.assert_array_equal(ahead, back[:, ::-1])


@pytest.mark.parametrize("name", OPTIONS)
def test_a_reversible_process_stays_reversible(name):
    x = simulate("lognormal-ar", count=150, length=2000)
    assert rejection_rate(x, rate=RATE, window=500, **OPTIONS[name]) <= 0.09  # Of only 150.


def test_windows_above_the_size_are_rejected_in_brain_channels_only(tmp_path):
    volts = 1e-5 * noise(3, 1000)
    volts[:, 450] = 2e-4
    raw = mne.io.RawArray(
        volts, mne.create_info(["Fz", "Cz", "ECG"], RATE, ["eeg", "eeg", "ecg"]), verbose="error"
    )
    for number, size in enumerate(["150uV", "0.15 mV", 1.5e-4]):
        results = timearrow.run(
            raw, tmp_path / str(number), window=200, reject=size, max_order=(1, 0)
        )
        rejected = results.windows.query("status == 'rejected'")
        assert rejected[["series", "start"]].to_numpy().tolist() == [["Fz", 400], ["Cz", 400]]
        assert rejected.p_irreversible.isna().all()
        assert results.series.scored.tolist() == [4, 4, 5]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rate": 100, "band": (1, 60)}, "60 Hz is not below its Nyquist frequency, 50 Hz"),
        ({"rate": 100, "band": (1e-5, 30)}, "taps, and the limit"),
        ({"band": (1, 40)}, "--band needs a sampling rate"),
        ({"resample": 100}, "--resample needs a sampling rate"),
        ({"mains": 50}, "--mains needs a sampling rate"),
        ({"rate": 1, "resample": 1e6}, "the limits are"),
        ({"reference": "Cz"}, "no channel 'Cz'; give `average`, or one of '0', '1'"),
        ({"reject": "150uV"}, "it states no unit"),
    ],
)
def test_what_cannot_be_done_to_an_input_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        read(noise(2, 500), **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"band": (40, 1)}, "low edge first"),
        ({"envelope": True}, "set --band too"),
        ({"band": (1, 60), "resample": 100}, "Nyquist"),
        ({"reject": "big"}, "such as 150uV"),
        ({"tmin": -1}, "set --events too"),
        ({"events": "a", "tmin": 2, "tmax": 1}, "later than tmin"),
    ],
)
def test_wrong_options_are_refused(options, cause):
    with pytest.raises(SettingsError, match=cause):
        read(noise(2, 500), **options)
