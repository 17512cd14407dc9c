"""The user's recordings and collections, read and cut as `timearrow run` does."""

from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import timearrow
from timearrow.io.inputs import find_inputs
from timearrow.preprocess.settings import InputSettings
from timearrow.windows.indexing import index_input


def raw_windows(inputs: tuple[str, ...], **options: object) -> pd.DataFrame:
    """A row for each window without missing values: `source`, `series`, `start` and `values`."""
    frames = []
    with TemporaryDirectory() as staging:
        for item in find_inputs(inputs):
            found = index_input(item, InputSettings.parse(options), staging)
            loaded = found.load(range(found.window_count))
            frame = loaded.places.select(["source", "series", "start"]).to_pandas()
            frames.append(frame.assign(values=np.split(loaded.values, loaded.offsets[1:-1])))
    windows = pd.concat(frames, ignore_index=True)
    return windows[[len(x) > 0 and np.isfinite(x).all() for x in windows["values"]]]


def scored_windows(inputs: tuple[str, ...], window: int) -> pd.DataFrame:
    """The rows of a run's `windows` table that have scores."""
    with TemporaryDirectory() as out:
        return timearrow.run(inputs, out, window=window).windows.query("status == 'ok'")
