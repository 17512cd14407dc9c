"""The papers' linear processes. Each has a direction unless its noise is Gaussian."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter

from timearrow.core.arrays import Floats
from timearrow.simulate.draw import Draw, Process


def filter_arma(noise: Floats, ar: Sequence[float], ma: Sequence[float] = ()) -> Floats:
    """The ARMA process driven by `noise`, with statsmodels' signs."""
    return np.asarray(lfilter([1, *ma], [1, *np.negative(ar)], noise))


def thesis_arma(noise: Floats) -> Floats:
    """The ARMA(2,2) of Peters 2008, section 5."""
    return filter_arma(noise, (0.9, -0.3), (-0.29, 0.5))


def _random_ar(draw: Draw) -> Floats:
    """Each series has its own coefficients, from partial autocorrelations uniform on ±0.9."""
    series = draw.noise()
    for row in series:
        ar = np.empty(0)
        for partial in draw.generator.uniform(-0.9, 0.9, draw.settings.order):
            ar = np.append(ar - partial * ar[::-1], partial)
        row[:] = filter_arma(row, ar.tolist())
    return series


LINEAR: dict[str, Process] = {
    "arma": lambda draw: thesis_arma(draw.noise()),
    "ar1": lambda draw: filter_arma(draw.noise(), (draw.settings.phi,)),
    "random-ar": _random_ar,
    "random-walk": lambda draw: np.cumsum(draw.noise(), axis=1),
}
