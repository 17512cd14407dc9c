import numpy as np
import pytest
from numpy.polynomial.legendre import legvander
from scipy import signal

from jobs.studies.cleaning import cleaned, hum, power_under_hum, size_under_hum
from tests.io.reading import noise, read
from timearrow.preprocess import mains
from timearrow.preprocess.filtering import Piece
from timearrow.preprocess.mains_search import Line, has_high_aliases
from timearrow.simulate import simulate


@pytest.mark.parametrize(
    ("rate", "hertz", "points"),
    [
        (128, 60, 9000),
        (200, 50, 9000),
        (250, 50, 500),
        (100, 60, 9000),
        (256, 49.7, 9000),
        (1000, 60, 30_000),
    ],
)
@pytest.mark.parametrize("size", [1, 100])
def test_drifting_hum_and_its_aliases_are_taken_out(rate, hertz, points, size):
    x = noise(2, points) + 5000
    humming = x + hum(points, rate, hertz, np.random.default_rng(0), size=size)
    assert np.std(cleaned(humming, rate=rate) - x) < 0.3
    facts = read(humming, rate=rate)
    assert facts.series.mains_removed.tolist() == pytest.approx([hertz] * 2, abs=0.1)
    assert f"Mains hum at {round(hertz)} Hz" in facts.notes


@pytest.mark.parametrize("phi", [0, 0.95])
@pytest.mark.parametrize(("count", "length"), [(2000, 500), (8, 50_000)])
def test_series_without_hum_are_left_as_they_are(count, length, phi):
    x = simulate("ar1", count=count, length=length, phi=phi)
    x += 3 * np.sin(2 * np.pi * 10 * np.arange(length) / 250)  # The alias of 4 times 60 Hz.
    np.testing.assert_array_equal(cleaned(x, rate=250, layout="rows"), x)


def test_a_long_row_of_aliased_harmonics_is_taken_out():
    x = noise(2, 9000)
    humming = x + hum(9000, 256, 50, np.random.default_rng(0), harmonics=12, size=10)
    assert np.std(cleaned(humming, rate=256) - x) < 0.5


def test_the_edge_of_a_filter_is_not_taken_for_hum():
    x = signal.sosfiltfilt(signal.butter(12, 50, fs=250, output="sos"), noise(4, 30_000))
    assert read(x, rate=250).series.mains_removed.isna().all()


def test_hum_is_kept_on_request_and_without_a_rate():
    x = noise(2, 5000) + hum(5000, 250, 50, np.random.default_rng(0))
    np.testing.assert_array_equal(cleaned(x, rate=250, mains="keep"), x)
    np.testing.assert_array_equal(cleaned(x), x)


def test_harmonics_go_although_the_fundamental_was_notched():
    x, seconds = noise(2, 9000), np.arange(9000) / 500
    humming = x + np.sin(2 * np.pi * 100 * seconds) + np.sin(2 * np.pi * 150 * seconds + 1)
    assert np.std(cleaned(humming, rate=500) - x) < 0.2


def test_a_saturated_channel_stays_constant():
    x = noise(2, 5000) + hum(5000, 250, 50, np.random.default_rng(0), size=5)
    x[0, 1000:1500] = 9.0
    assert (cleaned(x, rate=250)[0, 1000:1500] == 9).all()


@pytest.mark.parametrize(("rate", "hertz"), [(250, 50), (128, 60)])
def test_hum_is_not_reported_as_irreversibility(rate, hertz):
    assert (
        size_under_hum(rate, hertz, 3, 1.0, count=100, points=4000)["series"] <= 0.1
    )  # Of only 100.
    assert size_under_hum(rate, hertz, 3, 1.0, count=20, mains="keep")["series"] > 0.5


def test_an_arrow_under_hum_is_still_found():
    shares = power_under_hum(250, 50, count=8)
    assert shares["found with hum"] >= 0.95 * shares["found clean"]
    assert shares["forward with hum"] >= 0.95 * shares["forward clean"]


def test_hum_is_found_in_real_recordings_that_have_it(data):
    openbci = read(data / "eeg" / "openbci_v6_blinks_alpha.txt")
    assert openbci.series.mains_removed.dropna().tolist() == [60] * 8
    for channel in openbci.windows[:8]:  # Its hum swells and fades as the wearer moves.
        frequencies, power = signal.welch(channel, 250, nperseg=1000)
        beside = power[abs(frequencies - 60) < 8]
        assert beside.max() < 5 * np.median(beside)
    assert read(data / "eeg" / "sleepedf_short_psg.edf").series.mains_removed.isna().all()


@pytest.mark.parametrize("points", [30, 97, 1201, 2000])
def test_a_short_piece_loses_the_dense_least_squares_fit_to_its_differences(points):
    lines = (Line(50, 1, 4096.0), Line(50, 3, 8.0), Line(50, 4, 64.0))  # 200 Hz aliases to 50.
    x = noise(points) + hum(points, 250, 50, np.random.default_rng(0), size=5, channels=1)[0] + 900
    waves, seconds = [], np.arange(points) / 250
    for line in lines:
        envelopes = legvander(np.linspace(-1, 1, points), mains._degree(line, points / 250)).T
        phases = 2 * np.pi * 50 * line.harmonic * seconds
        waves += [*envelopes * np.cos(phases), *envelopes * np.sin(phases)]
    design = np.column_stack([*np.diff(waves), np.ones(points - 1)])
    amounts = np.linalg.lstsq(design, np.diff(x), rcond=1e-5)[0][:-1]
    found = mains.HumRemoval(250, lines)(Piece(lambda low, high: x[low:high], points), 0, points)
    np.testing.assert_allclose(found, x - amounts @ waves, rtol=0, atol=1e-5)


def test_pieces_between_artefacts_are_fitted_once_for_all_channels(monkeypatch):
    x = noise(8, 20_000) + hum(20_000, 250, 50, np.random.default_rng(0), size=3, channels=8)
    x[:, np.cumsum(np.arange(1000, 1150, 10))] = np.nan
    sizes, fit = [], mains._Fit
    monkeypatch.setattr(mains, "_Fit", lambda *given: sizes.append(given[1]) or fit(*given))
    mains._fits.cache_clear()
    read(x, rate=250)
    mains._fits.cache_clear()
    assert len(sizes) == len(set(sizes)) == 16


@pytest.mark.parametrize(("found", "goes_on"), [((1, 2, 3, 7), False), ((1, 2, 3, 4, 6, 7), True)])
def test_harmonics_fold_back_only_if_their_row_reaches_the_nyquist_frequency(found, goes_on):
    """At 500 Hz the seventh harmonic of 50 Hz falls on the third, so it is found with it."""
    assert has_high_aliases(tuple(Line(50, k, 128.0) for k in found), 500) == goes_on
