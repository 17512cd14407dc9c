"""The real series, who produced them, and the ways in which training varies them.

A corpus is a folder with an `index.csv` (columns `dataset`, `field` and `producer`) and an NPZ
file for each data set. Each of its arrays is a recording, channels by time, oldest first.
"""

from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

from jobs.general.linear import Random, gaussian, log_uniform, zero_phase

FOLDS = 4
LAST_FIFTH = FOLDS
"""The fold of the producers that are set aside, and have no say in any choice."""

_SPLIT_SEED = 15
_SHORTEST = 40


def read_index(folder: Path) -> pd.DataFrame:
    """With each data set's `fold`, which follows from the producers' names alone."""
    index = pd.read_csv(folder / "index.csv")
    order = sorted(
        set(index["producer"]), key=lambda name: sha256(f"{_SPLIT_SEED} {name}".encode()).digest()
    )
    kept = len(order) - len(order) // 5
    folds = {name: rank % FOLDS if rank < kept else LAST_FIFTH for rank, name in enumerate(order)}
    return index.assign(fold=index["producer"].map(folds))


def read_series(folder: Path, dataset: str) -> list[np.ndarray]:
    with np.load(folder / f"{dataset}.npz") as archive:
        return [channel for key in archive for channel in archive[key].astype(float)]


def varied(x: np.ndarray, random: Random) -> np.ndarray:
    """The series as another instrument or analyst might have had it. It still runs forward."""
    if random.random() < 0.5 and len(x) >= 3 * _SHORTEST:
        factor = round(log_uniform(random, 1.5, min(16, len(x) / _SHORTEST)))
        blocks = x[random.integers(factor) :]
        blocks = blocks[: len(blocks) // factor * factor].reshape(-1, factor)
        x = blocks.mean(axis=1) if random.random() < 0.6 else blocks[:, 0]
    if random.random() < 0.7 and len(x) > _SHORTEST:
        length = round(log_uniform(random, max(_SHORTEST, len(x) / 40), len(x)))
        x = x[random.integers(len(x) - length + 1) :][:length]

    choice = random.random()
    if choice < 0.06:
        x = np.diff(x)
    elif choice < 0.12:
        x = np.log(x - x.min() + x.std() * log_uniform(random, 0.05, 2) + 1e-30)
    elif choice < 0.16:
        x = zero_phase(x, random)
    elif choice < 0.24:
        kind, low, high = [("lowpass", 0.15, 0.8), ("highpass", 0.003, 0.05)][random.integers(2)]
        causal = signal.butter(random.integers(1, 4), log_uniform(random, low, high), kind)
        x = signal.lfilter(*causal, x, zi=signal.lfilter_zi(*causal) * x[0])[0]
    if random.random() < 0.2:
        noise = gaussian(random, len(x)) if random.random() < 0.5 else random.normal(size=len(x))
        x = x + noise * np.diff(x).std() / np.diff(noise).std() * log_uniform(random, 0.05, 0.7)
    return x
