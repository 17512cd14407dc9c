"""Scores as an Arrow table, under the one schema that `Result` declares."""

import pyarrow as pa

from timearrow.columns.schema import schema_of
from timearrow.columns.scores import Result
from timearrow.kernels.arrays import Floats, Integers
from timearrow.settings.scoring import ScoreSettings
from timearrow.stats.batch import Batch
from timearrow.stats.scoring import Columns, score_windows

_SCHEMA = schema_of(Result)


def score_table(values: Floats, offsets: Integers, settings: ScoreSettings) -> pa.Table:
    """A row for each window, where window i is `values[offsets[i] : offsets[i + 1]]`."""
    groups = score_windows(Batch(values, offsets), settings)
    return pa.Table.from_batches(map(_to_arrow, groups), _SCHEMA).combine_chunks()


def _to_arrow(columns: Columns) -> pa.RecordBatch:
    arrays = [
        pa.array(columns[field.name], field.type, from_pandas=True)
        if field.name in columns
        else pa.nulls(len(columns["status"]), field.type)
        for field in _SCHEMA
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=_SCHEMA)
