"""Which columns give a table's time, and which way it runs."""

import re
from collections.abc import Iterator

import numpy as np

from timearrow.core.errors import InputError
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.columns import CLOCK, DATE, FEWEST_ROWS, Column, is_key
from timearrow.io.tables.dates import DAY
from timearrow.io.tables.table import UNNAMED_INDEX, Codebook, Table
from timearrow.io.tables.times import Times, part_numbers
from timearrow.io.tables.typed import sample_of
from timearrow.io.tables.vocabulary import PARTS, counts_back, may_count_back, role_of

_OF_DAY = ("hour", "minute", "second")
# The orders in which neighbouring columns give a time, where their names do not say.
_DAYS = [DATE, "year yearday month day", "year month day", "year yearday", "year quarter"]
_DAYS += ["day month year", "month day year"]
_ORDERS = [(*day.split(), *rest) for day in _DAYS for rest in (_OF_DAY, (CLOCK, "second"))]
_NUMBERING = re.compile(r"[-._ ]*\d+$")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_HINT_OF_TIME = rf".*\d:\d\d.*|(19|20)\d\d\W.*\d|\d.*\W(19|20)\d\d|\d+\W{_MONTH}|{_MONTH}\W+\d+"


class TimeFinder:
    """Tries each way in which the columns could give a time, and keeps the finest."""

    def __init__(
        self, table: Table, free: list[Column], ids: list[str], settings: ReadSettings
    ) -> None:
        self._table, self._free, self._ids, self._settings = table, free, ids, settings
        self.others: set[str] = set()
        """The columns of every way that worked. None of them is a measurement."""

    def find(self) -> Times | None:
        table, named = self._table, self._settings.time_column
        if len(named) == 1:
            return self._times(self._free[0])
        found = [times for start in self._starts() for times in self._extended(start)]
        self.others = {name for times in found for name in times.names}
        if named and not (found := [times for times in found if len(times.parts) == len(named)]):
            raise InputError(f"cannot make one time of {[*named]}; name one with --time-column")
        found.sort(key=lambda t: (not t.dated, [*t.parts] != [DATE], -len(t.parts)))
        best = max(found, key=self._count) if len(found) > 1 else next(iter(found), None)
        # One date on every row is the table's date of issue, unless a long table goes on.
        varies = best and any(column.distinct > 1 for column in best.parts.values())
        if not (varies or (best and table.rows > len(table.head))) and (column := self._undated()):
            best = self._times(column)
        for own in best.parts.values() if best and not named else ():
            self._refuse_twin(own)
        return best

    def _times(self, column: Column, part: str = DATE) -> Times:
        return Times(self._table, {part: column}, self._settings.date_order)

    def _count(self, times: Times) -> int:
        """How many rows the times tell apart."""
        return len(np.unique(Codebook(self._ids).codes(self._table.head) + 1j * times.head))

    def _starts(self) -> Iterator[Times]:
        """A column of dates, each column of numbers that runs as a time, and a year."""
        free = self._free
        clocks = (c for c in free if c.kind == CLOCK or c.role in (*_OF_DAY, "time"))
        may_be_one = self._table.rows > len(self._table.head) or not all(c.is_stamp for c in clocks)
        if dated := [c for c in free if c.kind == DATE and (c.distinct > 1 or may_be_one)]:
            dated.sort(key=lambda c: (c.distinct == 1, c.role not in ("date", "time"), -c.distinct))
            yield self._times(dated[0])
        for column in (column for column in free if column.is_numeric):
            is_stamp = column.role in (None, "maybe time") and column.is_stamp
            is_time = is_stamp or column.role in ("date", "time")
            if is_time and ((times := self._times(column)).dated or column.monotonicity == 1):
                yield times
        years = [c for c in free if c.role == "year" and not c.kind and (c.is_whole or c.is_text)]
        years += [c for c in free[:FEWEST_ROWS] if c.role is None and c.is_whole and c.is_years]
        yield from (self._times(year, "year") for year in years[:1])

    def _extended(self, start: Times) -> Iterator[Times]:
        """A day or a year with the parts that are named, and then with those that are guessed."""
        ((anchor, first),) = start.parts.items()
        at = self._free.index(first)  # of two clocks, a date's own is the one that follows it
        others = [c for c in self._free[at + 1 :] + self._free[:at] if c.kind != DATE]
        wanted = {CLOCK, *(_OF_DAY if anchor == DATE else PARTS)} - {"year"}
        named = {str(part): c for c in others[::-1] if (part := c.kind or c.role) in wanted}
        could_add = named or any(c.is_whole or c.is_text or c.role == "time" for c in others)
        is_days = could_add and start.dated and not np.nansum(start.head % DAY)
        times = start.adding(named) if is_days else start
        if anchor == DATE or len(times.parts) > 1:
            yield times
        if not (is_days and (self._settings.time_column or self._count(times) < len(times.head))):
            return
        for order in (order for order in _ORDERS if anchor in order):
            if (place := at - order.index(anchor)) >= 0:
                yield from self._along(times, dict(zip(order, self._free[place:], strict=False)))
        for column in (c for c in others if c.role == "time" and c.is_numeric):
            yield from self._along(times, {CLOCK: column})

    def _along(self, times: Times, parts: dict[str, Column]) -> Iterator[Times]:
        """Add one column after another, and give the time whenever it passes the check."""
        for part, column in parts.items():
            if times.parts.get(part) is column:
                continue
            is_taken = part in times.parts or (CLOCK in times.parts and part in ("hour", "minute"))
            if is_taken or not _could_be(column, part):
                return
            shorter, times = times, times.adding({part: column})
            is_finer = self._count(times) >= 1.5 * self._count(shorter)
            if self._settings.time_column or (is_finer and _is_regular(times, part)):
                yield times

    def _undated(self) -> Column | None:
        """Failing dates, the likeliest column by its name, and then by its shape."""
        free, numeric = self._free, [column for column in self._free if column.is_numeric]
        named = [c for c in numeric if c.role in ("date", "time", "year") and c.distinct > 1]
        found = sorted(named, key=lambda c: (c.role == "year", -c.distinct))
        found += [column for column in free if column.kind == CLOCK]
        # Times that cannot be read are chosen all the same, to be reported rather than ignored.
        if (found := found or [*filter(_holds_unread_times, free)]) or len(numeric) < 2:
            return next(iter(found), None)
        ages = [column for column in numeric if column.role == "age"]
        in_order = [c for c in ages if c.monotonicity > 0.8 or c.is_evenly_spaced]
        found = ages if self._settings.time_direction else in_order
        found += [c for c in numeric if c.name == "t"]
        found += [c for c in numeric if c.role == "depth" and c.monotonicity > 0.95]
        maybe = [c for c in numeric if c.role in ("maybe time", *PARTS)]
        found += sorted((c for c in maybe if c.runs_like_time), key=lambda c: len(c.name))
        rest = maybe + [column for column in numeric if column.role in (None, "index")]
        found = found or [c for c in rest if _counts_each_series(self._table, c, self._ids)]
        return next(iter(found or filter(self._is_axis, rest)), None)

    def _is_axis(self, column: Column) -> bool:
        """Whether a column is the time by its shape alone. Where it only may be, the user says."""
        is_index = column.name.startswith(UNNAMED_INDEX)
        leads = is_index or column.name == self._table.names[0]
        is_part = column.role in PARTS and column.monotonicity > 0.8
        if not (leads or is_part or column.monotonicity == 1):
            return False
        is_steady, rises = column.monotonicity == 1, np.sign(column.steps).sum() > 0
        is_exact = column.is_evenly_spaced and np.ptp(np.diff(np.sort(column.known))) < 1e-6
        is_even = is_exact or (column.is_evenly_spaced and (column.unnamed or column.is_ramp))
        is_row_number = leads and column.unnamed and column.is_whole and column.low < 1000
        if is_row_number and (is_even or not is_steady):
            # Row numbers stay with their rows when a user turns a table the right way up.
            return bool(is_steady and rises)
        is_sure = leads and is_even and (column.role is None or (is_steady and rises))
        if is_sure or (is_index and column.distinct > FEWEST_ROWS):
            return True
        is_alone = sum(c.monotonicity == 1 for c in self._free) == 1  # unlike most trends
        is_hinted = column.unnamed or may_count_back("", self._table.preamble)
        is_suspect = is_hinted or is_alone or (column.is_whole and not rises)  # or a countdown
        is_likely = leads and (is_even or (is_steady and is_suspect))
        is_doubtful = is_likely or ((is_even or is_part) and not rises)
        if is_doubtful and (is_part or not self._settings.time_direction):
            raise InputError(
                f"column {column.name!r} may be the time. If so, set --time-column {column.name!r}"
                " and, if larger is older, --time-direction backward. If not, set --time-column "
                "none and, if the rows are newest first, --time-direction backward"
            )
        return bool(is_doubtful)

    def _refuse_twin(self, own: Column) -> None:
        """Series may stand side by side, each with times of its own: Date, A, Date, B."""
        stem = _NUMBERING.sub("", own.name)
        twins = (c for c in self._free if role_of(stem) and _NUMBERING.sub("", c.name) == stem)
        for twin in (c for c in twins if c is not own and (c.kind or c.monotonicity == 1)):
            if not own.cells.equals(twin.cells):
                raise InputError(
                    f"columns {own.name!r} and {twin.name!r} give different times; name one with "
                    "--time-column, and the series that it belongs to with --value-column"
                )


def runs_backward(times: Times | None, table: Table, settings: ReadSettings) -> bool:
    """Whether larger values are older. A wrong guess would invert every answer, so doubt stops."""
    if settings.time_direction or not times or times.dated:
        return settings.time_direction == "backward"
    column = times.parts[DATE]
    is_sure = counts_back(column.title) and column.high > -column.low
    if not is_sure and may_count_back(column.title, table.preamble):
        raise InputError(
            f"column {column.name!r} orders the rows, but may count back from the present; set "
            "--time-direction backward if larger is older, or else --time-direction forward"
        )
    return bool(is_sure)


def _could_be(column: Column, part: str) -> bool:
    if column.kind or column.role not in (None, "maybe time", "time", "date"):
        return False
    if part == CLOCK:
        return column.is_numeric and column.low >= 0 and (column.is_whole or column.role == "time")
    values = part_numbers(column.cells) if column.is_text or column.is_whole else np.empty(0)
    values = values[~np.isnan(values)]
    return 2 * len(values) > len(column.cells) and 0 <= values.min() <= values.max() <= PARTS[part]


def _is_regular(times: Times, last: str) -> bool:
    """Whether the time goes on evenly where its last part starts again. An id's would not."""
    column, (sorted_times, rows) = times.parts[last], np.unique(times.head, return_index=True)
    if np.isnan(times.head).mean() > 0.1 or len(rows) < 3:
        return False
    if last == CLOCK and (column.role == "time" or column.high > 100) and column.monotonicity > 0.8:
        return True  # nights may be left out
    steps, stored = np.diff(sorted_times), abs(np.diff(times.head))
    usual = 1.1 * np.nanmedian(steps)
    restarts = steps[np.diff(part_numbers(column.cells)[rows]) < 0]
    is_even = np.mean(stored[stored > 0] <= usual) > 0.5 or len(rows) == len(times.head)
    return bool(is_even and (not len(restarts) or np.mean(restarts <= usual) >= 0.5))


def _holds_unread_times(column: Column) -> bool:
    """Text that is named as a time, is written like one, or counts down: Week 52, Week 51."""
    cells = [*filter(None, sample_of(column.cells[:50]))] if column.is_text else []
    counts = [int(match[1]) for cell in cells if (match := re.fullmatch(r"\D*(\d{1,9})", cell))]
    falls = len(counts) > FEWEST_ROWS and counts == sorted(counts, reverse=True)
    pattern = r".*\d.*" if falls or column.role in ("date", "time", "maybe time") else _HINT_OF_TIME
    return len(cells) > 1 and all(re.fullmatch(pattern, cell.lower()) for cell in cells)


def _counts_each_series(table: Table, column: Column, ids: list[str]) -> bool:
    """Whole numbers that start again in each series."""
    head = table.head
    if ids and column.is_whole:
        if column.role not in (None, "index") and column.name != table.names[-1]:
            return True
        steps = np.diff(np.unique(column.known))
        is_even = len(steps) >= FEWEST_ROWS and np.mean(steps == steps.min()) > 0.9
        return is_even and column.distinct < len(head) and is_key(head, [*ids, column.name])
    if not (column.is_whole and column.is_ramp and (restarts := np.diff(column.values) != 1).any()):
        return False
    others = (head[other].to_numpy() for other in table.names if other != column.name)
    return restarts.mean() < 0.5 and any(np.array_equal(o[1:] != o[:-1], restarts) for o in others)
