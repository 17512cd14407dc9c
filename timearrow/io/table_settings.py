"""Options that say how to read a table or an array."""

import codecs
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from timearrow.core.settings import Settings, Texts


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("give an encoding such as utf-8 or cp1252") from None
    return codecs.lookup(name).name


def _line_range(text: str) -> str:
    match = re.fullmatch(r"([1-9]\d*):(\d*)", text.replace(" ", ""))
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise ValueError("give the first and last line, as in 5:120, or 5: for all from line 5")
    return match[0]


class TableSettings(Settings):
    missing: Texts = ()
    """A number or word that stands for a missing value, such as -200. Repeatable.

    In tables, codes of nines such as -999 are found unasked; `none` keeps them as values.
    """

    rate: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Samples a second, for tables and arrays. Recordings keep their own."""

    layout: Literal["auto", "wide", "long", "rows"] = "auto"
    """A series in each column (wide), rows of id, time and value (long), or a series a row."""

    id_column: Texts = ()
    """The column that says which series a row belongs to. Repeat it for a key of several."""

    time_column: Texts = ()
    """The column that orders the rows; `none` keeps the file's order. Repeat it for date + time."""

    time_direction: Literal["forward", "backward"] | None = None
    """`backward` says that larger values of the time column are older, as ages and depths are."""

    header_row: Annotated[int, Field(ge=0)] | None = None
    """The line of a text file or sheet that holds the names, counted from 1; 0 for none."""

    data_rows: Annotated[str, AfterValidator(_line_range)] | None = None
    """The lines of a text file or sheet that hold the data, as FIRST:LAST counted from 1."""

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
    """The sheet to read from a workbook, or the table from a JSON file, that has several."""

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if self.data_rows and (self.header_row or 0) >= self.data_lines.start:
            raise ValueError("header_row must lie above data_rows")
        return self

    @property
    def data_lines(self) -> range:
        """The lines that may hold data, as far as the options say."""
        first, _, last = (self.data_rows or "").partition(":")
        return range(int(first or (self.header_row or 0) + 1), int(last or 2**62) + 1)

    @property
    def missing_numbers(self) -> list[float]:
        """The `missing` marks that are numbers, with either decimal mark."""
        marks = (mark.strip().replace(",", ".") for mark in self.missing)
        return [
            float(m) for m in marks if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", m)
        ]
