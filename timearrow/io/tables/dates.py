"""Dates and clock times in any usual spelling. The whole column settles day against month."""

import re
from collections.abc import Collection
from datetime import date
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.io.tables.table import floats

SECOND = 1e6  # times are microseconds since 1970
HOUR = 3600 * SECOND
DAY = 24 * HOUR
YEAR = 365.2425 * DAY

# How the months' names begin in English, German, French, Spanish, Italian and Dutch.
_MONTH_NAMES = (
    "jan|jän|ene|gen feb|f[eé]v mar|mär|mrz|mrt|maa apr|avr|abr may|mai|mag|mei jun|juin|giu "
    "jul|juil|lug aug|ao[uû]|ago sep|set oct|okt|ott nov dec|dez|déc|dic"
)
_MONTHS = [re.compile(names) for names in _MONTH_NAMES.split()]
_WEEKDAY = re.compile(  # in English, German and French; "mar" is left to March
    r"^((mon|tue|wed|thu|fri|sat|sun|die|mit|don|fre|sam|son|lun|mardi|mer|jeu|ven|dim)[a-z]*"
    r"|mo|di|mi|do|fr|sa|so)\.?,? +"
)
_PERIOD = re.compile(r"(\d{4})[-/ ]?([qtmw])(\d\d?)|([qt])(\d)[-/ ]*(\d{4})")
_TOKEN = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d_年月日]+)")
_SHAPE = re.compile(r"\w+([-/.,年月 ]+\w+){0,2}[.,]?")
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2}
_ZONE_HOURS |= {"mez": 1, "mesz": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11}
_ZONE_HOURS |= {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7}
_ZONE_HOURS |= {"pst": -8}
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.-](?P<minute>\d\d)(?:[:.-](?P<second>\d\d(?:[.,]\d+)?))?)"
    rf" ?(?P<half>[ap]m)? ?(?P<zone>{'|'.join(_ZONE_HOURS)})?"
    r"(?: ?(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
ELAPSED = r"^(?:(?P<d>\d+) days?,? )?(?P<h>\d+):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:\.\d+)?)$"
_STAMP = rf"^(?P<date>.*?)(?:(?:,? +|t|_){_CLOCK})?$"
# Other spellings, as a date and then a time. The patterns serve both Python and Arrow.
_REWRITES = [
    (r"^(\d{8})[t _](\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4"),
    (r"^(\d{8})[t _:](\d\d)(\d\d)$", r"\1 \2:\3"),
    ("[\\s\xa0\u202f]{2,}|[^\\S ]|[\xa0\u202f]", " "),  # any spacing but one plain space
    (r"^(\w+ \w+ \d\d?) (\d\d:\d\d:.*) (\d{4})$", r"\1 \3 \2"),  # C's ctime
    (r"(:\d\d:\d\d):(\d{3})$", r"\1.\2"),
    (r"(:\d\d) - \d.* \d\d:\d\d$|(gmt[-+]\d{4}) \(.*\)$", r"\1\2"),  # a range; JavaScript
]
_RESPELLING = "|".join(pattern for pattern, _ in _REWRITES)
_ANY_RESPELLING = re.compile(_RESPELLING)
_ONE_STAMP, _ONE_CLOCK = re.compile(_STAMP), re.compile(_CLOCK)
# What the fields of a date mean, by its shape: Y has four digits, n fewer, and M is a name.
_FIXED_ORDERS = {"Ynn": "ymd", "YMn": "ymd", "Mnn": "mdy", "MnY": "mdy", "nMY": "dmy", "Y": "y"}
_FIXED_ORDERS |= {"Yn": "ym", "YM": "ym", "nY": "my", "MY": "my", "Mn": "my"}
_OPEN_ORDERS = {
    "nnY": {"dmy": "dmy", "mdy": "mdy"},
    "nMn": {"dmy": "dmy", "mdy": "dmy", "ymd": "ymd"},
    "nnn": {"dmy": "dmy", "mdy": "mdy", "ymd": "ymd"},
}
_LONGEST_STAMP = 80
_EPOCH = date(1970, 1, 1).toordinal()

Fields = tuple[int, int, int]


def month_number(name: str) -> int | None:
    return next((i + 1 for i, month in enumerate(_MONTHS) if month.match(name.lower())), None)


def is_clock(cell: str) -> bool:
    """18:00, 18.00.00 or 36:00:00. A decimal number such as 18.00 is not one."""
    match = _ONE_CLOCK.fullmatch(cell.lower())
    is_of_day = match and int(match["hour"]) <= 24 and (":" in cell or match["second"])
    return bool(is_of_day or re.match(ELAPSED, cell))


def is_date(cell: str) -> bool:
    if len(cell) > _LONGEST_STAMP:
        return False
    cell = cell.lower()
    if _ANY_RESPELLING.search(cell):
        for pattern, plain in _REWRITES:
            cell = re.sub(pattern, plain, cell)
    match = _ONE_STAMP.match(cell)
    return match is not None and bool(_readings(match["date"]))


def iso_times(cells: pa.Array) -> Floats | None:
    """The quick way, for a column that is all ISO 8601."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            cells[:1].cast(kind)  # a cast that fails is slow, so try one cell first
            return floats(cells.cast(kind).cast(pa.int64()))
        except pa.ArrowInvalid:
            continue
    return None


def split_stamps(cells: pa.Array) -> tuple[pa.Array, Floats]:
    """Each cell's date, still as text, and its time of day in UTC."""
    plain = pc.utf8_lower(pc.utf8_trim_whitespace(cells.fill_null("")))
    if pc.any(pc.match_substring_regex(plain, _RESPELLING)).as_py():
        for rewrite in _REWRITES:
            plain = pc.replace_substring_regex(plain, *rewrite)
    parts = pc.extract_regex(plain, _STAMP)

    def number(name: str) -> Floats:
        digits = pc.replace_substring(parts.field(name), ",", ".")
        return floats(pc.utf8_lpad(digits, 1, "0"))

    def equals(name: str, text: str) -> Floats:
        return floats(pc.equal(parts.field(name), text))

    hour, minute, second = number("hour"), number("minute"), number("second")
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    hour = np.where(equals("half", ""), hour, hour % 12 + 12 * equals("half", "pm"))
    zone = (number("zone_hour") + number("zone_minute") / 60) * (1 - 2 * equals("sign", "-"))
    named = pc.index_in(parts.field("zone"), pa.array(_ZONE_HOURS)).fill_null(0)
    zone += np.array([*_ZONE_HOURS.values()])[named]
    clock = np.rint((hour - zone) * HOUR + (minute * 60 + second) * SECOND)
    return parts.field("date"), np.where(valid, clock, np.nan)


def calendar(texts: Collection[str], order: str | None, column: str) -> dict[str, float]:
    """The start of the day that each text stands for, under the one order that fits them all."""
    readings = {text: found for text in sorted(texts) if (found := _readings(text))}
    if len(texts) > 59 and (model := _model_days(texts)):
        return model
    calendars = {
        name: _days({text: r.get(name) or r.get("any") for text, r in readings.items()})
        for name in ([order] if order else ["dmy", "mdy", "ymd"])
    }
    most = max(map(len, calendars.values()))
    fitting = {name: days for name, days in calendars.items() if len(days) == most}
    spans = {name: np.ptp([*days.values()] or [0]) for name, days in fitting.items()}
    # Read year first, a month of 31/01/24 dates would be strewn over decades.
    if "ymd" in spans and spans["ymd"] > 2 * min(spans.values()):
        del fitting["ymd"]
    # Nor are 1/1/90, 2/1/90 and so on the first twelve days of each January.
    even = {name: days for name, days in fitting.items() if _is_even(days)}
    first, *others = (even or fitting).values()
    for text, day in first.items():
        if any(other.get(text) != day for other in others):
            options = " or ".join(f"--date-order {name}" for name in fitting)
            raise InputError(
                f"column {column!r} does not settle which is the day and which the month in "
                f"{text!r}; set {options}"
            )
    return first


def _is_even(days: dict[str, float]) -> bool:
    steps = np.diff(np.unique([*days.values()]))
    return len(steps) > 12 and bool(steps.mean() < 1.5 * np.median(steps))


def _model_days(texts: Collection[str]) -> dict[str, float]:
    """A climate model's years of twelve 30-day months, each stretched over a real year."""
    if not any(t.endswith("-02-30") for t in texts) or any(t.endswith("-31") for t in texts):
        return {}
    found = (match for text in texts if (match := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", text)))
    days = {m[0]: (int(m[1]) - 1970) * 360 + (int(m[2]) - 1) * 30 + int(m[3]) - 1 for m in found}
    return {text: round(day * YEAR / 360) for text, day in days.items()}


def from_fields(year: Floats, month: Floats, day: Floats) -> Floats:
    """NaN where there is no such day. With no century, no day is known."""
    valid = (month >= 1) & (month <= 12) & (year >= 100) & (year < 10_000) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype("datetime64[M]")
    start, end = ((months + n).astype("datetime64[us]").astype(float) for n in (0, 1))
    times = start + (day - 1) * DAY
    return np.where(valid & (times < end), times, np.nan)


def from_digits(numbers: Floats, digits: int) -> Floats:
    """202401, 20240131 and so on, up to 20240131235959."""
    full = numbers * 10.0 ** (14 - digits) + (1e6 if digits == 6 else 0)
    month, day, hour, minute, second = (full // 10**place % 100 for place in (8, 6, 4, 2, 0))
    times = from_fields(full // 1e10, month, day) + hour * HOUR + (minute * 60 + second) * SECOND
    valid = (hour <= 24) & (minute < 60) & (second < 60) & (full >= 1601e10) & (full < 2200e10)
    return np.where(valid, times, np.nan)


def are_digits(numbers: Floats, share: float) -> int:
    """How many digits the numbers have, if that share of them are such dates, and otherwise 0."""
    digits = len(str(int(numbers.max())))
    is_dated = (
        digits in (6, 8, 10, 12, 14) and np.isfinite(from_digits(numbers, digits)).mean() >= share
    )
    return digits * bool(is_dated)


def from_unix(numbers: Floats, least: float = 0) -> Floats:
    """Each in the unit that its size, or else `least`, shows: from seconds to nanoseconds."""
    thousands = np.log10(np.maximum(numbers, max(least, 1e7)) / 1e7) // 3
    return np.asarray(numbers * 1000.0 ** (2 - thousands))


def are_unix(numbers: Floats) -> bool:
    """From 1979 to 2103."""
    times = from_unix(numbers)
    return bool(times.min() > 3e14 and times.max() < 4.2e15)


def periods_in(years: Floats) -> int:
    """12 if the decimals of 1990.01 to 1990.12 are months, 4 if .1 to .4 are quarters, or 0."""
    decimals = set(np.unique((years % 1 * 100).round(4)).tolist())
    return 4 if decimals == {10, 20, 30, 40} else 12 * (decimals == {*range(1, 13)})


@lru_cache(maxsize=4096)  # files side by side tend to share their dates
def _readings(text: str) -> dict[str, Fields]:
    """Year, month and day under each order that gives a real date; "any" if there is no choice."""
    text = _WEEKDAY.sub("", text)
    if period := _PERIOD.fullmatch(text):
        year, unit, count = period.groups()[:3] if period[1] else (period[6], "q", period[5])
        found = {"any": _period_start(int(year), unit, int(count))}
    elif re.fullmatch(r"\w+\.? \d\d?", text):  # "Jan 24" is more often a day than a month
        found = {}
    elif re.fullmatch(r"\d{8}", text, re.ASCII):
        found = {"any": (int(text[:4]), int(text[4:6]), int(text[6:]))}
    else:
        found = _spelled(_TOKEN.findall(text)) if _SHAPE.fullmatch(text) else {}
    return {order: fields for order, fields in found.items() if _exists(fields)}


def _period_start(year: int, unit: str, count: int) -> Fields:
    if unit != "w":
        return year, count if unit == "m" else 3 * count - 2, 1
    try:
        return date.fromisocalendar(year, count, 1).timetuple()[:3]
    except ValueError:
        return year, 0, 0


def _spelled(tokens: list[tuple[str, str]]) -> dict[str, Fields]:
    shape = "".join("M" if word else "Y" if len(n) == 4 else "n" for n, word in tokens)
    values = [month_number(word) or 0 if word else int(n) for n, word in tokens]
    orders = (
        {"any": _FIXED_ORDERS[shape]} if shape in _FIXED_ORDERS else _OPEN_ORDERS.get(shape, {})
    )
    named = {name: dict(zip(order, values, strict=True)) for name, order in orders.items()}
    return {
        name: (part["y"], part.get("m", 1), part.get("d", 1))
        for name, part in named.items()
        if "Y" in shape or part["y"] < 100
    }


def _exists(fields: Fields) -> bool:
    try:
        return bool(date(fields[0] or 2000, *fields[1:]))
    except (ValueError, OverflowError):
        return False


def _days(readings: dict[str, Fields | None]) -> dict[str, float]:
    known = {text: fields for text, fields in readings.items() if fields}
    # Two-digit years form one run, which ends before the widest gap among them. A fixed pivot
    # would put the 1950s after the 1990s.
    short = sorted({year for year, _, _ in known.values() if year < 100}) or [0]
    last = short[int(np.diff(short, append=short[0] + 100).argmax())]
    last += 2000 if last < 50 else 1900
    days = {}
    for text, (year, month, day) in known.items():
        full = (year if year >= 100 else last - (last - year) % 100, month, day)
        if _exists(full):
            days[text] = (date(*full).toordinal() - _EPOCH) * DAY
    return days
