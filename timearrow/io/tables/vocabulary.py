"""What a column's name suggests that it holds."""

import re
import unicodedata
from functools import lru_cache

from timearrow.io.channels.labels import is_trigger
from timearrow.io.limits import MAX_COLUMNS

_PARTS = {
    "year": "year|yr|yy|yyyy|jahr|annee|ano|anno",
    "quarter": "quarter|qtr",
    "month": "month|mo|monat|mois|mes",
    "week": "week|wk|woche",
    "day": "day|dy|dd|tag|jour|dia",
    "yearday": "doy|[jy]day|day_?of_?year",
    "hour": "hour|hr|hh|stunde",
    "minute": "minute",
    "second": "second",
}
# The parts of a date and time, each with its largest value.
PARTS = dict(zip(_PARTS, (9999, 4, 12, 53, 31, 366, 24, 60, 61), strict=True))
_SECONDS_IN = {"s|secs?|seconds": 1.0, "ms|msec|millis(econds)?": 1e-3, "us|μs|micros": 1e-6}
_SECONDS_IN |= {"ns": 1e-9, "ps": 1e-12, "min|minutes": 60.0, "h|hours": 3600.0}
_SECONDS_IN |= {"days": 86_400.0, "weeks": 604_800.0, "months": 2_629_746.0, "years": 31_556_952.0}
_UNIT = "|".join(_SECONDS_IN)

# The first pattern that fits a name gives its role.
_ROLES = {
    **_PARTS,
    "date": r"(.*_)?(date|datum|fecha|ds|yyyymm(dd)?)",
    "time": rf"((.*_)?time_?stamps?|date_?time|(unix|epoch|elapsed)_?time|times?|zeit|uhrzeit"
    rf"|heure|hora|tiempo|temps|seconds|time_(idx|index|step|period))(_({_UNIT}|utc|gmt|local))?",
    # These three may as well be measurements: T is often a temperature, and BP a blood pressure.
    "maybe time": rf"(t|ts|unix|age(?=_(d|w|mo)))(_({_UNIT}))?|{_UNIT}|period|(time)?step"
    r"|(sub_?)?(sample|frame)(_?(index|idx|no|nr|num|number|id))?|tick|epoch|(.*_)?clock"
    r"|(.*_)?((up)?time|elapsed)(_.*)?|seas(on)?|[bhm]?jd|julian(_day)?",
    "age": r"(?!age_(days|weeks|months))(.*_)?((gas|ice)?age|edad|alter|[km]yrs?|ky)(_.*)?|ma|bp",
    "depth": r"(.*_)?(depth|tiefe|profondeur|mbsf|mcd)(_.*)?",
    "index": r"unnamed_\d+|index(_level_\d+)?|level_0|idx|row(_?(id|no|num|number|names?))?|no|nr"
    r"|obs|(.*_)?counter|record|seq(uence)?|(packet|package)_?(no|num|number|counter|id)|weekday"
    r"|day_?of_?week|sect(ion)?",
    "series id": r"unique_?id|(time_?)?series(_?(id|name|key|code))?|item_?id|ts_?id",
    "id": r"(.*_)?id|subject|participant|patient|trial|(site|station)_?(no|number)|stn",
    "maybe id": r"(ticker|symbol|channel|sensor|station|variable|metric|name|key|item|store|sku"
    r"|country|entity|device|site|location|city|region|group|signal|electrode|indicator"
    r"|zip|fips)(_?(name|code))?",
    "remark": r"(.*_)?(units?|notes?|comments?|remarks?)",
    "event": r"marker_channel|labels?|condition|trial_type|annotations?|stimulus|event_(type|code)",
    "flag": r"(.*_)?([a-z]*flags?\d*|q[acf]|cd|status|source)(_.*)?|(data_)?quality(_.*)?"
    r"|q|q[a-z]?_.*|record_type",
    "value": r"y|values?|target|obs_value",
}
_COMPILED = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
_BEFORE_PRESENT = re.compile(
    r"(.*_)?(age|time|date|cal|[km]?yrs?|years?|k[ay])(_.*)?_?(b_?p|b2k|ago|bce?|before)(_.*)?"
    rf"|(.*_)?(age(_.*)?_[km](a|yr?s?)|time_[kmg]a|[km]ya|ybp)(_.*)?|(t_)?ka|({_UNIT})_ago"
)
_UNIT_OF_AGES = re.compile(r"[(\[](cal\.? )?(ka|Ma|[kM]yrs?)[)\]]")
_COMMON_ERA = re.compile(r"(.*_)?(age|time|date|yrs?|years?)(_.*)?_(a_?d|c_?e)")
_SPEAKS_OF_AGES = re.compile(r"\b(b2k|before present|years ago|(k?yrs?|years?|k[ay]) ?b\.?p)\b")


@lru_cache(maxsize=MAX_COLUMNS)
def role_of(name: str) -> str | None:
    if is_trigger(name):
        return "event"
    if counts_back(name) or _COMMON_ERA.fullmatch(_words(name)):
        return "time"
    if name == "NO":  # nitric oxide, or Norway
        return None
    # A unit in brackets, as in "Time (s)", is no part of the name.
    words = "index" if name == "#" else _words(re.sub(r"(?<=.)[(\[].*[)\]]$", "", name))
    roles = (role for role, pattern in _COMPILED.items() if pattern.fullmatch(words))
    return next(roles, "age" if _UNIT_OF_AGES.search(name) else None)


def counts_back(name: str) -> bool:
    """An age before the present, as in ice cores, is larger for earlier times."""
    return _BEFORE_PRESENT.fullmatch(_words(name)) is not None


def may_count_back(name: str, preamble: str = "") -> bool:
    """Whether a time's name, or the text above its table, leaves its direction in doubt."""
    words = _words(name)
    is_age = any(_COMPILED[role].fullmatch(words) for role in ("age", "depth"))
    is_hinted = _UNIT_OF_AGES.search(name) or _SPEAKS_OF_AGES.search(preamble.lower())
    return bool(is_age or is_hinted or counts_back(name)) and not _COMMON_ERA.fullmatch(words)


@lru_cache(maxsize=64)
def seconds_per_unit(name: str) -> float | None:
    """0.001 for "time_ms" or "Time (ms)"."""
    last = _words(name).rpartition("_")[2]
    return next((size for unit, size in _SECONDS_IN.items() if re.fullmatch(unit, last)), None)


@lru_cache(maxsize=64)
def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return "_".join(re.findall(r"[^\W_]+", bare.casefold()))
