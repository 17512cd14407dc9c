"""What a series or an input has shown so far, in a form that can be added in any order.

Time is cut into `BLOCKS` cells, and errors are taken between cells. A sample counts once however
many windows hold it, and all channels' samples of one moment land in one cell. So overlap and
correlated channels add no false evidence.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from timearrow.columns.schema import schema_of
from timearrow.columns.totals import Totals
from timearrow.kernels.arrays import Floats
from timearrow.stats.features import BLOCKS, FEATURES, GUARD_MEASURES, SCALES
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
QUANTUM = 2.0**-20


def quantised(values: Floats) -> Floats:
    return np.rint(values / QUANTUM) * QUANTUM


def add_to(total: Sums, more: Sums) -> None:
    """Add one record to another, each held in an array of length 1."""
    for name in total.dtype.names or ():
        combine = np.minimum if name == "least_bound" else np.add
        total[name] = combine(total[name], more[name])


def no_source_sums() -> Sums:
    sums = np.zeros(1, SOURCE_SUMS)
    sums["least_bound"] = 1.0
    return sums
