"""How columns are declared: as fields of a dataclass, each `Annotated[type, "meaning"]`.

The Arrow schemas and the reference page follow from these declarations.
"""

from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_type_hints

Number = float | None

# The level at which counts and summaries call a p-value or q-value significant.
LEVEL = 0.05


class Column(NamedTuple):
    name: str
    type: Any
    """The Python type, less `| None`."""
    meaning: str


def columns_of(*records: type) -> Iterator[Column]:
    """The fields of each record in turn."""
    for record in records:
        for name, hint in get_type_hints(record, include_extras=True).items():
            kind, meaning = get_args(hint)
            if isinstance(kind, UnionType):
                (kind,) = set(get_args(kind)) - {NoneType}
            yield Column(name, kind, meaning)
