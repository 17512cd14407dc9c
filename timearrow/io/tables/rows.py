"""A table's rows as numbers: series, time, line, values and perhaps an event."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.errors import InputError
from timearrow.io.missing_codes import is_code
from timearrow.io.spans import no_ints
from timearrow.io.tables.clock_changes import fit_repeated_hours
from timearrow.io.tables.keys import Codebook
from timearrow.io.tables.layout import Layout
from timearrow.io.tables.table import LINE_COLUMN, Table, floats, is_text

# Rows travel as the columns of a float64 matrix, whose lanes are these.
SERIES, TIME, LINE, VALUES = range(4)

_DAY_SECONDS = 86_400


class Rows:
    """Can be gone through several times, and gives the same rows each time."""

    def __init__(self, table: Table, layout: Layout, fold_ids: bool = False) -> None:
        self.table, self.layout, self.times = table, layout, layout.times
        self.ids = Codebook(layout.ids, fold_ids)
        self.events = Codebook([layout.event] if layout.event else [])
        self.width = VALUES + len(layout.values) + len(self.events.columns)
        self.notes: set[str] = set()

    def __call__(self) -> Iterator[Floats]:
        chunks = (rows for chunk in self._chunks() if (rows := self._numbers(chunk)).shape[1])
        if self.times and self.times.clock_only:
            chunks = self._across_midnight(chunks)
        elif not (self.times or self.layout.ids):
            chunks = _without_empty_end(chunks)
        for rows in chunks:
            rows[TIME] *= -1 if self.layout.backward else 1
            yield rows

    def _chunks(self) -> Iterator[pa.Table]:
        used = [*self.layout.time_names, *self.layout.values]
        for chunk in self.table.chunks([*self.layout.ids, *used, *self.events.columns]):
            for name in (name for name in used if name in self.table.faults):
                raise InputError(self.table.faults[name])
            yield chunk

    def _numbers(self, chunk: pa.Table) -> Floats:
        rows = np.empty((self.width, len(chunk)))
        rows[LINE] = floats(chunk[LINE_COLUMN])
        rows[TIME] = self.times.of(chunk) if self.times else rows[LINE]
        values = rows[VALUES : VALUES + len(self.layout.values)]
        for lane, name in zip(values, self.layout.values, strict=True):
            lane[:] = floats(chunk[name])
        if self.events.columns:
            rows[-1] = self.events.codes(chunk)
        # Rows without a place are dropped before they can give an id to a series.
        placed = np.isfinite(rows[TIME])
        self._refuse_values(chunk, values, ~placed, self.layout.time_names)
        if self.layout.ids:
            blank = self._blank_ids(chunk)
            self._refuse_values(chunk, values, blank, self.layout.ids)
            placed &= ~blank
        if not placed.all():
            rows, chunk = rows[:, placed], chunk.filter(placed)
        rows[SERIES] = self.ids.codes(chunk)
        if self.times and self.times.dated and fit_repeated_hours(rows[SERIES], rows[TIME]):
            self.notes.add(
                "An hour repeats where clocks went back; its rows were kept in their order."
            )
        if self.times and len(self.ids.names) < 2 and len(idle := _between_readings(rows)):
            self.notes.add("Skipped rows that have no values and lie between two readings.")
            rows = np.delete(rows, idle, axis=1)
        return rows

    def _blank_ids(self, chunk: pa.Table) -> Flags:
        blank = np.ones(len(chunk), bool)
        for column in chunk.select(self.layout.ids).columns:
            if is_text(column):
                texts = pc.ascii_trim_whitespace(column.cast(pa.string()))
                empty = pc.equal(texts, "").fill_null(True)
            else:
                empty = column.is_null(nan_is_null=True)
            blank &= empty.to_numpy()
        return blank

    def _refuse_values(
        self, chunk: pa.Table, values: Floats, lacking: Flags, columns: list[str]
    ) -> None:
        if not len(rows := np.flatnonzero(lacking)):
            return
        for row in rows[~(np.isnan(values[:, rows]) | is_code(values[:, rows])).all(axis=0)][:1]:
            cell = " ".join(str(chunk[name][row].as_py() or "") for name in columns).strip()[:60]
            where = self.table.where(chunk[LINE_COLUMN][row].as_py(), " + ".join(columns))
            advice = (
                "an id. Correct it, name another column with --id-column, or set --layout wide"
                if columns is self.layout.ids
                else "a time. Correct it, choose lines with --data-rows, name another column with "
                "--time-column, or set --time-column none if the rows are oldest first"
            )
            raise InputError(f"{where}: {cell!r} is not {advice}")

    def _across_midnight(self, chunks: Iterator[Floats]) -> Iterator[Floats]:
        """Times of day, with each taken to lie within 12 hours of the one before."""
        last, crossed = None, set()
        for rows in chunks:
            first = rows[TIME, 0] if last is None else last
            days = -np.cumsum(np.rint(np.diff(rows[TIME], prepend=first) / _DAY_SECONDS))
            crossed |= set(np.sign(np.diff(days)))
            if crossed >= {-1, 1}:
                raise InputError(
                    f"column {self.layout.time_names[0]!r} has times of day in no clear order, "
                    "and no dates; add the dates, or keep the rows' order with --time-column none"
                )
            rows[TIME] += days * _DAY_SECONDS
            last = rows[TIME, -1]
            yield rows


def _between_readings(rows: Floats) -> Integers:
    """The empty rows that are too near a reading to be a lost one, such as a logger's events."""
    empty = np.isnan(rows[VALUES:]).all(axis=0)
    if not empty.any() or len(times := np.sort(rows[TIME, ~empty])) < 3:
        return no_ints()
    idle, after = rows[TIME, empty], np.searchsorted(times, rows[TIME, empty])
    nearest = np.minimum(*(abs(times.take(after - n, mode="clip") - idle) for n in (0, 1)))
    return np.flatnonzero(empty)[nearest <= 0.75 * np.median(np.diff(times))]


def _without_empty_end(chunks: Iterator[Floats]) -> Iterator[Floats]:
    """With no times, an empty row may be a lost sample. It stays as one unless no data follow."""
    held: list[Floats] = []
    has_data = False
    for rows in chunks:
        end = np.flatnonzero(~np.isnan(rows[VALUES:]).all(axis=0)).max(initial=-1) + 1
        if end:
            yield from (*held, rows[:, :end])
            held, has_data = [], True
        if end < rows.shape[1]:
            held.append(rows[:, end:])
    if not has_data:
        yield from held
