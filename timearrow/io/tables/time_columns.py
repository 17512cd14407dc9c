"""Which columns give a table's time, and which way it runs."""

import re
from collections.abc import Iterator

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.columns import CLOCK, DATE, FEWEST_ROWS, Column, is_key
from timearrow.io.tables.dates import DAY
from timearrow.io.tables.keys import Codebook
from timearrow.io.tables.table import UNNAMED_INDEX, Table
from timearrow.io.tables.times import Times, part_numbers
from timearrow.io.tables.vocabulary import PARTS, counts_back, may_count_back, role_of

_OF_DAY = ("hour", "minute", "second")
# The orders in which neighbouring columns give a time, where their names do not say.
_ORDERS = [
    (*day.split(), *of_day)
    for day in (
        DATE,
        "year yearday month day",
        "year month day",
        "year yearday",
        "year quarter",
        "day month year",
        "month day year",
    )
    for of_day in (_OF_DAY, (CLOCK,))
]
_NUMBERING = re.compile(r"[-._ ]*\d+$")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_HINT_OF_TIME = re.compile(
    rf".*\d:\d\d.*|(19|20)\d\d\W.*\d|\d.*\W(19|20)\d\d|\d+\W{_MONTH}|{_MONTH}\W+\d+",
    re.IGNORECASE,
)


class TimeFinder:
    """Tries each way in which the columns could give a time, and keeps the finest."""

    def __init__(
        self, table: Table, free: list[Column], ids: list[str], settings: ReadSettings
    ) -> None:
        self._table, self._free, self._ids, self._settings = table, free, ids, settings
        self.others: set[str] = set()
        """The columns of every way that worked. None of them is a measurement."""

    def find(self) -> Times | None:
        found = [times for start in self._starts() for times in self._extended(start)]
        self.others = {name for times in found for name in times.names}
        if self._settings.time_column:
            whole = [times for times in found if len(times.parts) == len(self._free)]
            if not whole and len(self._free) > 1:
                raise InputError(
                    f"cannot make one time of {[*self._settings.time_column]}; "
                    "name one with --time-column"
                )
            return self._finest(whole) if len(self._free) > 1 else self._alone(self._free[0])
        best = self._finest(found) if found else None
        # One date on every row is the table's date of issue, unless a long table goes on.
        if not best or (self._table.rows == len(self._table.head) and not np.ptp(best.head)):
            best = self._alone(column) if (column := self._undated()) else best
        if best:
            self._refuse_twins(best)
        return best

    def _alone(self, column: Column) -> Times:
        return Times(self._table, {DATE: column}, self._settings)

    def _finest(self, found: list[Times]) -> Times:
        if len(found) == 1:
            return found[0]
        return max(
            found,
            key=lambda t: (
                self._count(t.head),
                t.dated,
                DATE in t.parts and len(t.parts) == 1,
                len(t.parts),
            ),
        )

    def _count(self, times: Floats) -> int:
        """How many rows the times tell apart."""
        return len(np.unique(Codebook(self._ids).codes(self._table.head) + 1j * times))

    def _starts(self) -> Iterator[Times]:
        """A column of dates, each column of numbers that runs as a time, and a year."""
        clocks = (c for c in self._free if c.kind == CLOCK or c.role in (*_OF_DAY, "time"))
        has_clock = any(not c.is_stamp for c in clocks)
        may_be_one = has_clock or self._table.rows > len(self._table.head)
        if dated := [c for c in self._free if c.kind == DATE and (may_be_one or c.distinct > 1)]:
            yield self._alone(
                max(dated, key=lambda c: (c.distinct > 1, c.role in ("date", "time"), c.distinct))
            )
        for column in self._free:
            is_named = column.role in ("date", "time") and column.is_numeric
            is_time = is_named or (column.role in (None, "maybe time") and column.is_stamp)
            if is_time and ((times := self._alone(column)).dated or column.one_way == 1):
                yield times
        years = [column for column in self._free if column.role == "year" and not column.kind]
        unnamed = (c for c in self._free[:FEWEST_ROWS] if c.role is None and c.is_whole)
        for year in years[:1] or [c for c in unnamed if c.low > 1600 and c.high < 2200][:1]:
            if year.is_whole or year.is_text:
                yield Times(self._table, {"year": year}, self._settings)

    def _extended(self, start: Times) -> Iterator[Times]:
        """A day or a year with the parts that are named, and then with those that are guessed."""
        ((anchor, first),) = start.parts.items()
        others = [c for c in self._free if c is not first and c.kind != DATE]
        named = {c.kind or c.role or "": c for c in others[::-1] if c.kind or c.role in PARTS}
        named = {
            p: c for p, c in named.items() if p in (CLOCK, *(_OF_DAY if anchor == DATE else PARTS))
        }
        could_add = named or any(c.is_whole or c.is_text or c.role == "time" for c in others)
        if not (could_add and start.dated) or np.nansum(start.head % DAY):
            yield from [start] * (anchor == DATE)
            return
        times = start.adding({part: c for part, c in named.items() if part != "year"})
        if anchor == DATE or len(times.parts) > 1:
            yield times
        if self._count(times.head) == len(times.head) and not self._settings.time_column:
            return
        for order in (order for order in _ORDERS if anchor in order):
            place = self._free.index(first) - order.index(anchor)
            yield from self._along(
                times, dict(zip(order, self._free[place:] * (place >= 0), strict=False))
            )
        for column in (c for c in others if c.role == "time" and c.is_numeric):
            yield from self._along(times, {CLOCK: column})

    def _along(self, times: Times, parts: dict[str, Column]) -> Iterator[Times]:
        """Add one column after another, and give the time whenever it passes the check."""
        for part, column in parts.items():
            if times.parts.get(part) is column:
                continue
            if part in times.parts or CLOCK in times.parts or not _could_be(column, part):
                return
            shorter, times = times, times.adding({part: column})
            is_finer = self._count(times.head) >= 1.5 * self._count(shorter.head)
            if self._settings.time_column or (is_finer and self._is_regular(times, part)):
                yield times

    def _is_regular(self, times: Times, last: str) -> bool:
        """Whether the time goes on evenly where its last part starts again. An id's would not."""
        column, (sorted_times, rows) = times.parts[last], np.unique(times.head, return_index=True)
        if np.isnan(sorted_times[-1]) and np.isnan(times.head).mean() > 0.1:
            return False
        if last == CLOCK and (column.role == "time" or column.high > 100) and column.one_way > 0.8:
            return True  # nights may be left out
        steps, stored = np.diff(sorted_times), abs(np.diff(times.head))
        usual = 1.1 * np.nanmedian(steps)
        restarts = steps[np.diff(part_numbers(column.cells)[rows]) < 0]
        is_even = np.mean(stored[stored > 0] <= usual) > 0.5 or len(rows) == len(times.head)
        return bool(is_even and (not len(restarts) or np.mean(restarts <= usual) >= 0.5))

    def _undated(self) -> Column | None:
        """Failing dates, the likeliest column by its name, and then by its shape."""
        free, table = self._free, self._table
        named = [c for c in free if c.is_numeric and c.role in ("date", "time", "year")]
        named = sorted(named, key=lambda c: (c.role == "year", -c.distinct))
        # Times that cannot be read are chosen all the same, to be reported rather than ignored.
        found = [c for c in named if c.distinct > 1] or [c for c in free if c.kind == CLOCK]
        found = found or [column for column in free if _holds_unread_times(column)]
        numeric = [column for column in free if column.is_numeric]
        if found or len(numeric) < 2:
            return found[0] if found else None
        is_told = bool(self._settings.time_direction)
        found = [
            c for c in numeric if c.role == "age" and (c.one_way > 0.8 or c.is_grid or is_told)
        ]
        found += [c for c in numeric if c.name == "t"]
        found += [c for c in numeric if c.role == "depth" and c.one_way > 0.95]
        maybe = sorted(
            (c for c in numeric if c.role in ("maybe time", *PARTS)), key=lambda c: len(c.name)
        )
        found += [column for column in maybe if column.runs_like_time]
        plain = [column for column in numeric if column.role in (None, "index")]
        found = found or [c for c in maybe + plain if _counts_each_series(table, c, self._ids)]
        return found[0] if found else next((c for c in plain if self._is_axis(c)), None)

    def _is_axis(self, column: Column) -> bool:
        """Whether a column whose name says nothing of time is one all the same."""
        leads = column.name == self._table.names[0] or column.name.startswith(UNNAMED_INDEX)
        is_even = column.is_grid and (
            column.unnamed or np.ptp(np.diff(np.sort(column.known))) < 1e-6 or column.is_ramp
        )
        rises = column.one_way == 1 and column.known[0] < column.known[-1]
        if (
            leads
            and column.unnamed
            and column.is_whole
            and column.low < 1000
            and (is_even or column.one_way < 1)
        ):
            # Row numbers stay with their rows when a user turns a table the right way up.
            return bool(rises)
        if (leads and is_even and (rises or column.role is None)) or (
            column.name.startswith(UNNAMED_INDEX) and column.distinct > FEWEST_ROWS
        ):
            return True
        is_doubtful = (leads and column.unnamed and column.one_way == 1) or (
            is_even and not rises and (leads or column.one_way == 1)
        )
        if is_doubtful and not self._settings.time_direction:
            raise InputError(
                f"column {column.name!r} may be the time. If so, set --time-column "
                f"{column.name!r}, with --time-direction backward if larger is older; if not, set "
                "--time-column none"
            )
        return bool(is_doubtful)

    def _refuse_twins(self, times: Times) -> None:
        """Series may stand side by side, each with times of its own: Date, A, Date, B."""
        for own in times.parts.values():
            stem = _NUMBERING.sub("", own.name)
            for twin in self._free if role_of(stem) else ():
                is_twin = twin.name not in times.names and _NUMBERING.sub("", twin.name) == stem
                if (
                    is_twin
                    and (twin.kind or twin.one_way == 1)
                    and not own.cells.equals(twin.cells)
                ):
                    raise InputError(
                        f"columns {own.name!r} and {twin.name!r} give different times; name one "
                        "with --time-column, and the series that it belongs to with --value-column"
                    )


def runs_backward(times: Times | None, table: Table, settings: ReadSettings) -> bool:
    """Whether larger values are older. A wrong guess would invert every answer, so doubt stops."""
    if settings.time_direction or not times or times.dated:
        return settings.time_direction == "backward"
    column = times.parts[DATE]
    if counts_back(column.title) and column.high > -column.low:
        return True
    if may_count_back(column.title, table.preamble):
        raise InputError(
            f"column {column.name!r} orders the rows, but may count back from the present; set "
            "--time-direction backward if larger values are older, as in a core, or else "
            "--time-direction forward"
        )
    return False


def _could_be(column: Column, part: str) -> bool:
    if column.kind or column.role not in (None, "maybe time", "time", "date"):
        return False
    if part == CLOCK:
        return column.is_numeric and column.low >= 0 and (column.is_whole or column.role == "time")
    values = part_numbers(column.cells) if column.is_text or column.is_whole else np.empty(0)
    values = values[~np.isnan(values)]
    return 2 * len(values) > len(column.cells) and 0 <= values.min() <= values.max() <= PARTS[part]


def _holds_unread_times(column: Column) -> bool:
    cells = [cell for cell in column.cells[:50].to_pylist() if cell] if column.is_text else []
    pattern = (
        re.compile(r".*\d.*") if column.role in ("date", "time", "maybe time") else _HINT_OF_TIME
    )
    return len(set(cells)) > 1 and all(pattern.fullmatch(cell.strip()) for cell in cells)


def _counts_each_series(table: Table, column: Column, ids: list[str]) -> bool:
    """Whole numbers that start again in each series."""
    if ids and column.is_whole:
        is_named = column.role not in (None, "index") and column.name != table.names[-1]
        steps = np.diff(np.unique(column.known))
        repeats = (
            FEWEST_ROWS <= len(steps) < len(column.cells) - 1
            and np.mean(steps == steps.min()) > 0.9
        )
        return bool(is_named or (repeats and is_key(table, [*ids, column.name])))
    if not (column.is_whole and column.is_ramp and (restarts := np.diff(column.values) != 1).any()):
        return False
    others = (table.head[other].to_numpy() for other in table.names if other != column.name)
    return restarts.mean() < 0.5 and any(np.array_equal(o[1:] != o[:-1], restarts) for o in others)
