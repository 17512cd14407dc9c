"""The last step of a run: writes every table but `windows`, from the summaries of the parts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from timearrow.analyses.base import Analysis
from timearrow.analyses.settings import ScoreSettings
from timearrow.analyses.tables import COUNTS, SCHEMAS
from timearrow.core.arrow import columns_in, conform, schema_of, to_table
from timearrow.core.folder_names import SERIES, SOURCES, WINDOWS
from timearrow.pooling.final import filled_in, final_rows, q_values
from timearrow.pooling.summary import FROM_GROUPS, Summary, concatenate
from timearrow.store.folder import WHOLE_TABLE, Folder, parquet_writer
from timearrow.store.manifest import Entry, Manifest
from timearrow.store.parts import Parts

if TYPE_CHECKING:
    from timearrow.pooling.pool import Pool

_BATCH_ROWS = 20_000


def write_totals(
    settings: ScoreSettings, folder: Folder, manifest: Manifest, parts: Parts
) -> dict[str, int]:
    """Rebuild the tables, and return the counts of the whole folder."""

    @cache
    def pool() -> "Pool":
        # Imported here, so that a folder with nothing left to pool never loads Numba.
        from timearrow.pooling.pool import Pool

        return Pool(settings)

    positions, analyses = manifest.positions(), settings.chosen_analyses()
    names = sorted(
        parts.pieces,
        key=lambda name: min((positions[p.source], p.start) for p in parts.pieces[name]),
    )
    with ExitStack() as cleanup:
        tables = {
            name: _Table(name, analyses, cleanup.enter_context(TemporaryFile()))
            for name in SCHEMAS
            if name != WINDOWS
        }
        small: list[Summary] = []
        for rows in final_rows(map(parts.summary, names), list(positions), pool):
            small.append({n: rows.pop(n) for n in (SOURCES, *FROM_GROUPS.values()) if n in rows})
            for name, table in rows.items():
                tables[name].add(table)
        gathered = concatenate(small)
        sources = _source_rows(manifest, gathered.get(SOURCES), lambda: pool().unread_source())
        tables[SOURCES].add(filled_in(sources, gathered.get(FROM_GROUPS[SOURCES])))

        counts = Counter(_count_sources(sources))
        counts.update(_count_series(SCHEMAS[SERIES].empty_table(), analyses))

        def complete_series(rows: pa.Table) -> pa.Table:
            rows = filled_in(rows, gathered.get(FROM_GROUPS[SERIES]))
            counts.update(_count_series(rows, analyses))
            return rows

        for name, table in tables.items():
            batches = table.batches()
            _write(folder, name, map(complete_series, batches) if name == SERIES else batches)
    return {name: int(count) for name, count in counts.items()}


class _Table:
    """A q-value needs every p-value of its table, so the rows wait on disk until all have come."""

    def __init__(self, name: str, analyses: Iterable[Analysis], file: IO[bytes]) -> None:
        self._schema, self._file = SCHEMAS[name], file
        self._spool = pa.ipc.new_stream(file, self._schema)
        self._q_of = {
            q: p for each in analyses for q, p in each.q_values.items() if q in self._schema.names
        }
        self._p_values = {q: [np.empty(0)] for q in self._q_of}

    def add(self, rows: pa.Table) -> None:
        rows = conform(rows, self._schema).combine_chunks()
        self._spool.write_table(rows)
        for q, p in self._q_of.items():
            self._p_values[q].append(rows[p].to_numpy().copy())

    def batches(self) -> Iterator[pa.Table]:
        self._spool.close()
        self._file.seek(0)
        adjusted = {q: q_values(np.concatenate(p)) for q, p in self._p_values.items()}
        done = 0
        for rows in _in_batches(pa.ipc.open_stream(self._file)):
            own = {q: values[done : done + len(rows)] for q, values in adjusted.items()}
            done += len(rows)
            yield to_table(columns_in(rows) | own, self._schema)


def _in_batches(stream: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting, rows = [], 0
    for batch in stream:
        waiting.append(batch)
        rows += len(batch)
        if rows >= _BATCH_ROWS:
            yield pa.Table.from_batches(waiting).combine_chunks()
            waiting, rows = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting).combine_chunks()


def _write(folder: Folder, name: str, batches: Iterable[pa.Table]) -> None:
    with TemporaryFile() as sink:
        with parquet_writer(sink, SCHEMAS[name]) as writer:
            for rows in batches:
                writer.write_table(rows)
        sink.seek(0)
        folder.write(f"{name}/{WHOLE_TABLE}", sink.read())


def _source_rows(
    manifest: Manifest, pooled: pa.Table | None, unread: Callable[[], dict[str, Any]]
) -> pa.Table:
    """A row for every input of the folder, whether it was read or not."""
    known = {row["source"]: row for row in pooled.to_pylist()} if pooled else {}
    nothing = {} if known.keys() >= manifest.entries.keys() else unread()
    rows = [
        known.get(source, nothing) | _source_facts(source, entry)
        for source, entry in manifest.entries.items()
    ]
    return pa.Table.from_pylist(rows, SCHEMAS[SOURCES])


def _count_sources(sources: pa.Table) -> dict[str, int]:
    totals = {name: sources[name].drop_null() for name in schema_of(*COUNTS).names}
    return {
        "sources": len(sources),
        "failed_sources": sources["status"].to_pylist().count("failed"),
        **{name: values.to_numpy().sum() for name, values in totals.items()},
    }


def _count_series(series: pa.Table, analyses: Iterable[Analysis]) -> dict[str, int]:
    own = (analysis.count_series(series) for analysis in analyses)
    return {"series": len(series)} | {name: counts[name] for counts in own for name in counts}


def _source_facts(source: str, entry: Entry) -> dict[str, Any]:
    return {
        "source": source,
        "status": "failed" if entry.error else "ok",
        "error": entry.error,
        "notes": "\n".join(entry.edition.notes if entry.edition else ()) or None,
    }
