"""What a file's name says about its format."""

from pathlib import PurePosixPath

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd", ".zip": "zip"}

_SUFFIXES = {
    "edf": ".edf .bdf .rec",
    "mne": ".vhdr .ahdr .fif .set .cnt .gdf .egi .mff .ds .nxe .sqd .con .snirf .cdt .lay .nedf",
    "text": ".csv .tsv .tab .txt .dat",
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
FOLDER_FORMATS = (".mff", ".ds")


def split_name(name: str) -> tuple[str, str | None]:
    """The suffix that gives the format, in lower case, and the compression around it."""
    path = PurePosixPath(name.lower())
    compression = COMPRESSIONS.get(path.suffix)
    return (PurePosixPath(path.stem) if compression else path).suffix, compression


def format_of(name: str) -> str | None:
    return _FORMATS.get(split_name(name)[0])
