"""The general model's weights, and the scores that they give to features.

The shapes below count `members`, which are networks trained apart whose scores are added, their
`units` at each scale, and the `mixers` that read all scales together.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import IO, Self

import numpy as np

from timearrow.analyses.model.general.features import GROUP_EDGES, Features
from timearrow.analyses.model.general.release import NAME
from timearrow.core.arrays import Floats, Singles
from timearrow.kernels.network.forward import odd_units

# Series' mean log-odds understate those of their data set by about this, on producers left out.
_AGREEMENT = 1.6


@dataclass(frozen=True)
class Network:
    standard: Singles
    """[2, feature]: each feature's centre, and one over its spread."""
    first: Singles
    """[member, feature, unit]"""
    by_scale: Singles
    """[member, scale, 3, unit]: the bias, the weight of the span's logarithm, and the gain."""
    second: Singles
    """[member, group, unit, mixer]"""
    second_bias: Singles
    """[member, mixer]"""
    last: Singles
    """[member, unit + mixer]"""
    calibration: Singles
    """[2, knot]: sizes of score, and their log-odds. Straight lines join them."""

    @classmethod
    def read(cls, file: IO[bytes]) -> Self:
        with np.load(file, allow_pickle=False) as arrays:
            return cls(**{name: arrays[name].astype(np.float32) for name in arrays})

    def score(self, features: Features) -> Floats:
        """Positive for forward."""
        units = np.empty((len(features.spans), *self.last.shape), np.float32)
        weights = self.standard, self.first, self.by_scale, self.second, self.second_bias
        odd_units(*features, GROUP_EDGES, *weights, units)
        # Not a matrix product, whose rounding depends on the number of rows.
        return np.asarray((units * self.last).reshape(-1, self.last.size).sum(axis=1, dtype=float))


def calibrated(scores: Floats, calibration: Singles) -> Floats:
    """The scores' log-odds. They level off, because some real signals look confidently backward."""
    sizes, log_odds = calibration
    return np.asarray(np.sign(scores) * np.interp(np.abs(scores), sizes, log_odds))


def input_log_odds(mean: Floats, mean_square: Floats) -> Floats:
    """An input's log-odds, from the mean and the mean square of those of its series.

    Series that agree add evidence, but share their quirks. So it is never surer
    than the root mean square of its series, however many there are.
    """
    return np.asarray(np.sign(mean) * np.minimum(_AGREEMENT * np.abs(mean), np.sqrt(mean_square)))


@cache
def built_in() -> Network:
    with (files(__package__) / f"{NAME}.npz").open("rb") as file:
        return Network.read(file)
