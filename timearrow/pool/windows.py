"""Scores loaded windows, and reduces them to sums for their series while they are at hand."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.columns.arrow import to_table
from timearrow.columns.schema import schema_of
from timearrow.columns.scores import Result
from timearrow.cut.survey import Windows
from timearrow.pool.sums import SERIES_SUMS, Sums, add_counts, add_evidence, windows_for_guard
from timearrow.settings.scoring import ScoreSettings
from timearrow.stats.batch import Batch
from timearrow.stats.scoring import score_groups

_SCHEMA = schema_of(Result)


def score_and_sum(
    windows: Windows, series: pa.ChunkedArray, settings: ScoreSettings
) -> tuple[pa.Table, Sums]:
    """A row of scores for each window, and a record of sums for each of the named series."""
    batch = Batch(windows.values, windows.offsets)
    owners = pc.index_in(windows.places["series"], series).to_numpy().astype(np.int64)
    examined = windows_for_guard(windows.placing, batch.lengths)
    tables, sums, rows = [], np.zeros(len(series), SERIES_SUMS), slice(0, 0)
    for columns, evidence in score_groups(batch, settings, windows.rates, examined):
        tables.append(to_table(columns, _SCHEMA))
        rows = slice(rows.stop, rows.stop + len(tables[-1]))
        if evidence:
            placing = windows.placing.take(rows)
            add_evidence(sums, owners[rows], placing, columns["length"], evidence)
    scores = pa.concat_tables(tables).combine_chunks()
    add_counts(sums, owners, scores)
    return scores, sums
