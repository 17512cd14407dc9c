"""The guard's measures in a form that can be averaged over a series."""

import numpy as np

from timearrow.kernels.arrays import Floats, Integers
from timearrow.kernels.guard import examine_residuals
from timearrow.stats.arma import Fits
from timearrow.stats.batch import Batch, Flags
from timearrow.stats.direction import _MIN_CONTRAST_POINTS, _is_coarse
from timearrow.stats.features import GUARD_MEASURES


def guard_measures(
    windows: Batch, fits: Fits, orientations: Integers, rolloff: Floats, examined: Flags
) -> Floats:
    """[window, measure] for canonical windows, in the order they came in. NaN unless examined."""
    measures = np.full((len(examined), len(GUARD_MEASURES)), np.nan)
    if not examined.any():
        return measures
    windows, residuals = windows.select(examined), fits.residuals.select(examined)
    dependence, contrast = np.empty((2, 4, len(windows))), np.empty(len(windows))
    examine_residuals(windows.values, residuals.values, windows.offsets, dependence, contrast)
    dependence = np.where(orientations[examined] < 0, dependence[::-1], dependence)
    explained, features, spare = dependence[:, :2], dependence[:, 2:3], dependence[:, 3:]
    beyond_chance = np.nan_to_num(1 - (1 - explained) * (features + spare) / spare)
    n = windows.lengths
    measures[examined] = np.column_stack(
        [
            *beyond_chance.reshape(4, len(windows)),
            n * contrast / np.minimum(_MIN_CONTRAST_POINTS, n / 4),
            _is_coarse(windows, fits.log_likelihood[examined]),
            np.nan_to_num(rolloff[examined]),
        ]
    )
    return measures
