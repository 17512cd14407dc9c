"""A made-up EEG study with a known answer, as a BIDS tree."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from timearrow.core.arrays import Floats
from timearrow.core.errors import SettingsError
from timearrow.simulate.linear import filter_arma

CHANNELS = ("F3", "F4", "C3", "C4", "P3", "P4", "O1", "O2")
FRONTAL = ("F3", "F4")
_RATE, _TRIAL_SECONDS = 100, 8
_TRIALS = ("rest", "task", "task", "rest")
_MICROVOLTS, _STEPS_PER_MICROVOLT = 15, 50


def write_study(folder: str | os.PathLike[str], subjects: int = 40, seed: int = 0) -> Path:
    """Write a study of two groups in two conditions, with 32 seconds of EEG for each subject.

    Sudden pulses that die away make the signals irreversible. Their share is the same in both
    groups at `rest`, and grows with `age`. In the `task` it rises in the frontal channels, and by
    more in the `control` group than in the `patient` group.

    Parameters
    ----------
    folder : str or path
        Where to write the BIDS tree. It must be empty or absent.
    subjects : int, default 40
        How many. They alternate between the groups.
    seed : int, default 0
        The same seed gives the same study.

    Returns
    -------
    pathlib.Path
        The folder.

    Examples
    --------
    >>> timearrow.run(write_study("study"), "results", window="4s", events="rest,task")
    ... # doctest: +SKIP
    """
    root, generator = Path(folder), np.random.default_rng(seed)
    if root.exists() and (root.is_file() or any(root.iterdir())):
        raise SettingsError(f"{root} is not an empty folder; remove it or choose another name")
    people = pd.DataFrame(
        {
            "participant_id": [f"sub-{number + 1:02}" for number in range(subjects)],
            "group": np.resize(["control", "patient"], subjects),
            "age": generator.integers(20, 80, subjects),
        }
    )
    onsets = _TRIAL_SECONDS * np.arange(len(_TRIALS))
    events = pd.DataFrame({"onset": onsets, "duration": _TRIAL_SECONDS, "trial_type": _TRIALS})
    sidecar = {"TaskName": "blocks", "SamplingFrequency": _RATE, "PowerLineFrequency": 50}
    sidecar |= {"EEGReference": "Cz", "SoftwareFilters": "n/a"}
    files = {
        "dataset_description.json": json.dumps({"Name": "Simulated", "BIDSVersion": "1.9.0"}),
        "participants.tsv": people.to_csv(sep="\t", index=False),
        "task-blocks_events.tsv": events.to_csv(sep="\t", index=False),
        "task-blocks_eeg.json": json.dumps(sidecar),
    }
    root.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (root / name).write_bytes(text.encode())
    for name, group, age in people.itertuples(index=False):
        (root / name / "eeg").mkdir(parents=True)
        content = _as_edf(_recording(generator, group, age))
        (root / name / "eeg" / f"{name}_task-blocks_eeg.edf").write_bytes(content)
    return root


def _recording(generator: np.random.Generator, group: str, age: int) -> Floats:
    """[channel, time], in microvolts."""
    in_task = np.repeat(np.array(_TRIALS) == "task", _TRIAL_SECONDS * _RATE)
    rise = (0.3 if group == "control" else 0.1) + generator.normal(0, 0.05)
    at_rest = 0.25 + 0.002 * age + generator.normal(0, 0.03)
    share = np.clip(at_rest + rise * np.outer(np.isin(CHANNELS, FRONTAL), in_task), 0, 1)
    pulses = generator.exponential(size=share.shape) - 1
    noise = np.sqrt(share) * pulses + np.sqrt(1 - share) * generator.standard_normal(share.shape)
    signals = filter_arma(noise, (generator.uniform(0.7, 0.9),))
    return np.asarray(_MICROVOLTS * signals / signals.std())


def _as_edf(signals: Floats) -> bytes:
    """Plain EDF, in records of a second."""
    count, seconds, limit = len(signals), signals.shape[1] // _RATE, 32_000
    reach = limit // _STEPS_PER_MICROVOLT
    fields = [(0, 8), ("X", 80), ("X", 80), ("01.01.20", 8), ("09.00.00", 8)]
    fields += [(256 * (count + 1), 8), ("", 44), (seconds, 8), (1, 8), (count, 4)]
    fields += [(name, 16) for name in CHANNELS]
    shared = [("", 80), ("uV", 8), (-reach, 8), (reach, 8), (-limit, 8), (limit, 8)]
    fields += [field for field in (*shared, ("", 80), (_RATE, 8), ("", 32)) for _ in CHANNELS]
    header = "".join(str(value).ljust(width) for value, width in fields)
    steps = np.rint(signals * _STEPS_PER_MICROVOLT).clip(-limit, limit).astype("<i2")
    return header.encode() + steps.reshape(count, seconds, _RATE).swapaxes(0, 1).tobytes()
