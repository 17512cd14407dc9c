"""Reads what a plot needs from a run's results or from a DataFrame."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from posixpath import basename
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from timearrow.analyses.tables import SCHEMAS
from timearrow.core.errors import InputError
from timearrow.core.folder_names import SERIES, SOURCES, WINDOWS
from timearrow.core.wording import listing
from timearrow.store.folder import WHOLE_TABLE
from timearrow.store.results import Results

Data: TypeAlias = Results | pd.DataFrame

# Enough to hide pandas' overhead, and a few tens of megabytes.
_BATCH_ROWS = 65_536


def window_batches(data: Data, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Some columns of `windows`, in consecutive batches."""
    columns = list(dict.fromkeys(columns))
    if not isinstance(data, Results):
        yield select(data, columns)
        return
    _require(columns, SCHEMAS[WINDOWS].names)
    waiting, rows = [], 0
    for part in data.parts(WINDOWS, columns):
        waiting.append(part)
        rows += len(part)
        if rows >= _BATCH_ROWS:
            yield pa.concat_tables(waiting).to_pandas()
            waiting, rows = [], 0
    if waiting:
        yield pa.concat_tables(waiting).to_pandas()


def series_batches(results: Results, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
    """The same for `series`, which is one file however long it is."""
    file = results.folder.read_parquet(f"{SERIES}/{WHOLE_TABLE}")
    return (batch.to_pandas() for batch in file.iter_batches(_BATCH_ROWS, columns=list(columns)))


def select(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"expected a table of results, but got {type(table).__name__}")
    _require(columns, list(table.columns))
    return table[list(dict.fromkeys(columns))]


def require_numbers(table: pd.DataFrame, column: str) -> None:
    if not pd.api.types.is_numeric_dtype(table[column]):
        raise InputError(f"cannot plot {column!r}, which does not hold numbers")


def choose_source(data: Data, pattern: str | None) -> str:
    """The one input whose path or file name is `pattern`, or matches it as a glob."""
    table = data.read(SOURCES, ["source"]).to_pandas() if isinstance(data, Results) else data
    sources: list[str] = select(table, ["source"])["source"].unique().tolist()
    found = [name for name in sources if pattern in (None, name, basename(name))]
    found = found or [name for name in sources if fnmatchcase(basename(name), str(pattern))]
    if len(found) != 1:
        names = listing([basename(name) for name in found or sources]) or "none"
        raise InputError(f"source= must name one input, but {len(found):,} match. Among: {names}")
    return found[0]


def _require(columns: Sequence[str], present: Sequence[str]) -> None:
    if missing := [name for name in columns if name not in present]:
        raise InputError(f"the table has no column {listing(missing)}")
