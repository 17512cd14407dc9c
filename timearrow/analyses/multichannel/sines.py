"""Sets pure sines aside where no sampling rate tells which of them are mains hum.

A sine whose phase differs by channel makes some lead and others follow, for as long as it lasts.
"""

import numpy as np

from timearrow.analyses.multichannel.channels import Channels
from timearrow.core.arrays import Floats
from timearrow.preprocess.mains_search import joint_peaks

# Sines are sought in one frame, of so many values as long as its samples are within these limits.
_FRAME_VALUES, _LEAST_FRAME, _MOST_FRAME = 2**19, 256, 2**14
# In cycles a sample: 50 Hz at 5,000 samples a second.
_LOWEST_FREQUENCY = 0.01
_MOST_SINES = 8
# Any frequency may hold a sine, so it takes more than a line at a known one.
_LEAST_EVIDENCE = 1.5
# The notch reaches this share of the recording to each side, up to so many samples.
_REACH_SHARE, _MOST_REACH = 1 / 24, 128


def find_sines(channels: Channels) -> Floats:
    """The frequencies of the strongest, in cycles a sample."""
    if channels.length < _LEAST_FRAME:
        return np.empty(0)
    frame = channels.middle(min(_FRAME_VALUES // channels.count, _MOST_FRAME)).steps()
    steps = np.nan_to_num(frame.read(0, frame.length), posinf=0, neginf=0)
    ratio, evidence = joint_peaks(steps[:, None], 1)
    # Mirrored, since a sine may lie at the Nyquist frequency.
    levels = np.log(np.pad(ratio, 1, "reflect") + 1e-30)
    before, peak, after = levels[:-2], levels[1:-1], levels[2:]
    bins = np.flatnonzero((evidence > _LEAST_EVIDENCE) & (peak > before) & (peak >= after))
    bins = bins[bins >= _LOWEST_FREQUENCY * frame.length]
    bins = bins[np.argsort(-ratio[bins])[:_MOST_SINES]]
    shifts = ((after - before) / (4 * peak - 2 * (before + after)))[bins]
    # Rounded, so that rounding errors in the spectrum cannot change the filter.
    return (bins + shifts.round(2)) / frame.length


def without_sines(channels: Channels, frequencies: Floats) -> Channels:
    """After a zero-phase notch at each frequency."""
    reach = min(int(_REACH_SHARE * channels.length), _MOST_REACH)
    times = np.arange(-reach, reach + 1)
    waves = np.cos(2 * np.pi * frequencies[:, None] * times)
    bands = waves * np.hanning(len(times))
    weights = np.linalg.lstsq(waves @ bands.T, np.ones(len(waves)), rcond=1e-6)[0]
    return channels.filtered(np.tile((times == 0) - weights @ bands, (channels.count, 1)))
