"""The last step of a run: writes every table but `windows`, from the summaries of the parts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from io import SEEK_END
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from timearrow.analyses.base import Analysis
from timearrow.analyses.schemas import COUNTS, SCHEMAS
from timearrow.analyses.settings import ScoreSettings
from timearrow.core.arrow import columns_in, conform, in_tables_of, schema_of, to_table
from timearrow.core.folder_names import SERIES, SOURCES, WINDOWS
from timearrow.pooling.final import QValues, filled_in, final_rows
from timearrow.pooling.summary import FROM_GROUPS, Summary, concatenate
from timearrow.store.folder import WHOLE_TABLE, Folder, parquet_writer
from timearrow.store.manifest import InputVersion, Manifest
from timearrow.store.parts import Parts
from timearrow.store.receipts import as_stream, from_stream

if TYPE_CHECKING:
    from timearrow.pooling.pool import Pool

_BATCH_ROWS = 20_000
_NOT_POOLED = "only its windows are left of an older method's rows; name it in a run to score it"

_SourceRows = dict[str, dict[str, Any]]


def write_totals(
    settings: ScoreSettings, threads: int, folder: Folder, manifest: Manifest, parts: Parts
) -> dict[str, int]:
    """Rebuild the tables, and return the counts of the whole folder."""

    @cache
    def pool() -> "Pool":
        # Imported here, so that a folder with nothing left to pool never loads Numba.
        from timearrow.pooling.pool import Pool

        return Pool(settings)

    positions, analyses = manifest.positions(), settings.chosen_analyses()
    outdated = {source: version for source, version in manifest.versions() if version.outdated}
    names = sorted(
        (name for name, portions in parts.portions.items() if portions[0].source not in outdated),
        key=lambda name: min((positions[p.source], p.start) for p in parts.portions[name]),
    )
    with ExitStack() as cleanup:
        tables = {
            name: _Table(name, analyses, cleanup.enter_context(TemporaryFile()))
            for name in SCHEMAS
            if name != WINDOWS
        }
        carried = _carry_over(folder, outdated, parts, tables)
        from_groups = _RowsBySource(cleanup.enter_context(TemporaryFile()))
        of_inputs: list[Summary] = []
        for rows in final_rows(parts.summaries(names), list(positions), pool):
            of_inputs.append({n: rows.pop(n) for n in (SOURCES, FROM_GROUPS[SOURCES]) if n in rows})
            if FROM_GROUPS[SERIES] in rows:
                from_groups.add(rows.pop(FROM_GROUPS[SERIES]))
            for name, table in rows.items():
                tables[name].add(table)
        gathered = concatenate(of_inputs)
        known = carried | _by_source(gathered.get(SOURCES))
        sources = _source_rows(manifest, parts, known, lambda: pool().unread_source())
        tables[SOURCES].add(filled_in(sources, gathered.get(FROM_GROUPS[SOURCES])))

        counts = Counter(_count_sources(sources))
        if outdated:
            counts["outdated_sources"] = len(outdated)
        counts.update(_count_series(SCHEMAS[SERIES].empty_table(), analyses))

        def complete_series(rows: pa.Table) -> pa.Table:
            rows = filled_in(rows, from_groups.of(rows["source"]))
            counts.update(_count_series(rows, analyses))
            return rows

        def write(name: str) -> None:
            batches = tables[name].batches()
            _write(folder, name, map(complete_series, batches) if name == SERIES else batches)

        with ThreadPoolExecutor(threads) as writers:
            list(writers.map(write, [name for name in tables if name != SOURCES]))
        # Last comes `sources`, so that after a crash the others hold every input that it lists.
        write(SOURCES)
    return {name: int(count) for name, count in counts.items()}


class _Table:
    """A table's rows, which wait on disk until all have come, since q-values need them all."""

    def __init__(self, name: str, analyses: Iterable[Analysis], file: IO[bytes]) -> None:
        self._schema, self._file = SCHEMAS[name], file
        self._spool = pa.ipc.new_stream(file, self._schema)
        self._q_of = {
            q: p for each in analyses for q, p in each.q_values.items() if q in self._schema.names
        }
        self._adjustments = {q: QValues() for q in self._q_of}

    def add(self, rows: pa.Table) -> None:
        rows = conform(rows, self._schema).combine_chunks()
        self._spool.write_table(rows)
        for q, p in self._q_of.items():
            self._adjustments[q].add(rows[p].to_numpy())

    def batches(self) -> Iterator[pa.Table]:
        self._spool.close()
        self._file.seek(0)
        for chunked in in_tables_of(_BATCH_ROWS, pa.ipc.open_stream(self._file)):
            rows = chunked.combine_chunks()
            own = {q: self._adjustments[q].of(rows[p].to_numpy()) for q, p in self._q_of.items()}
            yield to_table(columns_in(rows) | own, self._schema)


class _RowsBySource:
    """Rows that wait on disk until those of their input are asked for."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def add(self, rows: pa.Table) -> None:
        place = self._file.seek(0, SEEK_END), self._file.write(as_stream(rows))
        for source in rows["source"].unique().to_pylist():
            self._places[source].append(place)

    def of(self, sources: pa.ChunkedArray) -> pa.Table | None:
        """At least the rows of these inputs."""
        wanted = sources.unique().to_pylist()
        tables = []
        for start, size in sorted({p for source in wanted for p in self._places.get(source, ())}):
            self._file.seek(start)
            tables.append(from_stream(self._file.read(size)))
        return pa.concat_tables(tables, promote_options="default") if tables else None


def _write(folder: Folder, name: str, batches: Iterable[pa.Table]) -> None:
    with (
        folder.writing(f"{name}/{WHOLE_TABLE}") as file,
        parquet_writer(file, SCHEMAS[name]) as writer,
    ):
        for rows in batches:
            writer.write_table(rows)


def _carry_over(
    folder: Folder, outdated: Mapping[str, InputVersion], parts: Parts, tables: dict[str, _Table]
) -> _SourceRows:
    """Copy outdated inputs' rows from the last tables, since only their own method could pool them.

    Each table is replaced in one step by one that holds these rows too, so no crash loses them.
    """
    sources = {
        source: row
        for rows in _stored_rows(folder, SOURCES, outdated)
        for source, row in _by_source(rows).items()
        # An unfinished run may have left the rows of an earlier version, or none.
        if row["windows"] in (outdated[source].window_count, parts.rows_of(outdated[source]))
    }
    with_series: set[str] = set()
    for name in tables.keys() - {SOURCES}:
        for rows in _stored_rows(folder, name, sources):
            tables[name].add(rows)
            if name == SERIES:
                with_series.update(rows["source"].unique().to_pylist())
    return {source: row for source, row in sources.items() if source in with_series}


def _stored_rows(folder: Folder, table: str, sources: Collection[str]) -> Iterator[pa.Table]:
    if sources and folder.exists(f"{table}/{WHOLE_TABLE}"):
        wanted = pa.array(list(sources))
        for rows in folder.read_parquet(f"{table}/{WHOLE_TABLE}").iter_batches(_BATCH_ROWS):
            if len(kept := rows.filter(pc.is_in(rows["source"], wanted))):
                yield pa.table(kept)


def _by_source(rows: pa.Table | None) -> _SourceRows:
    return {row["source"]: row for row in rows.to_pylist()} if rows else {}


def _source_rows(
    manifest: Manifest, parts: Parts, known: _SourceRows, unread: Callable[[], dict[str, Any]]
) -> pa.Table:
    """A row for every input of the folder, whether it was read or not."""
    nothing = {} if known.keys() >= manifest.entries.keys() else unread()
    rows, notes = [], manifest.notes()
    for source, entry in manifest.entries.items():
        row, error = known.get(source, nothing), entry.error
        if entry.current and entry.current.outdated:
            row = row | {"windows": parts.rows_of(entry.current)}
            error = error or (None if source in known else _NOT_POOLED)
        facts = {"source": source, "status": "failed" if error else "ok", "error": error}
        rows.append(row | facts | {"notes": "\n".join(notes.get(source, ())) or None})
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
