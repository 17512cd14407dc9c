"""Tables in the forms that statistical offices, instruments, pandas and R write."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.io.reading import noise, read
from timearrow import InputError

X, Y = noise(120), noise(120, seed=1)
DAYS = pd.date_range("2023-01-02", periods=120)
HOURS = pd.date_range("2023-01-02", periods=120, freq="h")
MINUTES = pd.date_range("2023-01-02", periods=120, freq="10min")
MONTHS = pd.date_range("2000-01-01", periods=120, freq="MS")
YEARS = np.arange(1900, 2020)


def newest_first(head, *columns, separator=","):
    rows = pd.DataFrame(dict(enumerate(columns)))[::-1].astype(str).to_numpy()
    return "".join(f"{line}\n" for line in [*head.splitlines(), *map(separator.join, rows)])


TIMED = {
    "minutes after hours": ("Year,Month,Day,Hour,Min,x", MINUTES.strftime("%Y,%m,%d,%H,%M"), X),
    "months as periods": ("year,period,x", MONTHS.strftime("%Y,M%m"), X),
    "time of day in digits": ("<DATE>,<TIME>,x", HOURS.strftime("%Y%m%d,%H%M%S"), X),
    "a date of issue": ("LAST UPDATE,TIME_PERIOD,x", "22/03/24 23:00:00", YEARS, X),
    "Unix times by any name": ("x,created", X, HOURS.as_unit("s").astype(int)),
    "Unix times beside dates": ("opened,date,x", HOURS.as_unit("ms").astype(int), HOURS, X),
    "pandas' durations": (",x", pd.to_timedelta(np.arange(120) * 13, "h"), X),
    "hours past 24": ("Elapsed,x", [f"{hour}:30:00" for hour in range(120)], X),
    "an index with no name": (",x", DAYS, X),
    "a unit in every cell": ("date,x", DAYS, [f"{value} °C" for value in X]),
}


@pytest.mark.parametrize("kind", TIMED)
def test_one_series_comes_out_oldest_first(save, kind):
    reading = read(save(newest_first(*TIMED[kind])))
    reading.assert_values({"x": X})
    assert reading.spans() == [(0, 120)]


def test_a_year_and_a_month_need_no_header(save):
    decimal = (MONTHS.year + (MONTHS.month - 0.5) / 12).round(4)
    reading = read(save(newest_first("", MONTHS.year, MONTHS.month, decimal, X, separator="  ")))
    reading.assert_values({"column 4": X})
    assert reading.places.time.tolist() == [MONTHS[0]]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("NO", (abs(X) * 20).round()),
        ("STI", X + 3000),
        ("t1", X),
        ("population", (6e8 * 1.005 ** np.arange(120)).round(-3)),
    ],
)
def test_a_series_that_only_resembles_a_time_or_an_index(name, values):
    read(pd.DataFrame({"t": YEARS, name: values})).assert_values({name: values})


def test_a_minimum_after_the_hour_is_no_minute():
    low = (abs(X) * 9).round()
    frame = pd.DataFrame({"date": HOURS.floor("D"), "hour": HOURS.hour, "min": low, "max": Y})
    read(frame).assert_values({"min": low, "max": Y})


def test_a_unit_is_recorded_and_must_stay_the_same(save):
    weights = [f"{value}kg".replace(".", ",") for value in noise(1200)]
    reading = read(save("\n".join(["n;w", *(f"a;{cell}" for cell in weights)])))
    reading.assert_values({"w": noise(1200)})
    assert reading.series.unit.tolist() == ["kg"]
    with pytest.raises(InputError, match="line 1202, column 'w': '5g'"):
        read(save("\n".join(["n;w", *(f"a;{cell}" for cell in [*weights, "5g"])])))


def test_thousands_and_millions_are_no_unit(save):
    volumes = [f"{abs(value)}{'M' if value > 0 else 'K'}" for value in Y]
    reading = read(save(newest_first("date,x,Vol.", DAYS, X, volumes)))
    reading.assert_values({"x": X})
    assert "Skipped 'Vol.'" in reading.notes


def test_names_on_two_rows(save):
    head = "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,"
    reading = read(save(newest_first(head, DAYS, X, Y, -X, -Y)))
    reading.assert_values({"Close/A": X, "Close/B": Y, "Open/A": -X, "Open/B": -Y})


def test_a_pandas_series_with_no_name(save):
    read(save(pd.Series(X, DAYS).to_csv())).assert_values({"0": X})


@pytest.mark.parametrize(
    "values",
    [np.append(X, 2.0), X + 1000, (X * 9).astype(int) + 1000],
    ids=["whole floats keep their point", "far from zero", "counts far from zero"],
)
@pytest.mark.parametrize("columns", [1, 2, 3])
def test_pandas_column_numbers_are_names(save, values, columns):
    frame = pd.DataFrame(dict.fromkeys(range(columns), values))
    reading = read(save(frame.to_csv(index=False)), decimal=".")
    reading.assert_values({str(column): values for column in range(columns)})
    assert not reading.notes


def test_a_first_zero_that_may_be_a_name_is_noted(save):
    reading = read(save(pd.Series(X).to_csv(index=False)))
    reading.assert_values({"0": X})
    assert re.search("'0', may be data .* taken as names", reading.notes)
    counts = (X * 9).astype(int)
    reading = read(save(pd.Series(counts).to_csv(index=False)))
    reading.assert_values({"column 1": [0, *counts]})
    assert re.search("'0', may be data .* taken as data", reading.notes)


def test_a_first_zero_among_other_bare_whole_numbers_is_data(save):
    values = [0, *X, 0, 3]
    reading = read(save("\n".join(f"{value:g}" for value in values)))
    reading.assert_values({"column 1": values})
    assert not reading.notes


def test_counts_that_equal_the_column_numbers_are_kept(save):
    frame = pd.DataFrame((noise(120, 3) * 9).astype(int))
    frame.loc[60] = [0, 1, 2]
    read(save(frame.to_csv(index=False))).assert_values(dict(frame.rename(columns=str).items()))


def test_a_station_number_is_an_id(save):
    read(save(newest_first("site_no,datetime,q", "0164", DAYS, X))).assert_values({"0164": X})


def test_labchart_declares_its_interval(save):
    head = "Interval=\t0.004 s\nChannelTitle=\tECG\tBP\nRange=\t10.000 V\t10.000 V"
    text = newest_first(head, np.arange(120)[::-1] / 250, X[::-1], Y[::-1], separator="\t")
    reading = read(save(text, "export.txt"))
    reading.assert_values({"ECG": X, "BP": Y})
    assert reading.series.rate.tolist() == [250, 250]


@pytest.mark.parametrize("rows", [20, 120, 990, 1500])
def test_a_second_block_under_the_same_header_follows_a_break(save, rows):
    head = (
        "Interval=\t0.004 s\nExcelDateTime=\t4.53e+04\t09/01/2024 10:00:00.5\n"
        "TimeFormat=\tStartOfBlock\nDateFormat=\t\nChannelTitle=\tECG\nRange=\t10.000 V"
    )
    block = newest_first(head, np.arange(rows)[::-1] / 250, noise(rows), separator="\t")
    reading = read(save(block * 2, "export.txt"))
    reading.assert_values({"ECG": [*noise(rows)[::-1], np.nan, *noise(rows)[::-1]]})
    assert reading.spans() == [(0, rows), (rows + 1, rows)]


def test_series_side_by_side_with_times_of_their_own(save):
    path = save(newest_first("Date,A,Date,B", DAYS, X, DAYS[::-1], Y[::-1]))
    with pytest.raises(InputError, match="'Date-0' and 'Date-1' give different times"):
        read(path)
    read(path, time_column="Date-1", value_column="B").assert_values({"B": Y})
    read(save(newest_first("Date,A,Date,B", DAYS, X, DAYS, Y))).assert_values({"A": X, "B": Y})


def test_years_among_months_are_reported(save):
    with pytest.raises(InputError, match="line 2, column 'date'"):
        read(save(newest_first("date,x", [*MONTHS.strftime("%Y%m")[:-1], "2009"], X)))


@pytest.mark.parametrize("name", ["X{0}", "{0} [YR{0}]"])
def test_years_as_dressed_names(save, name):
    frame = pd.DataFrame([X, Y], ["a", "b"], [name.format(year) for year in YEARS])
    path = save(frame.iloc[:, ::-1].to_csv(index_label="country"))
    read(path).assert_values({"a": X, "b": Y})


@pytest.mark.parametrize("step", [1, 5])
def test_years_are_names_even_if_one_has_no_values(save, step):
    frame = pd.DataFrame([X, Y], ["a", "b"], YEARS).iloc[:, ::step].copy()
    frame[1950] = np.nan
    reading = read(save(frame.to_csv(index_label="country")), layout="rows")
    reading.assert_values({name: frame.loc[name] for name in "ab"})


def test_a_year_of_text_is_not_dropped_from_rows(save):
    frame = pd.DataFrame([X, Y], ["a", "b"], YEARS).astype(object)
    frame[1950] = ["withheld", "see notes"]
    with pytest.raises(InputError, match="column '1950' holds text"):
        read(save(frame.to_csv(sep="\t", index_label="geo")), layout="rows")


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_an_index_that_pandas_keeps_in_metadata(tmp_path, kind):
    frame = pd.DataFrame({"x": X}, pd.RangeIndex(1900, 2020, name="year"))[::-1]
    getattr(frame, f"to_{kind}")(tmp_path / f"x.{kind}")
    read(tmp_path / f"x.{kind}").assert_values({"x": X})


def test_numbered_ids_in_an_index_with_no_names():
    frame = pd.DataFrame({"x": [*X, *Y]}, pd.MultiIndex.from_product([[7, 9], DAYS]))
    read(frame.sample(frac=1, random_state=0)).assert_values({"7": X, "9": Y})


@pytest.mark.parametrize("name", ["Age (yr BP)", "age_ka", "gas_ageBP"])
def test_an_age_before_the_present_counts_back(name):
    read(pd.DataFrame({name: np.arange(120) * 20, "x": X[::-1]})).assert_values({"x": X})


def test_a_time_that_may_be_a_measurement_does_not_sort_unasked():
    frame = pd.DataFrame({"Time": np.random.default_rng(0).exponential(size=120), "x": X})
    with pytest.raises(InputError, match="'Time' is unevenly spaced and out of order"):
        read(frame)
    read(frame, time_column="none").assert_values({"x": X})
    read(frame, time_column="Time").assert_values({"x": X[frame.Time.argsort()]})


def test_padded_ids_keep_their_zeros(save):
    frame = pd.DataFrame(
        {"store": ["007"] * 120 + ["07"] * 120, "date": [*DAYS] * 2, "x": [*X, *Y]}
    )
    frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    for input in (frame, save(frame.to_csv(index=False))):
        read(input).assert_values({"007": X, "07": Y})
