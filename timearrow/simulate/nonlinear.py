"""Irreversible processes that no ARMA model describes."""

from collections.abc import Callable

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.simulate.draw import Draw, Process


def _map(step: Callable[[Floats, Floats], Floats]) -> Process:
    """The process x[t] = step(x[t-1], x[t-2]), from a random start."""

    def iterate(draw: Draw) -> Floats:
        x = draw.generator.uniform(0.1, 0.3, draw.shape[::-1])
        for t in range(2, len(x)):
            x[t] = step(x[t - 1], x[t - 2])
        return x.T

    return iterate


def _driven(drift: Callable[[Floats, Floats], Floats]) -> Process:
    """The process x[t] = drift(x[t-1], e[t-1]) + e[t], with standard normal e."""

    def iterate(draw: Draw) -> Floats:
        e = draw.normal().T
        x = e.copy()
        for t in range(1, len(x)):
            x[t] += drift(x[t - 1], e[t - 1])
        return x.T

    return iterate


def _lorenz(draw: Draw) -> Floats:
    """x, y and z every 0.1 time units, by five Runge-Kutta steps."""

    def velocity(state: Floats) -> Floats:
        x, y, z = state
        return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    count, length = draw.shape
    state, step = draw.generator.normal([[1], [1], [20]], 1, (3, count)), 0.02
    path = np.empty((3, count, length))
    for t in range(length):
        for _ in range(5):
            k1 = velocity(state)
            k2 = velocity(state + step / 2 * k1)
            k3 = velocity(state + step / 2 * k2)
            state += step / 6 * (k1 + 2 * k2 + 2 * k3 + velocity(state + step * k3))
        path[:, :, t] = state
    return path


def _mackey_glass(draw: Draw) -> Floats:
    """Delay 17, sampled every 3 time units, by Euler steps of 1/4."""
    count, length = draw.shape
    delay, steps_per_sample = 68, 12
    history = np.tile(draw.generator.uniform(0.5, 1.3, count), (delay, 1))
    x, path = history[0].copy(), np.empty((length, count))
    for t in range(length * steps_per_sample):
        past, history[t % delay] = history[t % delay].copy(), x
        x += 0.25 * (0.2 * past / (1 + past**10) - 0.1 * x)
        path[t // steps_per_sample] = x
    return path.T


NONLINEAR: dict[str, Process] = {
    "logistic": _map(lambda x, _: 3.99 * x * (1 - x)),
    "henon": _map(lambda x, before: 1 - 1.4 * x**2 + 0.3 * before),
    "tent": _map(lambda x, _: 1.99 * np.minimum(x, 1 - x)),
    "ricker": _map(lambda x, _: x * np.exp(3 * (1 - x))),
    "lozi": _map(lambda x, before: 1 - 1.7 * np.abs(x) + 0.5 * before),
    "shift": _map(lambda x, _: 2.001 * x % 1),
    "lorenz-x": lambda draw: _lorenz(draw)[0],
    "lorenz-z": lambda draw: _lorenz(draw)[2],
    "mackey-glass": _mackey_glass,
    "threshold-ar": _driven(lambda x, _: np.where(x < 1, -0.5, 0.4) * x),
    "bilinear": _driven(lambda x, e: 0.4 * x + 0.4 * x * e),
}
