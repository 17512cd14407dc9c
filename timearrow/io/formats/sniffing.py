"""Which format a file is in, by its name and its first bytes."""

from posixpath import splitext

from timearrow.core.errors import InputError
from timearrow.io.files import File
from timearrow.io.formats.names import (
    JSON_SUFFIXES,
    ZARR_MARKS,
    format_by_content,
    format_of,
    is_binary,
    split_name,
)
from timearrow.io.formats.unpack import open_unpacked, unpacked_name
from timearrow.io.formats.unsupported import refusal_by_content, refusal_by_suffix
from timearrow.io.settings import ReadSettings

_HEAD_BYTES = 4096


def sniff_format(file: File, settings: ReadSettings) -> tuple[File, str]:
    """The file to open, which for WFDB samples is their header, and the format.

    Raises `InputError`, with the format's name where it is known, for what cannot be read.
    """
    if format_of(file.name) == "zarr":
        return file, "zarr"
    if file.fs.isdir(file.path):
        is_zarr = any(file.fs.exists(f"{file.path}/{mark}") for mark in ZARR_MARKS)
        return file, "zarr" if is_zarr else format_of(file.name) or "parquet"
    name = unpacked_name(file)
    kind, suffix = format_of(name), split_name(name)[0]
    header = File(file.fs, splitext(file.path)[0] + ".hea")
    if suffix == ".dat" and file.fs.isfile(header.path):
        return header, "wfdb"
    if kind != "mne":  # MNE tells its formats apart by itself
        with open_unpacked(file) as stream:
            head = stream.read(_HEAD_BYTES)
        kind = _by_content(head, kind, suffix, settings)
    if kind == "pickle":
        raise InputError("pickles can run code, so they are never loaded; save it as Parquet")
    return file, kind


def _by_content(head: bytes, named: str | None, suffix: str, settings: ReadSettings) -> str:
    """A signature outranks the name. Text has none, so it is whatever is left."""
    if found := format_by_content(head):
        return found
    refusal = refusal_by_suffix(suffix) if named is None and suffix else None
    if refusal := refusal or refusal_by_content(head, named):
        raise InputError(refusal)
    if suffix in JSON_SUFFIXES:
        return "json"
    if named in (None, "text", "ucr") and not settings.encoding and is_binary(head):
        raise InputError(
            "it is not text, but binary data in no known format; if it has a header, such as "
            "WFDB's .hea or BrainVision's .vhdr, give that file, and otherwise save it as NPY"
        )
    return named or "text"
