"""The columns of each table of an output folder, gathered from the analyses."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import pyarrow as pa

from timearrow.analyses.registry import ANALYSES
from timearrow.analyses.result import Result
from timearrow.core.arrays import Columns
from timearrow.core.arrow import schema_of, to_table
from timearrow.core.folder_names import CONDITIONS, SERIES, SOURCES, WINDOWS
from timearrow.core.places import Place, SeriesCondition, SeriesMetadata, SourceMetadata


@dataclass(frozen=True)
class WindowCounts:
    """Over the windows of a series, a condition or an input."""

    windows: Annotated[int, "Rows in `windows`."]
    scored: Annotated[int, "Windows whose status is `ok`."]


COUNTS = (WindowCounts, *(record for analysis in ANALYSES for record in analysis.count_columns))
POOLED = (*COUNTS, *(record for analysis in ANALYSES for record in analysis.pooled_columns))


def _records() -> dict[str, tuple[type, ...]]:
    records: dict[str, tuple[type, ...]] = {
        WINDOWS: (Place, Result),
        SERIES: (SeriesMetadata, *POOLED),
        SOURCES: (SourceMetadata, *POOLED),
        CONDITIONS: (SeriesCondition, *POOLED),
    }
    for analysis in ANALYSES:
        for table, more in analysis.table_columns.items():
            records[table] = (*records.get(table, ()), *more)
    return records


RECORDS = _records()
SCHEMAS = {table: schema_of(*records) for table, records in RECORDS.items()}


def scores_table(batches: Iterable[Columns]) -> pa.Table:
    """A row for each window of the batches, with the fields of `Result`."""
    tables = (to_table(columns, schema_of(Result)) for columns in batches)
    return pa.concat_tables(tables).combine_chunks()
