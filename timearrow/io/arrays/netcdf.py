"""NetCDF files of any version, opened lazily through xarray."""

import warnings
from collections.abc import Iterator
from threading import Lock

import netCDF4
import xarray as xr

from timearrow.core.errors import InputError
from timearrow.io.arrays.datasets import groups_source
from timearrow.io.files import File
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source
from timearrow.io.staging.scratch import Scratch

_LIBRARY = Lock()  # the NetCDF C library is not safe in threads
_FILLED_TYPES = ("f4", "f8", "i2", "i4")


def read_netcdf(file: File, settings: ReadSettings, staging: str, scratch: Scratch) -> Source:
    with _LIBRARY, warnings.catch_warnings(action="ignore"), netCDF4.Dataset(file.path) as root:
        groups = {group.path: _dataset(group) for group in _groups(root)}
        _check_length(file, groups["/"])
        return groups_source(groups, settings, staging, scratch)


def _groups(group: netCDF4.Dataset) -> Iterator[netCDF4.Dataset]:
    yield group
    for inner in group.groups.values():
        yield from _groups(inner)


def _dataset(group: netCDF4.Dataset) -> xr.Dataset:
    """Values that were never written hold the format's default fill, which xarray does not mask."""
    store = xr.backends.NetCDF4DataStore(group)
    dataset = xr.open_dataset(store, engine="store", decode_cf=False, cache=False)
    for variable in dataset.variables.values():
        if (kind := variable.dtype.str[1:]) in _FILLED_TYPES:
            default = variable.dtype.type(netCDF4.default_fillvals[kind])
            variable.attrs.setdefault("_FillValue", default)
    return dataset


def _check_length(file: File, dataset: xr.Dataset) -> None:
    """The library reads zeros past the end of a classic file."""
    with file.open() as stream:
        is_classic = stream.read(3) == b"CDF"
    if is_classic and file.size() < dataset.nbytes:
        raise InputError(
            f"the file is cut off: it has {file.size():,} bytes, and its variables need "
            f"{dataset.nbytes:,}"
        )
