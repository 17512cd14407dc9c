"""Reads one input the way a run does, and hands back all that came of it."""

import pickle
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from timearrow.io.inputs import find_inputs
from timearrow.io.readers import open_source
from timearrow.preprocess.settings import InputSettings
from timearrow.windows.indexing import index_input


@dataclass
class Reading:
    series: pd.DataFrame
    values: dict[str, np.ndarray]
    places: pd.DataFrame
    windows: list[np.ndarray]
    notes: str

    def spans(self, series=None):
        """The start and length of each window of a series, by default the first."""
        own = self.places[self.places.series == (series or self.series.index[0])]
        return list(zip(own.start, own.length, strict=True))

    def assert_values(self, expected):
        assert sorted(self.values) == sorted(expected)
        for name in expected:
            np.testing.assert_allclose(self.values[name], expected[name], rtol=1e-12, err_msg=name)


def read(input, task_points=10**7, **options):
    settings = InputSettings.parse(options)
    (found,) = find_inputs(input, settings=settings)
    with TemporaryDirectory() as staging:
        surveyed = pickle.loads(pickle.dumps(index_input(found, settings, staging)))
        series = surveyed.series_table().to_pandas()
        source = open_source(found, settings, staging)
        extents = zip(source.series["series"].to_pylist(), source.extents.pairs(), strict=True)
        chosen = set(series.series)
        values = {name: source.samples.read(*pair) for name, pair in extents if name in chosen}
        loaded = [surveyed.load(windows) for windows in surveyed.ranges(task_points)]
    places = pd.concat([part.places.to_pandas() for part in loaded], ignore_index=True)
    windows = [window for part in loaded for window in np.split(part.values, part.offsets[1:-1])]
    places["length"] = [len(window) for window in windows]
    assert len(places) == surveyed.window_count == series.windows.sum()
    assert places.length.sum() == surveyed.point_count
    return Reading(series.set_index("series"), values, places, windows, " ".join(surveyed.notes))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).round(4)
