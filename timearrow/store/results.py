"""Reading an output folder."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from timearrow.columns.tables import SERIES_SCHEMA, SOURCES_SCHEMA, WINDOWS_SCHEMA
from timearrow.folder_names import RUN_FILE, SERIES, SOURCES, WINDOWS
from timearrow.store.folder import WHOLE_TABLE, Folder, FolderError
from timearrow.store.parts import part_names
from timearrow.store.run_file import RunFile

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

_SCHEMAS = {WINDOWS: WINDOWS_SCHEMA, SERIES: SERIES_SCHEMA, SOURCES: SOURCES_SCHEMA}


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

    @property
    def complete(self) -> bool:
        return self.run_file.complete

    @property
    def settings(self) -> dict[str, Any]:
        return self.run_file.settings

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
        from timearrow.display import results_text

        return results_text(self)

    def _repr_html_(self) -> str:
        from timearrow.display import results_html

        return results_html(self)

    def _names(self, table: str) -> list[str]:
        names = part_names(self.folder, table)
        if self.folder.exists(f"{table}/{WHOLE_TABLE}"):
            names.append(WHOLE_TABLE)
        if self.complete and not names:
            raise FolderError(f"{self.folder} has lost its {table}; run the same command again")
        return names


def _read(folder: Folder, table: str, names: list[str], columns: list[str] | None) -> pa.Table:
    schema = _SCHEMAS[table]
    if columns is not None:
        schema = pa.schema(map(schema.field, columns))

    def read_file(name: str) -> list[pa.RecordBatch]:
        try:
            file = folder.read_parquet(f"{table}/{name}")
            return file.read(columns).cast(schema).to_batches()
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
