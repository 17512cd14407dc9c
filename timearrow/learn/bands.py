"""How a window's octave bands are coupled: steep rises, lopsided waves, bursts on a slope.

Each band has a level, which reversal leaves alone, and a slope, which it negates. So a product
with an odd number of slopes in it tells the two directions apart.
"""

import numpy as np
from numpy.typing import NDArray

from timearrow.kernels.arrays import Floats

Signals = NDArray[np.float32]
"""[window, signal, time]"""

_OCTAVES = 6
BAND_FEATURES = (2 * _OCTAVES + 1) * 2 * _OCTAVES + (_OCTAVES + 1) * _OCTAVES + _OCTAVES**2
# In mean absolute values. Beyond this a signal is squashed, so that no spike decides alone.
_KNEE = 4.0
_TINY = 1e-9


def band_couplings(rows: Floats) -> Floats:
    """BAND_FEATURES correlations for each row of standardised values."""
    levels, slopes = map(_squash, _split_into_octaves(rows.astype(np.float32)))
    powers = np.concatenate([levels * levels, levels[:, 1:] * levels[:, :-1]], axis=1)
    steepness, skews = slopes * slopes, levels[:, 1:] * slopes
    for signals in (levels, slopes, powers, steepness, skews):
        _normalise(signals)
    pairs = [(powers, slopes), (powers, skews), (levels, skews), (steepness, slopes)]
    products = [(even @ odd.swapaxes(1, 2)).reshape(len(rows), -1) for even, odd in pairs]
    return np.hstack(products, dtype=float)


def _split_into_octaves(x: Signals) -> tuple[Signals, Signals]:
    """The undecimated wavelet transform with the filter (1, 2, 1)/4. The last level is the rest."""
    levels = np.empty((len(x), _OCTAVES + 1, x.shape[1]), np.float32)
    slopes = np.empty_like(levels[:, 1:])
    for octave in range(_OCTAVES):
        reach = 2**octave
        padded = np.pad(x, ((0, 0), (reach, reach)), "reflect")
        before, after = padded[:, : -2 * reach], padded[:, 2 * reach :]
        smooth = (before + after + x + x) / np.float32(4)
        levels[:, octave], slopes[:, octave], x = x - smooth, after - before, smooth
    levels[:, -1] = x - x.mean(axis=1, keepdims=True)
    return levels, slopes


def _squash(signals: Signals) -> Signals:
    knee = _KNEE * np.abs(signals).mean(axis=2, keepdims=True) + _TINY
    signals /= np.sqrt(knee * knee + signals * signals)
    return signals


def _normalise(signals: Signals) -> None:
    signals -= signals.mean(axis=2, keepdims=True)
    signals /= np.sqrt((signals * signals).sum(axis=2, keepdims=True) + _TINY)
