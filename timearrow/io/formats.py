"""What a file's name says about its format."""

import re
from collections.abc import Iterable
from posixpath import splitext

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd", ".zip": "zip"}

_SUFFIXES = {
    "edf": ".edf .bdf .rec",
    "mne": ".vhdr .ahdr .fif .set .cnt .gdf .egi .mff .ds .nxe .sqd .con .snirf .cdt .lay .nedf",
    "text": ".csv .tsv .tab .txt .dat .data .dly .asc .rdb .prn .lvm",
    "parquet": ".parquet .pq .parq",
    "feather": ".feather .arrow",
    "workbook": ".xlsx .xlsm .xls .ods",
    "npy": ".npy",
    "npz": ".npz",
    "mat": ".mat",
    "tsf": ".tsf",
    "pickle": ".pkl .pickle",
}
_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

# A header file, and the files beside it that hold its data and markers.
COMPANIONS = {
    ".vhdr": (".eeg", ".vmrk", ".dat"),
    ".ahdr": (".eeg", ".amrk"),
    ".set": (".fdt",),
    ".lay": (".dat",),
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
