"""The options that settle a table's reading, and the refusals that name them."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.io.layouts import DAYS, HOURS, MONTHS, N, X, Y, gapped, lines, marked
from tests.io.reading import noise, read
from timearrow import InputError, SettingsError

TWO_TABLES = lines("Title\ndate,x", DAYS, X, foot=lines("\nAgain\ndate,y", DAYS, Y))
UNEVEN = np.cumsum(abs(Y - 4) + 0.2).round(2)
TWICE = DAYS.insert(60, DAYS[0])[:120]

# A file, the advice that its refusal gives, and the series that this advice leads to.
ADVICE = {
    "an age": (lines("Age,x", UNEVEN, X[::-1]), "--time-direction backward", {"x": X}),
    "a child's age": (lines("Age,x", UNEVEN, X, step=-1), "--time-direction forward", {"x": X}),
    "a falling count": (lines("index,x", N, X, step=-1), "--time-column 'index'", {"x": X}),
    "days with no year": (
        lines("month,day,x", DAYS.month, DAYS.day, X, step=-1),
        "--time-column none --time-direction backward",
        {"x": X},
    ),
    "a repeated date": (lines("date,x", TWICE, X), "--time-column none", {"x": X}),
    "a repeated date, newest first": (
        lines("date,x", TWICE, X, step=-1),
        "--time-column none --time-direction backward",
        {"x": X},
    ),
    "unreadable dates, newest first": (
        lines("date,x", DAYS.strftime("%b %d"), X, step=-1),
        "--time-column none --time-direction backward",
        {"x": X},
    ),
    "day or month": (
        lines("date,x", MONTHS[:12].strftime("%d/%m/%Y"), X[:12], step=-1),
        "--date-order dmy",
        {"x": X[:12]},
    ),
    "a word among numbers": (
        lines("date,x", DAYS, marked(X, "broken")),
        "--missing 'broken'",
        {"x": gapped(X)},
    ),
    "stacked series": (
        lines("kind,x", [*"a" * 120, *"b" * 120], [*X, *Y]),
        "--id-column 'kind'",
        {"a": X, "b": Y},
    ),
    "two phases": (
        lines("kind,x", [*"a" * 120, *"b" * 120], [*X, *Y]),
        "--layout wide",
        {"x": [*X, *Y]},
    ),
    "a series on each line": (lines("", *np.array([X, Y]).T), "--layout rows", {"0": X, "1": Y}),
    "a time that starts again": (
        lines("Title\ndate,x", [*DAYS] * 2, [*X, *Y]),
        "--data-rows 3:122",
        {"x": X},
    ),
    "too few names": (
        lines("x y z", X, -X, Y, -Y, 2 * X, separator=" "),
        "--header-row 0 --data-rows 2:",
        {f"column {n}": x for n, x in enumerate((X, -X, Y, -Y, 2 * X), 1)},
    ),
}


@pytest.mark.parametrize("kind", ADVICE)
def test_the_advice_of_a_refusal_gives_the_right_reading(save, kind):
    text, advice, expected = ADVICE[kind]
    with pytest.raises(InputError) as refusal:
        read(save(text))
    pairs = re.findall(r"--(\S+) (\S+)", advice)
    assert all(f"--{name} {value}" in str(refusal.value) for name, value in pairs)
    options = {name.replace("-", "_"): value.strip("'") for name, value in pairs}
    read(save(text), **options).assert_values(expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"x": X}),
        ({"header_row": 2}, {"x": X}),
        ({"data_rows": "13:52"}, {"x": X[10:50]}),
        ({"data_rows": "126:"}, {"y": Y}),
        ({"header_row": 125}, {"y": Y}),
        ({"header_row": 2, "data_rows": "126:245"}, {"x": Y}),
        ({"header_row": 0, "data_rows": "3:122"}, {"column 2": X}),
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_lines_can_be_chosen(save, tmp_path, kind, options, expected):
    book = openpyxl.Workbook()
    for line in TWO_TABLES.splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "table.xlsx")
    save(TWO_TABLES)
    read(tmp_path / f"table.{kind}", **options).assert_values(expected)


def test_lines_can_be_chosen_far_down_a_file(save):
    values = noise(5000)
    path = save(lines("x,y", values, -values))
    for options in ({"header_row": 1}, {}):
        reading = read(path, data_rows="3002:4501", **options)
        reading.assert_values({"x": values[3000:4500], "y": -values[3000:4500]})


def test_names_that_are_numbers_can_be_pointed_at(save):
    read(save(lines("0.5,2.5", X, Y)), header_row=1).assert_values({"0.5": X, "2.5": Y})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data_rows": "900:"}, "ends before line 900"),
        ({"header_row": 123}, "line 123 is empty"),
        ({"data_rows": "9:3"}, "first and last line"),
        ({"header_row": 9, "data_rows": "3:"}, "must lie above"),
    ],
    ids=str,
)
def test_lines_that_cannot_be_meant_are_refused(save, options, message):
    with pytest.raises((InputError, SettingsError), match=message):
        read(save(TWO_TABLES), **options)


def test_a_date_can_be_made_of_unnamed_columns(save):
    path = save(lines("", X, HOURS.year, HOURS.month, HOURS.day, HOURS.hour, step=-1))
    for options in ({}, {"time_column": [f"column {n}" for n in (2, 3, 4, 5)]}):
        reading = read(path, window=1, **options)
        reading.assert_values({"column 1": X})
        assert reading.places.time.tolist() == HOURS.tolist()


def test_codes_can_be_kept(save):
    read(save(lines("x", marked(X, -999))), missing="none").assert_values({"x": marked(X, -999)})


@pytest.mark.parametrize(("unit", "seconds"), [("days", 86_400), ("years", 31_556_952)])
def test_a_long_unit_of_time_is_not_taken_for_seconds(unit, seconds):
    reading = read(pd.DataFrame({f"Time ({unit})": N / 2, "x": X}))
    assert reading.series.rate.tolist() == [pytest.approx(2 / seconds)]


@pytest.mark.parametrize(
    ("name", "start"), [("timestamps", 2000), ("time", 1.7e9), ("lsl_clock", 0)]
)
@pytest.mark.parametrize("seed", range(3))
def test_packets_with_jittered_stamps_keep_their_order_and_show_a_pause(save, name, start, seed):
    shifts = np.random.default_rng(seed).normal(0, 0.015, 400).clip(-0.04, 0.04).repeat(12)
    times = (start + np.arange(4800) / 256 + shifts).round(3)
    for lost, spans in ((0, [(0, 4800)]), (3, [(0, 2400), (2400, 2400)])):
        text = lines(f"{name},x", times + lost * (np.arange(4800) >= 2400), noise(4800))
        reading = read(save(text), mains="keep")
        reading.assert_values({"x": noise(4800)})
        assert reading.spans() == spans
        assert reading.series.rate["x"] == pytest.approx(256, rel=0.01)
