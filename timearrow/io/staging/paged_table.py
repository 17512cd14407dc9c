"""Sorted rows that stay small when pickled, however many there are."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from timearrow.core.arrays import Integers
from timearrow.core.spans import Spans, offsets_of
from timearrow.io.files import File
from timearrow.io.staging.staged_bytes import HeldBytes, StagingWriter

Records = NDArray[np.void]

_PAGE_ROWS = 2048
_BLOCK_PAGES = 128
_CODEC = pa.Codec("lz4_raw")


@dataclass(frozen=True)
class PagedTable:
    """Compressed pages of rows, held here if they are few and otherwise in the staging folder.

    The caller knows the rows' type, so that no table has to carry it.
    """

    content: HeldBytes | File
    first_keys: Integers
    page_offsets: Integers
    page_sizes: Integers
    """In bytes, once unpacked."""

    @classmethod
    def store(cls, rows: Records | pa.RecordBatch, keys: Integers, staging: str) -> "PagedTable":
        writer = PageWriter(staging)
        writer.add(rows, keys)
        return writer.close()

    def records(self, dtype: np.dtype[Any], low: int, high: int) -> Records:
        """At least the rows from the last with a key up to `low`, to the last up to `high`."""
        return np.frombuffer(b"".join(self._pages(low, high)), dtype)

    def blocks(self, dtype: np.dtype[Any]) -> Iterator[Records]:
        """All the rows, some pages at a time."""
        for first in range(0, len(self.page_sizes), _BLOCK_PAGES):
            yield np.frombuffer(b"".join(self._read(first, first + _BLOCK_PAGES)), dtype)

    def batch(self, schema: pa.Schema, first: int, last: int) -> pa.RecordBatch:
        """The rows from `first` to `last`, of a batch whose keys were its rows' numbers."""
        pages = [pa.ipc.read_record_batch(page, schema) for page in self._pages(first, last)]
        rows = pages[0] if len(pages) == 1 else pa.concat_batches(pages)
        return (
            rows
            if len(rows) == last + 1 - first
            else rows.slice(first % _PAGE_ROWS, last + 1 - first)
        )

    def _pages(self, low: int, high: int) -> list[pa.Buffer]:
        first, last = self.first_keys.searchsorted([low, high], side="right").tolist()
        return self._read(max(first - 1, 0), last)

    def _read(self, first: int, last: int) -> list[pa.Buffer]:
        offsets = self.page_offsets[first : last + 1].tolist()
        begin, end = offsets[0], offsets[-1]
        data = self.content.read(Spans.one(begin, end)).data
        sizes = self.page_sizes[first:last].tolist()
        return [
            _CODEC.decompress(data[start - begin : stop - begin], size)
            for (start, stop), size in zip(pairwise(offsets), sizes, strict=True)
        ]


class PageWriter:
    """Takes rows in the order of their keys, and keeps few of them in memory."""

    def __init__(self, staging: str) -> None:
        self._pages = StagingWriter(staging)
        self._directory: list[tuple[int, int, int]] = []
        """Each page's first key, and its size packed and unpacked."""

    def add(self, rows: Records | pa.RecordBatch, keys: Integers) -> None:
        for first in range(0, len(rows), _PAGE_ROWS):
            part = rows[first : first + _PAGE_ROWS] if len(rows) > _PAGE_ROWS else rows
            page = part.tobytes() if isinstance(part, np.ndarray) else part.serialize()
            self._pages.write(packed := _CODEC.compress(page, asbytes=True))
            self._directory.append((keys[first], len(packed), len(page)))

    def close(self) -> PagedTable:
        keys, packed, sizes = np.array(self._directory, np.int64).reshape(-1, 3).T.copy()
        self._pages.close()
        return PagedTable(self._pages.written, keys, offsets_of(packed), sizes)
