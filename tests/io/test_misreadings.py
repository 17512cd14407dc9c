"""Variations on each way in which a table is easily read backward or as something else."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.io.layouts import (
    COUNTS,
    DAYS,
    DECIMAL_YEARS,
    FLAGS,
    HOURS,
    MINUTES,
    MONTHS,
    N,
    X,
    Y,
    check_layout,
    gapped,
    lines,
    marked,
)
from tests.io.reading import read

AGES = (np.cumsum(abs(Y - 4) + 0.2) * 10).round(1)[::-1]
UNIX = HOURS.as_unit("s").astype(int)
BY_MONTH = [range(2000, 2010), *X.reshape(10, 12).T]
ONE, TWO, BACKWARD = {"x": X}, {"x": X, "y": Y}, {"time_direction": "backward"}
NEWEST_FIRST = pd.DataFrame(TWO, DAYS)[::-1]

COUNTING_BACK = (
    "Age (Ma)|kyr BP|yr_b2k|cal yr BP|Years ago|Time (kyr BP)|YrBP|calBP|Year BP|t (ka)|ka|Mya|"
    "Age (cal. yr B.P.)|Years before 1950|days_ago|Gas age [ka BP]|kya|Time [Ma]|14C age BP|AgeKa"
)
IN_DOUBT = "Age (yr)|GasAge|EDC3_age|Time (kyr)|Depth (cm)|age_model|Alter|Myr|ice.age|BP"
COUNTING_ON = {
    "Year CE": 1900 + N,
    "Age (AD)": 1900 + N,
    "decyear": DECIMAL_YEARS,
    "MJD": 59000 + N,
    "JD": 2459000.5 + N,
    "Day": 1 + N,
    "week": 1 + N,
    "Year": N - 60,
    "Datum": 45000 + N,
    "Elapsed (min)": N * 2.5,
    "quarter": pd.period_range("1990Q1", periods=120, freq="Q"),
    "日期": DAYS.strftime("%Y/%m/%d"),
    "observed": DAYS.strftime("%Y%m%d"),
    "yearmonth": MONTHS.strftime("%Y%m"),
}
LAYOUTS = {
    **{
        f"ages as {name}": (lines(f"{name},x", AGES, X, step=-1), ONE)
        for name in COUNTING_BACK.split("|")
    },
    **{
        f"perhaps ages as {name}": (lines(f"{name},x", AGES, X, step=-1), ONE, BACKWARD)
        for name in IN_DOUBT.split("|")
    },
    **{
        f"newest first by {name}": (lines(f"x,{name}", X, times, step=-1), ONE)
        for name, times in COUNTING_ON.items()
    },
    **{
        f"missing as {code}": (lines("date,x,y", DAYS, marked(X, code), Y), TWO | {"x": gapped(X)})
        for code in (-999999, 9999, -99.99, 99, -9.999, 999.9, -9.99e33, -99900, 1e20, "-9999.000")
    },
    "ages, oldest first": (lines("Age (ka),x", AGES, X), ONE),
    "ages with their unit below": (lines("Age,x\nka BP,permil", AGES, X, step=-1), ONE),
    "ages of gas and ice": (
        lines("depth,ice age (yr BP),gas age (yr BP),x", AGES / 7, AGES + 900, AGES, X, step=-1),
        ONE,
    ),
    "ages at top and bottom": (
        lines(
            "depth_top,depth_bot,age_top_BP,age_bot_BP,x", N[::-1], N[::-1] + 1, AGES, AGES + 2, X
        ),
        ONE,
    ),
    "ages that look like years": (lines("Year BP,x", 2000 - N, X, step=-1), ONE),
    "ages under a long comment": (
        lines(
            "/* DATA DESCRIPTION:\nCitation:\tA core (2004)\nSize:\t120 data points\n*/\n"
            "Depth sed [m]\tAge [ka BP]\tx",
            *(AGES / 7, AGES, X),
            separator="\t",
            step=-1,
        ),
        ONE,
    ),
    "ages between spaces": (lines("Time (ka)  x  y", AGES, X, Y, separator="   ", step=-1), TWO),
    "ages that only the title tells": (
        lines("Times are in years before present\ntime,x", AGES, X, step=-1),
        ONE,
        BACKWARD,
    ),
    "ages with no names": (
        lines("", AGES, X, step=-1),
        {"column 2": X},
        {"time_column": "column 1"} | BACKWARD,
    ),
    "ages beside years": (lines("Age (yr BP),Year AD,x", 119 - N, 1831 + N, X, step=-1), ONE),
    "ages of two cores": (
        lines("core,Age (ka),x", [*"a" * 120, *"b" * 120], [*AGES] * 2, [*X, *Y], step=-1),
        {"a": X, "b": Y},
    ),
    "seasons of two years": (
        lines("Season,x", [f"{1900 + n}/{(n + 1) % 100:02}" for n in N], X),
        ONE,
        {"time_column": "none"},
    ),
    "a code below the others": (
        lines("date,x", DAYS, marked(X + 1000, 99.9)),
        {"x": gapped(X + 1000)},
    ),
    "two codes": (lines("x", [*X[:40], -999, -9999, *X[42:]]), {"x": gapped(X)}),
    "nines among their like": (lines("x", marked(X + 980, 999)), {"x": marked(X + 980, 999)}),
    "a code in one series and a value in another": (
        lines("id,x", [*"a" * 120, *"b" * 120], [*marked(X, 999), *marked(Y + 990, 999)]),
        {"a": gapped(X), "b": marked(Y + 990, 999)},
    ),
    "names behind a sign": (lines("# made today\n# t x y", N, X, Y, separator=" "), TWO),
    "names behind a sign, above a rule": (
        lines("% Year, Month, x\n%------\n", MONTHS.year, MONTHS.month, X, separator="  "),
        ONE,
    ),
    "names above a rule": (lines("date  x  y\n----  --  --", DAYS, X, Y, separator="  "), TWO),
    "names above a remark": (lines("date,x,y\n# raw values\n", DAYS, X, Y), TWO),
    "details as wide as the data": (lines("Serial,4711\nGain,2.5\nOffset,0\ndate,x", DAYS, X), ONE),
    "details below the names": (lines("date,x,y\nlat,51.5,48.2\nlon,0.1,16.4", DAYS, X, Y), TWO),
    "a start and a rate above three columns": (
        lines("1700000000.00, 1700000000.00, 1700000000.00\n32.00, 32.00, 32.00", X, Y, -X),
        {"column 1": X, "column 2": Y, "column 3": -X},
    ),
    "a date and a rate": (lines("2023-01-02 10:00:00\n4.0", X), {"column 1": X}),
    "a count above the data": (
        lines("120 2", X, Y, -X, separator=" "),
        {"column 1": X, "column 2": Y, "column 3": -X},
    ),
    "a second table of other names": (
        lines("date,x,y", DAYS, X, Y, foot=lines("\ndate,p,q", DAYS[:30], Y[:30], X[:30])),
        TWO,
    ),
    "a wider second table": (
        lines("date,x", DAYS, X, foot=lines("\nHourly\ntime,p,q", HOURS, Y, -Y)),
        ONE,
    ),
    "a second table under the same names": (
        lines("Raw\ndate,x", DAYS, X, foot=lines("\nAdjusted\ndate,x", DAYS, Y)),
        ONE,
    ),
    "statistics below": (
        lines("n,x,y", N, X, Y, foot="\nMin,1.5,2.5\nMax,30.5,9.5\nStd Dev,1.1,0.9"),
        TWO,
    ),
    "months by year, newest first": (
        lines("YEAR,JAN,FEB,MAR,APR,MAY,JUN,JUL,AUG,SEP,OCT,NOV,DEC,ANN", *BY_MONTH, 3.5, step=-1),
        {"value": X},
    ),
    "months from December down": (
        lines(",".join([*MONTHS[11::-1].strftime("%B"), "Year"]), *BY_MONTH[::-1]),
        {"value": X},
    ),
    "quoted names after a sign": (
        lines('A plot title\n#,"Time, local",x', N, HOURS.strftime("%F %I:%M %p"), X),
        ONE,
    ),
    "a minus after the number": (lines("x,y", [f"{x}-" for x in X], Y), {"x": -X, "y": Y}),
    "months by number": (
        lines("Year," + ",".join(map(str, range(1, 13))), *BY_MONTH),
        {"value": X},
    ),
    "months with no names, and a mean": (
        lines("", *BY_MONTH, X.reshape(10, 12).mean(axis=1).round(2), separator=" "),
        {"value": X},
    ),
    "quarters by year": (
        lines("Year,Q1,Q2,Q3,Q4", range(1990, 2020), *X.reshape(30, 4).T),
        {"value": X},
    ),
    "years by month": (
        lines(
            "Month," + ",".join(map(str, range(2000, 2010))),
            *(MONTHS[:12].strftime("%b"), *X.reshape(10, 12)),
        ),
        {"value": X},
    ),
    "hours by day": (
        lines("date," + ",".join(f"H{h}" for h in range(1, 25)), DAYS[:5], *X.reshape(5, 24).T),
        {"value": X},
    ),
    "a date from unnamed columns": (
        lines("", DAYS.day, DAYS.month, DAYS.year, X, step=-1),
        {"column 4": X},
    ),
    "two-digit years": (
        lines("YY MM DD hh x", HOURS.strftime("%y %m %d %H"), X, separator=" ", step=-1),
        ONE,
    ),
    "a day of the year and HHMM with no names": (
        lines("", 101, MINUTES.strftime("%Y,%j"), MINUTES.hour * 100 + MINUTES.minute, X),
        {"column 5": X},
    ),
    "HHMM alone": (lines("Time,x", 100 * (9 + N // 60) + N % 60, X), ONE),
    "HHMM by name": (lines("date,hhmm,x", MINUTES.strftime("%F,%H%M"), X), ONE),
    "HHMMSS alone": (lines("UTC,x", 120000 + 100 * (N // 60) + N % 60, X), ONE),
    "hours to 2400": (lines("date,hour,x", HOURS.date, 100 * (HOURS.hour + 1), X), ONE),
    "months as 1990.1": (
        lines("Date,x", [f"{m.year}.{m.month}" for m in MONTHS], X),
        ONE,
        {"time_column": "none"},
    ),
    "quarters as 1990.1": (lines("Date,x", [f"{1990 + n // 4}.{n % 4 + 1}" for n in N], X), ONE),
    "a second time as a fraction": (
        lines("Date,x,Date Fraction", MONTHS.strftime("%Y.%m"), X, DECIMAL_YEARS),
        ONE,
    ),
    "a second time that is late": (
        lines("time,x,received", UNIX, X, UNIX + (Y * 3).round(3)),
        ONE,
    ),
    "a second time in milliseconds": (
        lines("time,millis,x", HOURS, 3_600_000 * N + COUNTS, X),
        ONE,
    ),
    "a day of the year beside dates": (lines("date,jday,x", DAYS, DAYS.day_of_year, X), ONE),
    "an hour beside stamps": (lines("date,hod,x", HOURS, HOURS.hour, X), ONE),
    "a counter that wraps": (lines("time,pkt,x", N / 250, N % 8, X), ONE),
    "a counter of packets": (lines("time,packet,x", N / 250, N // 12, X), ONE),
    "flags by several names": (
        lines("date,x,x_qc,QualityCode,Flag1,valid", DAYS, X, N % 3, N // 50, FLAGS * 4, 1 - FLAGS),
        ONE,
    ),
    "a flag in bits": (lines("date,x,qc_flag", DAYS, X, COUNTS * 4), ONE),
    "a level of water": (lines("date,depth", DAYS, X), {"depth": X}),
    "rows of events at a reading's time": (
        lines("time,x,event", HOURS, X, marked([""] * 120, "\n2023-01-03 16:00:00,,Logged")),
        ONE,
    ),
    "ids named as a flag is": (
        lines("date,source,x", [*DAYS] * 2, [*"a" * 120, *"b" * 120], [*X, *Y]),
        {"a": X, "b": Y},
    ),
    "ids in two cases": (
        lines("station,date,x", ["Oslo"] * 60 + ["OSLO"] * 60, DAYS, X),
        {"Oslo": X},
    ),
    "ids in two forms": (
        lines("station,date,x", ["Z\u00fcrich"] * 60 + ["Zu\u0308rich"] * 60, DAYS, X),
        {"Z\u00fcrich": X},
    ),
    "ids that case tells apart": (
        lines("id,date,x", [*"a" * 120, *"A" * 120], [*DAYS] * 2, [*X, *Y]),
        {"a": X, "A": Y},
    ),
    "ids in two spellings": (
        lines("id,date,x", ["Straße"] * 60 + ["STRASSE"] * 60, DAYS, X),
        {"Straße": X},
    ),
    "ages with a tie": (lines("Age (ka),x", [AGES[1], *AGES[1:]], X, step=-1), ONE),
    "weeks that count down": (
        lines("when,x", [f"Week {n}" for n in N], X, step=-1),
        ONE,
        {"time_column": "none"} | BACKWARD,
    ),
    "working days as falling numbers": (
        lines("Handelstag,x", 44000 + N + N // 5 * 2, X, step=-1),
        ONE,
        {"time_column": "Handelstag"},
    ),
    "seconds after HHMM": (
        lines("", 105, 2023, 2, 100 * (11 + (N + 60) // 120) + (N // 2 + 30) % 60, N % 2 * 30, X),
        {"column 6": X},
    ),
    "a code and notes below the years": (
        lines(" 2000 2009", *BY_MONTH, separator=" ", foot=" -99.90\n An index\n example.org/a"),
        {"value": X},
    ),
    "remarks of several lines": (lines("date,x,note", DAYS, X, '"one\ntwo, 2\nthree"'), ONE),
    "JSON lines": ("\n".join(json.dumps({"t": 119 - n, "x": X[119 - n]}) for n in range(120)), ONE),
    "a JSON list": (json.dumps([*X]), {"value": X}),
    **{
        f"JSON by {orient}": (NEWEST_FIRST.to_json(orient=orient, date_format="iso"), TWO)
        for orient in ("columns", "index", "split", "table")
    },
}


def test_a_code_may_fill_its_field(save):
    text = lines("", *BY_MONTH, separator="  ", foot="2010   1.5" + "-999.9" * 11)
    read(save(text)).assert_values({"value": [*X, 1.5, *[np.nan] * 11]})


@pytest.mark.parametrize("kind", LAYOUTS)
def test_a_table_is_read_right_or_asks_for_the_options_that_do(save, kind):
    check_layout(save, *LAYOUTS[kind])
