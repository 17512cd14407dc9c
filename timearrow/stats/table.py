"""Scores as an Arrow table, under the one schema that `Result` declares."""

import pyarrow as pa

from timearrow.columns.arrow import to_table
from timearrow.columns.schema import schema_of
from timearrow.columns.scores import Result
from timearrow.kernels.arrays import Floats, Integers
from timearrow.settings.scoring import ScoreSettings
from timearrow.stats.batch import Batch
from timearrow.stats.scoring import score_windows

_SCHEMA = schema_of(Result)


def score_table(values: Floats, offsets: Integers, settings: ScoreSettings) -> pa.Table:
    """A row for each window, where window i is `values[offsets[i] : offsets[i + 1]]`."""
    groups = score_windows(Batch(values, offsets), settings)
    return pa.concat_tables(to_table(columns, _SCHEMA) for columns in groups).combine_chunks()
