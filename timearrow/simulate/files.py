"""Writes simulated series in forms that `run` reads back the right way round."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from timearrow.core.arrays import Floats
from timearrow.core.errors import SettingsError
from timearrow.core.locations import MARK, check_replaceable, write_file
from timearrow.simulate import simulate

# An NPY header holds no comments, but it may be padded to any multiple of 64 bytes. NumPy pads an
# array of numbers to 128, so this length marks a simulation.
_NPY_HEADER = 448 - 10
_NPY_START = b"\x93NUMPY\x01\x00" + _NPY_HEADER.to_bytes(2, "little")


def as_table(series: Floats, name: str = "series") -> pd.DataFrame:
    """A series a column, beside the index `t`."""
    return pd.DataFrame(series.T).add_prefix(f"{name}_").rename_axis("t")


def _as_npy(series: Floats) -> bytes:
    fields = repr(np.lib.format.header_data_from_array_1_0(series)).ljust(_NPY_HEADER - 1)
    return _NPY_START + f"{fields}\n".encode() + series.data


def _as_parquet(series: Floats) -> bytes:
    table = as_table(series).reset_index()
    table.attrs["origin"] = MARK
    return table.to_parquet()


# How each format is written, and how its file begins if it has no room for `MARK`.
_FORMATS: dict[str, tuple[Callable[[Floats], bytes], bytes | None]] = {
    ".npy": (_as_npy, _NPY_START),
    ".csv": (lambda series: as_table(series).to_csv().encode(), b"t,series_0"),
    ".parquet": (_as_parquet, None),
}


def write_simulation(path: Path, options: Mapping[str, Any]) -> tuple[int, ...]:
    """Returns the number of series and their length."""
    if path.suffix not in _FORMATS:
        raise SettingsError(
            f"out: the name must end in {', '.join(_FORMATS)}, but is {path.name!r}"
        )
    encode, begins = _FORMATS[path.suffix]
    check_replaceable(path, begins)
    series = np.ascontiguousarray(simulate(**options))
    write_file(path, encode(series), begins)
    return series.shape
