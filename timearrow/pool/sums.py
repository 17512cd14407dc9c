"""What a series or an input has shown so far, in a form that can be added in any order.

Time is cut into `BLOCKS` cells, and errors are taken between cells. A sample counts once however
many windows hold it, and all channels' samples of one moment land in one cell. So overlap and
correlated channels add no false evidence.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from timearrow.columns.schema import schema_of
from timearrow.columns.totals import LEVEL, Totals
from timearrow.cut.grids import Placing
from timearrow.kernels.arrays import Floats, Integers
from timearrow.stats.features import BLOCKS, FEATURES, GUARD_MEASURES, SCALES, WITNESS, Evidence
from timearrow.stats.irreversibility import FLIPS

Sums = NDArray[Any]
"""Records of `SERIES_SUMS` or `SOURCE_SUMS`."""

COUNTS = schema_of(Totals).names
# A cell holds each feature's sum, then the witness summed over scales, then its number of points.
CELL_WITNESS, CELL_POINTS = -2, -1
_CELL = len(SCALES) * len(FEATURES) + 2
# The guard holds a weighted sum of each measure, then the weight, the points and the windows.
_GUARD = ("guard", float, len(GUARD_MEASURES) + 3)
_COUNTS = ("counts", float, len(COUNTS))

SERIES_SUMS = np.dtype([_COUNTS, _GUARD, ("grids", float, (2, BLOCKS, _CELL))])
SOURCE_SUMS = np.dtype(
    [
        _COUNTS,
        _GUARD,
        ("series", float),
        ("tested_series", float),
        ("cells", float, (BLOCKS, 2)),
        ("flips", float, FLIPS),
        ("products", float, (2, BLOCKS)),
        ("least_bound", float),
    ]
)

# Sums of multiples of this are exact, so they do not depend on how the work was divided.
_QUANTUM = 2.0**-20
# The guard needs about this many points of a series, and never less than this share of them.
_GUARD_POINTS, _GUARD_STRIDE = 4_000, 8


def quantised(values: Floats) -> Floats:
    return np.rint(values / _QUANTUM) * _QUANTUM


def add_to(total: Sums, more: Sums) -> None:
    """Add one record to another, each held in an array of length 1."""
    for name in total.dtype.names or ():
        combine = np.minimum if name == "least_bound" else np.add
        total[name] = combine(total[name], more[name])


def no_source_sums() -> Sums:
    sums = np.zeros(1, SOURCE_SUMS)
    sums["least_bound"] = 1.0
    return sums


def windows_for_guard(placing: Placing, lengths: Integers) -> NDArray[np.bool_]:
    """Evenly spread windows, counted from both ends of a stretch so that reversal keeps them."""
    series_points = np.rint(lengths / np.maximum(placing.widths[0], 1e-18))
    every = np.clip(series_points // _GUARD_POINTS, 1, _GUARD_STRIDE)
    return np.asarray(placing.from_edge % every == 0)


def add_counts(sums: Sums, owners: Integers, windows: pa.Table) -> None:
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


def add_evidence(
    sums: Sums, owners: Integers, placing: Placing, lengths: Integers, evidence: Evidence
) -> None:
    """Add a group of windows to their series. The arrays have an entry for each of the group."""
    rows, orientations, (features, spreads), guard = evidence
    owners, lengths, placing = owners[rows], lengths[rows], placing.take(rows)
    terms = np.empty((len(rows), BLOCKS, _CELL))
    terms[..., :CELL_WITNESS] = features.reshape(len(rows), -1, BLOCKS).mT
    witness, weights = features[:, :, WITNESS], spreads[:, :, WITNESS]
    terms[..., CELL_WITNESS] = np.einsum("wsb,ws->wb", witness, weights)
    terms[..., :CELL_POINTS] *= orientations[:, None, None]
    terms[..., CELL_POINTS] = lengths[:, None] / BLOCKS
    # Each canonical block's distance from the window's centre, in blocks of real time.
    shifts = np.where(orientations < 0, -1, 1)[:, None] * (np.arange(BLOCKS) - BLOCKS // 2)
    back, ahead = BLOCKS * placing.reach[..., None]
    terms *= np.maximum(np.minimum(ahead - shifts, 0.5) + np.minimum(back + shifts, 0.5), 0)[
        ..., None
    ]

    cells = _cells(placing, shifts)
    first, count = owners[0], owners[-1] - owners[0] + 1
    targets = ((owners - first)[:, None] * 2 + np.arange(2)[:, None, None]) * BLOCKS + cells
    blocks = np.tile(np.arange(cells[0].size), 2)
    gather = csr_array(
        (np.ones(len(blocks)), (targets.ravel(), blocks)), (count * 2 * BLOCKS, cells[0].size)
    )
    added = gather @ quantised(terms.reshape(-1, _CELL))
    sums["grids"][first : first + count] += added.reshape(count, 2, BLOCKS, _CELL)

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
