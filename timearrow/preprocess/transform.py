"""`--transform`: logarithms and differences, taken as samples are loaded."""

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.spans import offsets_of


def extra_points(transform: str) -> int:
    """A window of differences needs one more sample than it has points."""
    return int(transform.endswith("diff"))


def transformed(values: Floats, lengths: Integers, transform: str) -> Floats:
    """Runs of samples of these lengths, laid end to end. Each loses its `extra_points`."""
    if transform.startswith("log"):
        values = np.log(np.where(values > 0, values, np.nan))
    if extra_points(transform):
        with np.errstate(over="ignore"):
            values = np.delete(np.diff(values), offsets_of(lengths)[1:-1] - 1)
    return values
