"""Time order, the spelling of dates, and what counts as a pause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.io.reading import noise, read
from timearrow import InputError
from timearrow.io.staging import stored_array as staging
from timearrow.io.tables import arrange, pauses, table

DAYS = pd.date_range("2023-11-20", periods=70)
HOURS = pd.date_range("2023-12-30 05:00", periods=70, freq="h")
MONTHS = pd.date_range("1962-01-01", periods=600, freq="MS")
QUARTERS = pd.period_range("1990Q1", periods=70, freq="Q")
AUTUMN = pd.date_range("2023-11-04 16:00", periods=120, freq="15min")
NEW_YORK = AUTUMN.tz_localize("UTC").tz_convert("America/New_York")


def timed(times, name="date"):
    return pd.DataFrame({name: times, "x": noise(len(times))})


def spelled(times, *formats):
    return [pytest.param(times, times.strftime(format), id=format) for format in formats]


@pytest.mark.parametrize(
    ("times", "cells"),
    [
        *spelled(DAYS, "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%Y/%m/%d", "%Y%m%d"),
        *spelled(
            DAYS, "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%a, %d %b %Y", "%d%b%Y", "%Y年%m月%d日"
        ),
        *spelled(
            HOURS, "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H.%M.%S", "%Y-%m-%dT%H:%M:%SZ", "%Y%m%d%H%M"
        ),
        *spelled(HOURS, "%Y-%m-%d %H:%M:%S UTC", "%Y%m%dT%H%M%S"),
        *spelled(HOURS, "%a %b %e %H:%M:%S %Y", "%Y-%m-%d %H:%M:%S:000", "%F %H:%M - %F %H:59"),
        *spelled(HOURS, "%a %b %d %Y %H:%M:%S GMT+0000 (Greenwich Mean Time)"),
        *spelled(DAYS, "Mo, %d.%m.%Y"),
        pytest.param(AUTUMN, NEW_YORK.strftime("%a %b %d %H:%M:%S %Z %Y"), id="EDT and EST"),
        *spelled(MONTHS, "%d/%m/%Y", "%m/%d/%Y", "%Y.%m"),
        *spelled(MONTHS, "%Y-%m", "%b %Y", "%b-%y", "%YM%m", "%Y%m", "%m/%Y", "%Y %b"),
        *spelled(pd.date_range("2023-01-02", periods=70, freq="7D"), "%G-W%V"),
        pytest.param(QUARTERS.to_timestamp(), QUARTERS.astype(str), id="quarters"),
        pytest.param(HOURS, HOURS.tz_localize("UTC").tz_convert("Asia/Kolkata"), id="zone"),
        pytest.param(HOURS, HOURS.as_unit("s").astype(int), id="unix seconds"),
        pytest.param(HOURS, HOURS.as_unit("ms").astype(int), id="unix milliseconds"),
        pytest.param(DAYS, (DAYS - pd.Timestamp("1899-12-30")).days, id="spreadsheet"),
    ],
)
def test_newest_first_dates_in_any_spelling(save, times, cells):
    reading = read(save(timed(cells)[::-1].to_csv(index=False)), window=1)
    reading.assert_values({"x": noise(len(times))})
    assert reading.places.time.tolist() == times.tolist()
    assert reading.series.loc["x", ["time_order", "breaks"]].tolist() == ["newest_first", 0]
    assert "newest first" in reading.notes


@pytest.mark.parametrize(
    ("times", "columns"),
    [
        (HOURS, {"Date": "%d/%m/%Y", "Time": "%H.%M.%S"}),
        (HOURS, {"Date": "%Y-%m-%d", "Hour": "%H"}),
        (HOURS, {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H"}),
        (MONTHS, {"Year": "%Y", "Month": "%B"}),
        (DAYS, {"YEAR": "%Y", "DOY": "%j"}),
        (DAYS, {"date": "%Y-%m-%d", "year": "%Y", "month": "%m"}),
    ],
)
def test_a_time_spread_over_columns(save, times, columns):
    frame = pd.DataFrame({name: times.strftime(format) for name, format in columns.items()})
    frame = frame.assign(x=noise(len(times))).sample(frac=1, random_state=0)
    reading = read(save(frame.to_csv(index=False)), window=1)
    reading.assert_values({"x": noise(len(times))})
    assert reading.places.time.tolist() == times.tolist()


def test_day_and_month_that_nothing_settles(save):
    path = save(timed(MONTHS[:12].strftime("%d/%m/%Y")).to_csv(index=False))
    with pytest.raises(InputError, match="--date-order dmy or --date-order mdy"):
        read(path)
    assert read(path, date_order="dmy", window=1).places.time.tolist() == MONTHS[:12].tolist()


def test_the_last_row_can_settle_day_and_month(save):
    times = pd.date_range("2024-02-01", "2024-02-13", freq="5min")
    reading = read(save(timed(times.strftime("%d/%m/%Y %H:%M")).to_csv(index=False)))
    assert reading.places.time.tolist() == [times[0]]


def test_an_unreadable_date_is_reported_where_it_is(save):
    cells = [*DAYS.strftime("%Y-%m-%d")[:50], "2024-02-31"]
    with pytest.raises(InputError, match="line 52, column 'date': '2024-02-31' is not a time"):
        read(save(timed(cells).to_csv(index=False)))


def test_times_of_day_run_across_midnight(save):
    cells = pd.date_range("2024-01-01 23:59", periods=200, freq="s").strftime("%H:%M:%S")
    reading = read(save(timed(cells, "Time").to_csv(index=False)))
    reading.assert_values({"x": noise(200)})
    assert reading.spans() == [(0, 200)]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("every", [1, 4])
def test_the_hour_that_local_clocks_repeat(step, every):
    one = timed(NEW_YORK.tz_localize(None)[::every])
    both = pd.concat([one.assign(id="a"), one.assign(id="b")]).sort_index(kind="stable")
    for frame, names in ((one, "x"), (both, "ab")):
        reading = read(frame[::step].reset_index(drop=True))
        reading.assert_values(dict.fromkeys(names, one.x))
        assert reading.spans() == [(0, len(one))]
        assert "clocks went back" in reading.notes


def test_a_repeated_hour_in_no_order_or_on_another_night_is_refused():
    local = NEW_YORK.tz_localize(None)
    for frame in (timed(local).sample(frac=1, random_state=0), timed(local + pd.Timedelta("7D"))):
        with pytest.raises(InputError, match="two values for one time"):
            read(frame)


def test_nights_end_the_segments_of_hourly_prices():
    hours = pd.date_range("2024-01-01", periods=24 * 28, freq="h")
    trading = hours[(hours.day_of_week < 5) & (hours.hour >= 9) & (hours.hour < 16)]
    assert read(timed(trading)).spans() == [(7 * day, 7) for day in range(20)]


def jittered(size, seconds=1.0):
    shifts = np.random.default_rng(0).uniform(-size, size, 2000)
    return pd.to_datetime(1.7e9 + seconds * (np.arange(2000) + shifts), unit="s")


WORKING_HOURS = pd.date_range("2024-01-01", periods=2000, freq="h")
UNBROKEN = {
    "working days": pd.bdate_range("2023-01-02", periods=400).delete([69, 70, 250, 251, 252]),
    "month ends": pd.date_range("1990-01-01", periods=400, freq="BME"),
    "quarters": pd.date_range("1900-01-01", periods=400, freq="QS"),
    "hours but no weekends": WORKING_HOURS[WORKING_HOURS.day_of_week < 5],
    "summer time": pd.date_range("2024-03-20", periods=500, freq="h", tz="CET").tz_localize(None),
    "jitter": jittered(0.4),
    "stamps that step back": jittered(3, seconds=0.004),
    "stamps that repeat": pd.date_range("2024-01-01", periods=2000, freq="50ms").floor("s"),
    "800 Hz in milliseconds": pd.date_range("2024-01-01", periods=2000, freq="1250us").floor("ms"),
}


@pytest.mark.parametrize("kind", UNBROKEN)
def test_what_is_no_pause_and_what_is(kind):
    frame = timed(UNBROKEN[kind])
    whole = read(frame)
    whole.assert_values({"x": frame.x})
    assert whole.spans() == [(0, len(frame))]
    paused = frame.drop(range(100, 200))
    assert read(paused).spans() == [(0, 100), (100, len(frame) - 200)]
    assert read(paused, gaps="join").spans() == [(0, len(frame) - 100)]


@pytest.mark.parametrize("times", [DAYS, HOURS, MONTHS, np.arange(70), np.arange(70) / 250])
def test_one_absent_row_is_a_pause(times):
    assert read(timed(times, "time").drop(40)).spans()[0] == (0, 40)


def test_two_neighbours_swapped_are_sorted_even_at_a_high_rate():
    frame = timed(np.arange(500) / 250, "time").reindex([1, 0, *range(2, 500)])
    read(frame).assert_values({"x": noise(500)})


@pytest.mark.parametrize(("name", "scale"), [("time", 1), ("Time (ms)", 1000), ("t_s", 1)])
def test_the_rate_follows_from_the_times(name, scale):
    assert read(timed(np.arange(500) / 250 * scale, name)).series.rate.tolist() == [250]


@given(st.lists(st.integers(2, 60), min_size=1, max_size=6), st.integers(0, 99))
def test_a_shuffled_long_table_comes_out_in_order_in_little_memory(lengths, seed):
    expected = {f"s{i}": noise(length, seed=i) for i, length in enumerate(lengths)}
    parts = [
        pd.DataFrame({"unique_id": name, "ds": DAYS[: len(values)], "y": values})
        for name, values in expected.items()
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrange, "_PAGE_CELLS", 12)
        patch.setattr(arrange, "_MERGED_PAGES", 1)
        patch.setattr(arrange, "_MEMORY_BYTES", 100)
        patch.setattr(table, "BLOCK_VALUES", 1)
        patch.setattr(staging, "BLOCK_VALUES", 1)
        patch.setattr(pauses, "BLOCK_VALUES", 50)
        reading = read(pd.concat(parts).sample(frac=1, random_state=seed, ignore_index=True))
    reading.assert_values(expected)
    assert not reading.series.breaks.any()
    assert reading.series.rate.tolist() == pytest.approx([1 / 86400] * len(lengths))


def test_each_series_records_its_own_order():
    one = timed(DAYS)
    parts = {"a": one, "b": one[::-1], "c": one.sample(frac=1, random_state=0)}
    reading = read(pd.concat([part.assign(id=name) for name, part in parts.items()]))
    reading.assert_values(dict.fromkeys("abc", one.x))
    assert reading.series.time_order.tolist() == ["oldest_first", "newest_first", "shuffled"]


def test_two_values_for_one_time_are_refused(save):
    frame = pd.concat([timed(DAYS).assign(id=name, remark="") for name in "ab"], ignore_index=True)
    frame.loc[140] = [DAYS[3], 1.5, "b", "revised"]
    with pytest.raises(
        InputError, match="'b' has two values for one time, 2023-11-23, on lines 75 and 142"
    ):
        read(save(frame.to_csv(index=False)))
