"""Features that change sign when a window is reversed, summed in blocks of time.

The irreversibility test, the pooled direction and the learnt models all rest on them.
"""

from typing import NamedTuple

import numpy as np

from timearrow.analyses.irreversibility.fluctuations import fluctuations_of
from timearrow.analyses.irreversibility.settings import (
    FEATURES,
    POINTS_PER_SCALE,
    SCALES,
    WITNESS,
    Scales,
)
from timearrow.analyses.screening import Screened
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Floats, Integers
from timearrow.core.batch import Batch
from timearrow.core.extents import samples_in
from timearrow.kernels.irreversibility.dither import add_dither
from timearrow.kernels.irreversibility.multiscale import sum_odd_features
from timearrow.kernels.screening.lines import ONLY_LINES

# Neighbouring blocks are too alike in a window under this length, and are joined in threes.
_SHORT_POINTS = 72
# The same holds in a smooth window. Each key is a number of blocks to join, which applies if the
# window is shorter than the value times the correlation time of its steps.
_JOINED = {3: 30, 7: 10}


class OddFeatures(NamedTuple):
    """Reversing a window negates its sums and reverses their blocks. Unused scales hold zeros."""

    sums: Floats
    """[window, scale, feature, block], in units of `spreads`."""
    spreads: Floats
    """[window, scale, feature]: the root mean square of a single point's term."""

    def oriented(self, orientations: Integers) -> "OddFeatures":
        """The features of the reversed window where an orientation is -1, and zeros where 0."""
        signs = orientations[:, None, None, None]
        sums = np.where(signs < 0, self.sums[..., ::-1], self.sums) * signs.astype(float)
        return OddFeatures(sums, self.spreads)

    def witness(self) -> Floats:
        """[window, 1, block]: the witness statistic in its own units, summed over time scales."""
        weights, sums = self.spreads[:, :, WITNESS], self.sums[:, :, WITNESS]
        return np.asarray(np.einsum("ws,wsb->wb", weights, sums)[:, None])


def features_of(
    windows: Screened, scales: Scales = SCALES, keep_lines: bool = False
) -> OddFeatures:
    """The test's features, in canonical order. Analyses share them through `Screened.shared`."""
    fluctuations = windows.shared(fluctuations_of, keep_lines)
    samples = scales_in_samples(scales, windows.rates)
    samples[(windows.orientations == 0) | (fluctuations.lines == ONLY_LINES)] = 0
    return _features(fluctuations.windows, samples, local=True)


def odd_features(windows: Batch, orientations: Integers) -> OddFeatures:
    """The features of `multiscale` models, for the order in which the windows came.

    The windows are as `screen` returns them. No trend or sine is taken out, since stored models
    were trained without that step.
    """
    values = windows.values.copy()
    add_dither(windows.values, windows.offsets, False, values)
    scales = np.tile(SCALES, (len(windows), 1))
    return _features(Batch(values, windows.offsets), scales, local=False).oriented(orientations)


def scales_in_samples(scales: Scales, rates: Floats) -> Integers:
    """[window, scale], with 0 for a scale that rounds to the same length as an earlier one."""
    samples = np.empty((len(rates), len(scales)), np.int64)
    for k, scale in enumerate(scales):
        samples[:, k] = np.maximum(samples_in(scale, rates, "scale"), 1)
        samples[(samples[:, :k] == samples[:, k, None]).any(axis=1), k] = 0
    return samples


def fitting(scales: Integers, lengths: Integers) -> Integers:
    """The scales, with 0 for each that is too long for its window."""
    return scales * (POINTS_PER_SCALE * scales <= lengths[:, None])


def _features(windows: Batch, scales: Integers, *, local: bool) -> OddFeatures:
    lengths, smoothness = windows.lengths, np.zeros(scales.shape)
    spreads = np.zeros((*scales.shape, len(FEATURES)))
    sums = np.zeros((*spreads.shape, BLOCKS))
    scales = fitting(scales, lengths)
    sum_odd_features(windows.values, windows.offsets, scales, local, sums, spreads, smoothness)
    sums *= lengths[:, None, None, None]

    joined = np.where(lengths[:, None] < _SHORT_POINTS, 3, np.ones_like(scales))
    for size, least in _JOINED.items():
        joined[lengths[:, None] < least * smoothness] = size
    for size in _JOINED:
        if (rows := joined == size).any():
            totals = sums[rows].reshape(-1, len(FEATURES), BLOCKS // size, size).sum(axis=-1)
            sums[rows] = 0.0
            sums[..., size // 2 :: size][rows] = totals
    return OddFeatures(sums, spreads)
