"""Reads what a plot needs, from a run's results or from a DataFrame, as NumPy columns."""

from collections.abc import Container, Iterator, Sequence
from fnmatch import fnmatchcase
from posixpath import basename
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from timearrow.analyses.schemas import SCHEMAS
from timearrow.core.arrays import Columns, Integers
from timearrow.core.errors import InputError
from timearrow.core.folder_names import SOURCES
from timearrow.core.wording import listing, short_names
from timearrow.store.results import Results

Data: TypeAlias = Results | pd.DataFrame


def batches(
    data: Data, table: str, names: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Columns]:
    """Some columns of a folder's table in consecutive batches, or of a DataFrame at once."""
    if not isinstance(data, Results):
        yield select(data, names, optional)
        return
    _require(names, SCHEMAS[table].names)
    wanted = dict.fromkeys([*names, *(name for name in optional if name in SCHEMAS[table].names)])
    yield from map(from_arrow, data.batches(table, list(wanted)))


def read_rows(
    data: Data,
    table: str,
    names: Sequence[str],
    optional: Sequence[str] = (),
    *,
    source: str | None,
) -> Columns:
    """The same columns, whole. With a `source`, only that input's rows."""
    if source is None:
        return concatenate(list(batches(data, table, names, optional)))
    parts = batches(data, table, ["source", *names], optional)
    return concatenate([take(rows, rows["source"] == source) for rows in parts])


def select(table: pd.DataFrame, names: Sequence[str], optional: Sequence[str] = ()) -> Columns:
    """Numbers become floats, and other values objects, with None for a null."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"expected a table of results, but got {type(table).__name__}")
    _require(names, list(table.columns))
    return {name: _from_pandas(table[name]) for name in (*names, *optional) if name in table}


def _from_pandas(column: pd.Series) -> NDArray[Any]:
    if pd.api.types.is_datetime64_any_dtype(column):
        return column.to_numpy("datetime64[us]")
    if pd.api.types.is_numeric_dtype(column) and column.name not in _TEXTS:
        return column.to_numpy(float, na_value=np.nan)
    values = column.to_numpy(object, copy=True)
    values[column.isna().to_numpy()] = None
    return values


# These hold names even where the names are numbers, as in the result of `multichannel`.
_TEXTS = {"source", "series", "condition", "group", "leader", "follower", "name"}


def from_arrow(table: pa.Table) -> Columns:
    def convert(column: pa.ChunkedArray) -> NDArray[Any]:
        if column.type != pa.string():
            return column.to_numpy()
        # Rows then share their strings, which saves most of the time and memory.
        coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        return np.array(coded.dictionary.to_pylist(), object)[coded.indices.to_numpy()]

    return {name: convert(table[name]) for name in table.column_names}


def take(rows: Columns, which: Any) -> Columns:
    return {name: values[which] for name, values in rows.items()}


def concatenate(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def numbered(values: NDArray[Any]) -> tuple[Integers, list[Any]]:
    """Each value's place among the distinct ones, and those, in order of appearance."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return codes, [None if value != value else value for value in distinct.tolist()]


def split(rows: Columns, name: str, only: Container[Any] | None = None) -> dict[Any, Columns]:
    """The rows that have each value of a column, or `only` some, in order of appearance."""
    codes, values = numbered(rows[name])
    parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return {
        value: take(rows, part) if len(values) > 1 else rows
        for value, part in zip(values, parts, strict=False)
        if only is None or value in only
    }


def require_numbers(rows: Columns, name: str) -> None:
    """A column that is all null passes, since its analysis may have been left out."""
    if rows[name].dtype.kind not in "biuf":
        if not all(value is None or isinstance(value, bool) for value in rows[name]):
            raise InputError(f"cannot plot {name!r}, which does not hold numbers")
        rows[name] = rows[name].astype(float)


def choose_source(data: Data, pattern: str | None) -> str | None:
    """The one input whose path ends in `pattern`, or matches it as a glob.

    None for a DataFrame that has no column `source`, if none is asked for.
    """
    if pattern is None and isinstance(data, pd.DataFrame) and "source" not in data:
        return None
    sources = numbered(read_rows(data, SOURCES, ["source"], source=None)["source"])[1]
    found = [name for name in sources if pattern is None or f"/{name}".endswith(f"/{pattern}")]
    found = found or [name for name in sources if fnmatchcase(basename(name), str(pattern))]
    found = found or [name for name in sources if fnmatchcase(name, str(pattern))]
    if len(found) != 1:
        names = listing(list(short_names(found or sources).values())) or "none"
        raise InputError(f"source= must name one input, but {len(found):,} match. Among: {names}")
    return str(found[0])


def choose_rows(rows: Columns, name: str, value: object, *, only_one: bool = True) -> Columns:
    """The rows that have this value in a column. Without a value, there may be only one."""
    parts: dict[Any, Columns] = split(rows, name) if name in rows else {None: rows}
    if value is None and (len(parts) <= 1 or not only_one):
        return rows
    if value not in parts:
        known = listing([each for each in parts if each is not None]) or "none"
        raise InputError(f"{name}= must be one of {known}, but got {value!r}")
    return parts[value]


def _require(names: Sequence[str], present: Sequence[str]) -> None:
    if missing := [name for name in names if name not in present]:
        raise InputError(f"the table has no column {listing(missing)}")
