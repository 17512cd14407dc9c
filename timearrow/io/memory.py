"""Objects that are handed over in Python: what kind each is, and a hash of its content."""

import hashlib
import sys
from typing import Any

import numpy as np

from timearrow.core.errors import InputError

# A library that was never imported cannot have made the object, so none is imported to ask.
_KINDS = [
    ("numpy", "ndarray", "array"),
    ("pandas", "DataFrame", "pandas"),
    ("pandas", "Series", "pandas"),
    ("dask.dataframe", "DataFrame", "dask"),
    ("dask.dataframe", "Series", "dask"),
    ("mne", "BaseEpochs", "mne"),
    ("mne.io", "BaseRaw", "mne"),
]
_HASHED_POINTS = 16_384


def kind_of(data: object) -> str:
    for module, name, kind in _KINDS:
        if module in sys.modules and isinstance(data, getattr(sys.modules[module], name)):
            return kind
    raise InputError(
        f"cannot read an object of type {type(data).__name__}; give a path, a NumPy array, "
        "a pandas or Dask frame, or MNE Raw or Epochs"
    )


def content_hash(data: Any) -> str:
    from dask.tokenize import tokenize

    kind, digest = kind_of(data), hashlib.sha256()
    if kind != "mne":
        digest.update(tokenize(data).encode())
        return digest.hexdigest()[:32]
    info = data.info
    facts = [info[key] for key in ("ch_names", "bads", "sfreq", "highpass", "lowpass", "meas_date")]
    facts.append(data.get_channel_types())
    if hasattr(data, "events"):
        epochs = np.ascontiguousarray(data.get_data(copy=False, verbose="error"))
        digest.update(epochs.data)
        facts += [data.events.tolist(), data.event_id, data.tmin]
    else:
        for start in range(0, data.n_times, _HASHED_POINTS):
            digest.update(data.get_data(start=start, stop=start + _HASHED_POINTS).tobytes())
        notes = data.annotations
        facts += [notes.onset.tolist(), notes.duration.tolist(), notes.description.tolist()]
    digest.update(repr(facts).encode())
    return digest.hexdigest()[:32]
