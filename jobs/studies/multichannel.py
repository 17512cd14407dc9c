"""Size, bias, coverage and power of the multichannel test, and INSIDEOUT beside it.

python -m jobs.studies.multichannel size --edf eegmmidb_S001R04.edf
python -m jobs.studies.multichannel estimate
python -m jobs.studies.multichannel power
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import click
import numpy as np
import pandas as pd
from scipy.linalg import solve_discrete_lyapunov
from scipy.optimize import brentq
from scipy.signal import butter, lfilter, sosfilt

from timearrow.analyses.multichannel.api import multichannel
from timearrow.core.arrays import Floats
from timearrow.core.columns import LEVEL

Generator = np.random.Generator
System = Callable[[Generator, int, int], Floats]
"""Draws so many channels of so many points."""

BURN_IN = 500
SURROGATES = 199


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
    "prices": _prices,
}


def reversible_surrogate(rng: Generator, x: Floats) -> Floats:
    """A Gaussian system whose cross-spectrum is the real part of that of `x`."""
    return next(reversible_surrogates(rng, x))


def reversible_surrogates(rng: Generator, x: Floats) -> Iterator[Floats]:
    spectrum = np.fft.rfft(x - x.mean(axis=1, keepdims=True))
    while True:
        # Each frequency gets one new phase in all channels, and runs backward half of the time.
        phases, turns = rng.random((2, spectrum.shape[1]))
        turned = np.where(turns < 0.5, spectrum, spectrum.conj())
        yield np.fft.irfft(turned * np.exp(2j * np.pi * phases), x.shape[1])


def without_asymmetry(eeg: Floats) -> dict[str, System]:
    """Two ways to take the asymmetry out of a recording."""

    def surrogate(rng: Generator, channels: int, points: int) -> Floats:
        start = rng.integers(eeg.shape[1] - points)
        return reversible_surrogate(rng, rng.permutation(eeg[:, start : start + points])[:channels])

    def turned(rng: Generator, channels: int, points: int) -> Floats:
        """Seconds of real samples, blinks and all, each reversed or not at random."""
        start, second = rng.integers(eeg.shape[1] - points), 160
        x = eeg[rng.permutation(len(eeg))[:channels], start : start + points]
        for first in range(0, points, second):
            if rng.random() < 0.5:
                x[:, first : first + second] = x[:, first : first + second][:, ::-1]
        return x

    return {"EEG, real cross-spectrum": surrogate, "EEG, seconds reversed": turned}


def false_alarms(system: System, channels: int, points: int, draws: int) -> tuple[float, float]:
    """How often the system is called irreversible, and how often any pair has a leader."""
    rng = np.random.default_rng([channels, points])
    results = (multichannel(system(rng, channels, points)) for _ in range(draws))
    p_values = np.array([(each.p_value, each.pairs["p_adjusted"].min()) for each in results])
    of_system, of_pairs = (p_values <= LEVEL).mean(axis=0)
    return of_system, of_pairs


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


def estimates(channels: int, memory: float, nats: float, points: int, draws: int) -> dict:
    """At lag 1, on a ring under a new random mixing for each draw."""
    rng = np.random.default_rng([channels, points, round(100 * memory), round(100 * nats)])
    matrix = ring(channels, memory, coupling_for(channels, memory, nats))
    systems = (mixed(rng, draw_var(rng, matrix, points)) for _ in range(draws))
    rows = pd.concat(multichannel(x, 1).systems for x in systems)
    value, low, high = (rows[f"entropy_production{end}"] for end in ("", "_low", "_high"))
    covered = ((low <= nats) & (nats <= high)).mean()
    return {"mean": value.mean(), "error": value.sem(), "covered": covered}


def insideout(x: Floats, lag: int = 1) -> float:
    """Deco et al. 2022, averaged over all pairs of channels."""
    early, late = (each - each.mean(axis=1, keepdims=True) for each in (x[:, :-lag], x[:, lag:]))
    correlations = (
        early @ late.T / np.sqrt(np.outer(np.vecdot(early, early), np.vecdot(late, late)))
    )
    information = -np.log(1 - correlations**2) / 2
    return float(((information - information.T) ** 2).sum() / (len(x) * (len(x) - 1)))


def insideout_p_value(rng: Generator, x: Floats, lags: Sequence[int] = (1,)) -> float:
    def value(x: Floats) -> float:
        return sum(insideout(x, lag) for lag in lags)

    observed, surrogates = value(x), reversible_surrogates(rng, x)
    reached = sum(value(next(surrogates)) >= observed for _ in range(SURROGATES))
    return (1 + reached) / (1 + SURROGATES)


def misses(channels: int, coupling: float, is_mixed: bool, points: int, draws: int) -> dict:
    """Each test's misses at lag 1, at the threshold that gives it a size of 5%.

    The size is measured on the same ring with its coupling shared out equally between both ways.
    """
    rng = np.random.default_rng([channels, points, is_mixed])
    tests = {
        "timearrow": lambda x: multichannel(x, 1).p_value,
        "INSIDEOUT": partial(insideout_p_value, rng),
    }
    found = {name: np.empty((2, draws)) for name in tests}
    matrices = ring(channels, 0.5, coupling / 2, coupling / 2), ring(channels, 0.5, coupling)
    for side, draw in np.ndindex(2, draws):
        x = draw_var(rng, matrices[side], points)
        x = mixed(rng, x) if is_mixed else x
        for name, test in tests.items():
            found[name][side, draw] = test(x)
    return {
        f"{name} {figure}": value
        for name, (null, ring_p) in found.items()
        for figure, value in (
            ("size", np.mean(null <= LEVEL)),
            ("misses", np.mean(ring_p > np.quantile(null, LEVEL))),
        )
    }


def _milliseconds(call: Callable[[], object], repeats: int) -> float:
    start = time.process_time()
    for _ in range(repeats):
        call()
    return 1000 * (time.process_time() - start) / repeats


def _show(rows: dict[tuple, dict], *keys: str) -> None:
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=keys))
    click.echo(table.round(3).to_string())


@click.group()
def main() -> None:
    """Each command prints one table of docs/multichannel.md."""


@main.command()
@click.option("--edf", type=click.Path(exists=True), help="EEG at 160 Hz, with 64 channels.")
@click.option("--share", default=1.0, help="Of the usual number of draws.")
def size(edf: str | None, share: float) -> None:
    """False alarms at 5%, with the default lags."""
    shapes = {(2, 1000): 1000, (8, 1000): 1000, (32, 1000): 300, (256, 1000): 20}
    cases = [(name, system, shapes) for name, system in REVERSIBLE.items()]
    if edf:
        from edfio import read_edf

        eeg = np.array([signal.data for signal in read_edf(edf).signals])
        shapes = {(2, 9600): 500, (8, 9600): 500, (64, 9600): 100}
        cases += [(name, system, shapes) for name, system in without_asymmetry(eeg).items()]
    rows = {}
    for name, system, shapes in cases:
        for shape, usual in shapes.items():
            draws = max(round(share * usual), 1)
            of_system, of_pairs = false_alarms(system, *shape, draws)
            rows[name, *shape] = {"draws": draws, "system": of_system, "any pair": of_pairs}
    _show(rows, "system", "channels", "points")


@main.command()
@click.option("--share", default=1.0, help="Of the usual number of draws.")
def estimate(share: float) -> None:
    """The mean entropy production, its standard error, and its interval's coverage."""
    rows = {
        (channels, memory, nats, points): estimates(
            channels, memory, nats, points, max(round(share * draws), 2)
        )
        for channels, memory in ((2, 0.5), (8, 0.5), (32, 0.5), (32, 0.9))
        for nats in (0, 0.05, 0.5)
        for points, draws in ((1000, 500), (100_000, 25))
    }
    _show(rows, "channels", "memory", "exact", "points")


@main.command()
@click.option("--draws", default=100)
def power(draws: int) -> None:
    """Misses at equal size, and processor time, against INSIDEOUT with surrogates."""
    rows = {
        (channels, is_mixed): misses(channels, coupling, is_mixed, 1000, draws)
        for channels, coupling in ((8, 0.07), (32, 0.06))
        for is_mixed in (True, False)
    }
    _show(rows, "channels", "mixed")
    rng, rows = np.random.default_rng(0), {}
    for shape in (8, 1000), (32, 1000), (94, 1200), (8, 20_000), (64, 20_000):
        x = REVERSIBLE["VAR"](rng, *shape)
        for lags in (1,), (1, 2, 4, 8, 16):
            ours = _milliseconds(partial(multichannel, x, lags), 10)
            theirs = _milliseconds(partial(insideout_p_value, rng, x, lags), 1)
            rows[*shape, len(lags)] = {"ms": ours, "INSIDEOUT ms": theirs, "ratio": theirs / ours}
    _show(rows, "channels", "points", "lags")


if __name__ == "__main__":
    main()
