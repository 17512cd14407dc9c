"""From dataclasses whose fields are `Annotated[type, "meaning"]` to Arrow schemas."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_type_hints

import pyarrow as pa

_ARROW_TYPES: dict[Any, pa.DataType] = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    datetime: pa.timestamp("us"),
    tuple[float, ...]: pa.list_(pa.float64()),
    dict[str, str]: pa.map_(pa.string(), pa.string()),
}


class Column(NamedTuple):
    name: str
    type: pa.DataType
    meaning: str


def columns_of(*records: type) -> Iterator[Column]:
    """The fields of each record in turn."""
    for record in records:
        for name, hint in get_type_hints(record, include_extras=True).items():
            kind, meaning = get_args(hint)
            if isinstance(kind, UnionType):
                (kind,) = set(get_args(kind)) - {NoneType}
            yield Column(name, _ARROW_TYPES[kind], meaning)


@cache
def schema_of(*records: type) -> pa.Schema:
    """One schema holding the fields of all the records."""
    return pa.schema((column.name, column.type) for column in columns_of(*records))
