"""Says when each window was recorded, from its place in an input or from the caller's labels."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timearrow.analyses.model.folds import WindowTimes
from timearrow.analyses.model.train_settings import TrainSettings
from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError


def timing_of_rows(
    count: int, moments: ArrayLike | None, recordings: ArrayLike | None
) -> WindowTimes:
    """Without labels, each row is a moment of its own in one recording."""
    start = np.arange(count) if moments is None else _ranks(moments, "moments", count)
    recording = 0 * start if recordings is None else _ranks(recordings, "recordings", count)
    return WindowTimes(recording, start.astype(float), start.astype(float))


def timing_of_places(sources: list[pd.DataFrame], settings: TrainSettings) -> WindowTimes:
    """Each source is a recording. Its frame has the columns of `Place`, `length` and `rate`."""
    start, stop = np.hstack([_spans(places, settings) for places in sources])
    return WindowTimes(np.repeat(np.arange(len(sources)), [len(p) for p in sources]), start, stop)


def _spans(places: pd.DataFrame, settings: TrainSettings) -> Floats:
    dated, has_rate = (len(places) and places[name].notna().all() for name in ("time", "rate"))
    series, _ = pd.factorize(places["series"])
    by_time = dated or has_rate or np.bincount(series).max(initial=0) >= settings.folds
    if settings.split == "series" or (settings.split == "auto" and not by_time):
        return np.array([series, series], float)

    start = places["start"]
    if dated:
        start = (places["time"] - places["time"].min()).dt.total_seconds()
    elif places["onset"].notna().all():
        start = places["onset"]
    # Where no rate is given, a series' windows show how far apart its samples are.
    both = pd.DataFrame({"time": start, "samples": places["start"]}).groupby(series)
    covered = both.transform("max") - both.transform("min")
    period = (1 / places["rate"]).fillna(covered["time"] / covered["samples"]).fillna(0)
    return np.array([start, start + period * (places["length"] - 1)], float)


def _ranks(labels: ArrayLike, name: str, count: int) -> Integers:
    array = np.asarray(labels)
    if array.shape != (count,):
        raise InputError(f"{name} needs a label for each of {count:,} rows, not {array.shape}")
    ranks: Integers = pd.factorize(array, sort=True)[0]
    if (ranks < 0).any():
        raise InputError(f"{name} has a missing label")
    return ranks
