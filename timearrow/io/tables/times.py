"""One number for each row's time, from whichever columns give it."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.io.settings import ReadSettings
from timearrow.io.tables import dates
from timearrow.io.tables.columns import CLOCK, DATE, Column
from timearrow.io.tables.dates import DAY, HOUR, SECOND
from timearrow.io.tables.table import Table, floats, is_numeric, is_text, map_texts
from timearrow.io.tables.vocabulary import PARTS, may_count_back, seconds_per_unit

Reader = Callable[[pa.ChunkedArray], Floats]

_MICROSECONDS_IN = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_SPREADSHEET_EPOCH = -25_569  # days from 1970


class Times:
    """Microseconds since 1970 if `dated`, and otherwise the column's own numbers.

    `parts` has a `DATE`, which may be the whole time, or else a year. It may add `PARTS` and a
    `CLOCK`.
    """

    def __init__(self, table: Table, parts: dict[str, Column], settings: ReadSettings) -> None:
        self.parts, self._table, self._order = parts, table, settings.date_order
        self.dated, self.clock_only, self.seconds_per_unit = True, False, 1 / SECOND
        """The last is NaN where the unit is unknown."""
        self._calendar: dict[str, float] | None = None
        self._read = self._reader(parts[DATE]) if DATE in parts else None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.parts.values()]

    @cached_property
    def head(self) -> Floats:
        return self.of(self._table.head)

    def adding(self, parts: dict[str, Column]) -> Self:
        longer = copy(self)
        longer.parts = self.parts | parts
        vars(longer).pop("head", None)
        return longer

    def of(self, chunk: pa.Table) -> Floats:
        """NaN where a row has no readable time."""
        cells = {part: chunk[column.name] for part, column in self.parts.items()}
        given = {part: part_numbers(cells[part]) for part in cells.keys() & PARTS}
        if self._read:
            times = self._read(cells[DATE])
        elif "day" in given or not given.keys() & {"yearday", "week"}:
            one = np.ones(len(chunk))
            month = given.get("month", 3 * given.get("quarter", one) - 2)
            times = dates.from_fields(given["year"], month, given.get("day", one))
        else:
            days = given["yearday"] - 1 if "yearday" in given else 7 * (given["week"] - 1)
            times = dates.from_fields(given["year"], *np.ones((2, 1))) + days * DAY
        if CLOCK in cells:
            return times + _time_of_day(self.parts[CLOCK], cells[CLOCK])
        for part, size in (("hour", HOUR), ("minute", 60 * SECOND), ("second", SECOND)):
            times = times + given[part] * size if part in given else times
        return times

    def show(self, time: float) -> str:
        if not self.dated:
            return f"{time:.15g}"
        return str(np.datetime64(int(time), "us")).removesuffix(".000000").removesuffix("T00:00:00")

    def _reader(self, column: Column) -> Reader:
        if column.kind == CLOCK:
            self.dated, self.clock_only, self.seconds_per_unit = False, not _is_elapsed(column), 1
            return lambda cells: _time_of_day(column, cells) / SECOND
        if column.is_text:
            return self._dates
        if column.kind == DATE:
            return _microseconds
        if not column.is_numeric:
            raise InputError(f"column {column.name!r} holds {column.cells.type}, which is no time")
        is_age = may_count_back(column.title, "")
        if len(column.known) and not is_age and (read := _numbered_dates(column)):
            return lambda cells: read(floats(cells))
        unit = seconds_per_unit(column.name) or seconds_per_unit(column.title)
        in_years = column.low > 1000 and column.high < 2200
        if column.role in ("time", "maybe time") and not (column.is_whole or in_years or unit):
            steps = np.diff(np.unique(column.known))
            unit = 1.0 if len(steps) and np.median(steps) < 1 and not is_age else None
        self.dated, self.seconds_per_unit = False, unit or np.nan
        return floats

    def _dates(self, cells: pa.ChunkedArray) -> Floats:
        if self._calendar is None:
            if (times := dates.iso_times(cells.cast(pa.string()))) is not None:
                return times
            name, texts = self.parts[DATE].name, set[str]()
            for chunk in self._table.chunks([name]):
                days, _ = dates.split_stamps(chunk[name].cast(pa.string()).unique())
                texts.update(days.unique().to_pylist())
            self._calendar = dates.calendar(texts, self._order, name)
        calendar = self._calendar

        def read(stamps: pa.Array) -> Floats:
            texts, clock = dates.split_stamps(stamps)
            days = texts.dictionary_encode()
            starts = np.array([calendar.get(day, np.nan) for day in days.dictionary.to_pylist()])
            return np.asarray(starts[days.indices] + clock)

        return map_texts(cells, read)


def part_numbers(cells: pa.ChunkedArray) -> Floats:
    """A year, month or day, which may be written as Jan, M01 or Q1."""

    def number(cell: str) -> int | None:
        digits = cell.strip().lstrip("QqMmWw")
        return int(digits) if digits.isdecimal() else dates.month_number(cell.strip())

    if is_numeric(cells):
        return floats(cells)
    return map_texts(cells, lambda texts: np.array([*map(number, texts.to_pylist())], float))


def _numbered_dates(column: Column) -> Callable[[Floats], Floats] | None:
    """How to read numbers whose size and form show them to be dates."""
    known = column.known
    may_be_digits = column.is_whole and (column.high > 1e6 or column.role != "maybe time")
    # A few misfits are faults to report, but Unix times can pass for dates by chance.
    if may_be_digits and (digits := dates.are_digits(known, 0.8 if column.high < 1e9 else 1)):
        return lambda numbers: dates.from_digits(numbers, digits)
    if dates.are_unix(known):
        return lambda numbers: dates.from_unix(numbers, column.low)
    if column.role == "date" and column.low > 3000 and column.high < 80_000:
        return lambda numbers: np.rint((numbers + _SPREADSHEET_EPOCH) * 864e5) * 1e3
    if column.low > 1000 and column.high < 2200 and (periods := dates.periods_in(known)):
        scale, less = (100, 0) if periods == 12 else (30, 2)
        return lambda y: dates.from_fields(y // 1, np.rint(y % 1 * scale) - less, np.ones(1))
    return None


def _microseconds(cells: pa.ChunkedArray) -> Floats:
    cells = cells.cast(pa.timestamp("ms")) if pa.types.is_date(cells.type) else cells
    counts = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    return floats(counts) * _MICROSECONDS_IN[cells.type.unit]


def _is_elapsed(column: Column) -> bool:
    """Times since a start, such as 36:00:00 or "0 days 00:00:01", never wrap at midnight."""
    if not column.is_text:
        return bool(pa.types.is_duration(column.cells.type))
    past_clock = r"^ *(\d+ days?,? \d+|2[5-9]|[3-9]\d|\d{3,}):\d\d:"
    return bool(
        pc.any(pc.match_substring_regex(column.cells.cast(pa.string()), past_clock)).as_py()
    )


def _time_of_day(column: Column, cells: pa.ChunkedArray) -> Floats:
    """In microseconds. A number is in the unit that its name gives, or else 9, 930 or 93000."""
    if is_text(cells):
        return map_texts(cells, _elapsed_times if _is_elapsed(column) else _clock_times)
    if not column.is_numeric:
        return _microseconds(cells)
    if unit := seconds_per_unit(column.name):
        return floats(cells) * unit * SECOND
    if column.high <= 24:
        return floats(cells) * HOUR
    digits = floats(cells) * (100 if column.high <= 2400 else 1)
    return dates.from_digits(
        np.where((digits >= 0) & (digits < 1e6), digits, np.nan) + 19700101e6, 14
    )


def _elapsed_times(texts: pa.Array) -> Floats:
    parts = pc.extract_regex(pc.utf8_trim_whitespace(texts), dates.ELAPSED).flatten()
    days, hours, minutes, seconds = (floats(pc.utf8_lpad(part, 1, "0")) for part in parts)
    return np.asarray(np.rint(days * DAY + hours * HOUR + (minutes * 60 + seconds) * SECOND))


def _clock_times(texts: pa.Array) -> Floats:
    rest, clock = dates.split_stamps(pc.binary_join_element_wise("day", texts, " "))
    return np.where(pc.equal(rest, "day"), clock, np.nan)
