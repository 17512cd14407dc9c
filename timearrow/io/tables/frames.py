"""Tables whose columns have types: Feather, and pandas, Dask, Polars and Arrow frames."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from pyarrow.feather import read_table

from timearrow.io.limits import check_columns
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.stored_array import block_length
from timearrow.io.tables.table import UNNAMED_INDEX, Spool, Table, column_names, with_lines


def read_feather(stream: IO[bytes], scratch: Scratch) -> Table:
    magic = stream.read(6)
    stream.seek(0)
    if magic != b"ARROW1":  # Feather's first version, or Arrow's streaming form
        parts = [read_table(stream)] if magic[:4] == b"FEA1" else pa.ipc.open_stream(stream)
        return from_arrow(map(pa.table, parts), scratch)
    reader = pa.ipc.open_file(stream)
    numbers = range(reader.num_record_batches)
    rows = sum(len(reader.get_batch(i)) for i in numbers) if reader.schema.metadata else 0
    batches = map(reader.get_batch, numbers)
    return from_arrow(with_ranges(batches, index_ranges(reader.schema, rows)), scratch)


def index_ranges(schema: pa.Schema, rows: int) -> dict[str, range]:
    """pandas stores a named, evenly spaced index, such as years, in its metadata alone."""
    ranges = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict) and index["name"] and index["name"] not in schema.names
    }
    # Metadata outlives a filter of the rows.
    return {name: found for name, found in ranges.items() if len(found) == rows}


def with_ranges(batches: Iterable[pa.RecordBatch], ranges: dict[str, range]) -> Iterator[pa.Table]:
    done = 0
    for batch in batches:
        made = [pa.array(found[done : done + len(batch)]) for found in ranges.values()]
        done += len(batch)
        yield pa.table([*made, *batch.columns], [*ranges, *batch.column_names])


def read_frame(frame: Any, scratch: Scratch) -> Table:
    """Dask's partitions are computed one at a time."""
    if hasattr(frame, "npartitions"):
        parts = (part.compute() for part in frame.to_delayed())
        return from_arrow((_from_pandas(part) for part in parts if len(part)), scratch)
    is_pandas = isinstance(frame, pd.DataFrame | pd.Series)
    return from_arrow([_from_pandas(frame) if is_pandas else pa.table(frame)], scratch)


def from_arrow(parts: Iterable[pa.Table], scratch: Scratch) -> Table:
    names: list[str] = []

    def numbered() -> Iterator[pa.Table]:
        line = 1
        for part in parts:
            check_columns(part.num_columns)
            names[:] = column_names(part.column_names)
            size = block_length(part.num_columns)
            for first in range(0, len(part), size):
                columns = [plain(column) for column in part.slice(first, size).columns]
                yield with_lines(pa.table(columns, names), line + first)
            line += len(part)

    spool = Spool(numbered(), scratch)
    return Table(names, spool.rows, spool)


def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Categories as their values, views as text, and periods as the times when they begin."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        if pa.types.is_string(kind.value_type) or pa.types.is_large_string(kind.value_type):
            return column  # ids are read fastest as they are
        values = (plain(pa.chunked_array([c.dictionary])).take(c.indices) for c in column.chunks)
        return pa.chunked_array([part.combine_chunks() for part in values])
    if getattr(kind, "extension_name", None) == "pandas.period":
        return pa.chunked_array([pa.array(column.to_pandas().dt.to_timestamp())])
    return column.cast(pa.string()) if pa.types.is_string_view(kind) else column


def _from_pandas(frame: pd.DataFrame | pd.Series) -> pa.Table:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    check_columns(frame.shape[1])
    index = frame.index
    columns = [
        (f"{UNNAMED_INDEX}{level}__" if name is None else name, index.get_level_values(level))
        for level, name in enumerate(index.names)
        if name not in frame.columns and (name or not isinstance(index, pd.RangeIndex))
    ]
    columns += frame.items()
    names = ["/".join(map(str, n)) if isinstance(n, tuple) else str(n) for n, _ in columns]
    return pa.Table.from_arrays([_array(values) for _, values in columns], names)


def _array(values: Any) -> pa.Array:
    values = values.array.to_dense() if isinstance(values.dtype, pd.SparseDtype) else values
    if isinstance(getattr(values.dtype, "categories", None), pd.PeriodIndex):
        values = values.astype(values.dtype.categories.dtype)  # Arrow garbles these
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError):
        return pa.array(values.astype("string"))  # numbers and text mixed
