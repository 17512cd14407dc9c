"""Public files as people have them, against what pandas, MNE, edfio and SciPy read in them."""

import pandas as pd
import pytest

from tests.io.reading import read

FILES = {
    "openbci_v6.txt": (8, 5000, "EXG Channel 0", 61379.36, 250, None),
    "ecb_eurofxref_newest_first.csv": (41, 1500, "USD", 1.1293, None, "2019-07-03"),
    "fred_UNRATE.csv": (1, 830, "UNRATE", 3.4, None, "1948-01-01"),
    "airquality_semicolon_decimal_comma.csv": (
        13,
        9357,
        "CO(GT)",
        2.6,
        1 / 3600,
        "2004-03-10 18:00",
    ),
    "giss_title_row.csv": (18, 143, "Jan", -0.18, None, None),
    "edf_mixed_rates.edf": (6, 30000, "EEG Fpz-Cz", 5.0168, 100, None),
    "edf_record_count_minus1.edf": (6, 30000, "EEG Fpz-Cz", 5.0168, 100, None),
    "bdf_status_channel.bdf": (72, 2048, "Fp1", 14660.5823, 2048, None),
    "edf_duplicate_labels.edf": (3, 2500, "EEG F1-Ref-0", 44.6, 250, None),
    "edf_plus_d_gaps.edf": (11, 2200, "squarewave", 99.9924, 200, None),
    "istanbul_stock.xlsx": (9, 536, "ISE_TL", 0.035753708, None, "2009-01-05"),
    "physionet_a103l.mat": (3, 82500, "val/0", -171, None, None),
    "monash_m1_yearly.tsf": (181, 28, "T1", 3600, None, "1972-01-01"),
    "monash_ausgrid_weekly.tsf": (299, 156, "T1", 207.06, 1 / 604800, "2010-07-01 00:30"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_wild_file_needs_no_options(data, name):
    count, points, series, first, rate, time = FILES[name]
    reading = read(data / "wild" / name)
    facts = reading.series.loc[series]
    assert (len(reading.series), facts.points) == (count, points)
    assert reading.values[series][0] == pytest.approx(first, abs=1e-4)
    assert facts.breaks == (5 if "gaps" in name else 0)
    assert rate is None or facts.rate == pytest.approx(rate)
    assert time is None or reading.places.time[0] == pd.Timestamp(time)


@pytest.mark.parametrize(
    ("name", "count"),
    [("eeg/muse_p300_s1.csv", 5), ("eeg/openbci_v6_blinks_alpha.txt", 8), ("mixed.parquet", 224)],
)
def test_real_timestamps_give_no_false_breaks(data, name, count):
    assert read(data / name).series.breaks.tolist() == [0] * count


def test_a_missing_mark_ends_segments(data):
    path = data / "wild" / "airquality_semicolon_decimal_comma.csv"
    expected = pd.read_csv(path, sep=";", decimal=",")["CO(GT)"].eq(-200).sum()
    reading = read(path, missing=-200, series="CO(GT)")
    assert reading.series.missing_points.tolist() == [expected]
    assert min(window.min() for window in reading.windows) > 0
