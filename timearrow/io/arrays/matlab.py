"""MAT files of every version, as nested dicts (structs), lists (cells), text and arrays."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import numpy as np
from scipy.io import matlab

from timearrow.core.wording import listing
from timearrow.io.arrays.axes import Array
from timearrow.io.arrays.fieldtrip import fieldtrip_source, is_fieldtrip
from timearrow.io.arrays.variables import holds_series, variables_source
from timearrow.io.formats.extras import missing_extra
from timearrow.io.join import join_sources
from timearrow.io.limits import check_loaded
from timearrow.io.recordings.side_info import SideInfo
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source
from timearrow.io.staging.scratch import Scratch

_HEADER = 128
_COMPRESSED = 15
_ITEM_BYTES = 1024  # what any cell or field is counted as, so that endless references hit the limit
_NOT_NUMBERS = np.empty(0, object)


def read_mat(
    stream: IO[bytes], sides: SideInfo, settings: ReadSettings, staging: str, scratch: Scratch
) -> Source:
    leaves = dict(_leaves("", _load(stream)))
    structs = {name: leaf for name, leaf in leaves.items() if isinstance(leaf, dict)}
    arrays = {name: leaf for name, leaf in leaves.items() if name not in structs}
    if not structs:
        return variables_source(arrays, settings, staging, scratch)
    sources = [
        fieldtrip_source(name if len(structs) > 1 else "", data, sides, settings, staging)
        for name, data in structs.items()
    ]
    source = join_sources(sources)
    if others := [name for name, array in arrays.items() if holds_series(array)]:
        note = f"Skipped {listing(others)}: not part of its FieldTrip data."
        return replace(source, notes=(note, *source.notes))
    return source


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The arrays and FieldTrip structs inside structs and cells."""
    if isinstance(value, matlab.mat_struct):
        value = {key: getattr(value, key) for key in value._fieldnames}
    if is_fieldtrip(value):
        yield name, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(f"{name}.{key}" if name else key, item)
    elif isinstance(value, list) or (
        isinstance(value, np.ndarray) and value.dtype == object and value.size
    ):
        for index, item in enumerate(value if isinstance(value, list) else value.ravel()):
            yield from _leaves(f"{name}/{index}", item)
    else:
        yield name, np.asarray(value)


def _load(stream: IO[bytes]) -> dict[str, Any]:
    version = matlab.matfile_version(stream)[0]
    if version == 2:
        try:
            import h5py
        except ImportError:
            raise missing_extra("a MAT file of version 7.3", "mat") from None
        with h5py.File(stream) as file:
            return dict(_Hdf5Reader(file).value(file))
    check_loaded(stream.seek(0, 2) if version == 0 else _unpacked_size(stream))
    stream.seek(0)
    variables = matlab.loadmat(stream, simplify_cells=True)
    return {key: value for key, value in variables.items() if not key.startswith("__")}


def _unpacked_size(stream: IO[bytes]) -> int:
    """Each variable begins by declaring its size, even inside its compression."""
    stream.seek(0)
    tag = struct.Struct("<II" if stream.read(_HEADER).endswith(b"IM") else ">II")
    total = 0
    while len(head := stream.read(tag.size)) == tag.size:
        kind, size = tag.unpack(head)
        end = stream.tell() + size
        if kind == _COMPRESSED:
            _, size = tag.unpack(zlib.decompressobj().decompress(stream.read(4096), tag.size))
        total += size
        stream.seek(end)
    return total


class _Hdf5Reader:
    """Version 7.3, in the shapes that SciPy gives for the earlier ones."""

    def __init__(self, file: Any) -> None:
        self._file, self._bytes = file, 0

    def value(self, item: Any) -> Any:
        self._bytes += _ITEM_BYTES + getattr(item, "nbytes", 0)
        check_loaded(self._bytes)
        if item is None or {"MATLAB_sparse", "MATLAB_empty", "MATLAB_object_decode"} & {
            *item.attrs
        }:
            return _NOT_NUMBERS
        if hasattr(item, "keys"):
            return self._struct(item)
        kind = item.attrs.get("MATLAB_class")
        if item.external or item.is_virtual or kind == b"logical":
            return _NOT_NUMBERS
        array: Array = np.asarray(item).T  # stored by column
        if kind == b"char":
            return array.astype("<u2").tobytes().decode("utf-16-le", "replace")
        if item.dtype.metadata and "ref" in item.dtype.metadata:
            cells = [self.value(self._file[reference]) for reference in array.ravel()]
            return cells[0] if len(cells) == 1 else cells
        return array.squeeze()

    def _struct(self, group: Any) -> Any:
        # FieldTrip's `cfg` is the history of an analysis, often in thousands of cells.
        unread = ("cfg",) if "label" in group else ()
        items = {key: group.get(key) for key in group if key[0] != "#" and key not in unread}
        fields = {key: self.value(item) for key, item in items.items()}
        # An array of structs holds each field as references, with no class of their own.
        is_array = fields and all(
            isinstance(fields[key], list) and "MATLAB_class" not in item.attrs
            for key, item in items.items()
        )
        rows = zip(*fields.values(), strict=True) if is_array else ()
        return [dict(zip(fields, row, strict=True)) for row in rows] if is_array else fields
