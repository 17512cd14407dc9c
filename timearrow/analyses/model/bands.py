"""How a window's octave bands are coupled: steep rises, lopsided waves, bursts on a slope.

Each band has a level, which reversal leaves alone, and a slope, which it negates. So a product
with one slope in it, or three, tells the two directions apart.
"""

import numpy as np
from numpy.typing import NDArray

from timearrow.core.arrays import Floats

Signals = NDArray[np.float32]
"""[window, signal, time]"""

# Octaves taken after differencing so many times. Differences bring out the fine detail that slow
# waves would drown, and an even number of them commutes with reversal.
_OCTAVES = {0: 5, 2: 3, 4: 2}
BAND_FEATURES = sum(3 * octaves * (2 * octaves + 1) for octaves in _OCTAVES.values())
# In mean absolute values. Beyond this a signal is squashed, so that no spike decides alone.
_KNEE = 8.0
_TINY = 1e-9


def band_couplings(rows: Floats) -> Floats:
    """BAND_FEATURES correlations for each row of standardised values."""
    couplings = []
    for differences, octaves in _OCTAVES.items():
        x = np.diff(rows, differences)
        x = (x / (x.std(axis=1, keepdims=True) + _TINY)).astype(np.float32)
        levels, slopes = map(_squash, _split_into_octaves(x, octaves))
        powers = np.concatenate([levels * levels, levels[:, 1:] * levels[:, :-1]], axis=1)
        steepness, skews = slopes * slopes, levels[:, 1:] * slopes
        for signals in (levels, slopes, powers, steepness, skews):
            _normalise(signals)
        pairs = [(powers, slopes), (powers, skews), (levels, skews), (steepness, slopes)]
        couplings += [(even @ odd.swapaxes(1, 2)).reshape(len(x), -1) for even, odd in pairs]
    return np.hstack(couplings, dtype=float)


def _split_into_octaves(x: Signals, octaves: int) -> tuple[Signals, Signals]:
    """The undecimated wavelet transform with the filter (1, 2, 1)/4. The last level is the rest."""
    levels = np.empty((len(x), octaves + 1, x.shape[1]), np.float32)
    slopes = np.empty((len(x), octaves, x.shape[1]), np.float32)
    for octave in range(octaves):
        reach = 2**octave
        padded = np.concatenate([x[:, reach:0:-1], x, x[:, -2 : -2 - reach : -1]], axis=1)
        before, after = padded[:, : -2 * reach], padded[:, 2 * reach :]
        smooth = (before + after + x + x) / np.float32(4)
        levels[:, octave], slopes[:, octave], x = x - smooth, after - before, smooth
    levels[:, -1] = x - x.mean(axis=1, keepdims=True)
    return levels, slopes


def _squash(signals: Signals) -> Signals:
    # In place, since fresh memory costs more here than the arithmetic does.
    sizes = np.abs(signals)
    knee = _KNEE * sizes.mean(axis=2, keepdims=True) + _TINY
    sizes *= sizes
    sizes += knee * knee
    signals /= np.sqrt(sizes, out=sizes)
    return signals


def _normalise(signals: Signals) -> None:
    signals -= signals.mean(axis=2, keepdims=True)
    signals *= 1 / np.sqrt(np.vecdot(signals, signals)[..., None] + _TINY)
