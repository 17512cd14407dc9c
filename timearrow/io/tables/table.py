"""A table of any format, as chunks that can be gone through more than once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spread import in_batches
from timearrow.core.wording import listing
from timearrow.io.source import distinct_names
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.stored_array import BLOCK_VALUES

LINE_COLUMN = "\n"  # the column that says where each row came from; no other can have this name
UNNAMED_INDEX = "__index_level_"  # as pandas stores one in Arrow
_HEAD_ROWS = 65_536
_MEMORY_BYTES = 2**27


@dataclass
class Table:
    names: list[str]
    rows: int
    chunks: Callable[[Sequence[str]], Iterator[pa.Table]]
    """Goes through the named columns, with `LINE_COLUMN` added."""
    row_word: str = "row"
    unnamed: set[str] = field(default_factory=set)
    """Columns whose names were made up."""
    faults: dict[str, str] = field(default_factory=dict)
    """What is wrong with a column. It is an error only if the column is used."""
    units: dict[str, str] = field(default_factory=dict)
    rate: float | None = None
    notes: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    preamble: str = ""
    """The text above the data."""
    settled: set[str] = field(default_factory=set)
    """Columns that are known not to be numbers stored as text."""
    stage_in_pieces: Callable[..., Any] = lambda rows, staging: None
    """Makes `arrange.StagedRows` on all the workers, or gives None if it cannot."""

    @cached_property
    def head(self) -> pa.Table:
        """The first rows, from which the layout is judged."""
        for chunk in filter(len, self.chunks(self.names)):
            return chunk.slice(0, _HEAD_ROWS).combine_chunks()
        raise InputError("the table has no rows of data")

    def find(self, name: str, option: str) -> str:
        """The column that a user means by `name`."""
        alike = [known for known in self.names if known.casefold() == name.strip().casefold()]
        if name not in self.names and not alike:
            raise InputError(f"{option}: no column is named {name!r}; it has {listing(self.names)}")
        return name if name in self.names else alike[0]

    def checked(self, names: Sequence[str], used: Sequence[str]) -> Iterator[pa.Table]:
        """Chunks of the `names` and the `used` columns. A fault in a used one raises an error."""
        for chunk in self.chunks([*names, *used]):
            for name in (name for name in used if name in self.faults):
                raise InputError(self.faults[name])
            yield chunk

    def where(self, line: float, column: str) -> str:
        return f"{self.row_word} {int(line)}, column {column!r}"


def column_names(cells: Sequence[str]) -> list[str]:
    return distinct_names([" ".join(c.split()) or f"column {n}" for n, c in enumerate(cells, 1)])


def is_numeric(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)


def is_text(column: pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def floats(column: pa.ChunkedArray | pa.Array) -> Floats:
    if not pa.types.is_float64(column.type):
        column = column.cast(pa.float64(), safe=False)
    return column.to_numpy(zero_copy_only=False)


def texts_of(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    words = pc.utf8_split_whitespace(column.cast(pa.string()).fill_null(""))
    return pc.utf8_trim(pc.binary_join(words, " "), ' "')


def are_blank(chunk: pa.Table, ids: list[str]) -> Flags:
    """The rows that have nothing in any of these columns."""
    blank = np.full(len(chunk), bool(ids))
    for column in map(chunk.column, ids):
        texts = pc.ascii_trim_whitespace(column.cast(pa.string())) if is_text(column) else None
        empty = column.is_null(nan_is_null=True) if texts is None else pc.equal(texts, "")
        blank &= empty.fill_null(True).to_numpy()
    return blank


def with_lines(chunk: pa.Table, first: int) -> pa.Table:
    return chunk.append_column(LINE_COLUMN, pa.array(np.arange(first, first + len(chunk))))


def rechunk(chunks: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Chunks large enough that the work on each outweighs its overhead."""
    groups = in_batches(chunks, lambda chunk: len(chunk) * chunk.num_columns, BLOCK_VALUES)
    return (pa.concat_tables(group, promote_options="permissive") for group in groups)


class Spool:
    """Chunks that were costly to make, kept in memory and, past a budget, in `scratch`."""

    def __init__(self, chunks: Iterable[pa.Table], scratch: Scratch) -> None:
        self._kept: list[Any] = []  # each chunk, or the path of its file
        self.rows = size = 0
        for chunk in rechunk(chunks):
            self.rows += len(chunk)
            size += chunk.get_total_buffer_size()
            self._kept.append(chunk if size <= _MEMORY_BYTES else str(scratch.path()))
            if size > _MEMORY_BYTES:
                with pa.ipc.new_file(self._kept[-1], chunk.schema) as writer:
                    writer.write_table(chunk)

    def __call__(self, names: Sequence[str]) -> Iterator[pa.Table]:
        for kept in self._kept:
            chunk = pa.ipc.open_file(pa.memory_map(kept)).read_all() if type(kept) is str else kept
            yield chunk.select([*dict.fromkeys(names), LINE_COLUMN])


class Codebook:
    """Numbers the distinct values of some columns, in the order in which they first appear."""

    def __init__(self, columns: Sequence[str], fold: bool = False) -> None:
        """With `fold`, values that differ only in case or Unicode form are the same."""
        self.columns, self._fold = list(columns), fold
        self.names = self._keys = pa.nulls(0, pa.string())

    def codes(self, chunk: pa.Table) -> Integers:
        if not self.columns:
            return np.zeros(len(chunk), np.int64)
        keys = chunk[self.columns[0]]
        keys = keys.cast(pa.string()) if pa.types.is_dictionary(keys.type) else keys
        if len(self.columns) > 1:  # escaped, so that "a/b" and "c" differ from "a" and "b/c"
            parts = (pc.replace_substring(texts_of(chunk[n]), "/", r"\/") for n in self.columns)
            keys = pc.binary_join_element_wise(*parts, "/")
        encoded = keys.combine_chunks().dictionary_encode(null_encoding="encode")
        texts = texts_of(encoded.dictionary)
        keys = _folded(texts) if self._fold else texts
        if (codes := pc.index_in(keys, self._keys)).null_count:
            new = keys.filter(codes.is_null()).unique()
            self.names = pa.concat_arrays([self.names, texts.take(pc.index_in(new, keys))])
            self._keys = pa.concat_arrays([self._keys, new])
            codes = pc.index_in(keys, self._keys)
        return codes.to_numpy().astype(np.int64)[encoded.indices.to_numpy()]

    def twins(self) -> list[str]:
        """The values that would be the same as another, if folded."""
        codes = _folded(self.names).dictionary_encode().indices.to_numpy()
        return [*self.names.filter(np.bincount(codes)[codes] > 1).to_pylist()]


def _folded(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(texts, "NFD")), "ß", "ss")
