"""Completes the rows of a whole folder from its parts' summaries. It never reads a window."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats
from timearrow.core.arrow import columns_in
from timearrow.core.spread import in_batches
from timearrow.pooling.summary import FROM_GROUPS, SERIES_SUMS, SUMS, Summary, concatenate

if TYPE_CHECKING:
    from timearrow.pooling.pool import Pool

# Small summaries are joined, since any step costs as much for one row as for a thousand.
_BYTES_AT_ONCE, _TABLE_BYTES = 2**23, 2**15


def final_rows(
    summaries: Iterable[Summary], sources: Sequence[str], pool: Callable[[], "Pool"]
) -> Iterator[Summary]:
    """The summaries with all their sums turned into rows, in the order of inputs and series."""
    order, waiting = pa.array(sources, pa.string()), Summary()
    for some in in_batches(summaries, _bytes_in, _BYTES_AT_ONCE):
        joined = concatenate([waiting, *some])
        if joined.keys() & SUMS:
            joined = pool().combine([joined])
        ready, waiting = _split(joined)
        yield {name: _sorted(rows, order) for name, rows in ready.items()}
    if waiting:
        # Only a failure leaves a series unfinished.
        ready = pool().combine([waiting], final=True)
        yield {name: _sorted(rows, order) for name, rows in ready.items()}


def _bytes_in(summary: Summary) -> int:
    return sum(rows.get_total_buffer_size() + _TABLE_BYTES for rows in summary.values())


def _split(summary: Summary) -> tuple[Summary, Summary]:
    """The rows that can be written, and the sums with the rows that must follow theirs."""
    waiting = {name: summary[name] for name in SUMS if name in summary}
    ready = {name: rows for name, rows in summary.items() if name not in SUMS}
    if SERIES_SUMS in waiting:
        keys = waiting[SERIES_SUMS].select(["source", "position"])
        first = keys.group_by("source").aggregate([("position", "min")])
        for name in ready.keys() - FROM_GROUPS.values():
            rows = ready.pop(name)
            limit = first["position_min"].take(pc.index_in(rows["source"], first["source"]))
            waits = pc.fill_null(pc.greater_equal(rows["position"], limit), False)
            for target, wanted in ((waiting, waits), (ready, pc.invert(waits))):
                if len(kept := rows.filter(wanted)):
                    target[name] = kept
    return ready, waiting


def _sorted(rows: pa.Table, sources: pa.Array) -> pa.Table:
    if "position" not in rows.column_names:
        return rows
    keys = {"source": pc.index_in(rows["source"], sources), "position": rows["position"]}
    if "condition" in rows.column_names and not rows["position"].null_count:
        keys["condition"] = rows["condition"]
    order = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy()
    return rows if (order[1:] > order[:-1]).all() else rows.take(order)


def filled_in(rows: pa.Table, more: pa.Table | None) -> pa.Table:
    """Rows of `series` or `sources`, with the columns that their groups of channels gave."""
    if more is None:
        return rows
    keys = [name for name in ("source", "series") if name in more.column_names]
    wanted, known = (pc.binary_join_element_wise(*t.select(keys), "\0") for t in (rows, more))
    found = more.drop_columns(keys).take(pc.index_in(wanted, known))
    columns = columns_in(rows)
    for name, values in columns_in(found).items():
        columns[name] = pc.coalesce(values, columns[name])
    return pa.table(columns)


class QValues:
    """Benjamini and Hochberg's adjustment of p-values that come in batches. NaN is not a test."""

    def __init__(self) -> None:
        self._p_values = array("d")

    def add(self, p_values: Floats) -> None:
        self._p_values.frombytes(p_values[~np.isnan(p_values)].tobytes())

    def of(self, p_values: Floats) -> Floats:
        """The q-values of any of them, once all have been added."""
        ordered, adjusted = self._table
        return adjusted[ordered.searchsorted(p_values)]

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """The p-values in order, and their q-values followed by NaN. No copy is made on the way."""
        ordered = np.frombuffer(self._p_values)
        ordered.sort()
        adjusted = np.arange(1.0, len(ordered) + 2)
        ranks, adjusted[-1] = adjusted[:-1], np.nan
        np.divide(len(ordered), ranks, out=ranks)
        ranks *= ordered
        np.minimum.accumulate(ranks[::-1], out=ranks[::-1])
        return ordered, adjusted
