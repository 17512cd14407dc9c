"""The variables in NPZ and MAT files. Nothing in them is ever unpickled."""

import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from timearrow.core.errors import InputError
from timearrow.io.arrays.axes import (
    Array,
)
from timearrow.io.limits import check_loaded
from timearrow.io.unpack import check_archive

_MAT_HEADER = 128
_MAT_COMPRESSED = 15


def load_npz(stream: IO[bytes]) -> dict[str, Array]:
    check_archive(stream)
    arrays = {}
    with np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
        for key in archive:
            try:
                arrays[key] = np.asarray(archive[key])
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                arrays[key] = np.empty(0, object)  # to be reported as skipped
    return arrays


def load_mat(stream: IO[bytes]) -> dict[str, Array]:
    from scipy.io import matlab

    version = matlab.matfile_version(stream)[0]
    if version == 2:
        return _load_hdf5(stream)
    check_loaded(stream.seek(0, 2) if version == 0 else _unpacked_size(stream))
    stream.seek(0)
    variables = matlab.loadmat(stream, simplify_cells=True)
    return {k: a for key, v in variables.items() if key[:2] != "__" for k, a in _leaves(key, v)}


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """The arrays inside structs and cells."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(f"{name}.{key}", item)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for index, item in enumerate(value if isinstance(value, list) else value.ravel()):
            yield from _leaves(f"{name}/{index}", item)
    else:
        yield name, np.asarray(value)


def _unpacked_size(stream: IO[bytes]) -> int:
    """Each variable begins by declaring its size, even inside its compression."""
    stream.seek(0)
    tag = struct.Struct("<II" if stream.read(_MAT_HEADER).endswith(b"IM") else ">II")
    total = 0
    while len(head := stream.read(tag.size)) == tag.size:
        kind, size = tag.unpack(head)
        end = stream.tell() + size
        if kind == _MAT_COMPRESSED:
            _, size = tag.unpack(zlib.decompressobj().decompress(stream.read(4096), tag.size))
        total += size
        stream.seek(end)
    return total


def _load_hdf5(stream: IO[bytes]) -> dict[str, Array]:
    try:
        import h5py
    except ImportError:
        raise InputError("MAT files of version 7.3 need h5py: pip install h5py") from None
    datasets: dict[str, Any] = {}
    with h5py.File(stream) as file:
        file.visititems(lambda name, item: datasets.update({name: item}))
        datasets = {
            name.replace("/", "."): item
            for name, item in datasets.items()
            if isinstance(item, h5py.Dataset)
            and not (name.startswith("#") or item.external or item.is_virtual)
            and item.attrs.get("MATLAB_class") not in (b"char", b"logical")
        }
        check_loaded(sum(item.nbytes for item in datasets.values()))
        return {name: np.asarray(item).T for name, item in datasets.items()}  # stored by column
