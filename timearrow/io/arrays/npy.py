"""NPY and NPZ files. Nothing in them is ever unpickled."""

import math
from typing import IO

import numpy as np
from numpy.lib import format as npy

from timearrow.core.errors import InputError
from timearrow.core.spans import Spans
from timearrow.io.arrays.axes import (
    CORNER,
    Array,
    ArrayLayout,
    array_source,
    check_array,
    squeezed,
    time_runs_along_rows,
)
from timearrow.io.files import File
from timearrow.io.formats.unpack import check_archive
from timearrow.io.limits import check_loaded
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source, take
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.stored_array import StoredArray, block_length, stage


def read_npy(file: File, settings: ReadSettings, staging: str, scratch: Scratch) -> Source:
    """Read in place if each series lies in one piece, and otherwise from a transposed copy."""
    with file.open() as stream:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        stored_shape, fortran, dtype = read_header(stream)
        offset, size, shape = stream.tell(), math.prod(stored_shape), squeezed(stored_shape)
        if dtype.hasobject:
            raise InputError("it holds pickled objects, which are never loaded; save plain numbers")
        if file.size() < offset + size * dtype.itemsize:
            raise InputError(f"the file is cut off: it is too short for shape {stored_shape}")
        if dtype.names or (fortran and len(shape) > 2):
            check_loaded(size * dtype.itemsize)
            stream.seek(0)
            return array_source(npy.read_array(stream), settings, staging, scratch)
    check_array(stored_shape, dtype)
    values = StoredArray(file, 1, size, size, dtype.str, offset, all_finite=dtype.kind != "f")
    width = shape[0] if fortran else shape[-1]

    def corner() -> Array:
        starts = np.arange(min(size // width, CORNER)) * width
        rows = take(values, Spans(starts, starts + min(width, CORNER))).reshape(len(starts), -1)
        return rows.T if fortran else rows

    in_rows = time_runs_along_rows(shape, corner, settings)
    if len(shape) == 2 and in_rows == fortran:
        step = block_length(width) * width
        blocks = (values.read(first, min(first + step, size)) for first in range(0, size, step))
        values = stage((block.reshape(-1, width).T for block in blocks), width, staging)
    return ArrayLayout(shape, in_rows).source(values, settings)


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
