"""A whole analysis, with one option, one column and one pooled sum."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from timearrow.analyses.base import Analysis, Scores, Statistics
from timearrow.core.settings import Settings


class PeakSettings(Settings):
    peak_height: float = 2.0
    """How many standard deviations from the mean a peak lies."""


@dataclass(frozen=True)
class Peaks:
    peaks: Annotated[float | None, "Points beyond `--peak-height`."]


class PeakCounting(Statistics):
    def __init__(self, settings):
        self._height = settings.peak_height
        self.series_sums = self.input_sums = {"peaks": ()}

    def score(self, windows):
        is_peak = np.abs(windows.canonical.values) > self._height
        return Scores({"peaks": np.add.reduceat(1.0 * is_peak, windows.canonical.offsets[:-1])})

    def add(self, sums, windows, scores, blocks):
        np.add.at(sums["peaks"], blocks.owners, scores.columns["peaks"])

    def pool_series(self, sums):
        return sums, sums

    def pool_input(self, sums):
        return sums


class Toy(Analysis):
    name = "toy"
    settings = PeakSettings
    window_columns = pooled_columns = (Peaks,)

    def statistics(self, settings):
        return PeakCounting(settings)
