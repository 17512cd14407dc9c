"""Reading an output folder."""

import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from timearrow.analyses.answer import answer
from timearrow.analyses.tables import SCHEMAS
from timearrow.core.arrow import conform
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
from timearrow.store.folder import WHOLE_TABLE, Folder, FolderError
from timearrow.store.parts import part_names
from timearrow.store.run_file import RunFile

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd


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
        return self.run_file.settings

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

    def read(self, table: str, columns: list[str] | None = None) -> pa.Table:
        """One table in Arrow, or only some of its columns."""
        return _read(self.folder, table, self._names(table), columns)

    def parts(self, table: str, columns: list[str] | None = None) -> Iterator[pa.Table]:
        """The same, one file at a time."""
        return (_read(self.folder, table, [name], columns) for name in self._names(table))

    def to_dask(self, table: str = WINDOWS) -> "dd.DataFrame":
        """One table as a lazy Dask frame, with a partition for each file."""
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
        rows = [
            (".sources", f"{counts['sources']:,}", f"{counts['failed_sources']:,} failed"),
            (".series", f"{counts['series']:,}", f"{counts['irreversible_series']:,} irreversible"),
            (
                ".windows",
                f"{counts['windows']:,}",
                f"{counts['forward']:,} forward, {counts['backward']:,} backward, "
                f"{undecided:,} undecided, {counts['windows'] - counts['scored']:,} not scored",
            ),
        ]
        return [f"Results in {self.folder}", *filter(None, answer(self))], rows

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
        try:
            file = folder.read_parquet(f"{table}/{name}")
            stored = [name for name in schema.names if name in file.schema_arrow.names]
            return conform(file.read(stored or ["source"]), schema).to_batches()
        except (OSError, ValueError) as error:
            raise FolderError(f"cannot read {folder}/{table}/{name}: {error}") from None

    with ThreadPoolExecutor() as pool:
        return pa.Table.from_batches(chain.from_iterable(pool.map(read_file, names)), schema)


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

    A run that is still going, or that stopped early, is refused unless `allow_unfinished` is set.
    Its `windows` then hold what is done so far, and `series` and `sources` are those of the last
    run that finished.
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
    return Results(folder, run_file)
