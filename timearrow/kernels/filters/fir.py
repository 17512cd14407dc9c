"""A finite impulse response for each row. NumPy's `correlate` calls BLAS for every value."""

from numba import types

from timearrow.core.arrays import Floats
from timearrow.kernels.compiler import entry, kernel, reads, writes

# So many values stay in the processor's first cache while all the taps pass over them.
_BLOCK = 1024


@entry(reads(types.float64, 2), reads(types.float64, 2), writes(types.float64, 2))
def correlate_rows(values: Floats, taps: Floats, totals: Floats) -> None:
    """Add `taps[row] @ values[row, t : t + len(taps[row])]` to each `totals[row, t]`."""
    for row in range(len(values)):
        for first in range(0, totals.shape[1], _BLOCK):
            _add_taps(values[row, first:], taps[row], totals[row, first : first + _BLOCK])


@kernel
def _add_taps(values: Floats, taps: Floats, totals: Floats) -> None:
    # Four taps in one pass, since storing a total costs more than a product.
    singles = len(taps) % 4
    for k in range(singles):
        tap, later = taps[k], values[k:]
        for t in range(len(totals)):
            totals[t] += tap * later[t]
    for k in range(singles, len(taps), 4):
        a, b, c, d, later = taps[k], taps[k + 1], taps[k + 2], taps[k + 3], values[k:]
        for t in range(len(totals)):
            totals[t] += a * later[t] + b * later[t + 1] + c * later[t + 2] + d * later[t + 3]
