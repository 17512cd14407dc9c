"""A sorted table that stays small when pickled, however many rows it has."""

import zlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from timearrow.read.files import File
from timearrow.read.spans import Ints, Spans, offsets_of

_INLINE_BYTES = 16_384
_PAGE_ROWS = 2048


@dataclass(frozen=True)
class Shelf:
    """Pages of rows, held here if they are few and otherwise in the staging folder."""

    content: bytes | File
    first_keys: Ints
    page_offsets: Ints

    @classmethod
    def store(cls, table: pa.Table, key: str, staging: str) -> "Shelf":
        firsts = range(0, max(len(table), 1), _PAGE_ROWS)
        pages = [_pack(table.slice(first, _PAGE_ROWS)) for first in firsts]
        offsets = offsets_of(np.array([len(page) for page in pages]))
        keys = table[key].to_numpy()[::_PAGE_ROWS].copy()
        if offsets[-1] <= _INLINE_BYTES:
            return cls(b"".join(pages), keys, offsets)
        file = File.new_in(staging)
        with file.open("wb") as stream:
            for page in pages:
                stream.write(page)
        return cls(file, keys, offsets)

    def around(self, low: int, high: int) -> pa.Table:
        """At least the rows from the last with a key up to `low`, to the last up to `high`."""
        first, last = np.searchsorted(self.first_keys, [low, high], side="right")
        return self._pages(self.page_offsets[max(first - 1, 0) : max(last, 1) + 1])

    def whole(self) -> pa.Table:
        return self._pages(self.page_offsets)

    def _pages(self, offsets: Ints) -> pa.Table:
        if isinstance(self.content, File):
            data = self.content.read(Spans(offsets[:1], offsets[-1:])).tobytes()
        else:
            data = self.content[offsets[0] : offsets[-1]]
        pages = Spans.between(offsets - offsets[0]).pairs()
        tables = [_unpack(data[start:stop]) for start, stop in pages]
        return pa.concat_tables(tables).combine_chunks()


def _pack(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return zlib.compress(sink.getvalue(), level=1)


def _unpack(page: bytes) -> pa.Table:
    return pa.ipc.open_stream(zlib.decompress(page)).read_all()
