"""Formats that people bring and that are not read, so that a refusal can name them."""

import re
from typing import NamedTuple


class Unsupported(NamedTuple):
    name: str
    suffixes: str
    signature: bytes | None
    """A pattern for the first bytes."""
    advice: str = "export its series as CSV, Parquet or NPY"

    @property
    def refusal(self) -> str:
        return f"it is in {self.name} format, which is not read; {self.advice}"


_NEO = "load it with Neo and pass the array, or convert it to NWB"
_UNPACK = "unpack it, and give the files inside"
_PANDAS = "load it with pandas and pass the frame, or save it as Parquet"
_XARRAY = "open it with xarray and pass the object, or convert it to NetCDF"
_PARCELS = "extract the series of its regions, as Nilearn does, and save them as NPY"
_NO_SERIES = "give the data that it shows"

UNSUPPORTED = (
    Unsupported(
        "HDF5",
        ".h5 .hdf5 .he5 .h5ad",
        rb"\x89HDF\r\n",
        "if it is NetCDF or NWB, name it .nc or .nwb; otherwise load it with h5py or pandas and "
        "pass the array or frame",
    ),
    Unsupported("HDF4", ".hdf .h4 .hdf4", rb"\x0e\x03\x13\x01", _XARRAY),
    Unsupported("GRIB", ".grib .grb .grib2 .grb2", rb"GRIB.{3}[\x01\x02]", _XARRAY),
    Unsupported("NASA CDF", "", rb"\xcd[\xf2\xf3][\0\x60][\x01\x02]", _XARRAY),
    Unsupported("GHCN-Daily fixed-width", ".dly", None, "NOAA gives the same stations as CSV"),
    Unsupported("TIFF", ".tif .tiff", rb"II[*+]\0|MM\0[*+]", _XARRAY),
    Unsupported("FITS", ".fits", rb"SIMPLE  = +T"),
    Unsupported("NIfTI", ".nii", rb".{344}n[+i]1\0|.{4}n[+i]2\0", _PARCELS),
    Unsupported("GIFTI", ".gii", None, _PARCELS),
    Unsupported("FreeSurfer MGH", ".mgh .mgz", None, _PARCELS),
    Unsupported("MNE source estimate", ".stc", None, "load it with MNE and pass the object"),
    Unsupported("DICOM", ".dcm", rb".{128}DICM"),
    Unsupported("Axon ABF", ".abf", rb"ABF2\0|ABF .{3}[?@].\0", _NEO),
    Unsupported("Spike2", ".smr .smrx", rb"..\(C\) CED", _NEO),
    Unsupported(
        "Blackrock", ".nev .ns1 .ns2 .ns3 .ns4 .ns5 .ns6", rb"NEURAL(CD|SG|EV)|BRSMPGRP", _NEO
    ),
    Unsupported("Neuralynx", ".ncs", rb"######## Neuralynx", _NEO),
    Unsupported("Plexon", ".plx .pl2", rb"PLEX.\0", _NEO),
    Unsupported("Intan", ".rhd .rhs", rb"\x02\x27\x91\xc6|\xac\x27\x91\xd6", _NEO),
    Unsupported("Open Ephys", ".continuous .oebin", None, _NEO),
    Unsupported("Micromed", ".trc", rb"\* MICROMED", _NEO),
    Unsupported("BIOPAC AcqKnowledge", ".acq", None),
    Unsupported("LabChart", ".adicht", None, "export it from LabChart as text"),
    Unsupported("LabVIEW TDMS", ".tdms", rb"TDSm.\0"),
    Unsupported("ASAM MDF", ".mf4 .mdf", rb"MDF {5}\d"),
    Unsupported("C3D", ".c3d", None),
    Unsupported("Garmin FIT", ".fit", rb"[\x0c\x0e].{7}\.FIT"),
    Unsupported("miniSEED", ".mseed .miniseed .seed", rb"\d{6}[DRQM][ \0].{12}[\x07\x08].[\0\x01]"),
    Unsupported("SAC", ".sac", None),
    Unsupported("SEG-Y", ".sgy .segy", None),
    Unsupported("R data", ".rds .rda .rdata", rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]"),
    Unsupported("Stata", ".dta", rb"<stata_dta>", _PANDAS),
    Unsupported("SPSS", ".sav .zsav", rb"\$FL[23]@", _PANDAS),
    Unsupported("SAS", ".sas7bdat .xpt", rb"HEADER RECORD\*{7}LIB|\0{12}\xc2\xea\x81\x60", _PANDAS),
    Unsupported("SQLite", ".sqlite .sqlite3", rb"SQLite format 3\0", _PANDAS),
    Unsupported("DuckDB", ".duckdb", rb".{8}DUCK.\0", _PANDAS),
    Unsupported("ORC", ".orc", rb"ORC[\0-\x08\x0b-\x1f]", _PANDAS),
    Unsupported("Avro", ".avro", rb"Obj\x01"),
    Unsupported("Weka ARFF", ".arff", rb"(?i)(\s|%[^\n]*\n)*@relation\s"),
    Unsupported("PyTorch", ".pt .pth", None, "save the tensor as NPY"),
    Unsupported("XML", ".xml", rb"(\xef\xbb\xbf)?\s*<\?xml"),
    Unsupported(
        "HTML", ".html .htm", rb"(?i)\s*<(!doctype html|html)", "it may be a failed download"
    ),
    Unsupported(
        "Git LFS pointer",
        "",
        rb"version https://git-lfs",
        "fetch the file itself with git lfs pull",
    ),
    Unsupported(
        "lossy audio",
        ".mp3 .ogg .opus .m4a .aac",
        rb"ID3[\x02-\x04]|OggS\0",
        "its coding treats the two directions of time differently, so give the original as WAV",
    ),
    Unsupported("video", ".mp4 .mov .avi .mkv", rb"\0.{3}ftyp|RIFF.{4}AVI "),
    Unsupported("PDF", ".pdf", rb"%PDF-\d", _NO_SERIES),
    Unsupported("PNG", ".png", rb"\x89PNG", _NO_SERIES),
    Unsupported("JPEG", ".jpg .jpeg", rb"\xff\xd8\xff[\xdb\xe0-\xef]", _NO_SERIES),
    Unsupported("Word", ".doc .docx", None),
    Unsupported("Microsoft Office", "", rb"\xd0\xcf\x11\xe0", "if it is a workbook, name it .xls"),
    Unsupported("tar", ".tar .tgz", rb".{257}ustar", _UNPACK),
    Unsupported("7-Zip", ".7z", rb"7z\xbc\xaf", _UNPACK),
    Unsupported("RAR", ".rar", rb"Rar!\x1a", _UNPACK),
)
# These are read under the right name.
_MISNAMED = {
    "a ZIP archive or a workbook": (rb"PK\x03\x04", ".zip, .xlsx or .npz"),
    "compressed with gzip": (rb"\x1f\x8b\x08", ".gz"),
    "compressed with bzip2": (rb"BZh\d1AY&SY", ".bz2"),
    "compressed with xz": (rb"\xfd7zXZ", ".xz"),
    "compressed with Zstandard": (rb"\x28\xb5\x2f\xfd", ".zst"),
}
# Formats that are read, and that begin as one of the above.
_BUILT_ON = {
    "HDF5": ("netcdf", "nwb", "mat"),
    "Microsoft Office": ("workbook",),
    "a ZIP archive or a workbook": ("workbook", "npz"),
    "compressed with gzip": ("xdf",),
}


def refusal_by_suffix(suffix: str) -> str | None:
    return next((other.refusal for other in UNSUPPORTED if suffix in other.suffixes.split()), None)


def refusal_by_content(head: bytes, kind: str | None) -> str | None:
    """What the first bytes say that a file is, unless the format in its name is built on that."""
    for what, (signature, suffixes) in _MISNAMED.items():
        if re.match(signature, head):
            advice = f"it is {what}; end its name with {suffixes}"
            return None if kind in _BUILT_ON.get(what, ()) else advice
    for other in UNSUPPORTED:
        if other.signature and re.match(other.signature, head, re.DOTALL):
            return None if kind in _BUILT_ON.get(other.name, ()) else other.refusal
    return None
