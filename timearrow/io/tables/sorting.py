"""Putting rows in time order, in bounded memory. They travel as `rows.Rows` gives them."""

from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.io.spans import Spans
from timearrow.io.tables.rows import LINE, SERIES, TIME

_MEMORY_BYTES = 2**25
_PAGE_CELLS = 2**12
_MERGED_PAGES = 256  # at a time: few enough to be sorted within the processor's cache


def sort_rows(chunks: Iterable[Floats], direction: int) -> Iterator[Floats]:
    """Sort by series and then by time, or by rising (1) or falling (-1) lines if so directed.

    Each chunk is sorted and set aside in pages. The pages come back in the order of their first
    rows, so no row that is still to come belongs before the first of the next page.
    """
    with SpooledTemporaryFile(_MEMORY_BYTES) as spill:
        runs, firsts = [], []
        for chunk in chunks:
            rows, width = _in_order(chunk.T, direction), len(chunk)
            page_rows = max(_PAGE_CELLS // width, 1)
            edges = np.append(np.arange(0, len(rows), page_rows), len(rows))
            runs.append(Spans.between(spill.tell() + edges * rows[0].nbytes))
            firsts.append(_keys(rows[::page_rows], direction))
            spill.write(rows.data.cast("B"))
        first_keys = np.concatenate(firsts)
        order = np.argsort(first_keys, kind="stable")
        pages, bounds = Spans.chain(runs)[order].pairs(), np.append(first_keys[order], np.inf)
        # Up to a page of each run is held over, and sorted again with the next pages.
        held, step = b"", max(_MERGED_PAGES, 2 * len(runs))
        for first in range(0, len(pages), step):
            parts = [_read(spill, *page) for page in pages[first : first + step]]
            rows = np.frombuffer(b"".join([held, *parts])).reshape(-1, width)
            # A stable sort merges the runs that are already in order.
            rows = rows.take(np.argsort(_keys(rows, direction), kind="stable"), axis=0)
            ready = _keys(rows, direction).searchsorted(bounds[first + len(parts)], side="right")
            held = rows[ready:].tobytes()
            yield rows[:ready].T


def _read(spill: IO[bytes], start: int, stop: int) -> bytes:
    spill.seek(start)
    return spill.read(stop - start)


def _rank(rows: Floats, direction: int) -> Floats:
    return direction * rows[:, LINE] if direction else rows[:, TIME]


def _keys(rows: Floats, direction: int) -> np.ndarray:
    """NumPy orders complex numbers by their real and then their imaginary parts."""
    return rows[:, SERIES] + 1j * _rank(rows, direction)


def _in_order(rows: Floats, direction: int) -> Floats:
    """Equal to taking an argsort of the keys, and several times as fast."""
    order = np.argsort(_rank(rows, direction))
    series = rows[:, SERIES].astype(np.int64)
    packed = np.sort(series[order] << 32 | np.arange(len(rows)))
    return rows.take(order[packed & (2**32 - 1)], axis=0)
