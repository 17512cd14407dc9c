"""Adds the blocks of windows into the cells of their series' grids. pool/sums.py explains those."""

import numpy as np
from numba import types

from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.compiler import VALUES, entry, reads

_ANY_STRIDES = types.Array(types.float64, 4, "A")


@entry(
    reads(types.float64, 3),
    reads(types.float64, 3),
    VALUES,
    reads(types.float64, 2),
    reads(types.int64, 3),
    reads(types.int64),
    types.float64,
    _ANY_STRIDES,
)
def add_to_cells(
    features: Floats,
    extras: Floats,
    signs: Floats,
    shares: Floats,
    cells: Integers,
    owners: Integers,
    quantum: float,
    grids: Floats,
) -> None:
    """Add each block's share to `grids[owner, grid, cell]`, rounded to multiples of `quantum`.

    A block holds its `features` times the window's sign, then its `extras`. Both are indexed
    [window, term, block], `shares` [window, block] and `cells` [grid, window, block].
    """
    count = features.shape[1]
    terms = np.empty(count + extras.shape[1])
    for window in range(len(owners)):
        for block in range(shares.shape[1]):
            for k in range(count):
                terms[k] = signs[window] * features[window, k, block]
            for k in range(extras.shape[1]):
                terms[count + k] = extras[window, k, block]
            share = shares[window, block] / quantum
            for k in range(len(terms)):
                terms[k] = np.rint(share * terms[k]) * quantum
            for grid in range(len(cells)):
                cell = grids[owners[window], grid, cells[grid, window, block]]
                for k in range(len(terms)):
                    cell[k] += terms[k]
