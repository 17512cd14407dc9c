"""A table's chunks, where a reader need not begin at the first row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class SeekableChunks:
    edges: Sequence[int]
    """The rows at which reading can begin, from 0, and then the number of rows."""
    read: Callable[[Sequence[str], range], Iterator[pa.Table]]
    """Goes through the named columns, from one edge to another."""

    @property
    def rows(self) -> int:
        return self.edges[-1]

    def __call__(self, names: Sequence[str]) -> Iterator[pa.Table]:
        return self.read(names, range(self.rows))
