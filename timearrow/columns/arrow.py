"""From columns held in NumPy to Arrow."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray


def to_table(columns: Mapping[str, NDArray[Any]], schema: pa.Schema) -> pa.Table:
    """NaN, None and absent columns become nulls."""
    rows = len(next(iter(columns.values())))
    arrays = [
        pa.array(columns[field.name], field.type, from_pandas=True)
        if field.name in columns
        else pa.nulls(rows, field.type)
        for field in schema
    ]
    return pa.Table.from_arrays(arrays, schema=schema)
