"""Which columns tell a long table's series apart, their values' numbers, and the series' labels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spans import run_starts
from timearrow.io.tables.columns import FEWEST_ROWS, Column, is_key
from timearrow.io.tables.table import LINE_COLUMN, Table, floats, is_text

Labels = dict[str, pa.Array]
_RANKS = Counter[str | None]({"series id": 3, "id": 2, "maybe id": 1})
# One part of a key of two tells only some pairs of rows apart.
_SHARE_TOLD_APART = 0.3
_CYCLES = (12, 13, 24, 48)  # months, with or without the year's mean, hours and half hours


class Codebook:
    """Numbers the distinct values of some columns, in the order in which they first appear."""

    def __init__(self, columns: Sequence[str], fold: bool = False) -> None:
        """With `fold`, values that differ only in case or Unicode form are the same."""
        self.columns, self._fold = list(columns), fold
        self.names = self._keys = pa.array([], pa.string())

    def codes(self, chunk: pa.Table) -> Integers:
        if not self.columns:
            return np.zeros(len(chunk), np.int64)
        keys = chunk[self.columns[0]]
        keys = keys.cast(pa.string()) if pa.types.is_dictionary(keys.type) else keys
        if len(self.columns) > 1:  # escaped, so that "a/b" and "c" differ from "a" and "b/c"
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
        return codes.to_numpy().astype(np.int64)[encoded.indices.to_numpy()]

    def twins(self) -> list[str]:
        """The values that would be the same as another, if folded."""
        codes = _folded(self.names).dictionary_encode().indices.to_numpy()
        return [*self.names.filter(np.bincount(codes)[codes] > 1).to_pylist()]


def are_blank(chunk: pa.Table, ids: list[str]) -> Flags:
    """The rows that have nothing in any of these columns."""
    blank = np.full(len(chunk), bool(ids))
    for column in map(chunk.column, ids):
        texts = pc.ascii_trim_whitespace(column.cast(pa.string())) if is_text(column) else None
        empty = column.is_null(nan_is_null=True) if texts is None else pc.equal(texts, "")
        blank &= empty.fill_null(True).to_numpy()
    return blank


def constant_columns(table: Table, ids: Sequence[str], names: Sequence[str]) -> Labels:
    """Each series' value, as text, of each column that never varies within one. "" has the ids.

    Blank cells do not count, since a label is often written on a series' first row only.
    """
    book = Codebook(ids)
    found = {name: pa.array([], pa.string()) for name in names}
    for chunk in table.chunks([*ids, *names]):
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
        if not found:
            break
    return {"": book.names, **found}


def named_ids(table: Table, free: list[Column]) -> list[str]:
    """Columns whose names and repeats mark them as ids, the likeliest first."""
    found, rows = [], len(table.head)
    for column in (column for column in free if column.role in _RANKS):
        # A column of numbers named "sensor" is more likely a reading than an id.
        fits = column.is_text or (_RANKS[column.role] > 1 and column.is_whole)
        most = rows - 1 if table.rows > 10 * rows else rows / 2
        if column.name.lower() == "unique_id" or (fits and column.distinct <= most):
            found.append(column)
    return [column.name for column in sorted(found, key=lambda c: (-_RANKS[c.role], -c.distinct))]


def further_id(table: Table, free: list[Column], key: list[str], pairs: Floats) -> str | None:
    """The column that tells apart pairs of rows, given by line, that agree in the `key`."""
    if not (candidates := [column for column in free if _could_be_id(table, column, key)]):
        return None
    chunks = table.chunks([column.name for column in candidates])
    parts = [chunk.filter(np.isin(floats(chunk[LINE_COLUMN]), pairs)) for chunk in chunks]
    rows = pa.concat_tables(parts, promote_options="permissive")
    first, second = (rows.take(np.searchsorted(rows[LINE_COLUMN], side)) for side in pairs)
    differ = {c: pc.not_equal(_texts(first[c.name]), _texts(second[c.name])) for c in candidates}
    share = {column: floats(flags).mean() for column, flags in differ.items()}
    best = max(candidates, key=lambda column: (share[column], _RANKS[column.role]))
    if share[best] <= (0 if _RANKS[best.role] and best.is_text else _SHARE_TOLD_APART):
        return None
    takes_turns = len(run_starts(best.cells.to_numpy())) > len(best.cells) / 2
    is_cycle = best.distinct in _CYCLES or best.role == "maybe time"
    if is_cycle and takes_turns and not _RANKS[best.role]:
        raise InputError(
            f"column {best.name!r} may tell series apart, or be a part of the time; set "
            f"--id-column {best.name!r}, or else keep the rows' order with --time-column none"
        )
    return best.name


def _could_be_id(table: Table, column: Column, key: list[str]) -> bool:
    if column.is_text:
        return not column.kind and column.distinct < len(column.cells)
    if not column.is_whole or not (column.unnamed or column.role in (None, "maybe time")):
        return column.is_whole and bool(_RANKS[column.role])
    # A numbered id takes each of its few values about once at every time.
    at_one_time = table.head.group_by(key).aggregate([([], "count_all")])["count_all"]
    most = min(2 * pc.max(at_one_time).as_py(), len(column.cells) / FEWEST_ROWS)
    return column.distinct <= most and is_key(table.head, [*key, column.name])


def _texts(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    words = pc.utf8_split_whitespace(column.cast(pa.string()).fill_null(""))
    return pc.utf8_trim(pc.binary_join(words, " "), ' "')


def _folded(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(texts, "NFD")), "ß", "ss")
