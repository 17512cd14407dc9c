"""Systems of channels whose entropy production is known, for the study and the tests."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg import solve_discrete_lyapunov
from scipy.optimize import brentq
from scipy.signal import butter, lfilter, sosfilt

from jobs.studies.cleaning import hum
from timearrow.core.arrays import Floats

Generator = np.random.Generator
System = Callable[[Generator, int, int], Floats]
"""Draws so many channels of so many points."""

BURN_IN = 500
EEG_FRAME, EEG_POINTS = 256, 4800


def autoregressions(poles: Floats, noise: Floats) -> Floats:
    rows = [lfilter([1], [1, -pole], row) for pole, row in zip(poles, noise, strict=True)]
    return np.array(rows)[:, BURN_IN:]


def mixed(rng: Generator, sources: Floats) -> Floats:
    return rng.standard_normal((len(sources),) * 2) @ sources


def _normal(rng: Generator, channels: int, points: int) -> Floats:
    return rng.standard_normal((channels, BURN_IN + points))


def _student(rng: Generator, channels: int, points: int) -> Floats:
    return rng.standard_t(3, (channels, BURN_IN + points))


def _clustered(rng: Generator, channels: int, points: int) -> Floats:
    """Each channel has a volatility of its own, and all share another."""
    slow = lfilter([np.sqrt(1 - 0.98**2)], [1, -0.98], _normal(rng, channels + 1, points))
    return np.exp(0.5 * (slow[0] + slow[1:])) * _normal(rng, channels, points)


def _sources(poles: tuple[float, float], noise: System = _normal) -> System:
    """A VAR(1) whose lagged covariance is symmetric: independent sources, mixed."""
    return lambda rng, channels, points: mixed(
        rng, autoregressions(rng.uniform(*poles, channels), noise(rng, channels, points))
    )


def _rhythms(rng: Generator, channels: int, points: int) -> Floats:
    """Like alpha at 250 Hz."""
    poles = 0.97 * np.exp(1j * rng.uniform(0.22, 0.28, channels))
    return mixed(rng, autoregressions(poles, _normal(rng, channels, points)).real)


def _smooth(rng: Generator, channels: int, points: int) -> Floats:
    low_passed = sosfilt(butter(4, 0.05, output="sos"), _normal(rng, channels, points))
    return mixed(rng, low_passed[:, BURN_IN:])


def _band_passed(rng: Generator, channels: int, points: int) -> Floats:
    """Like fMRI with a volume every 2 s, cut to the band from 0.01 to 0.08 Hz."""
    hertz, spectrum = (
        np.fft.rfftfreq(2 * points, 2),
        np.fft.rfft(rng.normal(size=(channels, 2 * points))),
    )
    return mixed(rng, np.fft.irfft(spectrum * ((hertz > 0.01) & (hertz < 0.08)))[:, :points])


def _trending(rng: Generator, channels: int, points: int) -> Floats:
    """Each channel has a slope, a bend and a decay of its own, far larger than its noise."""
    t = np.linspace(0, 1, points)
    slope, bend, decay = 30 * rng.standard_normal((3, channels, 1))
    trends = slope * t + bend * t**2 + decay * np.exp(-t * rng.uniform(1, 20, (channels, 1)))
    return trends + REVERSIBLE["VAR"](rng, channels, points) / np.sqrt(channels)


def sampled_in_turn(x: Floats, span: float) -> Floats:
    """With the last channel sampled `span` after the first. It loses `BURN_IN` points."""
    delays = np.linspace(0, span, len(x))[:, None]
    turns = np.exp(2j * np.pi * np.fft.rfftfreq(x.shape[1]) * delays)
    return np.fft.irfft(np.fft.rfft(x) * turns, x.shape[1])[:, BURN_IN // 2 : -BURN_IN // 2]


def skewed(rng: Generator, channels: int, points: int) -> Floats:
    x = REVERSIBLE["VAR"](rng, channels, points + BURN_IN)
    return sampled_in_turn(x, rng.uniform(0.2, 1) * (1 - 1 / channels))


def _prices(rng: Generator, channels: int, points: int) -> Floats:
    returns = _student(rng, channels + 1, points)[:, BURN_IN:]
    return np.exp(0.01 * np.cumsum(0.03 + returns[0] + returns[1:], axis=1))


REVERSIBLE: dict[str, System] = {
    "VAR": _sources((0.0, 0.9)),
    "slow VAR": _sources((0.95, 0.995)),
    "heavy tails": _sources((0.0, 0.9), _student),
    "clustered volatility": _sources((0.0, 0.9), _clustered),
    "rhythms": _rhythms,
    "smooth": _smooth,
    "band-passed": _band_passed,
    "trends": _trending,
    "prices": _prices,
}


def without_asymmetry(eeg: Floats) -> dict[str, System]:
    """Two ways to take the asymmetry out of a recording."""

    frames = np.lib.stride_tricks.sliding_window_view(eeg, EEG_FRAME, axis=1)[:, :: EEG_FRAME // 2]
    spectra = np.fft.rfft((frames - frames.mean(axis=2, keepdims=True)) * np.hanning(EEG_FRAME))
    spectra = spectra.transpose(2, 0, 1)
    values, vectors = np.linalg.eigh((spectra @ spectra.conj().mT).real)
    roots = (vectors * np.sqrt(np.maximum(values, 0))[:, None]) @ vectors.mT
    taps = np.fft.fftshift(np.fft.irfft(roots, axis=0), axes=0)
    response = np.fft.rfft(taps, EEG_POINTS, axis=0).astype(np.complex64)

    def surrogate(rng: Generator, channels: int, points: int) -> Floats:
        """Gaussian, with the real part of the recording's cross-spectrum."""
        noise = np.fft.rfft(rng.standard_normal((EEG_POINTS, len(eeg), 1), np.float32), axis=0)
        spectrum = response[:, rng.permutation(len(eeg))[:channels]] @ noise
        return np.fft.irfft(spectrum[..., 0].T.astype(complex))[:, :points]

    def turned(rng: Generator, channels: int, points: int) -> Floats:
        """Seconds of real samples, blinks and all, each reversed or not at random."""
        start, second = rng.integers(eeg.shape[1] - points), 160
        x = eeg[rng.permutation(len(eeg))[:channels], start : start + points]
        for first in range(0, points, second):
            if rng.random() < 0.5:
                x[:, first : first + second] = x[:, first : first + second][:, ::-1]
        return x

    return {"EEG, real cross-spectrum": surrogate, "EEG, seconds reversed": turned}


def ring(channels: int, memory: float, coupling: float, back: float = 0.0) -> Floats:
    """The matrix of a VAR(1) in which each channel drives the next. Two channels rotate."""
    onward = np.roll(np.eye(channels), 1, axis=0) if channels > 2 else np.array([[0, -1], [1, 0]])
    return memory * np.eye(channels) + coupling * onward + back * onward.T


def draw_var(rng: Generator, matrix: Floats, points: int) -> Floats:
    poles, modes = np.linalg.eig(matrix)
    noise = np.linalg.inv(modes) @ _normal(rng, len(matrix), points)
    return (modes @ autoregressions(poles, noise)).real


def exact_entropy_production(matrix: Floats, lag: int = 1) -> float:
    """The divergence of (x[t], x[t + lag]) from its reversal, from the two dense covariances."""
    now = solve_discrete_lyapunov(matrix, np.eye(len(matrix)))
    later = np.linalg.matrix_power(matrix, lag) @ now
    forward = np.block([[now, later.T], [later, now]])
    backward = np.block([[now, later], [later.T, now]])
    return float(np.trace(np.linalg.solve(backward, forward)) / 2 - len(matrix))


@cache
def coupling_for(channels: int, memory: float, nats: float) -> float:
    def excess(coupling: float) -> float:
        return exact_entropy_production(ring(channels, memory, coupling)) - nats

    return brentq(excess, 0, 0.99 * (1 - memory)) if nats else 0.0


def under_hum(
    rng: Generator, channels: int, points: int, rate: float, hertz: int, harmonics: int, size: float
) -> Floats:
    """A reversible VAR under hum whose phases differ by channel."""
    x = REVERSIBLE["VAR"](rng, channels, points)
    return x / x.std() + hum(points, rate, hertz, rng, harmonics, size, channels)
