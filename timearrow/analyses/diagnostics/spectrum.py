"""Signs of a low-pass filter, of mains hum and of other sines in the spectrum of a window."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from timearrow.analyses.screening import Screened
from timearrow.core.arrays import Floats, Singles
from timearrow.core.batch import Batch
from timearrow.kernels.screening.lines import MAX_LINES, find_peaks
from timearrow.preprocess.settings import MAINS_HERTZ

# The taper spreads a line over 3 bins on each side. These are the line, and what lies beyond it.
_LINE_BINS, _BESIDE_BINS = np.arange(-1, 2), np.r_[-14:-4, 5:15]
_LEAST_BAND_BINS = 3


class Spectra(NamedTuple):
    """What each window's spectrum shows."""

    rolloff: Floats
    mains_peak: Floats
    peaks: Floats
    """[window, peak]: the frequencies of the highest sharp peaks, in radians a sample, or zeros."""


def spectra_of(screened: Screened) -> Spectra:
    windows, rates = screened.canonical, screened.rates
    rolloff, mains_peak = np.full((2, len(windows)), np.nan)
    peaks = np.empty((len(windows), MAX_LINES))
    sizes = 2 ** np.ceil(np.log2(windows.lengths)).astype(int)
    for size in np.unique(sizes):
        same = sizes == size
        decibels = _spectra(windows.select(same), size)
        rolloff[same] = _rolloff(decibels)
        if not np.isnan(rates[same]).all():
            heights = [_peak(decibels, hertz / rates[same] * size) for hertz in MAINS_HERTZ]
            mains_peak[same] = np.fmax(*heights)
        found = np.empty((len(decibels), MAX_LINES))
        find_peaks(decibels, found)
        peaks[same] = found
    return Spectra(rolloff, mains_peak, peaks)


def _spectra(windows: Batch, size: int) -> Singles:
    """Tapered periodograms in decibels, a row for each window, padded to `size` points."""
    lengths, which = np.unique(windows.lengths, return_inverse=True)
    inside = np.maximum(1 - ((2 * np.arange(size) + 1) / lengths[:, None] - 1) ** 2, 0)
    padded, tapers = np.zeros((len(windows), size)), inside * inside * inside
    if len(lengths) == 1:
        n = lengths[0]
        np.multiply(windows.values.reshape(-1, n), tapers[:, :n], out=padded[:, :n])
    else:
        padded[(inside > 0)[which]] = windows.values
        padded *= tapers[which]
    squares = np.square(np.fft.rfft(padded).view(float), dtype=np.float32)
    decibels: Singles = np.log(squares[:, ::2] + squares[:, 1::2] + 1e-30)
    decibels *= np.float32(10 / np.log(10))
    return decibels


def _rolloff(decibels: Singles) -> Floats:
    """The deepest fall in level across an octave, after which the spectrum never recovers."""
    top = decibels.shape[1] - 1
    edges = np.rint(top * 2.0 ** (np.arange(-2 * np.log2(top), 1) / 2)).astype(int)
    edges = edges[np.argmax(np.diff(edges) >= _LEAST_BAND_BINS) :]
    if len(edges) < 5:
        return np.full(len(decibels), np.nan)
    levels = np.add.reduceat(decibels[:, :top], edges[:-1], axis=1, dtype=float) / np.diff(edges)
    beyond = np.maximum.accumulate(levels[:, ::-1], axis=1)[:, ::-1]
    # Two half-octaves must both stand high, or one spectral line would pass for a pass band.
    before = np.minimum(levels[:, :-3], levels[:, 1:-2])
    return np.asarray((before - beyond[:, 3:]).max(axis=1))


def _peak(decibels: Singles, bins: Floats) -> Floats:
    """How far the spectrum at a bin stands above its surroundings. NaN if it cannot be seen."""
    top = decibels.shape[1] - 1
    visible = (bins > _BESIDE_BINS[-1]) & (bins < top)
    centres = np.rint(np.where(visible, bins, 0)).astype(int)[:, None]

    def around(shifts: NDArray[np.int64]) -> Floats:
        reflected = top - np.abs(top - np.abs(centres + shifts))
        return np.take_along_axis(decibels, reflected, axis=1).astype(float)

    # The higher side counts, so that the edge of a filter is no peak.
    sides = around(_BESIDE_BINS).reshape(len(bins), 2, -1).mean(axis=2).max(axis=1)
    return np.where(visible, around(_LINE_BINS).max(axis=1) - sides, np.nan)
