"""Systems of series whose arrow lies between them. Each series alone is Gaussian and reversible."""

import numpy as np
from scipy.signal import lfilter

from timearrow.core.arrays import Floats
from timearrow.simulate.draw import Draw, Process

_MEMORY = 0.5


def _ring(draw: Draw) -> Floats:
    """x[i, t] = 0.5 x[i, t-1] + coupling x[i-1, t-1] + noise, and the last drives the first."""
    count = draw.settings.count
    # The Fourier transform across the ring parts it into modes that each follow an AR(1).
    modes = np.fft.rfft(draw.normal(), axis=0)
    turns = np.exp(-2j * np.pi * np.arange(len(modes)) / count)
    for mode, pole in zip(modes, _MEMORY + draw.settings.coupling * turns, strict=True):
        mode[:] = lfilter([1], [1, -pole], mode)
    return np.fft.irfft(modes, count, axis=0)


COUPLED: dict[str, Process] = {"ring": _ring}
