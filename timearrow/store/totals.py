"""Writes `series` and `sources` from the parts' summaries. The driver never reads a window."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.columns.schema import schema_of
from timearrow.columns.tables import SERIES_SCHEMA, SOURCES_SCHEMA
from timearrow.columns.totals import LEVEL, Totals
from timearrow.folder_names import SERIES, SOURCES
from timearrow.kernels.arrays import Floats
from timearrow.pool.pool import POOLED_SERIES, Pool
from timearrow.pool.verdicts import q_values
from timearrow.store.folder import WHOLE_TABLE, Folder, parquet_writer, to_parquet
from timearrow.store.manifest import Entry, Manifest
from timearrow.store.parts import Parts

_BATCH_ROWS = 20_000
# Each table in a batch has an overhead of its own, which counts as this many rows.
_TABLE_ROWS = 20


def write_totals(folder: Folder, manifest: Manifest, parts: Parts, alpha: float) -> dict[str, int]:
    """Rebuild `series` and `sources`, and return the counts of the whole folder."""
    results: dict[str, dict[str, Any]] = {}
    counts = _write_series(folder, _in_batches(_pool(manifest, parts, alpha, results)))
    unread = Pool(alpha).finish()
    rows = [
        _source_facts(source, entry) | results.pop(source, unread)
        for source, entry in manifest.entries.items()
    ]
    sources = pa.Table.from_pylist(rows, SOURCES_SCHEMA).drop_columns("q_irreversible")
    sources = _with_q(sources, q_values(sources["p_irreversible"].to_numpy()))
    folder.write(f"{SOURCES}/{WHOLE_TABLE}", to_parquet(sources))
    return {
        "sources": len(rows),
        "failed_sources": sum(row["status"] == "failed" for row in rows),
        **counts,
        **{name: sum(row[name] for row in rows) for name in schema_of(Totals).names},
    }


def _pool(
    manifest: Manifest, parts: Parts, alpha: float, results: dict[str, dict[str, Any]]
) -> Iterator[pa.Table]:
    """The rows of `series` in order. Each input's own results go into `results`."""
    positions = manifest.positions()
    pieces = [(piece, name) for name, pieces in parts.pieces.items() for piece in pieces]
    pieces.sort(key=lambda pair: (positions[pair[0].source], pair[0].start))
    summaries_of = lru_cache(maxsize=4)(lambda name: dict(parts.summaries(name)))
    for source, of_source in groupby(pieces, lambda pair: pair[0].source):
        pool = Pool(alpha)
        for piece, name in of_source:
            pool.add_summary(summaries_of(name)[piece])
            yield from pool.take_rows()
        results[source] = pool.finish()
        yield from pool.take_rows()


def _in_batches(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    batch, rows = [], 0
    for table in tables:
        batch.append(table)
        rows += len(table) + _TABLE_ROWS
        if rows >= _BATCH_ROWS:
            yield pa.concat_tables(batch).cast(POOLED_SERIES).combine_chunks()
            batch, rows = [], 0
    if batch:
        yield pa.concat_tables(batch).cast(POOLED_SERIES).combine_chunks()


def _write_series(folder: Folder, batches: Iterator[pa.Table]) -> dict[str, int]:
    """A q-value needs every p-value, so the rows wait on disk until the last has come."""
    counts = Counter(_count(SERIES_SCHEMA.empty_table()))
    p_values = [np.empty(0)]
    with TemporaryFile() as waiting, TemporaryFile() as sink:
        with pa.ipc.new_stream(waiting, POOLED_SERIES) as spool:
            for batch in batches:
                spool.write_table(batch)
                p_values.append(batch["p_irreversible"].to_numpy().copy())
        waiting.seek(0)
        q = q_values(np.concatenate(p_values))
        with parquet_writer(sink, SERIES_SCHEMA) as writer:
            for batch in pa.ipc.open_stream(waiting):
                series = _with_q(pa.table(batch), q[counts["series"] :][: len(batch)])
                writer.write_table(series)
                counts.update(_count(series))
        sink.seek(0)
        folder.write(f"{SERIES}/{WHOLE_TABLE}", sink.read())
    return dict(counts)


def _with_q(table: pa.Table, q: Floats) -> pa.Table:
    return table.append_column("q_irreversible", pa.array(q, pa.float64(), from_pandas=True))


def _count(series: pa.Table) -> dict[str, int]:
    flags = {
        "tested_series": pc.is_valid(series["q_irreversible"]),
        "irreversible_series": pc.less_equal(series["q_irreversible"], LEVEL),
        "forward_series": pc.equal(series["direction"], "forward"),
        "backward_series": pc.equal(series["direction"], "backward"),
    }
    return {"series": len(series)} | {name: pc.sum(flags[name]).as_py() or 0 for name in flags}


def _source_facts(source: str, entry: Entry) -> dict[str, Any]:
    return {
        "source": source,
        "status": "failed" if entry.error else "ok",
        "error": entry.error,
        "notes": "\n".join(entry.edition.notes if entry.edition else ()) or None,
    }
