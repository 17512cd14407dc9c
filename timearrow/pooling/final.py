"""Completes the rows of a whole folder from its parts' summaries. It never reads a window."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats
from timearrow.core.arrow import columns_in
from timearrow.pooling.summary import FROM_GROUPS, SERIES_SUMS, SUMS, Summary, concatenate

if TYPE_CHECKING:
    from timearrow.pooling.pool import Pool


def final_rows(
    summaries: Iterable[Summary], sources: Sequence[str], pool: Callable[[], "Pool"]
) -> Iterator[Summary]:
    """The summaries with all their sums turned into rows, in the order of inputs and series."""
    order, waiting = pa.array(sources, pa.string()), Summary()
    for summary in summaries:
        joined = concatenate([waiting, summary])
        if waiting:
            joined = pool().combine([joined])
        ready, waiting = _split(joined)
        yield {name: _sorted(rows, order) for name, rows in ready.items()}
    if waiting:
        # Only a failure leaves a series unfinished.
        ready = pool().combine([waiting], final=True)
        yield {name: _sorted(rows, order) for name, rows in ready.items()}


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
    return rows.take(pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]))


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


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment, over the p-values that are not NaN."""
    tested = np.count_nonzero(~np.isnan(p_values))
    order, ranks = np.argsort(p_values)[:tested][::-1], np.arange(tested, 0, -1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(p_values[order] * tested / ranks)
    return adjusted
