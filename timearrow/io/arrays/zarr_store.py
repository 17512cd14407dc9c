"""Zarr stores, read by chunk from wherever they lie. Nothing in them is ever unpickled."""

import warnings
from contextlib import closing
from posixpath import dirname
from typing import Any

import numpy as np
import xarray as xr
import zarr

from timearrow.core.errors import InputError
from timearrow.io.arrays.datasets import groups_source
from timearrow.io.arrays.variables import variables_source
from timearrow.io.files import File
from timearrow.io.formats.names import ZARR_MARKS
from timearrow.io.limits import check_loaded
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source
from timearrow.io.staging.scratch import Scratch


def read_zarr(file: File, settings: ReadSettings, staging: str, scratch: Scratch) -> Source:
    with warnings.catch_warnings(action="ignore"), closing(_store(file)) as store:
        try:
            root = zarr.open(store, mode="r")
        except FileNotFoundError:
            raise InputError("it is not a Zarr store: it has no zarr.json or .zgroup") from None
        if "nwb_version" in root.attrs:
            raise InputError("it is NWB stored as Zarr, which is not read; export it as HDF5")
        if isinstance(root, zarr.Array) and _names_dimensions(root) and _is_in_group(file):
            raise InputError(
                "it is one variable of a dataset, which holds its times; give the store around "
                f"it, with --value-column {file.name}"
            )
        nodes = {"": root} | dict(root.members(None) if isinstance(root, zarr.Group) else ())
        arrays = {path: node for path, node in nodes.items() if isinstance(node, zarr.Array)}
        if any(map(_is_pickled, arrays.values())):
            raise InputError("it holds pickled objects, which are never loaded; save plain numbers")
        if "" not in arrays and all(map(_names_dimensions, arrays.values())):
            groups = {path: _dataset(node) for path, node in nodes.items() if path not in arrays}
            return groups_source(groups, settings, staging, scratch)
        check_loaded(sum(array.nbytes for array in arrays.values()))
        loaded = {path or "array": np.asarray(array[...]) for path, array in sorted(arrays.items())}
        scalars = {key: np.array(v) for key, v in root.attrs.items() if isinstance(v, int | float)}
        return variables_source(scalars | loaded, settings, staging, scratch)


def _store(file: File) -> Any:
    if not file.is_local:
        return zarr.storage.FsspecStore.from_mapper(file.fs.get_mapper(file.path), read_only=True)
    if file.fs.isdir(file.path):
        return zarr.storage.LocalStore(file.path, read_only=True)
    return zarr.storage.ZipStore(file.path, mode="r")


def _is_in_group(file: File) -> bool:
    return any(file.fs.exists(f"{dirname(file.path)}/{mark}") for mark in ZARR_MARKS)


def _dataset(group: Any) -> xr.Dataset:
    """Open the group whose codecs were checked. Its path might by now lead to another."""
    is_second_version = group.metadata.zarr_format == 2
    store = xr.backends.ZarrStore(group, mode="r", use_zarr_fill_value_as_mask=is_second_version)
    return xr.open_dataset(store, engine="store", decode_cf=False, cache=False)


def _is_pickled(array: Any) -> bool:
    described = array.metadata.to_dict()
    codecs = [described.get(key) for key in ("filters", "compressor", "codecs")]
    return "pickle" in repr(codecs).lower()


def _names_dimensions(array: Any) -> bool:
    names = getattr(array.metadata, "dimension_names", None)
    return bool(not array.ndim or names or "_ARRAY_DIMENSIONS" in array.attrs)
