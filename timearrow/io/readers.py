"""Chooses the reader for an input, and turns its failures into messages.

A reader is imported when it is chosen, so that no input waits for the parsers of the others.
"""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from timearrow.core.errors import InputError
from timearrow.io.arrays.axes import array_source
from timearrow.io.files import File
from timearrow.io.formats.extras import require_extra
from timearrow.io.formats.names import format_of, split_name
from timearrow.io.formats.sniffing import sniff_format
from timearrow.io.formats.unpack import open_unpacked
from timearrow.io.inputs import Input
from timearrow.io.recordings.side_info import SideInfo
from timearrow.io.search.named_files import printable
from timearrow.io.search.objects import kind_of
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source
from timearrow.io.staging.scratch import Scratch
from timearrow.io.study.context import add_study_info
from timearrow.io.study.sidecars import read_sides

if TYPE_CHECKING:
    from timearrow.io.tables.table import Table

_RECORDINGS = ("edf", "mne", "wfdb", "xdf", "nwb", "wav")
_ARRAYS = ("npy", "npz", "mat", "netcdf", "zarr", "ucr")
_UNPACKED_BY_READER = ("text", "json", "tsf", "ucr", "mne", "zarr")
_READ_BY_PATH = ("netcdf", "xdf", "nwb", "wav")  # their libraries want a local path in UTF-8


def open_source(input: Input, settings: ReadSettings, staging: str) -> Source:
    """The input's series, with all that its side files and its study say about them."""
    with _as_input_errors(), closing(Scratch()) as scratch:
        sides = read_sides(input.sides, settings.event_column)
        if sides.events and sides.events.has_event_column:
            settings = settings.model_copy(update={"event_column": None})
        if input.file is None:
            source = _open_object(input.data, sides, settings, staging, scratch)
        else:
            source = _open_file(input.file, sides, settings, staging, scratch)
    return add_study_info(source, sides, input.study, settings)


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        raise InputError(f"reading it needs another package: {error}") from None
    except Exception as error:
        # Parsers raise all sorts on damaged bytes, bare OSErrors among them.
        if _is_transient(error):
            raise
        reason = f"{type(error).__name__}: {error}"
        raise InputError(f"it is damaged, or not what its name says ({reason})") from error


def _is_transient(error: Exception) -> bool:
    """Whether a disk or a network failed, so that another try may succeed.

    Such an error has a number, a class or a cause. A parser's bare `OSError` has none of them.
    """
    if type(error).__module__.partition(".")[0] in ("aiohttp", "botocore", "fsspec"):
        return True
    if not isinstance(error, OSError) or type(error).__module__ == "gzip":
        return False
    if error.errno is not None:
        return error.errno > 0  # the NetCDF library numbers its own errors below zero
    return type(error) is not OSError or error.__cause__ is not None


def _open_object(
    data: Any, sides: SideInfo, settings: ReadSettings, staging: str, scratch: Scratch
) -> Source:
    match kind_of(data):
        case "array":
            return array_source(data, settings, staging, scratch)
        case "mne":
            from timearrow.io.recordings.mne_data import mne_source

            return mne_source(data, sides, settings, staging)
        case "xarray":
            from timearrow.io.arrays.datasets import xarray_source

            return xarray_source(data, settings, staging, scratch)
    from timearrow.io.tables.frames import read_frame
    from timearrow.io.tables.series import table_source

    return table_source(read_frame(data, scratch), settings, staging)


def _open_file(
    named: File, sides: SideInfo, settings: ReadSettings, staging: str, scratch: Scratch
) -> Source:
    file, kind = _readable(named, settings, staging, scratch)
    if kind in _RECORDINGS:
        return _read_recording(file, kind, sides, settings, staging, scratch)
    if kind in _ARRAYS:
        return _read_arrays(file, kind, sides, settings, staging, scratch)
    if kind == "tsf":
        from timearrow.io.tables.tsf import read_tsf

        return read_tsf(file, settings, staging)
    from timearrow.io.pieces.rows import stage_in_pieces
    from timearrow.io.tables.series import table_source

    table = _read_table(file, kind, settings, staging, scratch)
    table.stage_in_pieces = stage_in_pieces
    return table_source(table, settings, staging)


def _read_recording(
    file: File,
    kind: str,
    sides: SideInfo,
    settings: ReadSettings,
    staging: str,
    scratch: Scratch,
) -> Source:
    match kind:
        case "edf":
            from timearrow.io.recordings.edf import read_edf

            return read_edf(file, sides, settings, staging)
        case "wfdb":
            from timearrow.io.recordings.wfdb_record import read_wfdb

            return read_wfdb(file, sides, settings, staging, scratch)
        case "xdf":
            from timearrow.io.recordings.xdf import read_xdf

            return read_xdf(file, sides, settings, staging)
        case "nwb":
            from timearrow.io.recordings.nwb import read_nwb

            return read_nwb(file, sides, settings, staging)
        case "wav":
            from timearrow.io.recordings.audio import read_audio

            return read_audio(file, sides, settings, staging)
    from timearrow.io.recordings.mne_data import load_with_mne, mne_source

    return mne_source(load_with_mne(file, sides.files, scratch), sides, settings, staging)


def _read_arrays(
    file: File,
    kind: str,
    sides: SideInfo,
    settings: ReadSettings,
    staging: str,
    scratch: Scratch,
) -> Source:
    match kind:
        case "npz":
            from timearrow.io.arrays.npy import load_npz
            from timearrow.io.arrays.variables import variables_source

            with file.open() as stream:
                return variables_source(load_npz(stream), settings, staging, scratch)
        case "mat":
            from timearrow.io.arrays.matlab import read_mat

            with file.open() as stream:
                return read_mat(stream, sides, settings, staging, scratch)
        case "netcdf":
            from timearrow.io.arrays.netcdf import read_netcdf

            return read_netcdf(file, settings, staging, scratch)
        case "zarr":
            from timearrow.io.arrays.zarr_store import read_zarr

            return read_zarr(file, settings, staging, scratch)
        case "ucr":
            from timearrow.io.arrays.ucr import read_ucr

            return read_ucr(file, settings, staging)
    from timearrow.io.arrays.npy import read_npy

    return read_npy(file, settings, staging, scratch)


def _read_table(
    file: File, kind: str, settings: ReadSettings, staging: str, scratch: Scratch
) -> "Table":
    match kind:
        case "parquet":
            from timearrow.io.tables.frames import read_parquet

            return read_parquet(file, scratch)
        case "feather":
            from timearrow.io.tables.frames import read_feather

            with file.open() as stream:
                return read_feather(stream, scratch)
        case "json":
            from timearrow.io.tables.json_tables import read_json

            return read_json(file, settings, scratch)
        case "workbook":
            from timearrow.io.tables.workbook import read_workbook

            with file.open() as stream:
                return read_workbook(stream, settings, scratch)
    from timearrow.io.pieces.text import parse_in_pieces
    from timearrow.io.tables.text import read_text

    return read_text(file, settings, scratch, partial(parse_in_pieces, file, settings, staging))


def _readable(
    named: File, settings: ReadSettings, staging: str, scratch: Scratch
) -> tuple[File, str]:
    """The file, or a copy that its reader can use, and its format."""
    file, kind = named, format_of(named.name)
    is_on_web = "://" in file.path
    if is_on_web and kind not in ("wfdb", "zarr"):  # a web server need not serve ranges
        file = _copy(file.open(block_size=0), File.local(scratch.path(file.name)))
    file, kind = sniff_format(file, settings)
    require_extra(kind)
    is_packed = split_name(file.name)[1] is not None
    if is_packed and kind not in _UNPACKED_BY_READER:
        file = _copy(open_unpacked(file), File.local(scratch.path()))
    elif (kind in _READ_BY_PATH or (is_packed and kind == "zarr")) and not _has_plain_path(file):
        file = _copy(file.open(), File.local(scratch.path()))
    if file is not named and kind in ("edf", "npy"):  # every task reads these again
        file = _copy(file.open(), File.new_in(staging))
    return file, kind


def _has_plain_path(file: File) -> bool:
    return file.is_local and printable(file.path) == file.path


def _copy(opening: AbstractContextManager[IO[bytes]], target: File) -> File:
    with opening as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy, 2**20)
    return target
