"""Random reversible processes, on which the model must learn to stay undecided.

Sums, products and pointwise functions of independent reversible processes are reversible, and so
is what a symmetric filter makes of one. So they are composed at random.
"""

import numpy as np
from scipy import signal

from jobs.general.linear import (
    Random,
    gaussian,
    log_uniform,
    noise,
    smooth,
    standardised,
    zero_phase,
)


def reversible(random: Random, n: int) -> np.ndarray:
    if random.random() < 0.04:
        return _ambiguous(random, n)
    x = _distorted(_source(random, n), random)
    if random.random() < 0.25:
        x = standardised(x) + log_uniform(random, 0.03, 2) * standardised(_source(random, n))
    return _distorted(x, random) if random.random() < 0.25 else x


def _ambiguous(random: Random, n: int) -> np.ndarray:
    """An autoregression whose noise takes few values. Reversed, it is a chaotic map's orbit.

    Each direction is then a simple causal process, so the model must name neither.
    """
    levels = random.choice([2, 2, 2, 3, 4])
    phi = random.choice([1, 1, -1]) / levels * random.uniform(0.85, 1.15) ** random.integers(2)
    x = standardised(signal.lfilter([1], [1, -phi], random.integers(levels, size=n + 50))[50:])
    return x + log_uniform(random, 0.01, 0.5) * random.integers(2) * random.normal(size=n)


def _source(random: Random, n: int) -> np.ndarray:
    match random.integers(14):
        case 0:
            return noise(random, n)
        case 1:
            half = random.normal(size=random.integers(1, 4))
            taps = np.concatenate([half, random.normal(size=random.integers(2)), half[::-1]])
            return np.convolve(noise(random, n + len(taps) - 1), taps, "valid")
        case 2:
            return _pulses(random, n)
        case 3:
            # Reversed, a random walk is another one, upside down.
            steps = noise(random, n) if random.random() < 0.5 else random.normal(size=n)
            return np.cumsum(steps - steps.mean() * random.integers(2))
        case 4:
            changes = random.random(n) < log_uniform(random, 0.01, 0.7)
            states = noise(random, n + 1) if random.random() < 0.5 else np.arange(n + 1.0) % 2
            return states[np.cumsum(changes)]
        case 5 | 6:
            return _waves(random, n)
        case 7:
            return _hum(random, n)
    return gaussian(random, n)


def _pulses(random: Random, n: int) -> np.ndarray:
    width = log_uniform(random, 0.7, 20)
    time = np.arange(-int(5 * width), int(5 * width) + 1) / width
    shape = np.exp(-(np.abs(time) ** random.uniform(1, 3)))
    shape *= np.cos(time * random.uniform(0, 6) * random.integers(2))
    sizes = noise(random, n + len(time) - 1)
    if random.random() < 0.6:
        sizes = np.abs(sizes) * (random.random(len(sizes)) < log_uniform(random, 0.03, 1) / width)
    return signal.fftconvolve(sizes, shape, "valid") + 0.003 * random.normal(size=n)


def _waves(random: Random, n: int) -> np.ndarray:
    """Unrelated sines, or one wave whose shape is symmetric, in noise."""
    speed = 2 * np.pi / log_uniform(random, 2.5, 300)
    wander = log_uniform(random, 0.003, 0.2) * random.integers(2)
    phase = np.cumsum(speed * (1 + wander * smooth(random, n, 3 / speed))) + random.uniform(0, 7)
    x = np.cos(phase)
    related = random.random() < 0.4
    for harmonic in range(2, random.integers(2, 5)):
        other = phase * random.uniform(0.2, 5) + random.uniform(0, 7)
        x += random.normal(0, 0.5) * np.cos(harmonic * phase if related else other)
    background = gaussian(random, n) if random.random() < 0.4 else random.normal(size=n)
    return x + log_uniform(random, 0.001, 1) * standardised(background)


def _hum(random: Random, n: int) -> np.ndarray:
    """Mains hum. It repeats a short pattern, which its phases make lopsided either way."""
    cycles = random.choice([50, 60]) / random.choice([128, 160, 200, 240, 250, 256, 500, 512, 1000])
    harmonics = np.arange(1, random.choice([2, 2, 3, 4]))[:, None]
    phases = 2 * np.pi * (harmonics * cycles * np.arange(n) + random.random(harmonics.shape))
    x = (np.cos(phases) / harmonics ** random.uniform(0.5, 2)).sum(axis=0)
    return x + log_uniform(random, 0.02, 2) * standardised(gaussian(random, n))


def _distorted(x: np.ndarray, random: Random) -> np.ndarray:
    x, n = standardised(x), len(x)
    match random.integers(16):
        case 0 | 1:
            return np.exp(np.clip(x, -6, 6) * random.uniform(0.2, 1.3))
        case 2:
            return np.sign(x) * np.abs(x) ** log_uniform(random, 0.4, 3)
        case 3:
            return np.abs(x + random.normal()) ** random.uniform(1, 2)
        case 4 | 5:
            volatility = smooth(random, n, log_uniform(random, 3, 200))
            return x * np.exp(random.uniform(0.2, 1) * volatility)
        case 6:
            sizes = random.uniform(3, 15) * (noise(random, n) if random.random() < 0.5 else 1)
            return x + sizes * (random.random(n) < log_uniform(random, 0.002, 0.05))
        case 7:
            return np.round(x * log_uniform(random, 0.7, 8) + random.random())
        case 8:
            return np.clip(x, random.uniform(-2, 0.5), random.uniform(1, 6))
        case 9:
            return (
                random.poisson(log_uniform(random, 0.3, 100) * np.exp(np.clip(x, -4, 4) / 2)) + 0.0
            )
        case 10:
            return zero_phase(x, random)
        case 11:
            return x + np.linspace(0, log_uniform(random, 1, 30), n)
    return x
