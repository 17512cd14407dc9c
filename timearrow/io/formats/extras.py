"""The optional packages that some formats need."""

from importlib import import_module
from typing import Any

from timearrow.core.errors import InputError

# Each is named after its format.
_EXTRAS = {
    "netcdf": ("a NetCDF file", "cftime netCDF4 xarray"),
    "zarr": ("a Zarr store", "cftime xarray zarr"),
    "wfdb": ("a WFDB record", "wfdb"),
    "xdf": ("an XDF file", "pyxdf"),
    "nwb": ("an NWB file", "pynwb"),
    "wav": ("a sound file", "soundfile"),
}


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(f"reading {what} needs the {extra} extra: pip install 'timearrow[{extra}]'")


def require_extra(kind: str) -> None:
    what, modules = _EXTRAS.get(kind, ("", ""))
    try:
        for module in modules.split():
            import_module(module)
    except ImportError:
        raise missing_extra(what, kind) from None


def import_mne() -> Any:
    try:
        return import_module("mne")
    except ImportError:
        raise InputError("its format is read through MNE: pip install mne") from None
