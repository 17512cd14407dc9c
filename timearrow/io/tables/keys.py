"""Numbers for the ids of a long table, and the labels that are constant within each."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Integers
from timearrow.io.tables.table import Table


class Codebook:
    """Numbers the distinct values of some columns, in the order in which they first appear."""

    def __init__(self, columns: Sequence[str], fold: bool = False) -> None:
        """With `fold`, values that differ only in case or Unicode form are the same."""
        self.columns, self._fold = list(columns), fold
        self.names = self._keys = pa.array([], pa.string())

    def codes(self, chunk: pa.Table) -> Integers:
        if not self.columns:
            return np.zeros(len(chunk), np.int64)
        if len(self.columns) == 1:
            keys = chunk[self.columns[0]]
            keys = keys.cast(pa.string()) if pa.types.is_dictionary(keys.type) else keys
        else:
            # Escaped, so that "a/b" and "c" is not the same id as "a" and "b/c".
            parts = (pc.replace_substring(_texts(chunk[name]), "/", r"\/") for name in self.columns)
            keys = pc.binary_join_element_wise(*parts, "/")
        encoded = keys.combine_chunks().dictionary_encode(null_encoding="encode")
        texts = _texts(encoded.dictionary)
        keys = _folded(texts) if self._fold else texts
        if (codes := pc.index_in(keys, self._keys)).null_count:
            new = keys.filter(codes.is_null()).unique()
            self.names = pa.concat_arrays([self.names, texts.take(pc.index_in(new, keys))])
            self._keys = pa.concat_arrays([self._keys, new])
            codes = pc.index_in(keys, self._keys)
        return np.asarray(codes.to_numpy().astype(np.int64)[encoded.indices.to_numpy()])

    def twins(self) -> list[str]:
        """The values that would be the same as another, if folded."""
        if len(self.names) < 2:
            return []
        codes = _folded(self.names).dictionary_encode().indices.to_numpy()
        return [*self.names.filter(np.bincount(codes)[codes] > 1).to_pylist()]


def constant_columns(table: Table, ids: Sequence[str], names: Sequence[str]) -> pa.Table:
    """Those of the columns that never vary within a series, as text, after a column of the ids.

    Blank cells do not count, since a label is often written on a series' first row only.
    """
    book = Codebook(ids)
    found = {name: pa.array([], pa.string()) for name in names}
    for chunk in table.chunks([*ids, *names]):
        if not found:
            break
        codes = book.codes(chunk)
        for name, known in list(found.items()):
            encoded = chunk[name].combine_chunks().dictionary_encode()
            texts = _texts(encoded.dictionary).take(encoded.indices).fill_null("")
            filled = np.flatnonzero(pc.not_equal(texts, ""))
            texts, owners = texts.take(filled), codes[filled]
            some_row = np.full(len(book.names), -1)
            some_row[owners] = np.arange(len(owners))
            padding = pa.nulls(len(book.names) - len(known), pa.string())
            new = texts.take(pa.array(some_row, mask=some_row < 0))
            found[name] = pc.coalesce(pa.concat_arrays([known, padding]), new)
            if pc.any(pc.not_equal(found[name].take(owners), texts)).as_py():
                del found[name]
    return pa.Table.from_arrays([book.names, *found.values()], ["", *found])


def _texts(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    spaced = pc.replace_substring_regex(column.cast(pa.string()).fill_null(""), r"[\s\xa0]+", " ")
    return pc.utf8_trim(spaced, ' "')


def _folded(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_normalize(texts, "NFD"))
