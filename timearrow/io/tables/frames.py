"""Tables whose columns have types: Parquet, Feather, and pandas, Dask, Polars and Arrow frames."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import IO, Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.feather import read_table

from timearrow.core.errors import InputError
from timearrow.core.wording import natural_key
from timearrow.io.files import File
from timearrow.io.formats.extras import missing_extra
from timearrow.io.formats.names import format_of
from timearrow.io.limits import check_columns
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.seekable import SeekableChunks
from timearrow.io.staging.stored_array import BLOCK_VALUES, block_length
from timearrow.io.tables.table import UNNAMED_INDEX, Spool, Table, column_names, rechunk, with_lines
from timearrow.io.tables.vocabulary import PARTS, role_of

# Without these options Arrow holds a whole row group, which may be the whole file.
_open_parquet = partial(pq.ParquetFile, buffer_size=2**16, pre_buffer=False)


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
    return from_arrow(_with_ranges(batches, _index_ranges(reader.schema, rows)), scratch)


def _index_ranges(schema: pa.Schema, rows: int) -> dict[str, range]:
    """pandas stores a named, evenly spaced index, such as years, in its metadata alone."""
    ranges = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict) and index["name"] and index["name"] not in schema.names
    }
    # Metadata outlives a filter of the rows.
    return {name: found for name, found in ranges.items() if len(found) == rows}


def _with_ranges(batches: Iterable[pa.RecordBatch], ranges: dict[str, range]) -> Iterator[pa.Table]:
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
                columns = [_plain(column) for column in part.slice(first, size).columns]
                yield with_lines(pa.table(columns, names), line + first)
            line += len(part)

    spool = Spool(numbered(), scratch)
    return Table(names, spool.rows, spool)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Categories as their values, views as text, and periods as the times when they begin."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        if pa.types.is_string(kind.value_type) or pa.types.is_large_string(kind.value_type):
            return column  # ids are read fastest as they are
        values = (_plain(pa.chunked_array([c.dictionary])).take(c.indices) for c in column.chunks)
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


def read_parquet(file: File, scratch: Scratch) -> Table:
    """A file, or a folder of parts that are one table, as Dask, Spark and Delta write."""
    parts, names, ranges, edges, rows = _parts(file), dict[str, str](), {}, {}, 0
    for part, keys in parts:
        with part.open() as stream, _open_parquet(stream) as reader:
            ranges[part.path] = _index_ranges(reader.schema_arrow, reader.metadata.num_rows)
            stored = [*ranges[part.path], *reader.schema_arrow.names]
            sizes = [reader.metadata.row_group(i).num_rows for i in range(reader.num_row_groups)]
            *edges[part.path], rows = accumulate(sizes, initial=rows)
        check_columns(len(stored))
        if len(set(stored)) < len(stored):
            raise InputError("two of its columns have the same name")
        stored = [*(key for key in keys if key not in stored), *stored]
        if names and set(stored) != set(names.values()):
            raise InputError(f"its part {part.name} has other columns than the first")
        names = names or dict(zip(column_names(stored), stored, strict=True))

    def batches(some: Sequence[str], span: range) -> Iterator[pa.Table]:
        wanted = [*dict.fromkeys(some)]
        line, columns, size = span.start + 1, [names[n] for n in wanted], block_length(len(wanted))
        for part, keys in parts:
            if not (groups := [i for i, edge in enumerate(edges[part.path]) if edge in span]):
                continue
            skipped = edges[part.path][groups[0]] - edges[part.path][0]
            indexes = {name: index[skipped:] for name, index in ranges[part.path].items()}
            with part.open() as stream, _open_parquet(stream) as reader:
                inside = [*{*columns} & {*reader.schema_arrow.names}]
                stored = reader.iter_batches(size, groups, inside, use_threads=False)
                for batch in _with_ranges(stored, indexes):
                    arrays = {key: pa.repeat(value, len(batch)) for key, value in keys.items()}
                    arrays |= zip(batch.column_names, map(_plain, batch.columns), strict=True)
                    yield with_lines(pa.table([arrays[name] for name in columns], wanted), line)
                    line += len(batch)

    starts = [*chain(*edges.values()), rows]
    chunks = SeekableChunks(starts, lambda some, span: rechunk(batches(some, span)))
    # A table of one chunk is decoded once, however often it is gone through.
    is_small = rows * len(names) <= BLOCK_VALUES
    table = Table(list(names), rows, Spool(chunks(list(names)), scratch) if is_small else chunks)
    # A folder's key is a label or a time, never a measurement.
    table.settled = {key for key in parts[0][1] if role_of(key) not in (*PARTS, "date", "time")}
    return table


def _parts(file: File) -> list[tuple[File, dict[str, str]]]:
    """Each file, with the columns that its folders' names give: year=2024."""
    if not file.fs.isdir(file.path):
        return [(file, {})]
    parts, is_delta = [], file.fs.isdir(f"{file.path}/_delta_log")
    for path in _delta_log(file) if is_delta else sorted(file.fs.find(file.path), key=natural_key):
        steps = path.removeprefix(f"{file.path}/").split("/")
        if format_of(path) == "parquet" and not any(step.startswith((".", "_")) for step in steps):
            keys = (unquote(step).partition("=") for step in steps[:-1] if "=" in step)
            parts.append((File(file.fs, path), {key: value for key, _, value in keys}))
    if not parts:
        raise InputError("the table has no rows of data")
    return parts


def _delta_log(folder: File) -> list[str]:
    """The parts of a Delta table's latest version, in the order in which they were added."""
    try:
        from deltalake import DeltaTable
    except ImportError:
        raise missing_extra("a Delta table", "delta") from None
    log = DeltaTable(folder.path if folder.is_local else folder.fs.unstrip_protocol(folder.path))
    is_mapped = log.metadata().configuration.get("delta.columnMapping.mode", "none") != "none"
    if is_mapped or any(batch.num_rows for batch in log.deletion_vectors()):
        raise InputError("this Delta table maps its columns or masks rows; export it as Parquet")
    added = pa.table(log.get_add_actions(flatten=True))
    paths = added.sort_by([("modification_time", "ascending"), ("path", "ascending")])["path"]
    return [f"{folder.path}/{unquote(path)}" for path in paths.to_pylist()]
