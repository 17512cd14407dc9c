"""Size, bias, coverage and power of the multichannel test, and INSIDEOUT beside it.

python -m jobs.studies.multichannel size --edf eegmmidb_S001R04.edf
python -m jobs.studies.multichannel estimate
python -m jobs.studies.multichannel power
python -m jobs.studies.multichannel hum
python -m jobs.studies.multichannel speed
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import click
import numpy as np
import pandas as pd

from jobs.studies.cleaning import run
from jobs.studies.multichannel_systems import (
    EEG_POINTS,
    REVERSIBLE,
    Generator,
    System,
    coupling_for,
    draw_var,
    mixed,
    ring,
    skewed,
    under_hum,
    without_asymmetry,
)
from timearrow.analyses.multichannel.api import multichannel
from timearrow.core.arrays import Floats
from timearrow.core.columns import LEVEL

SURROGATES = 199
# The rate, the mains frequency and the number of its harmonics.
HUMS = ((128, 50, 3), (128, 60, 12), (200, 60, 12), (250, 50, 12), (512, 50, 25), (1000, 60, 25))


def reversible_surrogates(rng: Generator, x: Floats) -> Iterator[Floats]:
    """Systems whose cross-spectrum is the real part of that of `x`, on average."""
    spectrum = np.fft.rfft(x - x.mean(axis=1, keepdims=True))
    while True:
        # Each frequency gets one new phase in all channels, and runs backward half of the time.
        phases, turns = rng.random((2, spectrum.shape[1]))
        turned = np.where(turns < 0.5, spectrum, spectrum.conj())
        yield np.fft.irfft(turned * np.exp(2j * np.pi * phases), x.shape[1])


def false_alarms(system: System, channels: int, points: int, draws: int) -> tuple[float, float]:
    """How often the system is called irreversible, and how often any pair has a leader."""
    rng = np.random.default_rng([channels, points])
    results = (multichannel(system(rng, channels, points)) for _ in range(draws))
    p_values = np.array([(each.p_value, each.pairs["p_adjusted"].min()) for each in results])
    of_system, of_pairs = (p_values <= LEVEL).mean(axis=0)
    return of_system, of_pairs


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
    shapes = {(2, 1000): 1000, (8, 1000): 1000, (32, 1000): 400, (256, 1000): 50}
    cases = [(name, system, shapes) for name, system in REVERSIBLE.items()]
    cases.append(("sampled in turn", skewed, {(4, 1000): 200, (8, 1000): 200, (32, 1000): 100}))
    if edf:
        from edfio import read_edf

        eeg = np.array([signal.data for signal in read_edf(edf).signals])
        shapes = {(2, EEG_POINTS): 400, (8, EEG_POINTS): 400, (64, EEG_POINTS): 200}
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
@click.option("--draws", default=150)
def power(draws: int) -> None:
    """Misses at equal size, against INSIDEOUT with surrogates."""
    rows = {
        (channels, coupling, is_mixed): misses(channels, coupling, is_mixed, 1000, draws)
        for channels, coupling in ((8, 0.07), (32, 0.06), (32, 0.07))
        for is_mixed in (True, False)
    }
    _show(rows, "channels", "coupling", "mixed")


@main.command()
@click.option("--draws", default=60)
@click.option("--seed", default=0)
def hum(draws: int, seed: int) -> None:
    """False alarms of a run under drifting hum with many harmonics, with and without the rate."""
    rng, rows = np.random.default_rng(seed), {}
    for rate, hertz, harmonics in HUMS:
        inputs = [
            under_hum(rng, 8, 8000, rate, hertz, harmonics, size)
            for size in np.resize([0.1, 0.3, 1, 10], draws)
        ]
        rows[rate, hertz, harmonics] = {
            name: 100
            * (run(inputs, analyses="multichannel", **own)[2]["p_multichannel"] <= 0.05).mean()
            for name, own in (("with the rate", {"rate": rate}), ("without", {}))
        }
    _show(rows, "rate", "mains", "harmonics")


@main.command()
def speed() -> None:
    """Processor time against INSIDEOUT with surrogates."""
    rng, rows = np.random.default_rng(0), {}
    for shape in (8, 1000), (94, 1200), (16, 5000), (8, 20_000), (64, 20_000):
        x = REVERSIBLE["VAR"](rng, *shape)
        for lags in (1,), (1, 2, 4, 8, 16):
            ours = _milliseconds(partial(multichannel, x, lags), 10)
            theirs = _milliseconds(partial(insideout_p_value, rng, x, lags), 1)
            rows[*shape, len(lags)] = {"ms": ours, "INSIDEOUT ms": theirs, "ratio": theirs / ours}
    _show(rows, "channels", "points", "lags")


if __name__ == "__main__":
    main()
