"""Tables whose columns have types: Feather, and pandas and Dask frames."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.read.grid import block_length
from timearrow.read.limits import check_columns
from timearrow.read.tables.cells import keeps_text, stray_text
from timearrow.read.tables.header import NUMBER, column_kind, column_names
from timearrow.read.tables.numbers import decimal_mark, parse_numbers
from timearrow.read.tables.table import LINE, UNNAMED_INDEX, Spool, Table, is_text, with_lines
from timearrow.settings.reading import ReadSettings


def read_feather(stream: IO[bytes], settings: ReadSettings, scratch: Path) -> Table:
    is_file = stream.read(6) == b"ARROW1"
    stream.seek(0)
    if is_file:
        reader = pa.ipc.open_file(stream)
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = pa.ipc.open_stream(stream)
    return from_arrow(map(pa.table, batches), settings, scratch)


def read_frame(frame: Any, settings: ReadSettings, scratch: Path) -> Table:
    """A pandas or Dask frame or series. Dask's partitions are computed one at a time."""
    is_dask = hasattr(frame, "npartitions")
    parts = (part.compute() for part in frame.to_delayed()) if is_dask else [frame]
    return from_arrow((_from_pandas(part) for part in parts if len(part)), settings, scratch)


def from_arrow(parts: Iterable[pa.Table], settings: ReadSettings, scratch: Path) -> Table:
    names: list[str] = []

    def numbered() -> Iterator[pa.Table]:
        line = 1
        for part in parts:
            check_columns(part.num_columns)
            names[:] = column_names(part.column_names)
            size = block_length(part.num_columns)
            for first in range(0, len(part), size):
                yield with_lines(part.slice(first, size).rename_columns(names), line + first)
            line += len(part)

    spool = Spool(numbered(), scratch)
    return typed(Table(names, spool.rows, spool), settings)


def _from_pandas(frame: pd.DataFrame | pd.Series) -> pa.Table:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    check_columns(frame.shape[1])
    columns = [
        (
            f"{UNNAMED_INDEX}{level}__" if name is None else name,
            frame.index.get_level_values(level),
        )
        for level, name in enumerate(frame.index.names)
        if name not in frame.columns and (name or not isinstance(frame.index, pd.RangeIndex))
    ]
    columns += frame.items()
    names = ["/".join(map(str, n)) if isinstance(n, tuple) else str(n) for n, _ in columns]
    return pa.Table.from_arrays([_array(values) for _, values in columns], names)


def _array(values: Any) -> pa.Array:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.array.to_dense()
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError):
        return pa.array(values.astype("string"))  # numbers and text mixed


def typed(table: Table, settings: ReadSettings) -> Table:
    """Read numbers that were stored as text, and pandas' periods as the times they begin."""
    head, stored = table.head, table.chunks
    marks = {
        name: settings.decimal or decimal_mark(_cells(head[name]), None) or "."
        for name in table.names
        if is_text(head[name])
        and not keeps_text(name, settings)
        and column_kind(_cells(head[name][:1000]).unique().to_pylist(), settings.missing) == NUMBER
    }

    def convert(chunk: pa.Table, name: str) -> pa.ChunkedArray | pa.Array:
        column = chunk[name]
        if getattr(column.type, "extension_name", None) == "pandas.period":
            return pa.array(column.to_pandas().dt.to_timestamp())
        if name not in marks:
            return column
        cells = _cells(column)
        values, stray = parse_numbers(cells, marks[name], settings.missing)
        for row in np.flatnonzero(stray)[:1]:
            where = table.where(chunk[LINE][row].as_py(), name)
            table.faults.setdefault(name, stray_text(where, cells[row].as_py()))
        return pa.array(values)

    def chunks(names: Sequence[str]) -> Iterator[pa.Table]:
        for chunk in stored(names):
            yield pa.table({name: convert(chunk, name) for name in chunk.column_names})

    table.chunks, table.head = chunks, pa.table({n: convert(head, n) for n in head.column_names})
    table.unnamed = {name for name in table.names if name.startswith(UNNAMED_INDEX)}
    return table


def _cells(column: pa.ChunkedArray) -> pa.Array:
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("").combine_chunks())
