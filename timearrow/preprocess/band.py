"""`--band` and `--envelope`: the linear-phase FIR filter that MNE designs by default."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.preprocess.filtering import Piece

MAX_TAPS = 2**21
# A Hamming window needs this many taps, times the rate over the width of a transition.
_HAMMING_LENGTH = 3.3
# The taps are applied in partitions, so that even a long filter has short transforms and blocks.
_LEAST_PARTITION, _MOST_PARTITIONS = 2048, 8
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
        if 2 * self.reach > MAX_TAPS:
            raise InputError(
                f"--band: at {self.rate:g} Hz the filter needs {2 * self.reach:,} taps, and the "
                f"limit is {MAX_TAPS:,}; move its edges away from 0 and from {self.rate / 2:g} Hz"
            )

    @cached_property
    def reach(self) -> int:
        """How far the filter reaches to each side."""
        half = max(self._length(width) for _, width in self._transitions()) // 2
        return half * (1 + 2 * _HILBERT_LENGTHS * self.envelope)

    @cached_property
    def partition(self) -> int:
        return max(_LEAST_PARTITION, 1 << (2 * self.reach // _MOST_PARTITIONS).bit_length())

    @property
    def block(self) -> int:
        # SciPy transforms rows in pairs, and might round a row that is left over differently.
        return 2 * self.partition

    @property
    def margin(self) -> int:
        return (2 * self.reach // self.partition + 1) * self.partition - self.reach

    def taps(self) -> Floats:
        """The difference of two low-pass filters, centred in `2 * margin + 1` taps."""
        taps = np.zeros(2 * self.reach + 1)
        for sign, (cutoff, width) in zip((1, -1), self._transitions(), strict=False):
            half = self._length(width) // 2
            # As `scipy.signal.firwin` does, which takes half a second to import.
            low_pass = np.sinc(2 * cutoff / self.rate * np.arange(-half, half + 1))
            low_pass *= np.hamming(len(low_pass))
            taps += sign * np.pad(low_pass / low_pass.sum(), self.reach - half)
        return taps

    def __call__(self, piece: Piece, start: int, stop: int) -> Floats:
        """By partitioned overlap-save. Each frame is two partitions long, and gives one."""
        size, responses = self.partition, _responses(self)
        count = 2 * -(-(stop - start) // self.block)
        values = np.zeros((count + (2 * self.reach // size + 1 | 1)) * size)
        known = piece.padded(start - self.reach, min(stop + self.margin, piece.length + self.reach))
        values[: len(known)] = known
        spectra = fft.rfft(sliding_window_view(values, 2 * size)[::size])
        outputs = np.empty((count, size, len(responses)))
        for index, response in enumerate(responses):
            total = np.zeros_like(spectra[:count])
            for delay, part in response.items():
                total += spectra[delay : delay + count] * part
            outputs[..., index] = fft.irfft(total)[:, :size]
        return (np.abs(outputs.view(complex)) if self.envelope else outputs).ravel()

    def _transitions(self) -> list[tuple[float, float]]:
        """The middle and the width, in Hz, of the upper transition and then of any lower one."""
        above = min(max(self.high / 4, 2.0), self.rate / 2 - self.high)
        below = min(max(self.low / 4, 2.0), self.low)
        return [(self.high + above / 2, above), (self.low - below / 2, below)][: 1 + (self.low > 0)]

    def _length(self, width: float) -> int:
        return round(_HAMMING_LENGTH * self.rate / width) | 1


@lru_cache(maxsize=8)
def _responses(band: BandPass) -> list[dict[int, np.ndarray]]:
    """The spectra of the partitions that are not all zero, by their number.

    They are those of the taps and, for an envelope, then those of the taps' Hilbert transform.
    """
    filters, size = [band.taps()], band.partition
    if band.envelope:
        span = 2 * band.reach
        lags, length = np.arange(-span, span + 1), fft.next_fast_len(3 * span + 1, real=True)
        transformer = np.where(lags % 2, 2 / (np.pi * (lags | 1)), 0.0)
        spectrum = fft.rfft(filters[0], length) * fft.rfft(transformer, length)
        filters.append(fft.irfft(spectrum, length)[span : 2 * span + 1])
    partitions = (np.split(taps, range(size, len(taps), size)) for taps in filters)
    return [
        {delay: fft.rfft(part, 2 * size).conj() for delay, part in enumerate(parts) if part.any()}
        for parts in partitions
    ]
