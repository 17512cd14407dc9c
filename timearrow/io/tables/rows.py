"""A table's rows as numbers: series, time, line, values and perhaps an event."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.io.missing_codes import is_code
from timearrow.io.tables.ids import Codebook, are_blank
from timearrow.io.tables.layout import Layout
from timearrow.io.tables.pauses import fit_repeated_hours
from timearrow.io.tables.table import LINE_COLUMN, floats

# Rows travel as the columns of a float64 matrix, whose rows are these.
SERIES, TIME, LINE, VALUES = range(4)

_DAY_SECONDS = 86_400
_NO_ID = "an id. Correct it, name another column with --id-column, or set --layout wide"
_NO_TIME = (
    "a time. Correct it, choose lines with --data-rows, name another column with --time-column, "
    "or set --time-column none, with --time-direction backward if the rows are newest first"
)


class Rows:
    """Each call goes through the table again, and gives the same chunks of rows."""

    def __init__(self, layout: Layout, fold_ids: bool = False) -> None:
        self.table, self.layout, self.times = layout.table, layout, layout.times
        self.ids = Codebook(layout.ids, fold_ids)
        self.events = Codebook([layout.event] if layout.event else [])
        self.width = VALUES + len(layout.values) + len(self.events.columns)
        self.notes: set[str] = set()

    def __call__(self) -> Iterator[Floats]:
        layout, labels = self.layout, [*self.ids.columns, *self.events.columns]
        stored = self.table.checked(labels, [*layout.time_names, *layout.values])
        chunks: Iterator[Floats] = (rows for rows in map(self._numbers, stored) if rows.shape[1])
        if self.times and self.times.clock_only:
            chunks = self._across_midnight(chunks)
        elif not (self.times or layout.ids):
            chunks = _without_empty_end(chunks)
        for rows in chunks:
            rows[TIME] *= -1 if layout.backward else 1
            yield rows

    def _numbers(self, chunk: pa.Table) -> Floats:
        layout, rows = self.layout, np.empty((self.width, len(chunk)))
        rows[LINE] = floats(chunk[LINE_COLUMN])
        rows[TIME] = self.times.of(chunk) if self.times else rows[LINE]
        for channel, name in enumerate(layout.values, VALUES):
            rows[channel] = floats(chunk[name])
        rows[VALUES + len(layout.values) :] = self.events.codes(chunk)
        # Rows without a place are dropped before they can give an id to a series.
        untimed, blank = ~np.isfinite(rows[TIME]), are_blank(chunk, layout.ids)
        if (lost := untimed | blank).any():
            values = rows[VALUES : VALUES + len(layout.values), lost]
            for row in np.flatnonzero(lost)[~(np.isnan(values) | is_code(values)).all(axis=0)]:
                names = layout.time_names if untimed[row] else layout.ids
                cell = " ".join(str(chunk[name][row].as_py() or "") for name in names).strip()[:60]
                where = self.table.where(rows[LINE, row], " + ".join(names))
                raise InputError(f"{where}: {cell!r} is not {_NO_TIME if untimed[row] else _NO_ID}")
            rows, chunk = rows[:, ~lost], chunk.filter(~lost)
        rows[SERIES] = self.ids.codes(chunk)
        if self.times and self.times.dated and fit_repeated_hours(rows[SERIES], rows[TIME]):
            self.notes.add("An hour repeats where clocks went back; its rows keep their order.")
        return self._only_readings(rows) if self.times and len(self.ids.names) < 2 else rows

    def _only_readings(self, rows: Floats) -> Floats:
        """Drop the empty rows that lie between readings, such as a logger's events.

        An empty row stays as a missing sample only if it lies where a reading was due.
        """
        if not (empty := np.isnan(rows[VALUES : VALUES + len(self.layout.values)])).any():
            return rows
        fullest, time = empty.sum(axis=1).argmin(), rows[TIME]
        if len(times := np.sort(time[~empty[fullest]])) < 3:
            return rows
        after, steps = np.searchsorted(times, time), np.diff(times)
        nearest = np.minimum(*(abs(times.take(after - n, mode="clip") - time) for n in (0, 1)))
        # Where readings share their stamps, no stamp shows that one was lost.
        is_coarse, usual = np.mean(steps == 0) > 0.1, np.median(steps)
        between = empty[fullest] & ((nearest <= 0.75 * usual) | is_coarse)
        other = between & (nearest > 0) & ~empty.all(axis=0)
        if other.any() and np.mean(abs(steps - usual) < 0.1 * usual) > 0.8:
            where = self.table.where(rows[LINE, other.argmax()], self.layout.values[fullest])
            raise InputError(
                f"{where}: other columns have a value between two of this one's; name columns "
                "that were read at the same times with --value-column"
            )
        if (idle := between & np.isnan(rows[VALUES:]).all(axis=0)).any():
            self.notes.add("Skipped rows that have no values and lie between two readings.")
        return rows[:, ~idle] if idle.any() else rows

    def _across_midnight(self, chunks: Iterator[Floats]) -> Iterator[Floats]:
        """Times of day, with each taken to lie within 12 hours of the one before."""
        last, crossed = None, set[float]()
        for rows in chunks:
            first = rows[TIME, 0] if last is None else last
            days = -np.cumsum(np.rint(np.diff(rows[TIME], prepend=first) / _DAY_SECONDS))
            if (crossed := crossed | set(np.sign(np.diff(days)))) >= {-1, 1}:
                raise InputError(
                    f"column {self.layout.time_names[0]!r} has times of day in no clear order; "
                    "add the dates, or keep the rows' order with --time-column none"
                )
            rows[TIME] += days * _DAY_SECONDS
            last = rows[TIME, -1]
            yield rows


def _without_empty_end(chunks: Iterator[Floats]) -> Iterator[Floats]:
    """With no times, an empty row may be a lost sample. It stays as one unless no data follow."""
    held, has_data = list[Floats](), False
    for rows in chunks:
        if end := np.flatnonzero(~np.isnan(rows[VALUES:]).all(axis=0)).max(initial=-1) + 1:
            yield from (*held, rows[:, :end])
            held, has_data = [], True
        held += [rows[:, end:]] * bool(end < rows.shape[1])
    yield from () if has_data else held
