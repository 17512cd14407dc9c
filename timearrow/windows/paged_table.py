"""Sorted rows that stay small when pickled, however many there are."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from timearrow.core.arrays import Integers
from timearrow.io.files import File
from timearrow.io.spans import Spans, offsets_of

Records = NDArray[np.void]

_INLINE_BYTES = 16_384
_PAGE_ROWS = 2048
_CODEC = "lz4"


@dataclass(frozen=True)
class PagedTable:
    """Compressed pages of rows, held here if they are few and otherwise in the staging folder.

    The caller knows the rows' type, so that no table has to carry it.
    """

    content: bytes | File
    first_keys: Integers
    page_offsets: Integers
    page_sizes: Integers
    """In bytes, once unpacked."""

    @classmethod
    def store(cls, rows: Records | pa.RecordBatch, keys: Integers, staging: str) -> "PagedTable":
        pages, sizes = [], []
        for first in range(0, len(rows), _PAGE_ROWS):
            part = rows[first : first + _PAGE_ROWS]
            page = part.tobytes() if isinstance(part, np.ndarray) else part.serialize()
            pages.append(pa.compress(page, _CODEC, asbytes=True))
            sizes.append(len(page))
        content: bytes | File = b"".join(pages)
        offsets = offsets_of(np.array([len(page) for page in pages], np.int64))
        if offsets[-1] > _INLINE_BYTES:
            content = File.new_in(staging)
            with content.open("wb") as stream:
                stream.writelines(pages)
        return cls(content, keys[::_PAGE_ROWS].copy(), offsets, np.array(sizes))

    def records(self, dtype: np.dtype[Any], low: int, high: int) -> Records:
        """At least the rows from the last with a key up to `low`, to the last up to `high`."""
        return np.frombuffer(b"".join(self._pages(low, high)), dtype)

    def batch(self, schema: pa.Schema, first: int, last: int) -> pa.RecordBatch:
        """The rows from `first` to `last`, of a batch whose keys were its rows' numbers."""
        pages = [pa.ipc.read_record_batch(page, schema) for page in self._pages(first, last)]
        rows = pages[0] if len(pages) == 1 else pa.concat_batches(pages)
        return rows.slice(first % _PAGE_ROWS, last + 1 - first)

    def _pages(self, low: int, high: int) -> list[pa.Buffer]:
        first, last = self.first_keys.searchsorted([low, high], side="right").tolist()
        first = max(first - 1, 0)
        offsets = self.page_offsets[first : last + 1].tolist()
        begin, end = offsets[0], offsets[-1]
        content = self.content
        data = (
            content[begin:end]
            if isinstance(content, bytes)
            else content.read(Spans.one(begin, end))
        )
        sizes = self.page_sizes[first:last].tolist()
        return [
            pa.decompress(data[start - begin : stop - begin], size, _CODEC)
            for (start, stop), size in zip(pairwise(offsets), sizes, strict=True)
        ]
