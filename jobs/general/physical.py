"""Random processes with the arrows of real signals: shocks that come fast and fade slowly."""

import numpy as np
from scipy import signal

from jobs.general.linear import (
    BURN_IN,
    Random,
    filtered,
    gaussian,
    log_uniform,
    noise,
    smooth,
    standardised,
)


def physical(random: Random, n: int) -> np.ndarray:
    processes = _shots, _ringing, _bursts, _leverage, _seasonal, _sensor, _storage, _forced, _stock
    x = standardised(processes[random.integers(len(processes))](random, n))
    if random.random() < 0.25:
        x = np.exp(np.clip(x, -5, 5) * random.uniform(-0.7, 0.7))
    background = gaussian(random, n) if random.random() < 0.5 else random.normal(size=n)
    return standardised(x) + log_uniform(random, 0.003, 0.5) * standardised(background)


def _arrivals(random: Random, n: int, gap: float) -> np.ndarray:
    sizes = random.lognormal(0, random.uniform(0.2, 1.2), n + BURN_IN)
    if random.random() < 0.3:
        sizes *= random.choice([-1, 1], len(sizes))
    return sizes * (random.random(len(sizes)) < 1 / gap)


def _decay(x: np.ndarray, memory: float) -> np.ndarray:
    return signal.lfilter([1], [1, -np.exp(-1 / memory)], x)


def _shots(random: Random, n: int) -> np.ndarray:
    """Floods, flares and synaptic currents."""
    memory = log_uniform(random, 0.7, max(n / 20, 2))
    x = _decay(_arrivals(random, n, 1 + memory * log_uniform(random, 0.5, 8)), memory)
    for _ in range(random.integers(3)):
        x = _decay(x, memory * log_uniform(random, 0.03, 0.5))
    return x[BURN_IN:]


def _ringing(random: Random, n: int) -> np.ndarray:
    """A resonance that is struck now and then."""
    period = log_uniform(random, 2.5, max(n / 20, 4))
    memory = period * log_uniform(random, 0.3, 5)
    pole = np.exp(-1 / memory + 2j * np.pi / period)
    strikes = _arrivals(random, n, memory * log_uniform(random, 1, 6))
    return signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], strikes)[BURN_IN:]


def _bursts(random: Random, n: int) -> np.ndarray:
    """Earthquakes, notes and twitches: noise whose size has the shape of shots."""
    size = np.abs(_shots(random, n))
    size = (size + size.mean() * log_uniform(random, 0.03, 1)) ** random.uniform(0.5, 1)
    return filtered(random, np.pad(size, (BURN_IN, 0), "edge") * random.normal(size=n + BURN_IN))


def _leverage(random: Random, n: int) -> np.ndarray:
    """Prices or returns whose volatility answers to earlier shocks, as in EGARCH."""
    z = random.standard_t(random.uniform(4, 20), n + BURN_IN)
    response = _decay(np.abs(z) - random.uniform(0, 1) * z, log_uniform(random, 2, 50))
    volatility = np.exp(random.uniform(0.2, 0.6) * standardised(response[BURN_IN - 1 : -1]))
    returns = volatility * z[BURN_IN:]
    return np.cumsum(returns) if random.random() < 0.6 else returns


def _seasonal(random: Random, n: int) -> np.ndarray:
    """A cycle of any shape, which says nothing, over shocks that persist, which do."""
    period = random.choice([4, 7, 12, 12, 24, 48, 52])
    harmonics = np.arange(1, period // 2 + 1)[:, None]
    phases = 2 * np.pi * (harmonics * np.arange(period) / period + random.random(harmonics.shape))
    cycle = np.resize((np.cos(phases) / harmonics ** random.uniform(0.5, 2)).sum(axis=0), n)
    shocks = random.standard_t(random.uniform(2, 6), n + BURN_IN)
    x = standardised(_decay(shocks, log_uniform(random, 0.7, 20))[BURN_IN:])
    trend = np.cumsum(random.normal(0, 1) + smooth(random, n, 30)) * log_uniform(random, 1e-3, 0.1)
    return x + log_uniform(random, 0.3, 5) * standardised(cycle) + trend


def _storage(random: Random, n: int) -> np.ndarray:
    """Rivers and wells: seasonal rain, of which some runs off at once and the rest seeps away."""
    season = np.sin(2 * np.pi * np.arange(n + BURN_IN) / log_uniform(random, 12, 400))
    wetness = random.uniform(0, 1.2) * season + random.random() * smooth(random, len(season), 5)
    rain = _arrivals(random, n, log_uniform(random, 1.1, 10)) ** 2 * np.exp(wetness)
    quick, slow = (_decay(rain**0.5, log_uniform(random, *span)) for span in ((0.3, 5), (5, 100)))
    flow = quick / quick.std() + log_uniform(random, 0.2, 5) * slow / slow.std()
    return flow[BURN_IN:] ** random.uniform(0.4, 1.6)


def _forced(random: Random, n: int) -> np.ndarray:
    """Air and soil temperatures: a lagging answer to sunshine that clouds interrupt."""
    period = log_uniform(random, 8, 200)
    phase = 2 * np.pi * np.arange(n + BURN_IN) / period
    sun = np.maximum(np.sin(phase) + random.uniform(-0.3, 0.5), 0)
    clouds = smooth(random, len(sun), period * log_uniform(random, 0.03, 3))
    heat = _decay(
        sun * np.exp(random.uniform(0.1, 0.8) * clouds), period * random.uniform(0.04, 0.4)
    )
    return standardised(heat[BURN_IN:]) + random.random() * smooth(random, n, 3 * period)


def _stock(random: Random, n: int) -> np.ndarray:
    """Output, prices and populations, whose rate of growth is shocked and then recovers."""
    shocks = noise(random, n + BURN_IN) if random.random() < 0.6 else _arrivals(random, n, 30)
    growth = standardised(_decay(shocks, log_uniform(random, 0.5, 10)))
    growth += random.random() * random.normal(size=len(growth)) + random.normal(0, 0.5)
    return _decay(growth, log_uniform(random, 20, 10_000))[BURN_IN:]


def _sensor(random: Random, n: int) -> np.ndarray:
    """A signal with no arrow of its own, through an amplifier's causal filters."""
    x = noise(random, n + BURN_IN) if random.random() < 0.5 else _arrivals(random, n, 20)
    x = signal.lfilter(*signal.butter(random.integers(1, 5), log_uniform(random, 0.05, 0.7)), x)
    if random.random() < 0.6:
        x = signal.lfilter(*signal.butter(1, log_uniform(random, 0.003, 0.1), "highpass"), x)
    return x[BURN_IN:]
