"""What MNE's objects say about themselves. MNE is imported only by whoever made them."""

import hashlib
import os
from typing import Any

import numpy as np
import pyarrow as pa

from timearrow.io.source import Annotation, as_labels

_HASHED_POINTS = 16_384


def is_epochs(data: Any) -> bool:
    return hasattr(data, "event_id")


def is_source_estimate(data: Any) -> bool:
    return hasattr(data, "vertices")


def annotations_of(marks: Any, first_time: float) -> list[Annotation]:
    """Convert `mne.Annotations`, with onsets counted from `first_time`."""
    rows = zip(marks.onset, marks.duration, marks.description, marks.ch_names, strict=True)
    return [
        Annotation(float(onset) - first_time, float(duration), str(label), tuple(map(str, names)))
        for onset, duration, label, names in rows
    ]


def files_of(data: Any) -> list[str]:
    """The paths that the object was read from, as far as it remembers."""
    paths = getattr(data, "filenames", None) or [getattr(data, "filename", None)]
    return [os.fspath(path).replace(os.sep, "/") for path in paths if path]


def bids_subject_of(data: Any) -> str | None:
    """MNE-BIDS puts the subject into `info`, which outlives copies and epoching."""
    if is_source_estimate(data):
        name = data.subject
    else:
        name = (data.info["subject_info"] or {}).get("his_id")
    return str(name).removeprefix("sub-") if name and name.startswith("sub-") else None


def trial_labels_of(epochs: Any) -> pa.Array | None:
    """`Epochs.metadata` as text, without its missing cells."""
    if epochs.metadata is None:
        return None
    columns = {}
    for name, column in epochs.metadata.items():
        # One missing cell turns a column of whole numbers into floats.
        texts = [str(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in column]
        columns[str(name)] = pa.array(texts, pa.string(), mask=column.isna().to_numpy())
    return as_labels(columns, len(epochs.metadata))


def hash_of(data: Any) -> str:
    """A hash of the values, and of everything else that decides the object's rows."""
    digest = hashlib.sha256()
    metadata: list[Any]
    if is_source_estimate(data):
        digest.update(np.ascontiguousarray(data.data).data)
        metadata = [[part.tolist() for part in data.vertices], data.tmin, data.tstep]
        return _finished(digest, metadata)
    info = data.info
    metadata = [
        info[key] for key in ("ch_names", "bads", "sfreq", "highpass", "lowpass", "meas_date")
    ]
    metadata.append(data.get_channel_types())
    if is_epochs(data):
        digest.update(np.ascontiguousarray(data.get_data(copy=False, verbose="error")).data)
        metadata += [data.events.tolist(), data.event_id, data.tmin]
        if (labels := trial_labels_of(data)) is not None:
            metadata.append(labels.to_pylist())
    else:
        for start in range(0, data.n_times, _HASHED_POINTS):
            digest.update(data.get_data(start=start, stop=start + _HASHED_POINTS).tobytes())
        marks = data.annotations
        metadata += [marks.onset.tolist(), marks.duration.tolist(), marks.description.tolist()]
        if any(marks.ch_names):
            metadata.append(marks.ch_names.tolist())
        if data.first_samp:
            metadata.append(int(data.first_samp))
    pending = [projector["data"] for projector in info["projs"] if not projector["active"]]
    metadata += [(vectors["col_names"], vectors["data"].tolist()) for vectors in pending]
    return _finished(digest, metadata)


def _finished(digest: "hashlib._Hash", metadata: list[Any]) -> str:
    digest.update(repr(metadata).encode())
    return digest.hexdigest()[:32]
