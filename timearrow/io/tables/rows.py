"""A table's rows as numbers: series, time, line, values and perhaps an event."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Floats
from timearrow.core.errors import InputError
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.clock_changes import fit_repeated_hours
from timearrow.io.tables.keys import Codebook
from timearrow.io.tables.layout import Layout
from timearrow.io.tables.table import LINE_COLUMN, Table, floats, is_text
from timearrow.io.tables.times import Times

# Rows travel as the columns of a float64 matrix, whose lanes are these.
SERIES, TIME, LINE, VALUES = range(4)

_DAY_SECONDS = 86_400


class Rows:
    """Can be gone through several times, and gives the same rows each time."""

    def __init__(self, table: Table, layout: Layout, settings: ReadSettings) -> None:
        self.table, self.layout = table, layout
        self.times = Times(table, layout.times, settings) if layout.times else None
        self.ids = Codebook(layout.ids)
        self.events = Codebook([layout.event] if layout.event else [])
        self.width = VALUES + len(layout.values) + len(self.events.columns)
        self.repeats_an_hour = False

    def __call__(self) -> Iterator[Floats]:
        chunks = (rows for chunk in self._chunks() if (rows := self._numbers(chunk)).shape[1])
        if self.times and self.times.clock_only:
            return self._across_midnight(chunks)
        return chunks if self.times or self.layout.ids else _without_empty_end(chunks)

    def _chunks(self) -> Iterator[pa.Table]:
        layout = self.layout
        used = [*layout.times, *layout.values]
        for chunk in self.table.chunks([*layout.ids, *used, *self.events.columns]):
            for name in used:
                if name in self.table.faults:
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
        self._refuse_values(chunk, values, ~placed, self.layout.times, "a time")
        if self.layout.ids:
            blank = self._blank_ids(chunk)
            self._refuse_values(chunk, values, blank, self.layout.ids, "an id")
            placed &= ~blank
        if not placed.all():
            rows, chunk = rows[:, placed], chunk.filter(placed)
        rows[SERIES] = self.ids.codes(chunk)
        if self.times and self.times.dated:
            self.repeats_an_hour |= fit_repeated_hours(rows[SERIES], rows[TIME])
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
        self, chunk: pa.Table, values: Floats, lacking: Flags, columns: list[str], what: str
    ) -> None:
        if not lacking.any():
            return
        rows = np.flatnonzero(lacking)
        for row in rows[~np.isnan(values[:, rows]).all(axis=0)][:1]:
            cell = " ".join(str(chunk[name][row].as_py() or "") for name in columns)
            where = self.table.where(chunk[LINE_COLUMN][row].as_py(), " + ".join(columns))
            advice = (
                "name another column with --time-column, or keep the rows' order with "
                "--time-column none"
                if columns is self.layout.times
                else "name another column with --id-column, or set --layout wide"
            )
            raise InputError(f"{where}: {cell.strip()[:60]!r} is not {what}. Correct it, {advice}")

    def _across_midnight(self, chunks: Iterator[Floats]) -> Iterator[Floats]:
        """Times of day, with each taken to lie within 12 hours of the one before."""
        last, crossed = None, set()
        for rows in chunks:
            first = rows[TIME, 0] if last is None else last
            days = -np.cumsum(np.rint(np.diff(rows[TIME], prepend=first) / _DAY_SECONDS))
            crossed |= set(np.sign(np.diff(days)))
            if crossed >= {-1, 1}:
                raise InputError(
                    f"column {self.layout.times[0]!r} has times of day in no clear order, and no "
                    "dates; add the dates, or keep the rows' order with --time-column none"
                )
            rows[TIME] += days * _DAY_SECONDS
            last = rows[TIME, -1]
            yield rows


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
