"""From windows to the `series` and `sources` tables, by way of sums.

A worker reduces its windows to one row of sums for each series (`summarise`). The driver adds
those rows up, a batch at a time (`write_totals`). Anything that can be added belongs in the same
two steps, and the driver never reads a window.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from timearrow.columns.places import SeriesFacts
from timearrow.columns.schema import schema_of
from timearrow.columns.totals import SourceFacts, Totals
from timearrow.store.folder import SERIES, SOURCES, WHOLE_TABLE, Folder, to_parquet
from timearrow.store.manifest import Entry, Manifest
from timearrow.store.parts import Parts

_SUMS = schema_of(Totals).names
# A survey counts the windows that it expects. The table counts those that were written.
_FACTS = [field for field in schema_of(SeriesFacts) if field.name not in _SUMS]
_BATCH_ROWS = 50_000

SERIES_SCHEMA = pa.schema([*_FACTS, *schema_of(Totals)])
SOURCES_SCHEMA = schema_of(SourceFacts, Totals)


def summarise(windows: pa.Table, facts: pa.Table) -> pa.Table:
    """A row of `series` for each series among the windows of one input."""
    terms = {
        "windows": pc.is_valid(windows["status"]),
        "scored": pc.equal(windows["status"], "ok"),
        "forward": pc.equal(windows["direction"], "forward"),
        "backward": pc.equal(windows["direction"], "backward"),
    }
    sums = _sum_by(pa.table({"series": windows["series"], **terms}), ["series"])
    return _with_sums(facts.take(pc.index_in(sums["series"], facts["series"])), sums)


def write_totals(folder: Folder, manifest: Manifest, parts: Parts) -> dict[str, int]:
    """Rebuild `series` and `sources`, and return the counts of the whole folder."""
    by_source: dict[str, Counter[str]] = defaultdict(Counter)
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, SERIES_SCHEMA, compression="zstd") as writer:
        for series in _whole_series(_summaries_in_order(manifest, parts)):
            writer.write_table(series)
            for sums in _sum_by(series, ["source"]).to_pylist():
                by_source[sums["source"]].update({name: sums[name] for name in (*_SUMS, "rows")})
    folder.write(f"{SERIES}/{WHOLE_TABLE}", bytes(sink.getvalue()))

    rows = [_source_row(name, entry, by_source[name]) for name, entry in manifest.entries.items()]
    sources = pa.Table.from_pylist(rows, SOURCES_SCHEMA)
    folder.write(f"{SOURCES}/{WHOLE_TABLE}", to_parquet(sources))
    return {
        "sources": len(rows),
        "failed_sources": sum(row["status"] == "failed" for row in rows),
        "series": sum(sums["rows"] for sums in by_source.values()),
    } | {name: sum(sums[name] for sums in by_source.values()) for name in _SUMS}


def _summaries_in_order(manifest: Manifest, parts: Parts) -> Iterator[pa.Table]:
    positions = manifest.positions()
    pieces = [(piece, name) for name, pieces in parts.pieces.items() for piece in pieces]
    pieces.sort(key=lambda pair: (positions[pair[0].source], pair[0].start))
    summaries_of = lru_cache(maxsize=4)(lambda name: dict(parts.summaries(name)))
    return (summaries_of(name)[piece] for piece, name in pieces)


def _whole_series(summaries: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Batches of rows, with the rows of a series that spans several pieces added into one."""
    batch: list[pa.Table] = []
    rows = 0
    for summary in summaries:
        batch.append(summary)
        rows += len(summary)
        if rows >= _BATCH_ROWS:
            series = _merge(batch)
            yield series[:-1]
            batch, rows = [series[-1:]], 1  # The last one may go on in the next piece.
    if batch:
        yield _merge(batch)


def _merge(summaries: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(summaries).cast(SERIES_SCHEMA).combine_chunks()
    sums = _sum_by(table, ["source", "series"])
    return _with_sums(table.take(sums["first_row"]), sums)


def _sum_by(table: pa.Table, keys: list[str]) -> pa.Table:
    """Each group's sums, number of `rows` and `first_row`, in order of appearance."""
    numbered = table.select(keys + _SUMS).append_column("row", pa.array(np.arange(len(table))))
    sums = numbered.group_by(keys, use_threads=False).aggregate(
        [*((name, "sum") for name in _SUMS), ("row", "count"), ("row", "min")]
    )
    names = {f"{name}_sum": name for name in _SUMS} | {"row_count": "rows", "row_min": "first_row"}
    return sums.rename_columns(names).sort_by("first_row")


def _with_sums(facts: pa.Table, sums: pa.Table) -> pa.Table:
    columns = [(sums if name in _SUMS else facts)[name] for name in SERIES_SCHEMA.names]
    return pa.table(columns, schema=SERIES_SCHEMA)


def _source_row(source: str, entry: Entry, sums: Counter[str]) -> dict[str, object]:
    return {
        "source": source,
        "status": "failed" if entry.error else "ok",
        "error": entry.error,
        "notes": "\n".join(entry.edition.notes if entry.edition else ()) or None,
        "series_count": sums["rows"],
    } | {name: sums[name] for name in _SUMS}
