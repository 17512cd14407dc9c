"""Windows, steps, scales and lags may each be given in samples or as a duration."""

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.settings import seconds_in

# Longer than any series, and still exact as a float.
_MOST_SAMPLES = 10**15


def samples_in(extent: int | str, rates: Floats, what: str) -> Integers:
    """The nearest whole number of samples at each rate, which may be 0. `what` names the extent."""
    if isinstance(extent, int):
        return np.full(len(rates), min(extent, _MOST_SAMPLES))
    if np.isnan(rates).any():
        raise InputError(
            f"a {what} of {extent} needs a sampling rate, which this input does not give; "
            "set --rate, or count in samples"
        )
    return np.minimum(np.rint(seconds_in(extent) * rates), _MOST_SAMPLES).astype(np.int64)
