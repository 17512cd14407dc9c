"""Dates and clock times in any usual spelling. The whole column settles day against month."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import compress, cycle

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.io.tables.table import floats

SECOND = 1e6  # times are microseconds since 1970
HOUR = 3600 * SECOND
DAY = 24 * HOUR

# How the months' names begin in English, German, French, Spanish, Italian and Dutch.
_MONTHS = (
    "jan|jän|ene|gen feb|f[eé]v mar|mär|mrz|mrt|maa apr|avr|abr may|mai|mag|mei jun|juin|giu "
    "jul|juil|lug aug|ao[uû]|ago sep|set oct|okt|ott nov dec|dez|déc|dic"
)
_MONTH = re.compile("|".join(f"({names})" for names in _MONTHS.split()), re.IGNORECASE)
_WEEKDAY = re.compile(  # in English, German and French; "mar" is left to March
    r"^((mon|tue|wed|thu|fri|sat|sun|die|mit|don|fre|sam|son|lun|mardi|mer|jeu|ven|dim)[a-z]*"
    r"|mo|di|mi|do|fr|sa|so)\.?,? +"
)
_ISO = re.compile(r"\d{4}-[01]\d-[0-3]\d([ T]\d\d:[\d:.]+Z?)?")
_PERIOD = re.compile(r"(\d{4})[-/: ]?([qtmw])(\d\d?)|([qt])(\d)[-/ ]*(\d{4})")
_TOKEN = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d_年月日]+)")
# "Jan 24" is left out, as it is more often a day than a month.
_SHAPE = re.compile(r"(?!\w+\.? \d\d?$)\w+([-/.,年月 ]+\w+){0,2}[.,]?")
_ZONES = {0: "z utc gmt wet", 1: "west bst cet mez", 2: "cest mesz eet", 3: "eest", 10: "aest"}
_ZONES |= {9: "jst", 11: "aedt", -4: "edt", -5: "est cdt", -6: "cst mdt", -7: "mst pdt", -8: "pst"}
_ZONE_HOURS = {name: hours for hours, names in _ZONES.items() for name in names.split()}
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?:[:.-](?P<minute>\d\d)(?:[:.-](?P<second>\d\d(?:[.,]\d+)?))?)"
    rf" ?(?P<half>[ap]m)? ?(?P<zone>{'|'.join(_ZONE_HOURS)})?"
    r"(?: ?(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
ELAPSED = r"^(?:(?P<d>\d+) days?,? )?(?P<h>\d+):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:\.\d+)?)$"
_STAMP = re.compile(rf"^(?P<date>.*?)(?:(?:,? +|t|_){_CLOCK.pattern})?$")
# Other spellings, as a date and then a time. The patterns serve both Python and Arrow.
_REWRITES = {
    r"^(\d{8})[t _](\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",
    r"^(\d{8})[t _:](\d\d)(\d\d)$": r"\1 \2:\3",
    r"^(\d{4} \d\d \d\d \d\d)$": r"\1:00",
    r"^(\d{4})(\d\d)(\d\d)\b": r"\1-\2-\3",
    "[\\s\xa0\u202f]{2,}|[^\\S ]|[\xa0\u202f]": " ",  # any spacing but one plain space
    r"^(\w+ \w+ \d\d?) (\d\d:\d\d:.*) (\d{4})$": r"\1 \3 \2",  # C's ctime
    r"(:\d\d:\d\d):(\d{3})$": r"\1.\2",
    r"(:\d\d) - \d.* \d\d:\d\d$|(gmt[-+]\d{4}) \(.*\)$": r"\1\2",  # a range; JavaScript
}
_RESPELLING = re.compile("|".join(_REWRITES))
_ORDERS = ("dmy", "mdy", "ymd")
# What a date's fields mean under each order, by its shape: Y has four digits, n fewer, M is a name.
_FIELDS = {"Ynn": "ymd", "YMn": "ymd", "Mnn": "mdy", "MnY": "mdy", "nMY": "dmy", "Y": "y"}
_FIELDS |= {"Yn": "ym", "YM": "ym", "nY": "my", "MY": "my", "Mn": "my"}
_FIELDS |= {"nnY": "dmy mdy -", "nMn": "dmy dmy ymd", "nnn": "dmy mdy ymd"}
_LONGEST_STAMP = 80
DateFields = dict[str, tuple[int, int, int]]  # year, month and day under each order that fits


def month_number(name: str) -> int | None:
    return match.lastindex if (match := _MONTH.match(name)) else None


def is_clock(cell: str) -> bool:
    """18:00, 18.00.00 or 36:00:00. A decimal number such as 18.00 is not one."""
    match = _CLOCK.fullmatch(cell.lower())
    is_of_day = match and int(match["hour"]) <= 24 and (":" in cell or match["second"])
    return bool(is_of_day or re.match(ELAPSED, cell))


def is_date(cell: str) -> bool:
    if _ISO.fullmatch(cell):
        return True
    cell = cell.lower() if len(cell) <= _LONGEST_STAMP else ""
    for pattern, plain in _REWRITES.items() if _RESPELLING.search(cell) else ():
        cell = re.sub(pattern, plain, cell)
    return (match := _STAMP.match(cell)) is not None and bool(_date_fields(match["date"]))


def iso_times(cells: pa.Array) -> Floats | None:
    """The quick way, for a column that is all ISO 8601."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            cells[:1].cast(kind)  # a cast that fails is slow, so try one cell first
            return floats(cells.cast(kind).cast(pa.int64()))
    return None


def split_stamps(cells: pa.Array) -> tuple[pa.Array, Floats]:
    """Each cell's date, still as text, and its time of day in UTC."""
    plain = pc.utf8_lower(pc.utf8_trim_whitespace(cells.fill_null("")))
    if pc.any(pc.match_substring_regex(plain, _RESPELLING.pattern)).as_py():
        for rewrite in _REWRITES.items():
            plain = pc.replace_substring_regex(plain, *rewrite)
    field = pc.extract_regex(plain, _STAMP.pattern).field
    hour, minute, second, zone_hour, zone_minute = (
        floats(pc.utf8_lpad(pc.replace_substring(field(name), ",", "."), 1, "0"))
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    valid, half = (hour <= 24) & (minute < 60) & (second < 61), field("half")
    hour = np.where(pc.equal(half, ""), hour, hour % 12 + 12 * floats(pc.equal(half, "pm")))
    zone = (zone_hour + zone_minute / 60) * np.where(pc.equal(field("sign"), "-"), -1, 1)
    named = pc.index_in(field("zone"), pa.array(_ZONE_HOURS)).fill_null(0)
    zone += np.array([*_ZONE_HOURS.values()])[named]
    clock = np.rint((hour - zone) * HOUR + (minute * 60 + second) * SECOND)
    return field("date"), np.where(valid, clock, np.nan)


def calendar(texts: Collection[str], order: str | None, column: str) -> dict[str, float]:
    """The start of the day that each text stands for, under the one order that fits them all."""
    if len(texts) > 59 and (model := _model_days(texts)):
        return model
    readings = {text: _date_fields(text) for text in sorted(texts)}
    calendars = {name: _days(readings, name) for name in ([order] if order else _ORDERS)}
    most = max(map(len, calendars.values()))
    fitting = {name: days for name, days in calendars.items() if len(days) == most}
    steps = {name: np.diff(np.unique([*days.values()])) for name, days in fitting.items()}
    # Read year first, a month of 31/01/24 dates would be strewn over decades.
    if "ymd" in steps and steps["ymd"].sum() > 2 * min(map(np.sum, steps.values())):
        del fitting["ymd"], steps["ymd"]
    # Nor are 1/1/90, 2/1/90 and so on the first twelve days of each January.
    even = [fitting[n] for n, s in steps.items() if len(s) > 12 and s.mean() < 1.5 * np.median(s)]
    first, *others = even or fitting.values()
    for text in (text for text in first if any(o.get(text) != first[text] for o in others)):
        raise InputError(
            f"column {column!r} does not settle which is the day and which the month in "
            f"{text!r}; set {' or '.join(f'--date-order {name}' for name in fitting)}"
        )
    return first


def _days(readings: dict[str, DateFields], order: str) -> dict[str, float]:
    known = {text: fields[order] for text, fields in readings.items() if order in fields}
    year, month, day = np.array([*known.values()], float).reshape(-1, 3).T
    times = from_fields(with_century(year, year), month, day)
    return dict(compress(zip(known, times.tolist(), strict=True), np.isfinite(times)))


def _model_days(texts: Collection[str]) -> dict[str, float]:
    """A climate model's years of twelve 30-day months, each stretched over a real year."""
    if not any(t.endswith("-02-30") for t in texts) or any(t.endswith("-31") for t in texts):
        return {}
    found = (match for text in texts if (match := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", text)))
    days = {m[0]: (int(m[1]) - 1970) * 360 + (int(m[2]) - 1) * 30 + int(m[3]) - 1 for m in found}
    return {text: round(day * DAY * 365.2425 / 360) for text, day in days.items()}


def with_century(years: Floats, seen: Floats) -> Floats:
    """Two-digit years form one run, which ends in the widest gap among those seen.

    A fixed pivot would put the 1950s after the 1990s.
    """
    if not len(short := np.unique(seen[seen < 100])):
        return years
    gaps = np.diff(short, append=short[0] + 100)
    last = short[gaps.argmax()]
    end = last + (2000 if last < 50 else 1900) + gaps.max() // 2
    return np.where(years < 100, end - (end - years) % 100, years)


def from_fields(year: Floats, month: Floats | float = 1, day: Floats | float = 1) -> Floats:
    """NaN where there is no such day."""
    valid = (month >= 1) & (month <= 12) & (year >= 0) & (year < 10_000) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype("datetime64[M]")
    start, end = ((months + n).astype("datetime64[us]").astype(float) for n in (0, 1))
    times = start + (day - 1) * DAY
    return np.where(valid & (times < end), times, np.nan)


def from_clock_digits(numbers: Floats, largest: float) -> Floats:
    """The time of day, from 930 or 93000 as the largest of the numbers shows."""
    full = numbers * (100 if largest <= 2400 else 1)
    hour, minute, second = full // 1e4, full // 100 % 100, full % 100
    valid = (hour >= 0) & (hour <= 24) & (minute < 60) & (second < 60)
    return np.where(valid, hour * HOUR + (minute * 60 + second) * SECOND, np.nan)


def from_digits(numbers: Floats, digits: int) -> Floats:
    """202401, 20240131 and so on, up to 20240131235959."""
    day, clock = np.divmod(numbers * 10.0 ** (14 - digits) + (1e6 if digits == 6 else 0), 1e6)
    times = from_fields(day // 1e4, day // 100 % 100, day % 100) + from_clock_digits(clock, 1e6)
    return np.where((day >= 1601e4) & (day < 2200e4), times, np.nan)


def are_digits(numbers: Floats, share: float) -> int:
    """How many digits the numbers have, if that share of them are such dates, and otherwise 0."""
    fits = (digits := len(str(int(numbers.max())))) in (6, 8, 10, 12, 14)
    return digits if fits and np.isfinite(from_digits(numbers, digits)).mean() >= share else 0


def from_unix(numbers: Floats, least: float = 0) -> Floats:
    """Each in the unit that its size, or else `least`, shows: from seconds to nanoseconds."""
    thousands = np.log10(np.maximum(numbers, max(least, 1e7)) / 1e7) // 3
    return numbers * 1000.0 ** (2 - thousands)


def are_unix(numbers: Floats) -> bool:
    """Whether the numbers are Unix times, in any unit, from 1979 to 2103."""
    return bool(numbers[0] > 3e8 and 3e14 < (t := from_unix(numbers)).min() <= t.max() < 4.2e15)


def periods_in(years: Floats) -> int:
    """12 if the decimals of 1990.01 to 1990.12 are months, 4 if .1 to .4 are quarters, or 0."""
    decimals = set(np.unique((years % 1 * 100).round(4)).tolist())
    return 4 if decimals == {10, 20, 30, 40} else 12 * (decimals == {*range(1, 13)})


@lru_cache(maxsize=4096)  # files side by side tend to share their dates
def _date_fields(text: str) -> DateFields:
    text, found = _WEEKDAY.sub("", text), {}
    if period := _PERIOD.fullmatch(text):
        year, unit, count = period.groups()[:3] if period[1] else (period[6], "q", period[5])
        with suppress(ValueError):
            month = {"m": int(count), "w": 1}.get(unit, 3 * int(count) - 2)
            start = date(int(year), month, 1)
            start = date.fromisocalendar(int(year), int(count), 1) if unit == "w" else start
            return dict.fromkeys(_ORDERS, start.timetuple()[:3])
    tokens = _TOKEN.findall(text) if _SHAPE.fullmatch(text) else []
    shape = "".join("M" if word else "Y" if len(n) == 4 else "n" for n, word in tokens)
    values = [month_number(word) or 0 if word else int(n) for n, word in tokens]
    for order, fields in zip(_ORDERS, cycle(_FIELDS.get(shape, "").split())):
        part = {"m": 1, "d": 1} | dict(zip(fields, values, strict=False))
        with suppress(KeyError, ValueError, OverflowError):
            if date(part["y"] or 2000, part["m"], part["d"]) and ("Y" in shape or part["y"] < 100):
                found[order] = part["y"], part["m"], part["d"]
    return found
