"""Sets aside the sines that may be mains hum. Without a sampling rate, any pure sine may be.

A sine whose phase differs by channel makes some lead and others follow, for as long as it lasts.
"""

from collections.abc import Callable, Iterator
from math import isnan
from typing import NamedTuple, Self

import numpy as np
from scipy.fft import next_fast_len

from timearrow.analyses.multichannel.channels import Channels
from timearrow.analyses.multichannel.hum import without_hum
from timearrow.core.arrays import Floats
from timearrow.preprocess.line_spectra import aliased
from timearrow.preprocess.mains_search import (
    CLOCK_ERROR,
    MOST_HARMONICS,
    joint_peaks,
    joint_power,
    only_sharp,
    whitening_of,
)
from timearrow.preprocess.settings import MAINS_HERTZ
from timearrow.preprocess.steady_waves import HUM_FREQUENCIES, MAINS_DRIFT

# Sines are sought in one frame, of so many values as long as its samples are within these limits.
_FRAME_VALUES, _LEAST_FRAME, _MOST_FRAME = 2**19, 256, 2**14
# Drifting hum is also sought at the resolution of a frame of about this length.
_DRIFT_FRAME = 1024
# In cycles a sample: 50 Hz at 5,000 samples a second.
_LOWEST_FREQUENCY = 0.01
_MOST_SINES, _LEAST_MIDDLE = 8, 4096
# Any frequency may hold a sine, so it takes more than a line at a known one.
_LEAST_EVIDENCE = 1.5
# A frequency may be that of the mains if its first harmonics explain this share of the lines that
# any other's do. The likeliest few are tried on so many samples.
_TELLING_HARMONICS, _EXPLAINED, _MOST_TRIED, _TRIAL_POINTS = np.arange(1, 11), 0.7, 4, 4096
# The notch reaches this share of the recording to each side, up to so many samples.
_REACH_SHARE, _MOST_REACH = 1 / 24, 128


class WithoutSines(NamedTuple):
    channels: Channels
    frequency: float
    """That of the hum or else of the strongest sine, in cycles a sample."""


def set_sines_aside(
    channels: Channels, rate: float, hum: float | None, is_clear: Callable[[Channels], bool]
) -> Iterator[WithoutSines]:
    """Each way of doing so that applies. `hum` is the frequency of the mains, if that is known.

    Notches suit a few lines that change in size, and following the phase suits many steady ones.
    `is_clear` says whether some channels have an arrow beyond doubt.
    """
    if channels.length < _LEAST_FRAME:
        return
    if hum is None:
        spectrum = _Spectrum.of(channels)
        candidates = spectrum.hum(rate)
        if len(sines := _among_hum(spectrum.sines(), rate, candidates)):
            yield WithoutSines(_notched(channels, sines), sines[0])
        hum = _best_fitting(channels, candidates)
    if not hum:
        return
    # Following the phase is slow. It is spared where the middle alone shows an arrow without hum.
    points = max(_FRAME_VALUES // channels.count, _LEAST_MIDDLE)
    if channels.length < 2 * points or not is_clear(_followed(channels.middle(points), rate, hum)):
        yield WithoutSines(_followed(channels, rate, hum), hum)


def _followed(channels: Channels, rate: float, hum: float) -> Channels:
    channels = without_hum(channels, hum)
    sines = _among_hum(_Spectrum.of(channels).sines(), rate, [hum])
    return _notched(channels, sines) if len(sines) else channels


def _among_hum(sines: Floats, rate: float, mains: list[float]) -> Floats:
    """The strongest that lie near a harmonic of the mains or, without a rate, anywhere."""
    if not isnan(rate):
        nominal = np.divide(MAINS_HERTZ, rate)
        lines = np.append(nominal, np.outer(mains, np.arange(1, MOST_HARMONICS + 1)))
        reach = MAINS_DRIFT * lines + CLOCK_ERROR * nominal.max()
        sines = sines[(np.abs(sines[:, None] - aliased(lines)) < reach).any(axis=1)]
    return sines[:_MOST_SINES]


def _best_fitting(channels: Channels, frequencies: list[float]) -> float | None:
    """The mains frequency that leaves the least. A harmonic has lines at its multiples too."""
    if len(frequencies) < 2:
        return frequencies[0] if frequencies else None
    middle = channels.middle(_TRIAL_POINTS)
    whitening = whitening_of(_steps_of(middle))

    def volume_left(frequency: float) -> float:
        rest = whitening @ _steps_of(without_hum(middle, frequency))
        return round(float(np.linalg.slogdet(rest @ rest.T).logabsdet), 6)

    return min(frequencies, key=volume_left)


def _steps_of(channels: Channels) -> Floats:
    """With zeros for the missing ones."""
    steps = channels.steps().read(0, channels.length - 1)
    return steps if np.isfinite(steps.sum()) else np.nan_to_num(steps, posinf=0, neginf=0)


class _Spectrum(NamedTuple):
    """Of the whitened steps of all the channels together, in the middle of the recording."""

    power: Floats
    components: int
    size: int
    peaks: Floats
    """Its `joint_peaks`."""

    @classmethod
    def of(cls, channels: Channels) -> Self:
        length = min(_FRAME_VALUES // channels.count, _MOST_FRAME, channels.length)
        length -= (channels.length - length) % 2
        # The steps must lie in the very middle, and be quick to transform.
        while next_fast_len(length - 1) != length - 1:
            length -= 2
        steps = _steps_of(channels.middle(length))
        power, components = joint_power(steps[:, None])
        return cls(power, components, steps.shape[1], joint_peaks(power, components))

    def sines(self) -> Floats:
        """Their frequencies, strongest first."""
        ratio, evidence = self.peaks
        if not evidence.max() > _LEAST_EVIDENCE:
            return np.empty(0)
        # Mirrored, since a sine may lie at the Nyquist frequency.
        levels = np.log(np.concatenate([ratio[1:2], ratio, ratio[-2:-1]]) + 1e-30)
        before, peak, after = levels[:-2], levels[1:-1], levels[2:]
        bins = np.flatnonzero((evidence > _LEAST_EVIDENCE) & (peak > before) & (peak >= after))
        bins = bins[bins >= _LOWEST_FREQUENCY * self.size]
        bins = bins[np.argsort(-ratio[bins])]
        shifts = ((after - before) / (4 * peak - 2 * (before + after)))[bins]
        # Rounded, so that rounding errors in the spectrum cannot change the filter.
        return np.asarray((bins + shifts.round(2)) / self.size)

    def hum(self, rate: float) -> list[float]:
        """The frequencies that the mains may have at this rate, or at a usual one."""
        evidence = self.peaks[1].copy()
        if (width := self.size // _DRIFT_FRAME) > 1:
            wide = self.power[: len(self.power) // width * width].reshape(-1, width).sum(axis=1)
            # Under the taper, neighbouring bins are worth half as many independent ones.
            sharp = only_sharp(joint_peaks(wide, self.components * (width + 1) / 2))[1].repeat(
                width
            )
            evidence[: len(sharp)] = np.maximum(evidence[: len(sharp)], sharp)
        if not len(bins := np.flatnonzero(evidence > 1)):
            return []
        mains = HUM_FREQUENCIES if isnan(rate) else np.divide(MAINS_HERTZ, rate)
        mains = mains[aliased(mains) * self.size >= 10]
        lines = np.outer(mains, _TELLING_HARMONICS)[..., None] * self.size
        is_near = np.abs(aliased(lines / self.size) * self.size - bins) < 0.5 + MAINS_DRIFT * lines
        explained = is_near.any(axis=1) @ np.log(evidence[bins]) * is_near[:, 0].any(axis=1)
        # Rounded, so that rounding errors cannot order those that explain the same lines.
        order = np.argsort(-explained.round(6), kind="stable")
        order = order[explained[order] > _EXPLAINED * explained.max(initial=0)]
        return list(dict.fromkeys(aliased(mains[order]).round(12).tolist()))[:_MOST_TRIED]


def _notched(channels: Channels, frequencies: Floats) -> Channels:
    """After a zero-phase notch at each frequency."""
    reach = min(int(_REACH_SHARE * channels.length), _MOST_REACH)
    times = np.arange(-reach, reach + 1)
    waves = np.cos(2 * np.pi * frequencies[:, None] * times)
    bands = waves * np.hanning(len(times))
    weights = np.linalg.lstsq(waves @ bands.T, np.ones(len(waves)), rcond=1e-6)[0]
    return channels.filtered(np.tile((times == 0) - weights @ bands, (channels.count, 1)))
