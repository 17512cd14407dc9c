"""Random noises, filters and ARMA processes, of which the other simulations are made."""

import numpy as np
from scipy import signal

Random = np.random.Generator
BURN_IN = 300


def log_uniform(random: Random, low: float, high: float, size: int | None = None) -> np.ndarray:
    return np.exp(random.uniform(np.log(low), np.log(high), size))


def standardised(x: np.ndarray) -> np.ndarray:
    return (x - x.mean()) / (x.std() + 1e-300)


def noise(random: Random, n: int) -> np.ndarray:
    """Independent draws from a distribution that is not Gaussian."""
    z = random.normal(size=n)
    match random.integers(9):
        case 0 | 1:
            return np.sign(z) * np.abs(z) ** random.uniform(1.15, 2.5)
        case 2 | 3:
            return np.sign(z) * np.abs(z) ** random.uniform(0.3, 0.85)
        case 4:
            return random.standard_t(log_uniform(random, 1, 8), n)
        case 5:
            return random.beta(*log_uniform(random, 0.6, 2, 2), n) - 0.5
        case 6:
            shape = log_uniform(random, 0.3, 8)
            return random.gamma(shape, size=n) - shape
        case 7:
            return random.laplace(size=n)
    jumps = random.normal(random.uniform(0, 4), random.uniform(1, 6), n)
    return z + jumps * (random.random(n) < log_uniform(random, 0.01, 0.3))


def stable_polynomial(random: Random, order: int) -> np.ndarray:
    """One with all its roots inside the unit circle, from random partial autocorrelations."""
    coefficients = np.empty(0)
    for lag, partial in enumerate(random.uniform(-0.92, 0.92, order)):
        if lag == 0 and random.random() < 0.4:
            partial = 1 - log_uniform(random, 0.02, 0.6)
        coefficients = np.append(coefficients - partial * coefficients[::-1], partial)
    return np.append(1, -coefficients)


def filtered(random: Random, driver: np.ndarray) -> np.ndarray:
    """Through a random causal and invertible ARMA filter, less the burn-in."""
    ar = stable_polynomial(random, random.choice([1, 1, 1, 2, 2, 2, 3, 4, 5]))
    ma = stable_polynomial(random, random.choice([0, 0, 0, 1, 2]))
    return signal.lfilter(ma * 0.9 ** np.arange(len(ma)), ar, driver)[BURN_IN:]


def arma(random: Random, n: int) -> np.ndarray:
    """A process for which the ARMA method's theorem holds."""
    return filtered(random, noise(random, n + BURN_IN))


def smooth(random: Random, n: int, memory: float) -> np.ndarray:
    """Stationary Gaussian AR(1) of variance 1, which forgets in about `memory` samples."""
    phi = np.exp(-1 / memory)
    z = random.normal(size=n + 1)
    return signal.lfilter([np.sqrt(1 - phi**2)], [1, -phi], z[1:], zi=phi * z[:1])[0]


def gaussian(random: Random, n: int) -> np.ndarray:
    """A Gaussian process with a random spectrum, which is therefore reversible."""
    match random.integers(6):
        case 0 | 1:
            return filtered(random, random.normal(size=n + BURN_IN))
        case 2 | 3:
            return smooth(random, n, log_uniform(random, 0.3, 500))
    size = 2 ** int(np.log2(n) + 2)
    frequencies = np.fft.rfftfreq(size)
    power = (frequencies + log_uniform(random, 1e-4, 0.05)) ** -random.uniform(0, 3.5)
    for peak in log_uniform(random, 0.005, 0.45, random.integers(3)):
        distances = (frequencies / peak - 1) / log_uniform(random, 0.02, 0.3)
        power *= 1 + log_uniform(random, 3, 300) / (1 + distances**2)
    spectrum = np.sqrt(power) * random.normal(size=2 * len(power)).view(complex)
    return standardised(np.fft.irfft(spectrum)[:n])


def zero_phase(x: np.ndarray, random: Random) -> np.ndarray:
    """Through a symmetric low-pass or band-pass, which gives no process an arrow."""
    high = log_uniform(random, 0.04, 0.4)
    low = high * log_uniform(random, 0.02, 0.6) * random.integers(2)
    mirrored = np.concatenate([x, x[::-1]]) - x.mean()
    frequencies, steepness = np.fft.rfftfreq(len(mirrored)) + 1e-9, 2 * random.integers(1, 5)
    gain = 1 / (1 + (frequencies / high) ** steepness) / (1 + (low / frequencies) ** steepness)
    return np.fft.irfft(np.fft.rfft(mirrored) * gain)[: len(x)]
