"""Tables whose columns have types: Feather, and pandas and Dask frames."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from timearrow.io.binary import block_length
from timearrow.io.limits import check_columns
from timearrow.io.scratch import Scratch
from timearrow.io.tables.header import column_names
from timearrow.io.tables.table import UNNAMED_INDEX, Spool, Table, with_lines


def read_feather(stream: IO[bytes], scratch: Scratch) -> Table:
    is_file = stream.read(6) == b"ARROW1"
    stream.seek(0)
    if is_file:
        reader = pa.ipc.open_file(stream)
        numbers = range(reader.num_record_batches)
        rows = sum(len(reader.get_batch(i)) for i in numbers) if reader.schema.metadata else 0
        batches = with_ranges(map(reader.get_batch, numbers), index_ranges(reader.schema, rows))
    else:
        batches = pa.ipc.open_stream(stream)
    return from_arrow(map(pa.table, batches), scratch)


def index_ranges(schema: pa.Schema, rows: int) -> dict[str, range]:
    """pandas stores a named, evenly spaced index, such as years, in its metadata alone."""
    ranges = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict) and index["name"] and index["name"] not in schema.names
    }
    # Metadata outlives a filter of the rows.
    return {name: found for name, found in ranges.items() if len(found) == rows}


def with_ranges(
    batches: Iterable[pa.RecordBatch], ranges: dict[str, range]
) -> Iterator[pa.RecordBatch]:
    done = 0
    for batch in batches:
        made = {name: pa.array(found[done : done + len(batch)]) for name, found in ranges.items()}
        done += len(batch)
        yield (
            pa.record_batch([*made.values(), *batch.columns], [*made, *batch.column_names])
            if made
            else batch
        )


def read_frame(frame: Any, scratch: Scratch) -> Table:
    """A pandas or Dask frame or series. Dask's partitions are computed one at a time."""
    is_dask = hasattr(frame, "npartitions")
    parts = (part.compute() for part in frame.to_delayed()) if is_dask else [frame]
    return from_arrow((_from_pandas(part) for part in parts if len(part)), scratch)


def from_arrow(parts: Iterable[pa.Table], scratch: Scratch) -> Table:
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
    return Table(names, spool.rows, spool)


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
