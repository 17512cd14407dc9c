"""`--band` and `--envelope`: the linear-phase FIR filter that MNE designs by default."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft, signal

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.preprocess.filtering import Piece

MAX_TAPS = 2**21
# A Hamming window needs this many taps, times the rate over the width of a transition.
_HAMMING_LENGTH = 3.3
_LEAST_BLOCK = 4096
# The Hilbert transform of a band-pass has tails that fall with the cube of time. They are kept for
# this many lengths of the filter on each side.
_HILBERT_LENGTHS = 16


@dataclass(frozen=True)
class BandPass:
    rate: float
    low: float
    high: float
    envelope: bool

    def __post_init__(self) -> None:
        if self.high >= self.rate / 2:
            raise InputError(
                f"--band: {self.high:g} Hz is not below its Nyquist frequency, {self.rate / 2:g} "
                "Hz; lower the band, or leave slow channels out with --types or --series"
            )
        if 2 * self.margin > MAX_TAPS:
            raise InputError(
                f"--band: at {self.rate:g} Hz the filter needs {2 * self.margin:,} taps, and the "
                f"limit is {MAX_TAPS:,}; move its edges away from 0 and from {self.rate / 2:g} Hz"
            )

    @property
    def margin(self) -> int:
        """How far the filter reaches to each side."""
        half = max(self._length(width) for _, width in self._transitions()) // 2
        return half * (1 + 2 * _HILBERT_LENGTHS * self.envelope)

    @property
    def block(self) -> int:
        return max(_LEAST_BLOCK, 4 * self.margin)

    def taps(self) -> Floats:
        """The difference of two low-pass filters, centred in `2 * margin + 1` taps."""
        taps = np.zeros(2 * self.margin + 1)
        for sign, (cutoff, width) in zip((1, -1), self._transitions(), strict=False):
            low_pass = signal.firwin(self._length(width), cutoff, fs=self.rate)
            taps += sign * np.pad(low_pass, (len(taps) - len(low_pass)) // 2)
        return taps

    def __call__(self, piece: Piece, start: int, stop: int) -> Floats:
        margin, block = self.margin, self.block
        values, parts = piece.padded(start - margin, stop + margin), []
        for first in range(0, stop - start, block):
            part = values[first : first + block + 2 * margin]
            size = fft.next_fast_len(len(part), real=True)
            products = fft.rfft(part, size) * _spectra(self, size)
            filtered = fft.irfft(products, size)[:, 2 * margin : len(part)]
            parts.append(np.abs(filtered[0] + 1j * filtered[1]) if self.envelope else filtered[0])
        return np.concatenate(parts)

    def _transitions(self) -> list[tuple[float, float]]:
        """The middle and the width, in Hz, of the upper transition and then of any lower one."""
        above = min(max(self.high / 4, 2.0), self.rate / 2 - self.high)
        below = min(max(self.low / 4, 2.0), self.low)
        return [(self.high + above / 2, above), (self.low - below / 2, below)][: 1 + (self.low > 0)]

    def _length(self, width: float) -> int:
        return round(_HAMMING_LENGTH * self.rate / width) | 1


@lru_cache(maxsize=8)
def _spectra(band: BandPass, size: int) -> np.ndarray:
    """The spectrum of the taps and, for an envelope, that of their Hilbert transform."""
    taps = [band.taps()]
    if band.envelope:
        lags = np.arange(-2 * band.margin, 2 * band.margin + 1)
        transformer = np.where(lags % 2, 2 / (np.pi * (lags | 1)), 0.0)
        taps.append(signal.fftconvolve(taps[0], transformer, "same"))
    return np.asarray(fft.rfft(taps, size))
