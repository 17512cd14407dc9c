"""What is kept of some windows besides their rows: a few tables, each with a column `source`.

Those named as in the output folder hold final rows, with the `position` of their series. Those
named here hold what is still to be pooled.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

Summary = dict[str, pa.Table]
"""A table with no rows is absent."""

SERIES_SUMS, CONDITION_SUMS, SOURCE_SUMS = SUMS = ("series_sums", "condition_sums", "source_sums")
# Columns that come from whole groups of channels, to be filled into rows that are made elsewhere.
FROM_GROUPS = {"series": "series_from_groups", "sources": "sources_from_groups"}


def concatenate(summaries: Iterable[Summary]) -> Summary:
    tables = defaultdict(list)
    for summary in summaries:
        for name, table in summary.items():
            tables[name].append(table)
    return {name: _joined(parts) for name, parts in tables.items()}


def _joined(tables: list[pa.Table]) -> pa.Table:
    """An earlier release may have stored other columns. Promoting is slow even if none differ."""
    are_alike = all(table.schema == tables[0].schema for table in tables[1:])
    return pa.concat_tables(tables, promote_options="none" if are_alike else "default")


def only_sources(summary: Summary, sources: Collection[str]) -> Summary:
    wanted = pa.array(sources, pa.string())
    kept = {name: rows.filter(pc.is_in(rows["source"], wanted)) for name, rows in summary.items()}
    return {name: rows for name, rows in kept.items() if len(rows)}
