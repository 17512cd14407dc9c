"""Chooses the reader for an input, and turns its failures into messages."""

import shutil
from contextlib import AbstractContextManager, closing
from typing import IO, Any

from fsspec.implementations.local import LocalFileSystem

from timearrow.errors import InputError
from timearrow.read.array_files import load_mat, load_npz, read_npy
from timearrow.read.arrays import array_source, collection_source
from timearrow.read.bids import SideFacts, read_sides
from timearrow.read.edf import read_edf
from timearrow.read.files import File
from timearrow.read.formats import format_of, split_name
from timearrow.read.inputs import Input
from timearrow.read.memory import kind_of
from timearrow.read.mne_data import load_with_mne, mne_source
from timearrow.read.scratch import Scratch
from timearrow.read.source import Source
from timearrow.read.tables.frames import read_feather, read_frame
from timearrow.read.tables.parquet import read_parquet
from timearrow.read.tables.series import table_source
from timearrow.read.tables.text import read_text
from timearrow.read.tables.workbook import read_workbook
from timearrow.read.tsf import read_tsf
from timearrow.read.unpack import open_unpacked, unpacked_name
from timearrow.settings.reading import ReadSettings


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
            return mne_source(data, SideFacts(), settings, staging)
    return table_source(read_frame(data, scratch), settings, staging)


def _open_file(
    file: File, sides: tuple[File, ...], settings: ReadSettings, staging: str, scratch: Scratch
) -> Source:
    named = file
    if "://" in file.path:  # a web server need not serve ranges
        file = _copy(file.open(block_size=0), File(LocalFileSystem(), str(scratch.path(file.name))))
    kind = format_of(unpacked_name(file)) or ("parquet" if file.fs.isdir(file.path) else "text")
    if kind == "pickle":
        raise InputError("pickles can run code, so they are never loaded; save it as Parquet")
    if split_name(file.name)[1] and kind not in ("text", "tsf", "mne"):
        file = _copy(open_unpacked(file), File(LocalFileSystem(), str(scratch.path("unpacked"))))
    if file is not named and kind in ("edf", "npy"):  # every task reads these again
        file = _copy(file.open(), File.new_in(staging))
    match kind:
        case "edf":
            return read_edf(file, read_sides(sides), settings, staging)
        case "mne":
            data = load_with_mne(file, sides, scratch)
            return mne_source(data, read_sides(sides), settings, staging)
        case "npy":
            return read_npy(file, settings, staging, scratch)
        case "parquet":
            return table_source(read_parquet(file), settings, staging)
        case "tsf":
            return read_tsf(file, settings, staging)
    with file.open() as stream:
        match kind:
            case "npz" | "mat":
                arrays = load_npz(stream) if kind == "npz" else load_mat(stream)
                return collection_source(arrays, settings, staging, scratch)
            case "feather":
                table = read_feather(stream, scratch)
            case "workbook":
                table = read_workbook(stream, settings, scratch)
            case _:
                table = read_text(file, settings, scratch)
        return table_source(table, settings, staging)


def _copy(opening: AbstractContextManager[IO[bytes]], target: File) -> File:
    with opening as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy, 2**20)
    return target
