"""Reading an output folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain
from posixpath import dirname
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from timearrow.analyses.answer import answer
from timearrow.analyses.schemas import SCHEMAS
from timearrow.core.arrow import conform, in_tables_of
from timearrow.core.display import Rows, as_html, as_text
from timearrow.core.folder_names import (
    CONDITIONS,
    PAIRS,
    RUN_FILE,
    SCALES,
    SERIES,
    SOURCES,
    SYSTEMS,
    WINDOWS,
)
from timearrow.core.locations import check_replaceable
from timearrow.core.wording import first_and_more
from timearrow.store.folder import REPORT_FILE, SCRATCH, WHOLE_TABLE, Folder, FolderError
from timearrow.store.integrity import check_tables, unreadable
from timearrow.store.manifest import OUTDATED_NOTE
from timearrow.store.parts import part_names
from timearrow.store.run_file import RunFile

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

_BATCH_ROWS = 65_536


class Results:
    """The tables of one output folder. Each is read when it is first asked for."""

    def __init__(self, folder: Folder, run_file: RunFile) -> None:
        self.folder = folder
        self.run_file = run_file

    @cached_property
    def windows(self) -> "pd.DataFrame":
        """A row per window. For more than fit in memory, use `to_dask`."""
        return self.read(WINDOWS).to_pandas()

    @cached_property
    def series(self) -> "pd.DataFrame":
        """A row per series."""
        return self.read(SERIES).to_pandas()

    @cached_property
    def sources(self) -> "pd.DataFrame":
        """A row per input."""
        return self.read(SOURCES).to_pandas()

    @cached_property
    def conditions(self) -> "pd.DataFrame":
        """A row per series and condition."""
        return self.read(CONDITIONS).to_pandas()

    @cached_property
    def scales(self) -> "pd.DataFrame":
        """A row per series, condition and time scale."""
        return self.read(SCALES).to_pandas()

    @cached_property
    def systems(self) -> "pd.DataFrame":
        """A row per group of channels, condition and lag."""
        return self.read(SYSTEMS).to_pandas()

    @cached_property
    def pairs(self) -> "pd.DataFrame":
        """A row per pair of channels in a group, and condition."""
        return self.read(PAIRS).to_pandas()

    @property
    def complete(self) -> bool:
        return self.run_file.complete

    @property
    def settings(self) -> dict[str, Any]:
        """The options that decided what is in the tables."""
        return self.run_file.all_settings()

    @property
    def methods(self) -> dict[str, dict[str, Any]]:
        """For each analysis that was run, the version of its method."""
        return self.run_file.methods

    @property
    def counts(self) -> dict[str, int]:
        """The numbers of sources, series, windows and calls in the whole folder."""
        return self.run_file.counts

    @property
    def failures(self) -> dict[str, str]:
        """The error of each input that failed in the latest run."""
        return self.run_file.progress.failures

    @property
    def digest(self) -> str:
        """A hash that changes whenever a run changes the rows."""
        return self.run_file.digest

    @cached_property
    def outdated(self) -> list[str]:
        """The inputs whose rows an older version of the methods made, and no run has redone."""
        if not self.counts.get("outdated_sources"):
            return []
        rows = self.read(SOURCES, ["source", "notes"]).to_pylist()
        return [row["source"] for row in rows if OUTDATED_NOTE in (row["notes"] or "")]

    def notes_on_reading(self) -> dict[str, list[str]]:
        """Each note in `sources`, and the inputs that have it. `notices` names outdated ones."""
        sources = defaultdict(list)
        for row in self.read(SOURCES, ["source", "notes"]).to_pylist():
            for note in (row["notes"] or "").splitlines():
                if note != OUTDATED_NOTE:
                    sources[note].append(row["source"])
        return dict(sources)

    @property
    def notices(self) -> list[str]:
        """Sentences on rows that a reader might not expect the tables to hold."""
        notices = []
        if self.outdated:
            notices.append(
                f"An older version of the methods scored {first_and_more(self.outdated)}. Those "
                "rows are kept as they were until a run names their input."
            )
        if unnamed := self.run_file.progress.unnamed:
            notices.append(
                f"The tables also hold {unnamed}, which the latest run did not name; "
                "--prune removes such inputs."
            )
        return notices

    def write_derived(self, name: str, content: bytes) -> None:
        """Put a comparison or the report into the folder, unless the tables have since changed.

        A run removes these before it changes the tables, so the folder holds none that is stale.
        """
        self._require_unchanged()
        if name == REPORT_FILE:
            check_replaceable(f"{self.folder.url}/{name}")
        try:
            self.folder.make(SCRATCH, dirname(name))
            self.folder.write(name, content)
            try:
                self._require_unchanged()  # A run may have begun in between.
            except FolderError:
                self.folder.remove(name)
                raise
        except OSError as error:
            raise FolderError(f"cannot write to {self.folder}: {error}") from None

    def read(self, table: str, columns: list[str] | None = None) -> pa.Table:
        """One table in Arrow, or only some of its columns."""
        return _read(self.folder, table, self._names(table), columns)

    def parts(self, table: str, columns: list[str] | None = None) -> Iterator[pa.Table]:
        """The same, one file at a time."""
        return (_read(self.folder, table, [name], columns) for name in self._names(table))

    def batches(self, table: str, columns: list[str]) -> Iterator[pa.Table]:
        """The same in batches of a few megabytes, however large or small its files are."""
        schema = pa.schema(map(SCHEMAS[table].field, columns))
        files = (_batches_of(self.folder, f"{table}/{name}", schema) for name in self._names(table))
        # The empty batch makes sure of at least one table.
        empty = pa.RecordBatch.from_pylist([], schema)
        return in_tables_of(_BATCH_ROWS, chain(chain.from_iterable(files), [empty]))

    def to_dask(self, table: str = WINDOWS) -> "dd.DataFrame":
        """One table as a lazy Dask frame, with a partition for each file.

        Parameters
        ----------
        table : str, default "windows"

        Returns
        -------
        dask.dataframe.DataFrame

        Examples
        --------
        >>> results.to_dask().groupby("series")["score"].mean().compute()  # doctest: +SKIP
        """
        import dask.dataframe as dd

        # `dd.read_parquet` would take a folder named "run [2]" for a pattern, and find nothing.
        frame: dd.DataFrame = dd.from_map(
            _read_partition,
            [[name] for name in self._names(table)] or [[]],
            args=[self.folder, table],
            meta=_read_partition([], self.folder, table),
        )
        return frame

    def __repr__(self) -> str:
        if not self.complete:
            return f"<Results in {self.folder}: unfinished>"
        counts = ", ".join(f"{name}={count:,}" for name, count in self.counts.items())
        return f"<Results in {self.folder}: {counts}>"

    def __str__(self) -> str:
        return as_text(*self._description())

    def _repr_html_(self) -> str:
        return as_html(*self._description())

    def _description(self) -> tuple[list[str], Rows]:
        if not self.complete:
            return [f"The run in {self.folder} is unfinished."], []
        counts = Counter(self.counts)
        undecided = counts["scored"] - counts["forward"] - counts["backward"]
        calls = f"{counts['scored']:,} scored"
        if "direction" in self.methods:
            calls = (
                f"{counts['forward']:,} forward, {counts['backward']:,} backward, "
                f"{undecided:,} undecided"
            )
        tested = "irreversibility" in self.methods
        irreversible = f"{counts['irreversible_series']:,} irreversible" if tested else ""
        rows = [
            (".sources", f"{counts['sources']:,}", f"{counts['failed_sources']:,} failed"),
            (".series", f"{counts['series']:,}", irreversible),
            (
                ".windows",
                f"{counts['windows']:,}",
                f"{calls}, {counts['windows'] - counts['scored']:,} not scored",
            ),
        ]
        return [f"Results in {self.folder}", *filter(None, answer(self)), *self.notices], rows

    def _require_unchanged(self) -> None:
        def state(run_file: RunFile | None) -> object:
            return run_file and (run_file.complete, run_file.digest, run_file.sources_digest)

        if not self.complete or state(RunFile.read(self.folder)) != state(self.run_file):
            raise FolderError(f"a run has changed {self.folder} since it was opened; try again")

    def _names(self, table: str) -> list[str]:
        names = part_names(self.folder, table)
        if self.folder.exists(f"{table}/{WHOLE_TABLE}"):
            names.append(WHOLE_TABLE)
        if not names and table not in self.run_file.tables:
            raise FolderError(
                f"{self.folder} was written before timearrow had the table `{table}`, which needs "
                "the samples again; repeat the `run` that made it"
            )
        if self.complete and not names:
            raise FolderError(f"{self.folder} has lost its {table}; run the same command again")
        return names


def _read(folder: Folder, table: str, names: list[str], columns: list[str] | None) -> pa.Table:
    schema = SCHEMAS[table]
    if columns is not None:
        schema = pa.schema(map(schema.field, columns))

    def read_file(name: str) -> list[pa.RecordBatch]:
        return list(_batches_of(folder, f"{table}/{name}", schema))

    with ThreadPoolExecutor() as pool:
        return pa.Table.from_batches(chain.from_iterable(pool.map(read_file, names)), schema)


def _batches_of(folder: Folder, path: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    try:
        file = folder.read_parquet(path)
        present = set(file.schema_arrow.names)
        stored = [name for name in schema.names if name in present]
        for batch in file.iter_batches(_BATCH_ROWS, columns=stored or ["source"]):
            yield from conform(pa.Table.from_batches([batch]), schema).to_batches()
    except (OSError, ValueError) as error:
        raise unreadable(folder, path, error) from None


def _read_partition(
    names: list[str], folder: Folder, table: str, columns: list[str] | None = None
) -> "pd.DataFrame":
    import pandas as pd

    # Otherwise a column's type would depend on whether a file happens to hold a null.
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return _read(folder, table, names, columns).to_pandas(types_mapper=nullable.get)


def open_results(
    out: Results | str | os.PathLike[str], *, allow_unfinished: bool = False
) -> Results:
    """Open the folder or URL that a run wrote, or that of earlier results as it is now.

    Parameters
    ----------
    out : path, URL or Results
    allow_unfinished : bool, default False
        Open a run that is still going, stopped early or has lost a file, rather than refuse it.
        Its `complete` is then false, its `windows` hold what is there so far, and its other tables
        are those of the last run that finished.

    Returns
    -------
    Results

    Examples
    --------
    >>> open_results("results").series  # doctest: +SKIP
    """
    folder = out.folder if isinstance(out, Results) else Folder.at(out)
    run_file = RunFile.read(folder)
    if run_file is None:
        raise FolderError(f"{folder} has no {RUN_FILE}, so no run has begun there")
    if not (run_file.complete or allow_unfinished):
        raise FolderError(
            f"the run in {folder} is unfinished; run the same command again to complete it, "
            "or pass allow_unfinished=True to read what is there"
        )
    if run_file.complete:
        try:
            check_tables(folder, run_file)
        except FolderError:
            if not allow_unfinished:
                raise
            run_file.complete = False
    return Results(folder, run_file)
