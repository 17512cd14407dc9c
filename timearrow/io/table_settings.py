"""Options that say how to read a table or an array."""

import codecs
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from timearrow.core.settings import Settings, Texts


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("give an encoding such as utf-8 or cp1252") from None
    return codecs.lookup(name).name


class TableSettings(Settings):
    missing: Texts = ()
    """A number or word that stands for a missing value, such as -200. Repeatable."""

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

    @property
    def missing_numbers(self) -> list[float]:
        """Those of the `missing` marks that are numbers, with either decimal mark."""
        marks = (mark.strip().replace(",", ".") for mark in self.missing)
        return [
            float(m) for m in marks if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", m)
        ]
