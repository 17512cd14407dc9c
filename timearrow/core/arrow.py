"""From declared columns to Arrow schemas, and from NumPy columns to Arrow tables."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from timearrow.core.columns import columns_of
from timearrow.core.spread import in_batches

ARROW_TYPES: dict[Any, pa.DataType] = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    datetime: pa.timestamp("us"),
    tuple[float, ...]: pa.list_(pa.float64()),
    dict[str, str]: pa.map_(pa.string(), pa.string()),
}
_ARRAYS = (pa.Array, pa.ChunkedArray)


@cache
def schema_of(*records: type) -> pa.Schema:
    """One schema holding the fields of all the records."""
    return pa.schema((column.name, ARROW_TYPES[column.type]) for column in columns_of(*records))


def to_table(columns: Mapping[str, NDArray[Any] | pa.ChunkedArray], schema: pa.Schema) -> pa.Table:
    """NaN, None and absent columns become nulls. Columns that the schema lacks are dropped."""
    rows = len(next(iter(columns.values())))

    def array(values: Any, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
        if values is None:
            return pa.nulls(rows, kind)
        if isinstance(values, _ARRAYS):
            return values if values.type == kind else values.cast(kind)
        return pa.array(values, kind, from_pandas=True)

    arrays = map(array, map(columns.get, schema.names), schema.types)
    return pa.Table.from_arrays(list(arrays), schema=schema)


def columns_in(table: pa.Table | pa.RecordBatch) -> dict[str, Any]:
    return dict(zip(table.schema.names, table.columns, strict=True))


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table under a schema that may have gained or lost columns since it was stored."""
    return table if table.schema == schema else to_table(columns_in(table), schema)


def in_tables_of(rows: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """The batches gathered into tables of at least so many rows. The last may have fewer."""
    return map(pa.Table.from_batches, in_batches(batches, len, rows))
