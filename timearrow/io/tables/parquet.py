"""A Parquet file, or a folder of parts that are one table, as Dask, Spark and Delta write."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, chain
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from timearrow.core.errors import InputError
from timearrow.core.wording import natural_key
from timearrow.io.files import File
from timearrow.io.formats.extras import missing_extra
from timearrow.io.formats.names import format_of
from timearrow.io.limits import check_columns
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.seekable import SeekableChunks
from timearrow.io.staging.stored_array import BLOCK_VALUES, block_length
from timearrow.io.tables.frames import index_ranges, plain, with_ranges
from timearrow.io.tables.table import Spool, Table, column_names, regrouped, with_lines
from timearrow.io.tables.vocabulary import PARTS, role_of


def read_parquet(file: File, scratch: Scratch) -> Table:
    parts, names, ranges, edges, rows = _parts(file), dict[str, str](), {}, {}, 0
    for part, keys in parts:
        with _opened(part) as reader:
            ranges[part.path] = index_ranges(reader.schema_arrow, reader.metadata.num_rows)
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

    def batches(wanted: list[str], span: range) -> Iterator[pa.Table]:
        line, columns, size = span.start + 1, [names[n] for n in wanted], block_length(len(wanted))
        for part, keys in parts:
            if not (groups := [i for i, edge in enumerate(edges[part.path]) if edge in span]):
                continue
            skipped = edges[part.path][groups[0]] - edges[part.path][0]
            indexes = {name: index[skipped:] for name, index in ranges[part.path].items()}
            with _opened(part) as reader:
                inside = [*{*columns} & {*reader.schema_arrow.names}]
                stored = reader.iter_batches(size, groups, inside, use_threads=False)
                for batch in with_ranges(stored, indexes):
                    arrays = {key: pa.repeat(value, len(batch)) for key, value in keys.items()}
                    arrays |= zip(batch.column_names, map(plain, batch.columns), strict=True)
                    yield with_lines(pa.table([arrays[name] for name in columns], wanted), line)
                    line += len(batch)

    starts = [*chain(*edges.values()), rows]
    chunks = SeekableChunks(
        starts, lambda some, span: regrouped(batches([*dict.fromkeys(some)], span))
    )
    # A table of one chunk is decoded once, however often it is gone through.
    is_small = rows * len(names) <= BLOCK_VALUES
    table = Table(list(names), rows, Spool(chunks(list(names)), scratch) if is_small else chunks)
    # A folder's key is a label or a time, never a measurement.
    table.settled = {key for key in parts[0][1] if role_of(key) not in (*PARTS, "date", "time")}
    return table


@contextmanager
def _opened(file: File) -> Iterator[pq.ParquetFile]:
    with file.open() as stream:
        # Without these options Arrow holds a whole row group, which may be the whole file.
        yield pq.ParquetFile(stream, buffer_size=2**16, pre_buffer=False)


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
