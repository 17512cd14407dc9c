"""Stages each piece of a table by itself, if its rows are stored in time order."""

import pickle
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import partial
from io import BytesIO
from itertools import pairwise, takewhile
from typing import Any

import cloudpickle
import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spread import MOST_ITEMS, spread
from timearrow.io.spans import offsets_of, run_starts
from timearrow.io.staging.divisible import Divisible
from timearrow.io.staging.stored_array import Stack, StoredArray
from timearrow.io.tables.arrange import OutOfOrderError, Staged
from timearrow.io.tables.columns import Column
from timearrow.io.tables.rows import LINE, SERIES, TIME, VALUES, Rows
from timearrow.io.tables.table import Table

LEAST_PIECE_CELLS = 2**22
FEWEST_PIECES = 4
_MOST_REPEATED = 400


@dataclass
class _Piece:
    """What `Staged` found in some rows, whose series are numbered from 0."""

    stored: StoredArray
    names: pa.Array
    points: Integers
    reach: Floats
    repeats: int
    repeated: Floats
    first: Floats
    """The series, time and line of its first row."""
    last: Floats


class _Watched(Staged):
    """It keeps the series, time and line of the first and last rows of each chunk."""

    def __init__(self, rows: Rows, staging: str) -> None:
        self.ends: list[Floats] = []
        super().__init__(rows, staging, sort=False)

    def _counted(self, chunk: Floats) -> Floats:
        self.ends += [*chunk[:VALUES, [0, -1]].T]
        return super()._counted(chunk)


class _Joined(Staged):
    def __init__(self, rows: Rows, pieces: list[_Piece], series: list[Integers]) -> None:
        arrays = tuple(piece.stored for piece in pieces)
        self.rows, self.stored = (
            rows,
            Stack(arrays, offsets_of(np.array([a.length for a in arrays]))),
        )
        starts = run_starts(np.concatenate(series))
        self.points = np.add.reduceat(np.concatenate([piece.points for piece in pieces]), starts)
        reached = np.concatenate([piece.reach for piece in pieces], axis=-1)
        self.reach = np.fmax.reduceat(reached, starts, axis=-1)
        self.orders = np.full(len(starts), "oldest_first")
        at_edges = [
            np.append(after.first, before.last[LINE])
            for before, after in pairwise(pieces)
            if _key(before.last) == _key(after.first)
        ]
        self.repeats = sum(piece.repeats for piece in pieces) + len(at_edges)
        repeated = np.column_stack([*(piece.repeated for piece in pieces), *at_edges])
        self.repeated = repeated[:, np.argsort(repeated[LINE], kind="stable")[:_MOST_REPEATED]]


def stage_in_pieces(rows: Rows, staging: str) -> Staged | None:
    """None if the table is small, or needs one reader to go through it from start to end."""
    if not isinstance(chunks := rows.table.chunks, Divisible):
        return None
    spans = _divide(chunks, len(rows.table.names))
    if len(spans) < FEWEST_PIECES or (rows.times and rows.times.clock_only):
        return None
    # The events are numbered beforehand, since their numbers are stored with the values.
    for chunk in rows.table.chunks(rows.events.columns) if rows.events.columns else ():
        rows.events.codes(chunk)
    found = spread(partial(_stage_piece, _packed(rows), staging), spans)
    pieces = [*filter(None, takewhile(bool, found))]
    if len(pieces) < len(spans):
        return None
    book, series = copy(rows.ids), [np.zeros(1, np.int64)] * len(pieces)
    if book.columns:
        names, book.columns = pa.concat_arrays([piece.names for piece in pieces]), ["id"]
        edges = offsets_of(np.array([len(piece.names) for piece in pieces]))
        series = np.split(book.codes(pa.table({"id": names})), edges[1:-1])
        book.columns = rows.ids.columns
    for piece, numbers in zip(pieces, series, strict=True):
        piece.first[SERIES], piece.last[SERIES] = numbers[[0, -1]]
        piece.repeated[SERIES] = numbers[piece.repeated[SERIES].astype(np.int64)]
    steps_back = any(_key(after.first) < _key(before.last) for before, after in pairwise(pieces))
    if steps_back or (np.diff(np.concatenate(series)) < 0).any():
        return None
    rows.ids = book
    return _Joined(rows, pieces, series)


def _divide(table: Divisible, columns: int) -> list[range]:
    least = max(LEAST_PIECE_CELLS // columns, table.rows // MOST_ITEMS, 1)
    starts = [0]
    for edge in table.edges:
        if starts[-1] + least <= edge < table.rows:
            starts.append(edge)
    return [range(*pair) for pair in pairwise([*starts, table.rows])]


def _stage_piece(packed: bytes, staging: str, span: range) -> _Piece | None:
    """None if any row is out of order, wrong or left out. What to do then depends on the rest."""
    rows: Rows = pickle.loads(packed)
    whole = rows.table.chunks
    assert isinstance(whole, Divisible)
    rows.table = replace(rows.table, chunks=lambda names: whole.read(names, span))
    try:
        staged = _Watched(rows, staging)
    except (OutOfOrderError, InputError):
        return None
    stored = staged.stored
    assert isinstance(stored, StoredArray)
    # Without times, an empty row counts only if data follow it.
    is_empty = not rows.times and np.isnan(staged.reach).all()
    if rows.notes or is_empty or stored.length < len(span):
        return None
    found = staged.points, staged.reach, staged.repeats, staged.repeated
    return _Piece(stored, rows.ids.names, *found, staged.ends[0], staged.ends[-1])


def _packed(rows: Rows) -> bytes:
    """The rows as they travel to a worker. The table's first rows are left for it to read."""
    light = copy(rows)
    light.layout = copy(rows.layout)
    light.layout.columns, light.layout.labels = {}, None
    if rows.times:
        rows.times.of(rows.table.head)  # Settles day against month, which takes the whole column.
        vars(rows.times).pop("head", None)

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: object) -> Any:
            if isinstance(value, Column):
                return Column, (rows.table, value.name)
            if isinstance(value, Table):
                return Table, tuple(getattr(value, field.name) for field in fields(Table))
            return super().reducer_override(value)

    Packer(packed := BytesIO()).dump(light)
    return packed.getvalue()


def _key(row: Floats) -> tuple[float, float]:
    return row[SERIES], row[TIME]
