"""Kinds of channel, named as in MNE."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags

BRAIN_TYPES = ("eeg", "mag", "grad", "seeg", "ecog", "dbs", "csd", "hbo", "hbr")


def enter_verdict(types: pa.Array) -> Flags:
    """Which series an input's own result is pooled over: its brain channels, if it has any."""
    is_brain = np.asarray(pc.is_in(types, pa.array(BRAIN_TYPES)))
    return is_brain | ~is_brain.any()
