"""Options that govern how inputs are read and cut into windows."""

import codecs
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from timearrow.limits import MAX_WINDOW_POINTS
from timearrow.settings.base import Settings, as_tuple

SECONDS_IN = {"ms": 0.001, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_DURATION = re.compile(rf"(\d+\.?\d*|\.\d+)({'|'.join(SECONDS_IN)})")


def seconds_in(duration: str) -> float:
    """The length of a duration such as "4s" or "500ms"."""
    match = _DURATION.fullmatch(duration)
    if match is None or float(match[1]) == 0:
        raise ValueError("give a number of samples, or a duration such as 4s (ms, s, min, h, d)")
    return float(match[1]) * SECONDS_IN[match[2]]


def _extent(value: Any) -> int | str:
    text = str(value).replace(" ", "").lower()
    if re.fullmatch(r"0*[1-9]\d{0,14}(\.0*)?", text):
        return int(float(text))
    seconds_in(text)
    return text


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, as_tuple(value)))


def _conditions(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(event): str(condition) for event, condition in value.items()}
    pairs = [item.partition("=") for text in _texts(value) for item in text.split(",")]
    if not all(event.strip() for event, _, _ in pairs):
        raise ValueError("give events as T0=rest,T1=task")
    return {event.strip(): condition.strip() for event, _, condition in pairs}


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("give an encoding such as utf-8 or cp1252") from None
    return codecs.lookup(name).name


Extent = Annotated[int | str, BeforeValidator(_extent)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_texts)]


class ReadSettings(Settings):
    window: Extent | None = None
    """Samples in a window, or a duration such as 4s. Without it, each unbroken stretch is one."""

    step: Extent | None = None
    """Samples, or a duration, from one window's start to the next. By default none overlap."""

    series: Texts = ()
    """Read only the series with this name or matching this glob. Repeatable."""

    events: Annotated[dict[str, str], BeforeValidator(_conditions)] | None = None
    """Cut windows inside these events only, and name their conditions: T0=rest,T1=task."""

    transform: Literal["none", "diff", "log", "logdiff"] = "none"
    """Score the values, their differences, their logarithms or the logarithms' differences."""

    missing: Texts = ()
    """A number or word that stands for a missing value, such as -200. Repeatable."""

    gaps: Literal["split", "join"] = "split"
    """Whether a pause or a run of missing values ends a stretch, or is closed up."""

    rate: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Samples a second, for tables and arrays. Recordings keep their own."""

    layout: Literal["auto", "wide", "long", "rows"] = "auto"
    """A series in each column (wide), rows of id, time and value (long), or a series a row."""

    id_column: Texts = ()
    """The column that says which series a row belongs to. Repeat it for a key of several."""

    time_column: Texts = ()
    """The column that orders the rows; `none` keeps the file's order. Repeat it for date + time."""

    value_column: Texts = ()
    """A column to score. Repeatable. By default, every column of measurements."""

    event_column: str | None = None
    """The column of a table in which to look for the events."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read dates such as 01/02/03, where the column itself does not settle it."""

    decimal: Literal[".", ","] | None = None
    """The decimal mark, where numbers such as 1,234 do not settle it."""

    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """The encoding of text files. By default it is detected."""

    sheet: str | None = None
    """The sheet to read from a workbook that has data on several."""

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.step is not None and self.window is None:
            raise ValueError("step needs a window: set --window too")
        if isinstance(self.window, int) and self.window > MAX_WINDOW_POINTS:
            raise ValueError(
                f"window: at most {MAX_WINDOW_POINTS:,} points, but got {self.window:,}"
            )
        return self

    @property
    def missing_numbers(self) -> list[float]:
        """Those of the `missing` marks that are numbers, with either decimal mark."""
        marks = (mark.strip().replace(",", ".") for mark in self.missing)
        return [
            float(m) for m in marks if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", m)
        ]
