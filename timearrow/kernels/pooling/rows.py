"""Adds up the rows of sums that have one owner."""

from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import entry, reads, writes


@entry(reads(types.float64, 2), reads(types.int64), types.boolean, writes(types.float64, 2))
def add_rows(rows: Floats, owners: Integers, is_maximum: bool, totals: Floats) -> None:
    """As `np.add.at` or `np.maximum.at`, which take ten times as long for wide rows."""
    for row in range(len(rows)):
        terms, total = rows[row], totals[owners[row]]
        for k in range(len(terms)):
            total[k] = max(total[k], terms[k]) if is_maximum else total[k] + terms[k]
