"""Turns what a caller passed into float64, or says why it cannot be."""

import numpy as np
from numpy.typing import ArrayLike

from timearrow.errors import InputError
from timearrow.kernels.arrays import Floats


def as_floats(data: ArrayLike, name: str) -> Floats:
    """Masked and null entries become NaN."""
    try:
        array = np.asanyarray(data)
        if array.dtype.kind == "O":
            from pandas import isna

            array = np.where(isna(array), np.nan, array)
        elif array.dtype.kind not in "biuf":
            raise TypeError(f"got {array.dtype}")
        return np.asarray(np.ma.filled(array.astype(float, copy=False), np.nan), order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a regular array of real numbers: {error}") from None
