"""Names for the arrays that packages pass around, and how a caller's data becomes one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from timearrow.core.errors import InputError

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
# One row of a structured array. Numba passes it by reference and reads its fields by name.
Record = np.record
Columns = dict[str, NDArray[Any]]
"""Columns of a table, by name. A null is NaN or None, or its column is absent."""


def as_floats(data: ArrayLike, name: str) -> Floats:
    """The data as float64, with NaN for masked and null entries."""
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
