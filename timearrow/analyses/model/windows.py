"""From what a caller passes to batches of windows, and from those to plain matrices."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from timearrow.core.arrays import Floats, as_floats
from timearrow.core.batch import Batch
from timearrow.core.errors import InputError
from timearrow.core.limits import MAX_WINDOW_POINTS


def as_batch(windows: ArrayLike) -> Batch:
    """The rows of a 2-D array, or a list of series of any lengths."""
    if isinstance(windows, list | tuple):
        rows = [as_floats(row, "each window") for row in windows]
        if not rows or any(row.ndim != 1 for row in rows):
            raise InputError("give a list of windows, each a vector. For one window x, pass [x]")
        batch = Batch(np.concatenate(rows), np.cumsum([0, *map(len, rows)]))
    else:
        values = as_floats(windows, "the windows")
        if values.ndim != 2:
            raise InputError(
                f"give a window a row, not shape {values.shape}. For one window x, pass [x]"
            )
        batch = Batch(values.ravel(), np.arange(len(values) + 1) * values.shape[1])
    if (longest := batch.lengths.max(initial=0)) > MAX_WINDOW_POINTS:
        raise InputError(f"a window has {longest:,} points; the limit is {MAX_WINDOW_POINTS:,}")
    return batch


def map_by_length(describe: Callable[[Floats], Floats], windows: Batch) -> Floats:
    """A row for each window, from a function of a matrix whose rows are equally long windows."""
    lengths = windows.lengths
    rows = [
        describe(windows.select(lengths == length).values.reshape(-1, length))
        for length in np.unique(lengths)
    ]
    return np.concatenate(rows)[np.argsort(np.argsort(lengths, kind="stable"))]
