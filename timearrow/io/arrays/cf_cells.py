"""The cells of a gridded variable: their names, their coordinates and their values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xarray as xr

from timearrow.core.arrays import Integers
from timearrow.core.errors import InputError
from timearrow.io.arrays.axes import Array
from timearrow.io.arrays.cf_time import values_of
from timearrow.io.staging.stored_array import BLOCK_VALUES, MOST_STAGED_VALUES, StoredArray, stage

MAX_CELLS = 5_000_000
_POSITIONS = ("lat", "latitude", "lon", "longitude")


@dataclass(frozen=True)
class GriddedVariable:
    """A variable of a dataset, seen as a series for each index of its other dimensions."""

    dataset: xr.Dataset
    name: str
    time: str

    def __post_init__(self) -> None:
        if self.count > MAX_CELLS:
            raise InputError(
                f"{self.name!r} has {self.count:,} cells, and the limit is {MAX_CELLS:,}; "
                "select a region with xarray, and pass that"
            )

    @property
    def variable(self) -> xr.Variable:
        return self.dataset.variables[self.name]

    @property
    def sizes(self) -> dict[str, int]:
        return {str(name): size for name, size in self.variable.sizes.items() if name != self.time}

    @property
    def count(self) -> int:
        return math.prod(self.sizes.values())

    def names(self, prefix: str) -> pa.Array:
        """Such as tas/lat=10.5/lon=20. A dimension of length 1 tells no cells apart."""
        parts = [pa.array([prefix] * self.count)] if prefix else []
        for dimension in (name for name, size in self.sizes.items() if size > 1):
            parts.append(keys_of(self.dataset, dimension).take(self._indices((dimension,))))
        return pc.binary_join_element_wise(*parts, "/") if parts else pa.array(["0"])

    def labels(self) -> dict[str, pa.Array]:
        """The coordinates, and whatever else is stated once for each station."""
        labels, mapping = {}, self.variable.attrs.get("grid_mapping", "spatial_ref")
        for name, other in self.dataset.variables.items():
            describes = name in self.dataset.coords or other.ndim == 1 or name in _POSITIONS
            if describes and name != mapping and self.sizes.keys() >= set(other.dims):
                labels[str(name)] = texts_of(other).take(self._indices(tuple(map(str, other.dims))))
        return labels

    def _indices(self, dimensions: tuple[str, ...]) -> Integers:
        """For each cell, its index in a flattened array over some of the dimensions."""
        shape = [self.sizes[name] for name in dimensions]
        indices = xr.Variable(dimensions, np.arange(math.prod(shape)).reshape(shape))
        return np.ravel(indices.set_dims(self.sizes).values)

    def staged(self, order: Integers, staging: str) -> Iterator[StoredArray]:
        """Copy the values in time order, a band of the first dimension at a time."""
        variable, sizes = self.variable, self.sizes
        dtype = "<f4" if np.can_cast(variable.dtype, np.float32) else "<f8"
        first = next((name for name, size in sizes.items() if size > 1), None)
        valid = self._valid_range()
        if first is None:
            yield stage(self._blocks(variable, order, valid), 1, staging, dtype)
            return
        # A band is as wide as fits in memory over one chunk's length of time, so that a
        # compressed chunk is unpacked once whichever way the file is chunked.
        row = self.count // sizes[first]
        width = max(MOST_STAGED_VALUES // (row * self._chunk(self.time)), 1)
        if width > (chunk := self._chunk(first)):
            width -= width % chunk
        for start in range(0, sizes[first], width):
            band = variable.isel({first: slice(start, start + width)})
            yield stage(self._blocks(band, order, valid), band.sizes[first] * row, staging, dtype)

    def _chunk(self, dimension: str) -> int:
        """How many indices of a dimension are stored together."""
        variable = self.variable
        if variable.chunks:
            return max(variable.chunksizes[dimension])
        size = variable.sizes[dimension]
        whole = size if dimension == self.time == variable.dims[-1] else 1
        return int(min(variable.encoding.get("preferred_chunks", {}).get(dimension, whole), size))

    def _blocks(
        self, band: xr.Variable, order: Integers, valid: tuple[float, float] | None
    ) -> Iterator[Array]:
        channels, chunk = band.size // band.sizes[self.time], self._chunk(self.time)
        step = max(BLOCK_VALUES // (channels * chunk), 1) * chunk
        step = min(step, max(MOST_STAGED_VALUES // channels, 1))
        for start in range(0, len(order), step):
            steps = order[start : start + step]
            low, high = steps.min(), steps.max() + 1
            is_run = high - low == len(steps)
            part = band.isel({self.time: slice(low, high) if is_run else steps})
            values = values_of(part)
            if is_run and (np.diff(steps) != 1).any():
                values = values.take(steps - low, part.get_axis_num(self.time))
            values = np.moveaxis(values, part.get_axis_num(self.time), -1).reshape(channels, -1)
            if valid:
                values = np.where((values < valid[0]) | (values > valid[1]), np.nan, values)
            yield values

    def _valid_range(self) -> tuple[float, float] | None:
        """CF counts values outside a declared range as missing, which xarray leaves to us."""
        attributes, encoding = self.variable.attrs, self.variable.encoding
        ends = [attributes.get("valid_min"), attributes.get("valid_max")]
        if np.size(attributes.get("valid_range", ())) == 2:
            ends = list(attributes["valid_range"])
        given = np.array([end for end in ends if end is not None])
        if not len(given) or given.dtype.kind not in "fiu":
            return None
        low, high = (
            float(s * np.inf if e is None else e) for s, e in zip((-1, 1), ends, strict=True)
        )
        if given.dtype.kind != "f":  # then it is in packed units, if the values were packed
            scale, offset = encoding.get("scale_factor", 1), encoding.get("add_offset", 0)
            slack = 0.5 if np.dtype(encoding.get("dtype", float)).kind != "f" else 0
            low, high = sorted(((low - slack) * scale + offset, (high + slack) * scale + offset))
        # A range outlives a change of units, so it must fit some of the first values.
        sample = values_of(self.variable.isel({self.time: slice(BLOCK_VALUES // self.count + 1)}))
        return (low, high) if ((sample >= low) & (sample <= high)).any() else None


def texts_of(variable: xr.Variable) -> pa.Array:
    """The values in order, as text, and null where they are missing."""
    values = values_of(variable).ravel()
    if values.dtype.kind in "fiu":
        native = values.astype(values.dtype.newbyteorder("="))
        return pa.array(native, from_pandas=True).cast(pa.string())
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values, unit="auto")
    texts = (v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values)
    return pa.array([text.strip() for text in texts], pa.string())


def keys_of(dataset: xr.Dataset, dimension: str) -> pa.Array:
    """A distinct name for each index: a station's id, the coordinate, or else the index."""
    along = {name: v for name, v in dataset.variables.items() if v.dims == (dimension,)}
    candidates = [v for v in along.values() if str(v.attrs.get("cf_role")).endswith("_id")]
    candidates += [along[dimension]] if dimension in along else []
    candidates += [v for v in along.values() if v.dtype.kind in "OSUT"]
    for variable in (*candidates, xr.Variable(dimension, np.arange(dataset.sizes[dimension]))):
        keys = texts_of(variable)
        if pc.count_distinct(keys).as_py() == len(keys):
            break
    is_text = variable.dtype.kind in "OSUT"
    return keys if is_text else pc.binary_join_element_wise(dimension, keys, "=")
