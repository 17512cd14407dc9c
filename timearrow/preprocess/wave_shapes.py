"""The shape of a steady wave, from the sizes and phases of its harmonics."""

import numpy as np
from numpy.typing import NDArray

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.preprocess.line_spectra import LOWEST_BIN, NEAR, LineSpectra, aliased

MAX_HARMONICS = 32
# A harmonic's power over that of the noise is above the first number plus the second divided by the
# number of frames.
_HARMONIC = (1.5, 9.0)
# A wave is lopsided if the odd part of one of its first harmonics has this share of its power.
TESTED_HARMONICS, _ODD_SHARE = 8, 0.05**2
MULTIPLES = np.arange(1, MAX_HARMONICS + 1)
# Hum has no edges. A wave has if its harmonics from the fourth to this one add up to this share of
# a sawtooth's, and to so many standard errors, wherever in the cycle that edge lies.
_EDGE_HARMONICS, _EDGE_SHARE, _EDGE_ERRORS = 16, 0.6, 3.5
# They must also reach this share of what they would if their phases all agreed.
_EDGE_COHERENCE = 0.8
_EDGE_PHASES = np.exp(2j * np.pi * np.outer(np.arange(64) / 64, MULTIPLES - 1))
# Below this frequency hum lies among heartbeats, steps and driven waves of round periods.
SLOW_HUM = 0.0243
# Such a wave is not hum if its period is a whole number of samples to within this share, it has
# over this share of the variance, and its second harmonic has over this share of its power.
_WHOLE_PERIOD, _SIGNAL_SHARE, _SECOND_SHARE = 3e-4, 0.5, 0.25**2


def shapes_of(
    spectra: LineSpectra, rows: Integers, frequencies: Floats
) -> tuple[Flags, Flags, Flags]:
    """For each peak, the harmonics that go with it, and whether it is lopsided, and unlike hum."""
    transforms, power, heights = spectra
    count, top, rows = spectra.frames, spectra.size // 2, rows[:, None]
    multiples = frequencies[:, None] * MULTIPLES
    nearest = np.rint(aliased(multiples) * 2 * top).astype(int)
    near = np.clip(nearest[..., None] + [-1, 0, 1], 0, top)
    bins = np.clip(nearest - 1 + power[rows[..., None], near].argmax(axis=2), 0, top)
    energies, least = power[rows, bins], _HARMONIC[0] + _HARMONIC[1] / count
    noise = energies / np.exp(heights[rows, bins])
    repeats = np.tril(np.abs(bins[..., None] - bins[:, None]) < NEAR, -1).any(axis=2)
    is_apart = (bins >= LOWEST_BIN) & ~repeats
    harmonics = (is_apart & (energies > least * noise)) | (MULTIPLES == 1)

    # [peak, harmonic, frame]: with the phase at the frame's middle, then about the wave's crest.
    lines = transforms[rows, :, bins] * np.exp(1j * np.pi * bins * (1 - 0.5 / top))[..., None]
    lines *= np.exp(-1j * MULTIPLES[:, None] * np.angle(lines[:, :1]))
    odd = np.where(multiples < 0.5, (lines.imag**2).sum(axis=2), energies)
    is_odd = harmonics & (odd > np.maximum(_ODD_SHARE * energies[:, :1], least / 2 * noise))
    has_edges = _has_edges(lines.sum(axis=2), noise, is_apart & (multiples < 0.5))
    # Hann's taper spreads a line over one and a half bins.
    is_driven = (
        1.5 * (energies * harmonics).sum(axis=1) > _SIGNAL_SHARE * power.sum(axis=1)[rows[:, 0]]
    )
    is_driven &= (frequencies < SLOW_HUM) & (energies[:, 1] > _SECOND_SHARE * energies[:, 0])
    is_driven &= aliased(1 / frequencies) * frequencies < _WHOLE_PERIOD
    # A stronger line is a wave in its own right, as is a rhythm beside its doubled period.
    return (
        harmonics & (energies <= energies[:, :1]),
        is_odd[:, :TESTED_HARMONICS].any(axis=1),
        has_edges | is_driven,
    )


def _has_edges(lines: NDArray[np.complex128], noise: Floats, is_usable: Flags) -> Flags:
    """Whether the high harmonics add up in phase, as at a sawtooth's edge.

    The arrays are [peak, harmonic], with phases about the crest.
    """
    weights = (is_usable & (MULTIPLES <= _EDGE_HARMONICS)) / MULTIPLES
    terms = ((weights * lines)[:, None] * _EDGE_PHASES).real
    best = terms.sum(axis=2).argmax(axis=1)
    high, weights = terms[np.arange(len(best)), best, 3:].sum(axis=1), weights[:, 3:]
    of_sawtooth = lines[:, 0].real * (weights**2).sum(axis=1)
    error = np.sqrt((weights**2 * noise[:, 3:]).sum(axis=1) / 2)
    margin, in_phase = _EDGE_ERRORS * error, (weights * np.abs(lines[:, 3:])).sum(axis=1)
    least = np.maximum(_EDGE_SHARE * of_sawtooth, _EDGE_COHERENCE * in_phase - margin)
    return np.asarray(high > np.maximum(least, margin))
