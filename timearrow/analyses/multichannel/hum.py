"""Takes out mains hum with all its harmonics, by following the phase of the mains.

Harmonic k drifts k times as far as the fundamental, so aliased ones smear over much of the band,
and many that are too faint to see still add up to an arrow. But each keeps in step with the
fundamental. Given that phase, a harmonic takes only two numbers in each channel.
"""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.polynomial.legendre import legvander

from timearrow.analyses.multichannel.channels import Channels
from timearrow.core.arrays import Flags, Floats
from timearrow.preprocess.mains_search import MOST_HARMONICS, whitening_of

# The harmonics in each stage of fitting. The higher ones need a better phase to start from.
_STAGES = (2, 6, 16, MOST_HARMONICS)
# A stage ends once a step in the phase explains under this share of what it would in noise.
_SETTLED, _MOST_FITS = 0.5, 4
# Each harmonic needs so many samples.
_POINTS_A_HARMONIC = 40
# The sizes of the harmonics are fitted anew in stretches of about this length.
_STRETCH_POINTS = 8192
# The phase is measured this often, in samples, or in cycles if that is more.
_HOP_POINTS, _HOP_CYCLES = 128, 25
# An alias this slow, in radians a sample or as a share of the fundamental, hardly shows in the
# steps. Its fit would be wild, so a ridge holds it back.
_SLOWEST, _SLOWEST_SHARE = 0.005, 0.02
# A step so many times the usual size is an artefact, and is left out of the fit.
_ARTEFACT_FACTOR = 8.0
# The fit is to the steps plus up to this share of the levels, in which slow aliases show.
_LEAK = 0.1


def without_hum(channels: Channels, frequency: float) -> Channels:
    """The hum is near this frequency, in cycles a sample, which may be an alias."""
    # An odd number of stretches, which reversal maps onto each other.
    count = channels.length // (2 * _STRETCH_POINTS) * 2 + 1
    early = np.arange(count // 2 + 1) * channels.length // count
    edges = np.append(early, channels.length - early[::-1])

    def stretch(start: int, stop: int) -> Floats:
        values = channels.read(start, stop)
        breaks = channels.breaks[(channels.breaks > start) & (channels.breaks < stop)] - start
        cuts = [0, *breaks.tolist(), stop - start]
        # A stretch and its reversal are fitted the same way round, so that they round alike.
        excess = np.nan_to_num(values - values[:, ::-1]).ravel()
        if excess[(excess != 0).argmax()] > 0:
            cuts = [stop - start - cut for cut in cuts[::-1]]
            return _cleaned(values[:, ::-1].copy(), cuts, frequency)[:, ::-1]
        return _cleaned(values.copy(), cuts, frequency)

    def read(start: int, stop: int) -> Floats:
        own = edges[edges.searchsorted(start, "right") - 1 : edges.searchsorted(stop) + 1].tolist()
        values = np.hstack([stretch(*pair) for pair in pairwise(own)])
        return values[:, start - own[0] : stop - own[0]]

    return replace(channels, read=read).cached()


def _cleaned(values: Floats, cuts: list[int], frequency: float) -> Floats:
    """Subtract the hum from `values[channel, time]`, whose segments lie between the cuts.

    The fit is mostly to the steps, so that strong slow waves do not disturb it.
    """
    steps = np.diff(values)
    rows = np.flatnonzero(np.isfinite(steps).mean(axis=1) > 0.5)
    steps, used = _usable(steps[rows], cuts)
    most = min(int(used.sum()) // _POINTS_A_HARMONIC, MOST_HARMONICS)
    if not (most and steps.any()):
        return values
    hop = max(_HOP_POINTS, int(_HOP_CYCLES / frequency))
    segments = [slice(*pair) for pair in pairwise(cuts)]
    phase = _first_phase(whitening_of(steps) @ steps, segments, frequency, hop)
    ridge = len(phase) / 2 * min(_SLOWEST, _SLOWEST_SHARE * 2 * np.pi * frequency) ** 2
    levels = _centred(np.where(used, values[rows, 1:], 0.0), used, segments)
    ratios = steps.std(axis=1) / (levels.std(axis=1) + 1e-300)
    leak = min(_LEAK, ratios[ratios > 0].min() / 2)
    steps = steps + leak * levels
    for harmonics in np.minimum(_STAGES, most).tolist():
        # The derivative by the phase turns each cosine into minus its sine, times its number.
        factors = np.outer([1, -1], range(1, harmonics + 1)).ravel()
        for _ in range(_MOST_FITS):
            waves = _waves(phase, harmonics)
            basis = np.diff(waves) * used + leak * _centred(waves[:, 1:] * used, used, segments)
            gram = basis @ basis.T + ridge * np.eye(len(basis))
            amounts = np.linalg.solve(gram, basis @ steps.T).T
            whitening = whitening_of(rest := steps - amounts @ basis)
            slopes = whitening @ (np.roll(amounts, harmonics, 1) * factors) @ basis
            if _refine(phase, whitening @ rest, slopes, segments, hop) < _SETTLED:
                break
    values[rows] -= amounts @ waves
    return values


def _usable(steps: Floats, cuts: list[int]) -> tuple[Floats, Flags]:
    """The steps, with zeros at the times that the fit leaves out, and which times it uses."""
    used = np.asarray(np.isfinite(steps).all(axis=0))
    used[np.array(cuts[1:-1], int) - 1] = False
    steps = np.where(used, steps, 0.0)
    sizes = np.abs(steps)
    used &= (sizes <= _ARTEFACT_FACTOR * sizes.mean(axis=1, keepdims=True) / used.mean()).all(
        axis=0
    )
    return steps * used, used


def _centred(x: Floats, used: Flags, segments: list[slice]) -> Floats:
    """Subtract each segment's mean, in place. The times that are not used hold zeros."""
    for own in segments:
        x[:, own] -= x[:, own].sum(axis=1, keepdims=True) / max(used[own].sum(), 1) * used[own]
    return x


def _first_phase(whitened: Floats, segments: list[slice], frequency: float, hop: int) -> Floats:
    """The fundamental's phase at each sample, from its steps in overlapping frames."""
    steady = 2 * np.pi * frequency * np.arange(whitened.shape[1] + 1)
    demodulated = np.pad(whitened * np.exp(-1j * steady[:-1]), ((0, 0), (0, 1)))
    frames = [_frames(own.stop - own.start, hop) for own in segments]
    sums = [
        demodulated[:, own] @ tapers.T for own, (_, tapers) in zip(segments, frames, strict=True)
    ]
    joined = np.hstack(sums)
    pattern = np.linalg.eigh(joined @ joined.conj().T)[1][:, -1].conj()
    for own, (middles, _), own_sums in zip(segments, frames, sums, strict=True):
        angles = np.unwrap(np.angle(pattern @ own_sums))
        smooth = _polynomials(own.stop - own.start, hop)
        rough = np.interp(np.arange(len(smooth)), middles, angles)
        steady[own] += smooth @ (rough @ smooth)
    return np.asarray(steady)


@lru_cache(maxsize=4)
def _frames(length: int, hop: int) -> tuple[Floats, Floats]:
    """The middles of frames that overlap by half, and their tapers: [frame, time]."""
    count = max(round(length / hop) - 1, 1)
    reach = length / (count + 1)
    middles = reach * np.arange(1, count + 1) - 0.5
    return middles, np.maximum(1 - ((np.arange(length) - middles[:, None]) / reach) ** 2, 0) ** 2


@lru_cache(maxsize=4)
def _polynomials(length: int, hop: int) -> Floats:
    """[time, degree], orthonormal. They are what the phase may add to a steady rise."""
    degree = min(length // (2 * hop) + 1, length - 1)
    return np.linalg.qr(legvander(np.linspace(-1, 1, length), degree)).Q


def _waves(phase: Floats, harmonics: int) -> Floats:
    """[wave, time]: the cosines of the harmonics, and then their sines."""
    turns = np.tile(np.exp(1j * phase), (harmonics, 1))
    for k in range(1, harmonics):
        turns[k] *= turns[k - 1]
    return np.vstack([turns.real, turns.imag])


def _refine(phase: Floats, rest: Floats, slopes: Floats, segments: list[slice], hop: int) -> float:
    """A Gauss-Newton step in the phase, given whitened residuals and derivatives.

    Returns the sum of squares that it explains, for each degree of freedom.
    """
    explained = freedom = 0.0
    pull, weights = (np.append(np.einsum("ct,ct->t", slopes, x), 0) for x in (rest, slopes))
    for own in segments:
        smooth = _polynomials(own.stop - own.start, hop)
        # As if each polynomial were known to about a radian, so that faint hum takes no wild step.
        gram = smooth.T * weights[own] @ smooth + np.eye(smooth.shape[1]) * 10 / len(smooth)
        step = np.linalg.solve(gram, gradient := pull[own] @ smooth)
        phase[own] += smooth @ step
        explained, freedom = explained + step @ gradient, freedom + len(step)
    return explained / freedom
