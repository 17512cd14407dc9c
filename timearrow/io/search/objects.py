"""Objects that are handed over in Python: what kind each is, and a hash of its content."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from timearrow.core.errors import InputError
from timearrow.io.staging.stored_array import BLOCK_VALUES

# A library that was never imported cannot have made the object, so none is imported to ask.
_KINDS = [
    ("numpy", "ndarray", "array"),
    ("pandas", "DataFrame", "pandas"),
    ("pandas", "Series", "pandas"),
    ("dask.dataframe", "DataFrame", "dask"),
    ("dask.dataframe", "Series", "dask"),
    ("polars", "DataFrame", "arrow"),
    ("pyarrow", "Table", "arrow"),
    ("pyarrow", "RecordBatch", "arrow"),
    ("xarray", "DataArray", "xarray"),
    ("xarray", "Dataset", "xarray"),
    ("xarray", "DataTree", "xarray"),
    ("mne", "BaseEpochs", "mne"),
    ("mne.io", "BaseRaw", "mne"),
    *(
        ("mne", f"{space}{vector}SourceEstimate", "mne")
        for space in ("", "Vol", "Mixed")
        for vector in ("", "Vector")
    ),
]


def kind_of(data: object) -> str:
    for module, name, kind in _KINDS:
        if module in sys.modules and isinstance(data, getattr(sys.modules[module], name)):
            return kind
    raise InputError(
        f"cannot read an object of type {type(data).__name__}; give a path, a NumPy array, "
        "a pandas, Dask or Polars frame, an Arrow table, an xarray object, or MNE's Raw, Epochs "
        "or SourceEstimate"
    )


def content_hash(data: Any) -> str:
    from dask.tokenize import tokenize

    parts: Iterable[object]
    match kind_of(data):
        case "mne":
            from timearrow.io.recordings.mne_objects import hash_of

            return hash_of(data)
        case "xarray":
            parts = _xarray_parts(data)
        case "array" if np.ma.isMaskedArray(data):  # Dask cannot hash one until it loads its arrays
            parts = [data.data, np.ma.getmaskarray(data)]
        case "arrow":
            parts = [pa.table(data)]
        case _:
            parts = [data]
    digest = hashlib.sha256()
    for part in parts:
        digest.update(tokenize(part).encode())
    return digest.hexdigest()[:32]


def _xarray_parts(data: Any) -> Iterator[object]:
    """All that an xarray object holds, without ever loading a whole variable from its file."""
    if hasattr(data, "variable"):
        yield data.name
        data = data.to_dataset(name="<values>")
    for node in getattr(data, "subtree", [data]):
        for name, variable in node.variables.items():
            yield getattr(node, "path", ""), name, variable.dims, variable.attrs
            if variable.chunks or not variable.ndim or not variable.size:
                yield variable.data  # Dask names an array by its inputs
                continue
            step = max(BLOCK_VALUES * len(variable) // variable.size, 1)
            yield from (variable[i : i + step].values for i in range(0, len(variable), step))
