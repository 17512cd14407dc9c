"""How far residuals are from Gaussian (Hernández-Lobato et al., IJCAI 2011), and from white."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from timearrow.analyses.direction.arma import Fits
from timearrow.core.arrays import Floats
from timearrow.core.batch import Batch
from timearrow.kernels.residuals.correlations import ljung_box
from timearrow.kernels.residuals.gaussianity import shape_of_residuals

_LJUNG_BOX_FREEDOM = 10


class Gaussianity(NamedTuple):
    """Each is indexed [direction, window]."""

    jb_p: Floats
    k4: Floats
    mmd: Floats


def measure_gaussianity(residuals: Batch) -> Gaussianity:
    """Jarque-Bera's p-value, the fourth k-statistic and the MMD, of standardised residuals."""
    shapes = np.empty((2, 3, len(residuals)))
    for values, out in zip(residuals.values, shapes, strict=True):
        shape_of_residuals(values, residuals.offsets, out)
    skewness, kurtosis, mmd = shapes.swapaxes(0, 1)
    n = residuals.lengths.astype(float)
    jarque_bera = n / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4)
    k4 = n**2 * ((n + 1) * kurtosis - 3 * (n - 1)) / ((n - 1) * (n - 2) * (n - 3))
    return Gaussianity(chdtrc(2, jarque_bera), k4, mmd)


def ljung_box_p(fits: Fits) -> Floats:
    """[direction, window]: p-values against white residuals."""
    residuals = fits.residuals
    freedom = np.minimum(_LJUNG_BOX_FREEDOM, residuals.lengths // 5)
    statistics = np.empty((2, len(residuals)))
    ljung_box(residuals.values, residuals.offsets, freedom + fits.orders.sum(axis=1), statistics)
    return np.asarray(chdtrc(freedom, statistics))
