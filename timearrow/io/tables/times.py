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
from timearrow.io.tables import dates
from timearrow.io.tables.columns import CLOCK, DATE, Column
from timearrow.io.tables.dates import DAY, HOUR, SECOND
from timearrow.io.tables.table import Table, floats, is_numeric
from timearrow.io.tables.vocabulary import PARTS, may_count_back, seconds_per_unit

Reader = Callable[[pa.ChunkedArray], Floats]
_MICROSECONDS_IN = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_SPREADSHEET_EPOCH = -25_569  # days from 1970
_PAST_CLOCK = r"^ *(\d+ days?,? \d+|2[5-9]|[3-9]\d|\d{3,}):\d\d:"


class Times:
    """Microseconds since 1970 if `dated`, and otherwise the column's own numbers.

    `parts` has a `DATE`, which may be the whole time, or a year. It may add `PARTS` and a `CLOCK`.
    """

    def __init__(self, table: Table, parts: dict[str, Column], date_order: str | None) -> None:
        self.parts, self._table = parts, table
        self.dated, self.clock_only, self.seconds_per_unit = True, False, 1 / SECOND
        """The last is NaN where the unit is unknown."""
        self._read = self._reader(parts[DATE], date_order) if DATE in parts else None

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
        return longer if parts else self

    def of(self, chunk: pa.Table) -> Floats:
        """NaN where a row has no readable time."""
        cells = {part: chunk[column.name] for part, column in self.parts.items()}
        given = {part: part_numbers(cells[part]) for part in cells.keys() & PARTS}
        if self._read:
            times = self._read(cells[DATE])
        else:
            year = dates.with_century(given["year"], self.parts["year"].known)
            month = given.get("month", 3 * given.get("quarter", 1) - 2)
            if "day" in given or not given.keys() & {"yearday", "week"}:
                times = dates.from_fields(year, month, given.get("day", 1))
            else:
                days = given["yearday"] - 1 if "yearday" in given else 7 * (given["week"] - 1)
                times = dates.from_fields(year) + days * DAY
        sizes = {"hour": HOUR, "minute": 60 * SECOND, "second": SECOND}
        if clock := self.parts.get(CLOCK):
            times = times + _time_of_day(clock, cells[CLOCK])
            sizes = {"second": SECOND} if 0 < clock.high <= 2400 else {}  # HHMM leaves them out
        return sum((given[part] * size for part, size in sizes.items() if part in given), times)

    def show(self, time: float) -> str:
        if not self.dated:
            return f"{time:.15g}"
        return str(np.datetime64(int(time), "us")).removesuffix(".000000").removesuffix("T00:00:00")

    def _reader(self, column: Column, order: str | None) -> Reader:
        if column.kind == CLOCK:
            self.dated, self.clock_only, self.seconds_per_unit = False, not _is_elapsed(column), 1
            return lambda cells: _time_of_day(column, cells) / SECOND
        if column.is_text or column.kind == DATE:
            return _from_text(self._table, column.name, order) if column.is_text else _microseconds
        if not column.is_numeric:
            raise InputError(f"column {column.name!r} holds {column.cells.type}, which is no time")
        is_age = may_count_back(column.title)
        if len(column.known) and not is_age and (read := _numbered_dates(column)):
            return lambda cells: read(floats(cells))
        unit = seconds_per_unit(column.name) or seconds_per_unit(column.title)
        is_years = 1000 < column.low <= column.high < 2200 and "stamp" not in column.name.lower()
        may_be_seconds = not (unit or column.is_whole or is_years or is_age)
        if may_be_seconds and column.role in ("time", "maybe time"):
            steps = np.diff(np.sort(column.known))
            unit = 1 if 2 * np.count_nonzero(steps >= 1) < np.count_nonzero(steps) else None
        self.dated, self.seconds_per_unit = False, unit or np.nan
        return floats


def _from_text(table: Table, name: str, order: str | None) -> Reader:
    calendar: dict[str, float] = {}

    def read(cells: pa.ChunkedArray) -> Floats:
        if not calendar:
            if (times := dates.iso_times(cells.cast(pa.string()))) is not None:
                return times
            parts = (dates.split_stamps(_distinct(c[name])[0])[0] for c in table.chunks([name]))
            texts = {text for part in parts for text in part.unique().to_pylist()}
            calendar.update(dates.calendar(texts, order, name))
        stamps, places = _distinct(cells)
        days, clock = dates.split_stamps(stamps)
        found = pc.index_in(days, pa.array(calendar, pa.string())).fill_null(-1)
        return (np.array([*calendar.values(), np.nan])[found] + clock)[places]

    return read


def part_numbers(cells: pa.ChunkedArray) -> Floats:
    """A year, month or day, which may be written as Jan, M01 or Q1."""
    if is_numeric(cells):
        return floats(cells)
    texts, places = _distinct(cells)
    words = ((word, word.lstrip("QqMmWw")) for word in texts.to_pylist())
    numbers = [int(n) if n.isdecimal() else dates.month_number(word) for word, n in words]
    return np.array(numbers, float)[places]


def _distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    """The distinct texts, so that each is read once, and which of them each cell is."""
    encoded = cells.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    return pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices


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
        return lambda years: dates.from_fields(years // 1, np.rint(years % 1 * scale) - less)
    return None


def _microseconds(cells: pa.ChunkedArray) -> Floats:
    cells = cells.cast(pa.timestamp("ms")) if pa.types.is_date(cells.type) else cells
    counts = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    return floats(counts) * _MICROSECONDS_IN[cells.type.unit]


def _is_elapsed(column: Column) -> bool:
    """Times since a start, such as 36:00:00 or "0 days 00:00:01", never wrap at midnight."""
    if not column.is_text:
        return pa.types.is_duration(column.cells.type)
    return pc.any(pc.match_substring_regex(column.cells.cast(pa.string()), _PAST_CLOCK)).as_py()


def _time_of_day(column: Column, cells: pa.ChunkedArray) -> Floats:
    """In microseconds. A number is in the unit that its name gives, or else 9, 930 or 93000."""
    if column.is_numeric:
        unit = None if column.kind else seconds_per_unit(column.name)
        if unit or column.high <= 24:
            return floats(cells) * (unit or 3600) * SECOND
        return dates.from_clock_digits(floats(cells), column.high)
    if not column.is_text:
        return _microseconds(cells)
    texts, places = _distinct(cells)
    if _is_elapsed(column):
        parts = pc.extract_regex(texts, dates.ELAPSED).flatten()
        days, hours, minutes, seconds = (floats(pc.utf8_lpad(part, 1, "0")) for part in parts)
        return np.rint(days * DAY + hours * HOUR + (minutes * 60 + seconds) * SECOND)[places]
    rest, clock = dates.split_stamps(pc.binary_join_element_wise("day", texts, " "))
    return np.where(pc.equal(rest, "day"), clock, np.nan)[places]
