"""Invented files in the shapes of public ones that are easily misread."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.io.reading import read
from timearrow import InputError

CASES = Path(__file__).parent / "cases"
# For each series: its points, how many are missing, and the first and last of the others.
CORE = {"proxy": (400, 0, 4.423, 3.675)}
INDEX = {"value": (480, 4, 25.86, 24.51)}
DAILY = {"value": (200, 0, 20.38, 19.22)}
PRICES, SMB = (120, 0, 118.99, 98.41), (120, 0, -3.94, -3.89)
LIGHT, WARMTH, AIR = (180, 0, 20.81, 21.88), (180, 1, 5.53, 1.76), (120, 0, 19.12, 20.11)
EXPECTED = {
    "core_time_ka.csv": CORE,
    "core_age_ky_bp.csv": CORE,
    "core_bare_age.csv": CORE,
    "core_with_depth.csv": CORE,
    "station_minus999_and_qn.txt": {"TMK": (400, 4, 13.1, 8)},
    "logger_toa5.dat": {"AirT_Avg": AIR, "SoilT_Avg": (120, 2, 0.45, 0.52)},
    "radiation_no_header.dat": {"column 8": LIGHT, "column 10": WARMTH},
    "solar_doy_hhmm.txt": {"Global [W/m^2]": LIGHT, "Temp [deg C]": WARMTH},
    "logger_event_row.csv": {"Temp, °C": AIR},
    "wrist_HR.csv": {"column 1": (200, 0, 65.75, 69.8)},
    "wrist_IBI.csv": {"IBI": (120, 0, 0.8434, 0.7908)},
    "hourly_hash_header.txt": {"T": (72, 0, 34, 58), "P": (72, 0, 10103, 10120)},
    "monthly_marks_after_values.txt": {"tmax": (120, 0, 14.2, 13.7), "sun": (120, 12, 79.7, 74)},
    "basin_flow_no_header.txt": {"column 5": (400, 0, 288, 240)},
    "gauge_rdb_ice.txt": {"09999999": (400, 3, 288, 246)},
    "index_year_by_month.data": INDEX,
    "index_year_by_month.csv": INDEX,
    "countries_by_year.csv": {
        "Land A": (51, 16, 978.6, 1016.5),
        "Land B": (51, 1, 991.6, 954.5),
        "Land C": (51, 1, 977.9, 1028.1),
        "Land D": (51, 1, 1169.7, 911.8),
        "Land E": (51, 1, 988.8, 977.4),
        "Land F": (51, 1, 901.5, 990.9),
        "Land G": (51, 1, 1316.5, 951.1),
        "Land H": (51, 1, 964.6, 938.5),
        "Land I": (51, 1, 1029.8, 1076.1),
        "Land J": (51, 1, 1120.8, 957.5),
        "Land K": (51, 1, 903.6, 971.8),
        "Land L": (51, 1, 959.5, 934.7),
    },
    "factors_monthly_then_annual.csv": {"Mkt-RF": (120, 0, -0.67, 2.89), "SMB": SMB},
    "macro_first_of_month.csv": {"AAA": PRICES},
    "macro_transform_row.csv": {"AAA": PRICES, "BBB": SMB},
    "prices_footnote.xlsx": {"P": PRICES},
    "klines_ms_then_us.csv": {
        "column 2": (120, 0, 100.6, 99.26),
        "column 3": (120, 0, 102.42, 100.45),
    },
    "calendar_360_day.csv": {"tas": (720, 0, 19.23, 18.68)},
    "series.json": DAILY,
    "gauge.json": DAILY,
    "headband_jitter_seconds.csv": {"TP9": (1500, 0, 1.6, 18.97), "AF7": (1500, 0, -11.72, -14.12)},
    "headband_jitter_unix.csv": {"TP9": (1500, 0, -5.56, 3.61), "AF7": (1500, 0, -6.93, -4.61)},
}
OPTIONS = {"core_bare_age.csv": {"time_direction": "backward"}}
RATES = {
    "radiation_no_header.dat": 1 / 60,
    "solar_doy_hhmm.txt": 1 / 60,
    "wrist_HR.csv": 1,
    "hourly_hash_header.txt": 1 / 3600,
    "klines_ms_then_us.csv": 1 / 3600,
    "basin_flow_no_header.txt": 1 / 86400,
    "headband_jitter_seconds.csv": 256,
    "headband_jitter_unix.csv": 256,
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_is_read_right(name):
    reading = read(CASES / name, **OPTIONS.get(name, {}))
    found = {}
    for series, values in reading.values.items():
        known = np.flatnonzero(~np.isnan(values))
        found[series] = (len(values), len(values) - len(known), *values[known[[0, -1]]])
        assert reading.series.breaks[series] == np.count_nonzero(np.diff(known) > 1)
    assert found == EXPECTED[name]
    if name in RATES:
        assert reading.series.rate.iloc[0] == pytest.approx(RATES[name], rel=0.005)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("core_bare_age.csv", "--time-direction backward"),
        ("station_fixed_width.dly", "fixed-width"),
    ],
)
def test_a_refusal_names_its_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        read(CASES / name)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("core_time_ka.csv", "Larger values of 'Time (ka)' were taken as older"),
        ("station_minus999_and_qn.txt", "Took '-999', far outside"),
        ("gauge_rdb_ice.txt", "Took 'Ice' among numbers as missing"),
        ("factors_monthly_then_annual.csv", "another table from line 125"),
        ("index_year_by_month.csv", "'Jan' to 'Dec' along the rows"),
    ],
)
def test_a_decision_is_noted(name, note):
    assert re.search(re.escape(note), read(CASES / name).notes)


@pytest.mark.parametrize("name", ["headband_jitter_seconds.csv", "headband_jitter_unix.csv"])
def test_jittered_stamps_leave_the_samples_in_order(name):
    reading = read(CASES / name, window="2s", mains="keep")
    stored = np.loadtxt(CASES / name, delimiter=",", skiprows=1, usecols=1)
    np.testing.assert_array_equal(reading.values["TP9"], stored)
    assert [length for _, length in reading.spans()] == [pytest.approx(512, abs=2)] * 2
