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

_BIDS_TYPES = {
    "MEGMAG": "mag",
    "MEGGRADAXIAL": "mag",  # as in MNE, since their unit is the tesla
    "MEGGRADPLANAR": "grad",
    "MEGREFMAG": "ref_meg",
    "MEGREFGRADAXIAL": "ref_meg",
    "MEGREFGRADPLANAR": "ref_meg",
    "HLU": "chpi",
    "FITERR": "gof",
    "SYSCLOCK": "syst",
    "TRIG": "stim",
    "HEOG": "eog",
    "VEOG": "eog",
    "TEMP": "temperature",
    "PPG": "bio",
}
_SAME_IN_BIDS = ("eeg", "seeg", "ecog", "dbs", "eog", "ecg", "emg", "resp", "gsr", "bio")
_BIDS_TYPES |= {kind.upper(): kind for kind in (*_SAME_IN_BIDS, "eyegaze", "pupil")}
_BIDS_TYPES |= dict.fromkeys(["MISC", "OTHER", "MEGOTHER", "REF", "ADC", "DAC"], "misc")
_BIDS_TYPES |= dict.fromkeys(["AUDIO", "PD", "ACCEL", "GYRO", "MAGN"], "misc")


def type_from_bids(word: str) -> str | None:
    """The type that a cell of `channels.tsv` stands for, if it settles one."""
    return _BIDS_TYPES.get(word.upper())


def of_types(series: pa.RecordBatch, chosen: Integers, types: Sequence[str]) -> Integers:
    """Those of the chosen series that have one of these types. Without any types, all of them."""
    if not types:
        return chosen
    found = series["type"].take(chosen)
    kept = chosen[np.asarray(pc.is_in(found, pa.array(types)))]
    if not len(kept):
        has = listing(sorted(found.unique().to_pylist()))
        raise InputError(f"no series is of --types {listing(types)}; they are of type {has}")
    return kept


def enter_verdict(types: pa.Array) -> Flags:
    """Which series an input's own result is pooled over: its brain channels, if it has any."""
    is_brain = np.asarray(pc.is_in(types, pa.array(BRAIN_TYPES)))
    return is_brain | ~is_brain.any()
