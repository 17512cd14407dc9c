"""Scores loaded windows, and reduces them to sums for their series while they are at hand."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.columns.arrow import to_table
from timearrow.columns.schema import schema_of
from timearrow.columns.scores import Result
from timearrow.columns.tables import WINDOWS_SCHEMA
from timearrow.columns.totals import LEVEL
from timearrow.cut.grids import Placing
from timearrow.cut.survey import Windows
from timearrow.kernels.arrays import Integers
from timearrow.kernels.cells import add_to_cells
from timearrow.pool.sums import (
    CELL_POINTS,
    CELL_WITNESS,
    COUNTS,
    QUANTUM,
    SERIES_SUMS,
    Sums,
    quantised,
)
from timearrow.settings.scoring import ScoreSettings
from timearrow.stats.batch import Batch, Flags
from timearrow.stats.features import BLOCKS, WITNESS, Evidence
from timearrow.stats.scoring import score_groups

_SCHEMA = schema_of(Result)
# The guard needs about this many points of a series, and never less than this share of them.
_GUARD_POINTS, _GUARD_STRIDE = 4_000, 8


def score_and_sum(
    loaded: Sequence[Windows], series: Sequence[pa.Table], settings: ScoreSettings
) -> list[tuple[pa.Table, Sums]]:
    """For each input's windows, their rows of `windows`, and the sums of each of its `series`."""
    series_edges = np.cumsum([0, *map(len, series)])
    owners = np.concatenate(
        [
            first + pc.index_in(windows.places["series"], table["series"]).to_numpy()
            for windows, table, first in zip(loaded, series, series_edges[:-1], strict=True)
        ],
        dtype=np.int64,
    )
    joined, sums = Windows.join(loaded), np.zeros(series_edges[-1], SERIES_SUMS)
    batch = Batch(joined.values, joined.offsets)
    examined = _windows_for_guard(joined.placing, batch.lengths)
    tables, rows = [], slice(0, 0)
    for columns, evidence in score_groups(batch, settings, joined.rates, examined):
        tables.append(to_table(columns, _SCHEMA))
        rows = slice(rows.stop, rows.stop + len(tables[-1]))
        if evidence:
            placing = joined.placing.take(rows)
            _add_evidence(sums, owners[rows], placing, columns["length"], evidence)
    scores = pa.concat_tables(tables).combine_chunks()
    _add_counts(sums, owners, scores)
    table = pa.table([*joined.places.columns, *scores.columns], schema=WINDOWS_SCHEMA)
    edges = np.searchsorted(owners, series_edges)
    return [
        (table[slice(*windows)], sums[slice(*own)])
        for windows, own in zip(pairwise(edges), pairwise(series_edges), strict=True)
    ]


def _windows_for_guard(placing: Placing, lengths: Integers) -> Flags:
    """Evenly spread windows, counted from both ends of a stretch so that reversal keeps them."""
    series_points = np.rint(lengths / np.maximum(placing.widths[0], 1e-18))
    every = np.clip(series_points // _GUARD_POINTS, 1, _GUARD_STRIDE)
    return np.asarray(placing.from_edge % every == 0)


def _add_counts(sums: Sums, owners: Integers, windows: pa.Table) -> None:
    """Count windows into the series that own them."""
    flags = {
        "windows": pc.is_valid(windows["status"]),
        "scored": pc.equal(windows["status"], "ok"),
        "irreversible": pc.less_equal(windows["p_irreversible"], LEVEL),
        "forward": pc.equal(windows["direction"], "forward"),
        "backward": pc.equal(windows["direction"], "backward"),
    }
    for index, name in enumerate(COUNTS):
        holds = pc.fill_null(flags[name] if name in flags else windows[name], False)
        sums["counts"][:, index] += np.bincount(owners, holds.to_numpy(), len(sums))


def _add_evidence(
    sums: Sums, owners: Integers, placing: Placing, lengths: Integers, evidence: Evidence
) -> None:
    """Add a group of windows to their series. The arrays have an entry for each of the group."""
    rows, orientations, (features, spreads), guard = evidence
    owners, lengths, placing = owners[rows], lengths[rows], placing.take(rows)
    signs, weights = orientations.astype(float), spreads[:, :, WITNESS]
    extras = np.empty((len(rows), 2, BLOCKS))
    extras[:, CELL_WITNESS] = np.einsum("w,ws,wsb->wb", signs, weights, features[:, :, WITNESS])
    extras[:, CELL_POINTS] = lengths[:, None] / BLOCKS
    # Each canonical block's distance from the window's centre, in blocks of real time.
    shifts = np.where(orientations < 0, -1, 1)[:, None] * (np.arange(BLOCKS) - BLOCKS // 2)
    back, ahead = BLOCKS * placing.reach[..., None]
    shares = np.maximum(np.minimum(ahead - shifts, 0.5) + np.minimum(back + shifts, 0.5), 0)
    features = features.reshape(len(rows), -1, BLOCKS)
    cells = np.ascontiguousarray(_cells(placing, shifts))
    add_to_cells(features, extras, signs, shares, cells, owners, QUANTUM, sums["grids"])

    # A window speaks for the guard as loudly as it does for the score.
    weight = lengths * weights.sum(axis=1) * np.abs(orientations)
    measures = np.column_stack([guard * weight[:, None], weight, lengths, np.ones(len(rows))])
    examined = np.isfinite(measures).all(axis=1)
    np.add.at(sums["guard"], owners[examined], quantised(measures[examined]))


def _cells(placing: Placing, shifts: Integers) -> Integers:
    """[grid, window, block]: the cell in which the middle of each canonical block lies."""
    places = BLOCKS * placing.centres[..., None] + placing.widths[..., None] * shifts
    # Rounded twice, so that a place on an edge goes the same way as its mirror image. Series that
    # follow one another run past the shared grid's ends, and are wound around it.
    return np.asarray((np.rint(places.round(6)).astype(np.int64) + BLOCKS // 2) % BLOCKS)
