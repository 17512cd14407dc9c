"""`p_irreversible` beside the tests of the `irreversibility` package: size, power and time.

pip install irreversibility  # AGPL, so it is no dependency of timearrow
python -m jobs.benchmarks.irreversibility [--count 100] [--seconds 20]
"""

import pkgutil
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module

import click
import numpy as np
import pandas as pd

from jobs.studies.irreversibility import IRREVERSIBLE, LEVEL, p_values
from timearrow.simulate import REVERSIBLE, simulate

LENGTH = 500
Test = Callable[[np.ndarray], np.ndarray]


def peer_tests() -> dict[str, Test]:
    """Every test of continuous series in the package, with its default parameters."""

    def each(test: Callable, windows: np.ndarray) -> np.ndarray:
        def p_value(x: np.ndarray) -> float:
            try:
                return float(test(x.copy())[0])
            except (ArithmeticError, ValueError, LookupError):
                return np.nan  # A test that cannot answer does not reject.

        return np.array([p_value(x) for x in windows])

    metrics = import_module("irreversibility.Metrics")
    return {
        found.name: partial(each, import_module(f"{metrics.__name__}.{found.name}").GetPValue)
        for found in pkgutil.iter_modules(metrics.__path__)
    }


def measure(test: Test, samples: dict[str, np.ndarray], seconds: float) -> dict[str, float]:
    """Rejection rates in percent. A slow test gets fewer series, but at least ten of each."""
    first = next(iter(samples.values()))
    test(first[:1])  # Some compile on first use.
    began = time.process_time()
    test(first[:2])
    affordable = seconds / len(samples) / max((time.process_time() - began) / 2, 1e-6)
    count = int(np.clip(affordable, 10, len(first)))
    began = time.process_time()
    rates = {name: 100 * np.mean(test(x[:count]) <= LEVEL) for name, x in samples.items()}
    return {
        "series": count,
        "ms": 1e3 * (time.process_time() - began) / (count * len(samples)),
        "worst size": max(rates[name] for name in REVERSIBLE),
        "mean size": np.mean([rates[name] for name in REVERSIBLE]),
        "mean power": np.mean([rates[name] for name in IRREVERSIBLE]),
        **{name: rates[name] for name in IRREVERSIBLE},
    }


@click.command()
@click.option("--count", default=200, help="Series of each process.")
@click.option("--seconds", default=20.0, help="Time to aim for with each test.")
def main(count: int, seconds: float) -> None:
    cases = {name: {"process": name, "r": 2} for name in REVERSIBLE} | IRREVERSIBLE
    samples = {name: simulate(**case, count=count, length=LENGTH) for name, case in cases.items()}
    with warnings.catch_warnings(action="ignore"):
        tests = {"timearrow": p_values} | peer_tests()
        rows = {name: measure(test, samples, seconds) for name, test in tests.items()}
    table = pd.DataFrame(rows).T.sort_values("mean power", ascending=False)
    click.echo(table.round({"ms": 2}).round(dict.fromkeys(table.columns[2:], 0)).to_string())


if __name__ == "__main__":
    main()
