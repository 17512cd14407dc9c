"""Kinds of channel, named as in MNE, and which of them are read and pooled."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Integers
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.settings import BRAIN_TYPES

# These describe the instrument or the experiment. They are read only if `--types` names them.
NOT_SIGNALS = ("stim", "syst", "chpi", "gof", "ias", "exci", "ref_meg")

# What BIDS, FieldTrip, XDF and NWB call each type, in lower case.
_OTHER_NAMES = {
    # As in MNE, axial gradiometers count as magnetometers, since their unit is the tesla.
    "mag": "meg megmag meggrad megaxial meggradaxial",
    "grad": "megplanar meggradplanar",
    "ref_meg": "refmag refgrad megrefmag megrefgradaxial megrefgradplanar",
    "chpi": "hlu headloc",
    "gof": "fiterr headloc_gof",
    "syst": "sysclock clock",
    "stim": "trig trigger trg marker markers",
    "seeg": "lfp",
    "eog": "heog veog",
    "ecg": "ekg",
    "emg": "",
    "resp": "respiration",
    "gsr": "eda",
    "temperature": "temp",
    "bio": "ppg",
    "eyegaze": "gaze",
    "pupil": "",
    "misc": "other megother ref adc dac audio pd accel gyro magn",
}
_DECLARED = {kind: kind for kind in (*BRAIN_TYPES, *_OTHER_NAMES)}
_DECLARED |= {name: kind for kind, names in _OTHER_NAMES.items() for name in names.split()}


def declared_type(word: str) -> str | None:
    """The type that a file's own word for a channel stands for, if it settles one."""
    return _DECLARED.get(word.lower())


def is_read(kind: str | None, wanted: Sequence[str]) -> bool:
    return kind not in NOT_SIGNALS or kind in wanted


def left_out_notes(channels: Sequence[str]) -> list[str]:
    return [f"Left out as no signal or marked bad: {listing(channels)}."] if channels else []


def of_types(series: pa.RecordBatch, chosen: Integers, types: Sequence[str]) -> Integers:
    """The chosen series that have one of these types, or all of them if no type is given."""
    if not types:
        return chosen
    found = series["type"].take(chosen)
    kept = chosen[np.asarray(pc.is_in(found, pa.array(types)))]
    if not len(kept):
        has = listing(sorted(found.unique().to_pylist()))
        raise InputError(f"no series is of --types {listing(types)}; they are of type {has}")
    return kept


def pooled_into_input(types: pa.Array) -> Flags:
    """Which series an input's own result is pooled over: its brain channels, if it has any."""
    is_brain = np.array([kind in BRAIN_TYPES for kind in types.to_pylist()], bool)
    return is_brain | ~is_brain.any()
