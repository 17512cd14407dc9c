"""Adds the blocks of windows into the time blocks of their series. See analyses/time_blocks.py."""

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import VALUES, entry, reads, writes


@entry(
    reads(types.float64, 3),
    reads(types.float64, 2),
    VALUES,
    reads(types.float64, 2),
    reads(types.int64, 3),
    reads(types.int64),
    types.float64,
    writes(types.float64, 4),
)
def add_to_time_blocks(
    odd: Floats,
    even: Floats,
    signs: Floats,
    shares: Floats,
    targets: Integers,
    owners: Integers,
    quantum: float,
    sums: Floats,
) -> None:
    """Add each block's share to `sums[owner, axis, target]`, rounded to multiples of `quantum`.

    A block holds `odd[window, :, block]` times the window's sign, then `even[window]`. `shares` is
    indexed [window, block] and `targets` [time axis, window, block].
    """
    count = odd.shape[1]
    terms = np.empty(count + even.shape[1])
    for window in range(len(owners)):
        for block in range(shares.shape[1]):
            for k in range(count):
                terms[k] = signs[window] * odd[window, k, block]
            for k in range(even.shape[1]):
                terms[count + k] = even[window, k]
            share = shares[window, block] / quantum
            for k in range(len(terms)):
                terms[k] = np.rint(share * terms[k]) * quantum
            for axis in range(len(targets)):
                target = sums[owners[window], axis, targets[axis, window, block]]
                for k in range(len(terms)):
                    target[k] += terms[k]
