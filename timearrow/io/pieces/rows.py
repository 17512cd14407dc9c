"""Stages each piece of a table by itself, if each series is stored oldest first."""

import pickle
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import partial
from io import BytesIO
from itertools import pairwise
from typing import Any

import cloudpickle
import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans, offsets_of, run_starts
from timearrow.core.spread import MOST_ITEMS, is_in_a_run, spread
from timearrow.io.source import take
from timearrow.io.staging.seekable import SeekableChunks
from timearrow.io.staging.stored_array import Stack, StoredArray, stage
from timearrow.io.tables.arrange import SERIES, OutOfOrderError, Rows, StagedRows
from timearrow.io.tables.columns import Column
from timearrow.io.tables.table import Table

LEAST_PIECE_CELLS = 2**22
FEWEST_PIECES = 4
_MOST_REPEATED = 400
# The most runs of one series within a piece, over all pieces. A single worker must sort them.
_MOST_RUNS = 2**22


@dataclass
class _Piece:
    """What `StagedRows` found in some rows. Their series are numbered from 0, each as one run."""

    stored: StoredArray
    names: pa.Array
    points: Integers
    extremes: Floats
    ends: Floats
    """The first and last time of each run."""
    repeats: int
    repeated: Floats
    was_sorted: bool


class _Joined(StagedRows):
    def __init__(self, rows: Rows, pieces: list[_Piece], series: Integers, staging: str) -> None:
        """`series` has the number in the whole table of each run of each piece."""
        order = np.argsort(series, kind="stable")
        starts = run_starts(series[order])
        points = np.concatenate([piece.points for piece in pieces])
        found_extremes = np.concatenate([piece.extremes for piece in pieces], axis=-1)
        self.rows, self.orders = rows, np.full(len(starts), "oldest_first")
        self.points = np.add.reduceat(points[order], starts)
        self.extremes = np.fmax.reduceat(found_extremes[..., order], starts, axis=-1)

        firsts, lasts = np.hstack([piece.ends for piece in pieces])[:, order]
        steps = (firsts[1:] - lasts[:-1])[np.diff(series[order]) == 0]
        self.repeats = sum(piece.repeats for piece in pieces) + int((steps == 0).sum())
        before = offsets_of(np.array([len(piece.points) for piece in pieces]))
        for piece, first in zip(pieces, before, strict=False):
            piece.repeated[SERIES] = series[first + piece.repeated[SERIES].astype(np.int64)]
        self.repeated = np.hstack([piece.repeated for piece in pieces])[:, :_MOST_REPEATED]
        is_mixed = bool((np.diff(series) < 0).any())
        needs_sorting = is_mixed or any(piece.was_sorted for piece in pieces)
        if (steps < 0).any() or (self.repeats and (needs_sorting or not self.repeated.size)):
            raise OutOfOrderError

        self.stored = Stack.of([piece.stored for piece in pieces])
        if is_mixed:
            self.stored = _in_order(self.stored, Spans.between(offsets_of(points))[order], staging)


def stage_in_pieces(rows: Rows, staging: str) -> StagedRows | None:
    """None if the table is small, or needs one reader to go through it from start to end."""
    if not (isinstance(chunks := rows.table.chunks, SeekableChunks) and is_in_a_run()):
        return None
    spans = _divide(chunks, len(rows.table.names))
    is_serial = rows.times.clock_only if rows.times else rows.layout.backward
    if len(spans) < FEWEST_PIECES or is_serial:
        return None
    # The events are numbered beforehand, since their numbers are stored with the values.
    for chunk in chunks(rows.events.columns) if rows.events.columns else ():
        rows.events.codes(chunk)
    pieces, runs = [], 0
    for piece in spread(partial(_stage_piece, _packed(rows), staging), spans):
        if piece is None or (runs := runs + len(piece.points)) > _MOST_RUNS:
            return None
        pieces.append(piece)
    codebook, series = copy(rows.ids), np.zeros(len(pieces), np.int64)
    if codebook.columns:
        codebook.columns = ["id"]
        series = codebook.codes(
            pa.table({"id": pa.concat_arrays([piece.names for piece in pieces])})
        )
        codebook.columns = rows.ids.columns
    try:
        joined = _Joined(rows, pieces, series, staging)
    except OutOfOrderError:
        return None
    rows.ids = codebook
    return joined


def _divide(table: SeekableChunks, columns: int) -> list[range]:
    least = max(LEAST_PIECE_CELLS // columns, table.rows // MOST_ITEMS, 1)
    starts = [0]
    for edge in table.edges:
        if starts[-1] + least <= edge < table.rows:
            starts.append(edge)
    return [range(*pair) for pair in pairwise([*starts, table.rows])]


def _stage_piece(packed: bytes, staging: str, span: range) -> _Piece | None:
    """None if a series is out of order, or a row wrong or left out: the rest may bear on that."""
    rows: Rows = pickle.loads(packed)
    whole = rows.table.chunks
    assert isinstance(whole, SeekableChunks)
    rows.table = replace(rows.table, chunks=lambda names: whole.read(names, span))
    try:
        try:
            staged, was_sorted = StagedRows(rows, staging, sort=False), False
        except OutOfOrderError:  # As when the rows of all series are stored in order of time.
            staged, was_sorted = StagedRows(rows, staging, sort=True), True
    except InputError:
        return None
    stored, offsets = staged.stored, offsets_of(staged.points)
    assert isinstance(stored, StoredArray)
    # Without times, an empty row counts only if data follow it.
    is_empty = not rows.times and np.isnan(staged.extremes).all()
    if (
        rows.notes
        or is_empty
        or stored.length < len(span)
        or (staged.orders != "oldest_first").any()
    ):
        return None
    times = np.arange(span.start, span.stop, dtype=float)
    if rows.times:
        times = stored.read((stored.channels - 1) * stored.length, stored.channels * stored.length)
        # Jittered stamps were left in the order stored, which is for the whole table to decide.
        if not np.isin(np.flatnonzero(np.diff(times) < 0) + 1, offsets).all():
            return None
    ends = times[np.array([offsets[:-1], offsets[1:] - 1])]
    found = staged.points, staged.extremes, ends, staged.repeats, staged.repeated
    return _Piece(stored, rows.ids.names, *found, was_sorted)


def _in_order(stack: Stack, runs: Spans, staging: str) -> Stack:
    """A copy that has these runs of rows in turn."""
    laid = Spans.between(offsets_of(runs.lengths))
    step = max(LEAST_PIECE_CELLS // stack.channels, stack.length // MOST_ITEMS, 1)
    shifts, shares = runs.start - laid.start, []
    for start in range(0, stack.length, step):
        parts, _, run = Spans.one(start, start + step).within(laid)
        shares.append(Spans(parts.start + shifts[run], parts.stop + shifts[run]))
    ordered = Stack.of([*spread(partial(_gather, stack, staging), shares)])
    stack.remove()
    return ordered


def _gather(stack: Stack, staging: str, runs: Spans) -> StoredArray:
    bases = range(0, stack.channels * stack.length, stack.length)
    channels = [take(stack, Spans(base + runs.start, base + runs.stop)) for base in bases]
    return stage([np.array(channels)], stack.channels, staging)


def _packed(rows: Rows) -> bytes:
    """The rows as they travel to a worker. The table's first rows are left for it to read."""
    light = copy(rows)
    light.layout = copy(rows.layout)
    light.layout.columns, light.layout.labels = {}, {}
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
