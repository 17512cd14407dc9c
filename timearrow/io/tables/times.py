"""One number for each row's time, from whichever columns give it."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.io.settings import ReadSettings
from timearrow.io.tables import dates
from timearrow.io.tables.column_checks import role_in, unix_unit
from timearrow.io.tables.dates import DAY, HOUR, SECOND
from timearrow.io.tables.table import Table, floats, is_numeric, is_text
from timearrow.io.tables.vocabulary import PARTS, counts_back, role_of, seconds_per_unit

DATE, CLOCK = "date", "clock"
_ELAPSED = r"^(?:(?P<d>\d+) days?,? )?(?P<h>\d+):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:\.\d+)?)$"
_MICROSECONDS_IN = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_SPREADSHEET_EPOCH = -25_569  # days from 1970
_SAMPLE = 40
_MOSTLY = 0.8


def time_kind(table: Table, name: str) -> str | None:
    """Whether a column holds dates or times of day, judging by its content alone."""
    column = table.head[name]
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return DATE
    if pa.types.is_time(column.type) or pa.types.is_duration(column.type):
        return CLOCK
    if not is_text(column):
        return None
    if name not in table.time_kinds:
        table.time_kinds[name] = _kind_of_text(column)
    return table.time_kinds[name]


def _kind_of_text(column: pa.ChunkedArray) -> str | None:
    cells = [cell.strip() for cell in column[:2000].drop_null().unique().to_pylist()]
    cells = [cell for cell in cells if cell]
    cells = cells[:: len(cells) // _SAMPLE + 1]
    days = sum(dates.is_date(cell) and not cell.isdigit() for cell in cells)
    clocks = sum(dates.is_clock(cell) or bool(re.match(_ELAPSED, cell)) for cell in cells)
    if 2 * max(days, clocks) <= len(cells):
        return None
    return CLOCK if clocks > days else DATE  # 10.03.04 could be either


class Times:
    """Microseconds since 1970 if `dated`, and otherwise the column's own numbers."""

    def __init__(self, table: Table, names: list[str], settings: ReadSettings) -> None:
        self.names, self._table, self._order = names, table, settings.date_order
        self.dated = self.clock_only = False
        self.seconds_per_unit: float | None = None
        self._terms: list[Callable[[pa.Table], Floats]] = []
        self._parts = {role: name for name in names if (role := role_in(table, name)) in PARTS}
        self._parts = {r: n for r, n in self._parts.items() if not time_kind(table, n)}
        if len(names) == 1:
            self._parts = {}
        others = [name for name in names if name not in self._parts.values()]
        # The day comes first, since it decides what the other columns mean.
        others.sort(key=lambda name: role_of(name) != "date")
        for name in sorted(others, key=lambda n: {DATE: 0, None: 1}.get(time_kind(table, n), 2)):
            self._add(name)
        if self._parts and (self.dated or "year" in self._parts):
            self.dated, self.clock_only = True, False
            self._terms.append(self._from_parts)
        elif self._parts or (len(names) > 1 and not self.dated):
            raise InputError(f"cannot make one time of {names}; name one with --time-column")
        if self.dated:
            self.seconds_per_unit = 1 / SECOND

    def of(self, chunk: pa.Table) -> Floats:
        """NaN where a row has no readable time."""
        first, *others = (term(chunk) for term in self._terms)
        return sum(others, first)

    def show(self, time: float) -> str:
        if not self.dated:
            return f"{time:.15g}"
        return str(np.datetime64(int(time), "us")).removesuffix(".000000").removesuffix("T00:00:00")

    def _add(self, name: str) -> None:
        column, kind = self._table.head[name], time_kind(self._table, name)
        if kind == CLOCK:
            scale = 1.0 if self.dated else 1 / SECOND
            read = _elapsed_times if _is_elapsed(column) else _clock_times
            self.clock_only = not self.dated and read is _clock_times
            self.seconds_per_unit = 1.0
            self._terms.append(lambda chunk: scale * read(chunk[name]))
        elif is_numeric(column) and self.dated:
            self._terms.append(_time_of_day(name, floats(column.drop_null())))
        elif is_numeric(column):
            self._terms.append(self._from_numbers(name, floats(column.drop_null())))
        elif kind == DATE or is_text(column):
            self.dated, self._date_column = True, name
            self._terms.append(lambda chunk: self._dates(chunk[name]))
        else:
            raise InputError(f"column {name!r} holds {column.type}, which cannot be a time")

    def _dates(self, column: pa.ChunkedArray) -> Floats:
        if pa.types.is_date(column.type):
            column = column.cast(pa.timestamp("ms"))
        if not is_text(column):
            return _microseconds(column)
        cells = column.cast(pa.string())
        if (times := dates.iso_times(cells)) is not None:
            return times
        encoded = cells.fill_null("").combine_chunks().dictionary_encode()
        texts, clock = dates.split_stamps(encoded.dictionary)
        days = texts.dictionary_encode()
        starts = np.array(
            [self._calendar.get(text, np.nan) for text in days.dictionary.to_pylist()]
        )
        return np.asarray((starts[days.indices] + clock)[encoded.indices])

    @cached_property
    def _calendar(self) -> dict[str, float]:
        name, texts = self._date_column, set[str]()
        for chunk in self._table.chunks([name]):
            days, _ = dates.split_stamps(chunk[name].cast(pa.string()).unique())
            texts.update(days.unique().to_pylist())
        return dates.calendar(texts, self._order, name)

    def _from_numbers(self, name: str, head: Floats) -> Callable[[pa.Table], Floats]:
        """Numbers are dates only where both their size and the column's name say so."""
        if counts_back(name):
            return lambda chunk: -floats(chunk[name])
        head = head[np.isfinite(head)]
        low, high = (head.min(), head.max()) if len(head) else (0, 0)
        role = role_of(name)
        digits = len(str(int(high)))
        is_whole = bool((head % 1 == 0).all())
        if digits in (6, 8, 10, 12, 14) and is_whole and (digits > 6 or role != "maybe time"):
            valid = ~np.isnan(_from_digits(head, digits))
            # A few misfits are faults to report, but Unix times can pass for dates by chance.
            if valid.all() or (digits < 10 and valid.mean() > _MOSTLY):
                self.dated = True
                return lambda chunk: _from_digits(floats(chunk[name]), digits)
        if size := unix_unit(head):
            self.dated = True
            return lambda chunk: floats(chunk[name]) * size
        if role == "date" and low > 3000 and high < 80_000:
            self.dated = True
            return lambda chunk: np.rint((floats(chunk[name]) + _SPREADSHEET_EPOCH) * 864e5) * 1e3
        self.seconds_per_unit = seconds_per_unit(name) or seconds_per_unit(
            self._table.units.get(name, "")
        )
        in_years = low > 1000 and high < 2200
        if role in ("time", "maybe time") and not (is_whole or in_years or self.seconds_per_unit):
            steps = np.diff(np.unique(head))
            self.seconds_per_unit = 1.0 if len(steps) and np.median(steps) < 1 else None
        return lambda chunk: floats(chunk[name])

    def _from_parts(self, chunk: pa.Table) -> Floats:
        part = {role: _part_numbers(chunk[name]) for role, name in self._parts.items()}
        zero = np.zeros(len(chunk))
        clock = part.get("hour", zero) * 3600 + part.get("minute", zero) * 60
        times = (clock + part.get("second", zero)) * SECOND
        if "year" not in part:
            return times
        month = part.get("month", 3 * part.get("quarter", zero + 1) - 2)
        day = part.get("day", part.get("yearday", 7 * part.get("week", zero + 1) - 6))
        if "day" not in part and part.keys() & {"yearday", "week"}:
            month = zero + 1
        year = np.where(part["year"] < 100, np.nan, part["year"])  # the century is unknown
        return times + _month_starts(year, month) + (day - 1) * DAY


def _microseconds(column: pa.ChunkedArray) -> Floats:
    counts = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
    return floats(counts) * _MICROSECONDS_IN[column.type.unit]


def _is_elapsed(column: pa.ChunkedArray) -> bool:
    """Times since a start, such as 36:00:00 or "0 days 00:00:01", never wrap at midnight."""
    if not is_text(column):
        return bool(pa.types.is_duration(column.type))
    past_clock = r"^(\d+ days?,? \d+|2[5-9]|[3-9]\d|\d{3,}):\d\d:"
    return bool(pc.any(pc.match_substring_regex(column.cast(pa.string()), past_clock)).as_py())


def _elapsed_times(column: pa.ChunkedArray) -> Floats:
    if not is_text(column):
        return _microseconds(column)
    parts = pc.extract_regex(column.cast(pa.string()).combine_chunks(), _ELAPSED).flatten()
    days, hours, minutes, seconds = (floats(pc.utf8_lpad(part, 1, "0")) for part in parts)
    return np.asarray(np.rint(days * DAY + hours * HOUR + (minutes * 60 + seconds) * SECOND))


def _clock_times(column: pa.ChunkedArray) -> Floats:
    if not is_text(column):
        return _microseconds(column)
    encoded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    rest, clock = dates.split_stamps(pc.binary_join_element_wise("day", encoded.dictionary, " "))
    return np.asarray(np.where(pc.equal(rest, "day"), clock, np.nan)[encoded.indices])


def _time_of_day(name: str, head: Floats) -> Callable[[pa.Table], Floats]:
    """A number beside a date: in the unit that its name gives, or 9, 930 or 93000."""
    if unit := seconds_per_unit(name):
        return lambda chunk: floats(chunk[name]) * unit * SECOND
    scale = 10**4 if (head <= 24).all() else 100 if (head <= 2400).all() else 1

    def read(chunk: pa.Table) -> Floats:
        digits = floats(chunk[name]) * scale
        return _from_digits(np.where(digits < 1e6, digits, np.nan) + 19700101e6, 14)

    return read


def _part_numbers(column: pa.ChunkedArray) -> Floats:
    """A year, month or day, which may be written as Jan, M01 or Q1."""
    if is_numeric(column):
        return floats(column)
    encoded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    cells = [cell.strip() for cell in encoded.dictionary.to_pylist()]
    numbers = [
        int(digits) if (digits := cell.lstrip("QqMmWw")).isdecimal() else dates.month_number(cell)
        for cell in cells
    ]
    return np.asarray(np.array(numbers, float)[encoded.indices])


def _month_starts(year: Floats, month: Floats) -> Floats:
    valid = (month >= 1) & (month <= 12) & (year < 10_000)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    starts = months.astype("datetime64[M]").astype("datetime64[us]")
    return np.where(valid, starts.astype(np.int64), np.nan)


def _from_digits(numbers: Floats, digits: int) -> Floats:
    """202401, 20240131 and so on, up to 20240131235959."""
    full = numbers * 10.0 ** (14 - digits) + (1e6 if digits == 6 else 0)
    month, day, hour, minute, second = (full // 10**place % 100 for place in (8, 6, 4, 2, 0))
    times = _month_starts(full // 1e10, month) + (day - 1) * DAY + hour * HOUR
    valid = (day >= 1) & (day <= 31) & (hour <= 24) & (minute < 60) & (second < 60)
    valid &= (full >= 1601e10) & (full < 2200e10)
    return np.where(valid, times + (minute * 60 + second) * SECOND, np.nan)
