"""Families of nonlinear processes with random parameters. Each draws `count` paths at once."""

from collections.abc import Callable

import numpy as np

from jobs.general.linear import BURN_IN, Random, log_uniform

Family = Callable[[Random, int, int], np.ndarray]


def _iterate(step: Callable, random: Random, count: int, n: int, shocks: float = 0) -> np.ndarray:
    """x[t] = step(x[t-1], x[t-2], e[t-1], e[t-2]) + e[t]. A path that escapes is NaN."""
    e = random.normal(size=(n + BURN_IN, count)) * shocks
    x = random.uniform(0.1, 0.3, e.shape)
    with np.errstate(all="ignore"):
        for t in range(2, len(x)):
            x[t] = step(x[t - 1], x[t - 2], e[t - 1], e[t - 2]) + e[t]
    return x[BURN_IN:].T


def _integrate(velocity: Callable, start: np.ndarray, interval: np.ndarray, n: int) -> np.ndarray:
    """One coordinate of each path, in turn, by two Runge-Kutta steps a sample."""
    state, step, path = start, interval / 2, np.empty((n + BURN_IN, *start.shape))
    with np.errstate(all="ignore"):
        for t in range(len(path)):
            for _ in range(2):
                k1 = np.array(velocity(*state))
                k2 = np.array(velocity(*state + step / 2 * k1))
                k3 = np.array(velocity(*state + step / 2 * k2))
                k4 = np.array(velocity(*state + step * k3))
                state = state + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
            path[t] = state
    paths = np.arange(start.shape[1])
    return path[BURN_IN:, paths % len(start), paths].T


def _smooth_maps(random: Random, count: int, n: int) -> np.ndarray:
    """Logistic, Ricker, cubic and sine maps."""
    r, kind = random.random(count), np.arange(count) % 4

    def step(x, *_):
        logistic, ricker = (3.7 + 0.3 * r) * x * (1 - x), x * np.exp((2.7 + r) * (1 - x))
        others = (2.4 + 0.6 * r) * x * (1 - x * x), np.sin((2.7 + 4 * r) * x)
        return np.choose(kind, [logistic, ricker, *others])

    return _iterate(step, random, count, n)


def _folded_maps(random: Random, count: int, n: int) -> np.ndarray:
    """Skew tents, and zigzags with more folds. Some of their edges are nearly cliffs."""
    peak, reach = random.uniform(0.03, 0.97, count), random.uniform(0.85, 0.999, count)
    teeth = np.where(random.random(count) < 0.5, 1, random.uniform(1, 3, count))

    def step(x, *_):
        place = x * teeth % 1
        return reach * np.minimum(place / peak, (1 - place) / (1 - peak))

    return _iterate(step, random, count, n)


def _circle_maps(random: Random, count: int, n: int) -> np.ndarray:
    """Maps that stretch the unit interval and wrap it round."""
    slope = log_uniform(random, 1.4, 4, count) * random.choice([1, 1, -1], count)
    shift, bend = random.random((2, count)) * random.integers(2, size=(2, count))
    return _iterate(lambda x, *_: (slope * x + shift + bend * x * x) % 1, random, count, n)


def _henon_maps(random: Random, count: int, n: int) -> np.ndarray:
    """Hénon's map, and Holmes's cubic one."""
    a, b, is_cubic = random.random(count), random.uniform(-0.2, 0.32, count), np.arange(count) % 2

    def step(x, before, *_):
        henon = 1 - (1.9 - 1.65 * b - 0.25 * a) * x * x + b * before
        return np.where(is_cubic, (2.5 + 0.3 * a) * x - x**3 - np.abs(b) * before, henon)

    return _iterate(step, random, count, n)


def _lozi_maps(random: Random, count: int, n: int) -> np.ndarray:
    b = random.uniform(-0.3, 0.55, count)
    a = 2 - np.abs(b) / 2 - random.uniform(0.02, 0.35, count)
    return _iterate(lambda x, before, *_: 1 - a * np.abs(x) + b * before, random, count, n)


def _lorenz_flows(random: Random, count: int, n: int) -> np.ndarray:
    sigma, rho, beta = random.uniform([[8], [26], [2]], [[16], [50], [4]], (3, count))

    def velocity(x, y, z):
        return sigma * (y - x), x * (rho - z) - y, x * y - beta * z

    start = random.normal([[1], [1], [20]], 1, (3, count))
    return _integrate(velocity, start, log_uniform(random, 0.02, 0.14, count), n)


def _spiral_flows(random: Random, count: int, n: int) -> np.ndarray:
    """Rössler's flow, Chua's circuit, a jerk flow and Rucklidge's convection."""
    r, kind = random.random(count), np.arange(count) // 3 % 4

    def velocity(x, y, z):
        rossler = -y - z, x + (0.15 + 0.15 * r) * y, 0.2 + z * (x - 5.7)
        chua = (9 + r) * (y + x / 6 - x * x * x / 16), x - y + z, -14.3 * y
        jerk = y, z, np.abs(x) - 1 - y - (0.56 + 0.06 * r) * z
        rucklidge = (6 + 2 * r) * y - 2 * x - y * z, x, y * y - z
        return np.choose(kind, np.array([rossler, chua, jerk, rucklidge]))

    interval = np.choose(kind, [0.4, 0.25, 0.9, 0.5]) * log_uniform(random, 0.3, 1, count)
    return _integrate(velocity, random.normal(0.1, 0.05, (3, count)), interval, n)


def _delay_equations(random: Random, count: int, n: int) -> np.ndarray:
    """Mackey and Glass's blood cells, Nicholson's blowflies and Ikeda's ring cavity."""
    delay, r, kind = random.integers(8, 60, count), random.random(count), np.arange(count) % 3
    keep = np.exp(-np.choose(kind, [1.7 + 1.5 * r, 2.5 + 3 * r, 2 + 2 * r]) / delay)
    x, paths = random.uniform(0.5, 1.3, (2 * (n + BURN_IN), count)), np.arange(count)
    for t in range(delay.max(), len(x)):
        past = x[t - delay, paths]
        feedback = 2 * past / (1 + past**10), 25 * past * np.exp(-past), 4 * np.sin(past)
        x[t] = keep * x[t - 1] + (1 - keep) * np.choose(kind, feedback)
    return x[2 * BURN_IN :: 2].T


def _threshold(random: Random, count: int, n: int) -> np.ndarray:
    low, high, edge = random.uniform(-0.9, 0.9, (3, count))
    high = np.where(np.abs(high - low) < 0.5, -np.sign(low) * np.abs(high), high)
    jump = random.normal(size=count) * random.integers(2, size=count)

    def step(x, *_):
        return np.where(x < 1.5 * edge, low * x, high * x + jump)

    return _iterate(step, random, count, n, 1)


def _bilinear(random: Random, count: int, n: int) -> np.ndarray:
    a, b = random.uniform(-0.6, 0.6, count), random.uniform(0.2, 0.7, count)
    is_later = random.random(count) < 0.7

    def step(x, before, e, _):
        return a * x + b * e * np.where(is_later, x, before)

    return _iterate(step, random, count, n, 1)


def _smooth_autoregressions(random: Random, count: int, n: int) -> np.ndarray:
    """The mean is a random smooth function of the last two values."""
    weights, a = random.normal(size=(4, 3, count)), random.uniform(-0.5, 0.7, count)
    size, last, earlier, shift = weights
    earlier = earlier * random.integers(2, size=count) / 2

    def step(x, before, *_):
        return a * x + (size * np.sin(last * x + earlier * before + 2 * shift)).sum(axis=0)

    return _iterate(step, random, count, n, log_uniform(random, 0.2, 1, count))


def _nonlinear_averages(random: Random, count: int, n: int) -> np.ndarray:
    """Products of earlier shocks move the mean, or earlier values set the spread, as in ARCH."""
    a, b, c = random.normal(0, 0.4, (3, count))
    arch, shocks = random.uniform(0.3, 0.9, count), iter(random.normal(size=(n + BURN_IN, count)))

    def step(x, _, e, earlier):
        spread = np.sqrt(arch) * np.abs(x) * next(shocks)
        return a * e + np.where(np.arange(count) % 3, b * e * e + c * e * earlier, spread)

    return _iterate(step, random, count, n, 1)


FAMILIES: dict[str, tuple[Family, int, tuple[str, ...]]] = {
    "smooth maps": (_smooth_maps, 0, ("logistic", "ricker")),
    "folded maps": (_folded_maps, 1, ("tent",)),
    "circle maps": (_circle_maps, 2, ("shift",)),
    "Henon maps": (_henon_maps, 3, ("henon",)),
    "Lozi maps": (_lozi_maps, 0, ("lozi",)),
    "Lorenz flows": (_lorenz_flows, 1, ("lorenz-x", "lorenz-z")),
    "spiral flows": (_spiral_flows, 2, ()),
    "delay equations": (_delay_equations, 3, ("mackey-glass",)),
    "threshold": (_threshold, 0, ("threshold-ar",)),
    "bilinear": (_bilinear, 1, ("bilinear",)),
    "smooth autoregressions": (_smooth_autoregressions, 2, ()),
    "nonlinear averages": (_nonlinear_averages, 3, ()),
}
"""Each family, the fold that leaves it out, and its members among `timearrow.simulate`'s."""
