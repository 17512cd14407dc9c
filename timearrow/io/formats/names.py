"""What a file's name and first bytes say about its format."""

import re
from collections.abc import Iterable
from posixpath import splitext

from timearrow.io.formats.unsupported import UNSUPPORTED

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd", ".zip": "zip"}

_SUFFIXES = {
    "edf": ".edf .bdf .rec",
    "mne": ".vhdr .ahdr .fif .set .cnt .gdf .egi .mff .ds .nxe .sqd .con .snirf .cdt .lay .nedf",
    "text": ".csv .tsv .tab .txt .dat .data .asc .rdb .prn .lvm",
    "parquet": ".parquet .pq .parq",
    "feather": ".feather .arrow",
    "workbook": ".xlsx .xlsm .xls .ods",
    "npy": ".npy",
    "npz": ".npz",
    "mat": ".mat",
    "tsf": ".tsf",
    "ucr": ".ts",
    "netcdf": ".nc .nc3 .nc4 .netcdf .cdf",
    "zarr": ".zarr",
    "wfdb": ".hea",
    "xdf": ".xdf .xdfz",
    "nwb": ".nwb",
    "wav": ".wav .wave .w64 .rf64 .flac .aif .aiff",
    "pickle": ".pkl .pickle",
}
# These are read only when they are named, since folders hold so many side files in JSON.
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_SIGNATURES = {
    "edf": rb"(0 {7}|\xffBIOSEMI).{160}\d\d\.\d\d\.\d\d\d\d\.\d\d\.\d\d",
    "parquet": rb"PAR1\x15",
    "feather": rb"ARROW1\0|FEA1\0",
    "npy": rb"\x93NUMPY",
    "mat": rb"MATLAB \d\.\d MAT-file",
    "netcdf": rb"CDF[\x01\x02\x05]",
    "xdf": rb"XDF:[\x01\x04\x08]",
    "wav": rb"(RIFF|RIFX|RF64).{4}WAVE|fLaC[\0\x80]|FORM.{4}AIF[FC]",
    "pickle": rb"\x80[\x02-\x05][\x95c\]}(]",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")

# A header file, and the files beside it that hold its data and markers.
COMPANIONS = {
    ".vhdr": (".eeg", ".vmrk", ".dat"),
    ".ahdr": (".eeg", ".amrk"),
    ".set": (".fdt",),
    ".lay": (".dat",),
    ".hea": (".dat", ".mat"),  # the usual ones; `recordings.wfdb_files` lists them all
}
_FOLDER_FORMATS = (".mff", ".ds", ".zarr")
ZARR_MARKS = (".zgroup", ".zarray", ".zmetadata", "zarr.json")
_DELTA_LOG = "_delta_log"
_PARQUET_PART = re.compile(r"(part[-._]\d.*|[0-9a-f]{32}-\d+)\.parquet")


def split_name(name: str) -> tuple[str, str | None]:
    """The suffix that gives the format, in lower case, and the compression around it."""
    stem, suffix = splitext(name.lower())
    compression = COMPRESSIONS.get(suffix)
    return splitext(stem)[1] if compression else suffix, compression


def is_one_input(folder: str, files: Iterable[str]) -> bool:
    """Whether a folder is a single recording, a Zarr store, or the parts of a single table.

    `files` are the paths of all that it holds, relative to it.
    """
    files = list(files)
    if folder.lower().endswith(_FOLDER_FORMATS) or not {*ZARR_MARKS, _DELTA_LOG}.isdisjoint(files):
        return True
    found = False
    for path in files:
        *folders, name = path.split("/")
        if not name.startswith((".", "_")):
            is_part = _PARQUET_PART.fullmatch(name) or (folders and format_of(name) == "parquet")
            if not (is_part and all("=" in step for step in folders)):
                return False
            found = True
    return found


def format_of(name: str) -> str | None:
    return _FORMATS.get(split_name(name)[0])


def other_format(name: str) -> str | None:
    """The name of a format that a search of a folder passes over."""
    suffix = split_name(name)[0]
    if suffix in JSON_SUFFIXES:
        return "JSON"
    return next((other.name for other in UNSUPPORTED if suffix in other.suffixes.split()), None)


def format_by_content(head: bytes) -> str | None:
    """Which of the formats that are read a file is in, judging by its first bytes."""
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.S)), None)


def is_binary(head: bytes) -> bool:
    """Whether a file's first bytes have too many control characters to be text in any encoding."""
    head = re.sub(b"\0" * 16 + b"+", b"", head)  # loggers pad their text with zeros
    if len(_CONTROL.findall(head.decode("latin-1"))) <= max(0.05 * len(head), 2):
        return False
    wide = (head.decode(f"utf-{form}", "ignore") for form in ("16-le", "16-be", "32-le", "32-be"))
    return not any(
        re.search("[0-9]", text) and len(_CONTROL.findall(text)) <= 2 and _is_mostly_ascii(text)
        for text in wide
    )


def _is_mostly_ascii(text: str) -> bool:
    """A tenth is enough: numbers and separators are ASCII whatever the language."""
    return 10 * len(text.encode("ascii", "ignore")) > len(text)
