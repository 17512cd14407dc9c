"""Chooses the reader for an input, and turns its failures into messages.

A reader is imported when it is chosen, so that no input waits for the parsers of the others.
"""

import shutil
from contextlib import AbstractContextManager, closing
from typing import IO, TYPE_CHECKING, Any

from timearrow.core.errors import InputError
from timearrow.io.arrays.axes import array_source
from timearrow.io.bids import SideFacts, read_sides
from timearrow.io.files import File
from timearrow.io.formats import format_of, split_name
from timearrow.io.inputs import Input
from timearrow.io.memory import kind_of
from timearrow.io.scratch import Scratch
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source
from timearrow.io.unpack import open_unpacked, unpacked_name

if TYPE_CHECKING:
    from timearrow.io.tables.table import Table


def open_source(input: Input, settings: ReadSettings, staging: str) -> Source:
    with closing(Scratch()) as scratch:
        try:
            if input.file is None:
                return _open_object(input.data, settings, staging, scratch)
            return _open_file(input.file, input.sides, settings, staging, scratch)
        except (InputError, MemoryError):
            raise
        except ImportError as error:
            raise InputError(f"reading it needs another package: {error}") from None
        except Exception as error:
            # Parsers raise all sorts on damaged bytes, bare OSErrors among them.
            if _may_pass(error):
                raise
            reason = f"{type(error).__name__}: {error}"
            raise InputError(f"it is damaged, or not what its name says ({reason})") from error


def _may_pass(error: Exception) -> bool:
    """Trouble with a disk or a network has an error number, or a class or a cause of its own."""
    if type(error).__module__.partition(".")[0] in ("aiohttp", "botocore", "fsspec"):
        return True
    if not isinstance(error, OSError) or type(error).__module__ == "gzip":
        return False
    return error.errno is not None or type(error) is not OSError or error.__cause__ is not None


def _open_object(data: Any, settings: ReadSettings, staging: str, scratch: Scratch) -> Source:
    match kind_of(data):
        case "array":
            return array_source(data, settings, staging, scratch)
        case "mne":
            from timearrow.io.recordings.mne_data import mne_source

            return mne_source(data, SideFacts(), settings, staging)
    from timearrow.io.tables.frames import read_frame
    from timearrow.io.tables.series import table_source

    return table_source(read_frame(data, scratch), settings, staging)


def _open_file(
    named: File, sides: tuple[File, ...], settings: ReadSettings, staging: str, scratch: Scratch
) -> Source:
    file, kind = _readable(named, staging, scratch)
    match kind:
        case "edf":
            from timearrow.io.recordings.edf import read_edf

            return read_edf(file, read_sides(sides), settings, staging)
        case "mne":
            from timearrow.io.recordings.mne_data import load_with_mne, mne_source

            data = load_with_mne(file, sides, scratch)
            return mne_source(data, read_sides(sides), settings, staging)
        case "npy":
            from timearrow.io.arrays.npy import read_npy

            return read_npy(file, settings, staging, scratch)
        case "npz" | "mat":
            from timearrow.io.arrays.containers import load_mat, load_npz
            from timearrow.io.arrays.variables import variables_source

            with file.open() as stream:
                arrays = load_npz(stream) if kind == "npz" else load_mat(stream)
            return variables_source(arrays, settings, staging, scratch)
        case "tsf":
            from timearrow.io.tables.tsf import read_tsf

            return read_tsf(file, settings, staging)
    from timearrow.io.tables.series import table_source

    return table_source(_read_table(file, kind, settings, scratch), settings, staging)


def _read_table(file: File, kind: str, settings: ReadSettings, scratch: Scratch) -> "Table":
    match kind:
        case "parquet":
            from timearrow.io.tables.parquet import read_parquet

            return read_parquet(file, scratch)
        case "feather":
            from timearrow.io.tables.frames import read_feather

            with file.open() as stream:
                return read_feather(stream, scratch)
        case "workbook":
            from timearrow.io.tables.workbook import read_workbook

            with file.open() as stream:
                return read_workbook(stream, settings, scratch)
    from timearrow.io.tables.text import read_text

    return read_text(file, settings, scratch)


def _readable(named: File, staging: str, scratch: Scratch) -> tuple[File, str]:
    """The file, or a copy in which its reader can seek, and its format."""
    file = named
    if "://" in file.path:  # a web server need not serve ranges
        file = _copy(file.open(block_size=0), File.local(scratch.path(file.name)))
    kind = format_of(unpacked_name(file)) or ("parquet" if file.fs.isdir(file.path) else "text")
    if kind == "pickle":
        raise InputError("pickles can run code, so they are never loaded; save it as Parquet")
    if split_name(file.name)[1] and kind not in ("text", "tsf", "mne"):
        file = _copy(open_unpacked(file), File.local(scratch.path()))
    if file is not named and kind in ("edf", "npy"):  # every task reads these again
        file = _copy(file.open(), File.new_in(staging))
    return file, kind


def _copy(opening: AbstractContextManager[IO[bytes]], target: File) -> File:
    with opening as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy, 2**20)
    return target
