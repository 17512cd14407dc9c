"""Features that change sign when a window is reversed, summed in blocks of time.

The irreversibility test, the pooled direction and the learnt models all rest on them.
"""

from typing import NamedTuple

import numpy as np

from timearrow.analyses.irreversibility.settings import FEATURES, SCALES, WITNESS
from timearrow.analyses.screening import Screened
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Floats, Integers
from timearrow.core.batch import Batch
from timearrow.kernels.irreversibility.multiscale import sum_odd_features

# In a shorter window, neighbouring blocks are too alike, so they are joined in threes.
_SHORT_POINTS = 50


class OddFeatures(NamedTuple):
    """Reversing a window negates its sums and reverses their blocks. Unused scales hold zeros."""

    sums: Floats
    """[window, scale, feature, block], in units of `spreads`."""
    spreads: Floats
    """[window, scale, feature]: the root mean square of a single point's term."""

    def oriented(self, orientations: Integers) -> "OddFeatures":
        """Those of the reversed window where an orientation is -1, and zeros where it is 0."""
        signs = orientations[:, None, None, None]
        sums = np.where(signs < 0, self.sums[..., ::-1], self.sums) * signs.astype(float)
        return OddFeatures(sums, self.spreads)

    def witness(self) -> Floats:
        """[window, 1, block]: the witness statistic in its own units, summed over time scales."""
        weights, sums = self.spreads[:, :, WITNESS], self.sums[:, :, WITNESS]
        return np.asarray(np.einsum("ws,wsb->wb", weights, sums)[:, None])


def features_of(windows: Screened) -> OddFeatures:
    """In canonical order. Analyses share them through `Screened.shared`."""
    return canonical_features(windows.canonical, windows.orientations)


def odd_features(windows: Batch, orientations: Integers) -> OddFeatures:
    """The features of usable windows as `screen` returns them, for the order they came in."""
    return canonical_features(windows, orientations).oriented(orientations)


def canonical_features(windows: Batch, orientations: Integers) -> OddFeatures:
    """The same, left in canonical order."""
    spreads = np.zeros((len(windows), len(SCALES), len(FEATURES)))
    sums = np.zeros((*spreads.shape, BLOCKS))
    sum_odd_features(windows.values, windows.offsets, sums, spreads)
    sums *= (np.abs(orientations) * windows.lengths)[:, None, None, None]
    short = windows.lengths < _SHORT_POINTS
    threes = sums[short].reshape(-1, *spreads.shape[1:], BLOCKS // 3, 3).sum(axis=-1)
    sums[short] = 0.0
    sums[short, ..., 1::3] = threes
    return OddFeatures(sums, spreads)
