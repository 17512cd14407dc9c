"""How often a single window's `direction` is right and wrong, on processes that run forward.

python -m jobs.studies.direction [--count 1000] [--data FOLDER]
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd

import timearrow
from timearrow.simulate import NONLINEAR, REVERSIBLE, simulate

RULES = ("direction", "direction_hsic", "direction_k4", "direction_mmd")
GRID = [(n, r) for n in (200, 500) for r in (0.5, 0.75, 1.25, 1.5, 2)]
MAPS = ("logistic", "henon", "tent", "ricker", "lozi", "shift")
FLOWS = ("lorenz-x", "lorenz-z", "mackey-glass")


def calls(windows: np.ndarray, rules: tuple[str, ...] = RULES[:1]) -> dict[str, float]:
    """The percentage of windows that each rule calls forward and backward."""
    scores = timearrow.score(windows)
    return {
        f"{rule} {call}": 100 * (scores[rule] == call).mean()
        for rule in rules
        for call in ("forward", "backward")
    }


def grid(count: int) -> pd.DataFrame:
    """The thesis's ARMA(2,2), over lengths and noise exponents."""
    rows = {
        f"n={n} r={r}": calls(simulate("arma", count=count, length=n, r=r, seed=seed), RULES)
        for seed, (n, r) in enumerate(GRID)
    }
    return pd.DataFrame(rows).T


def reversible(count: int, lengths: tuple[int, ...] = (30, 100, 500)) -> pd.DataFrame:
    """The percentage decided either way."""

    def decided(process: str, n: int) -> float:
        return sum(calls(simulate(process, count=count, length=n, seed=n)).values())

    return pd.DataFrame({n: {name: decided(name, n) for name in REVERSIBLE} for n in lengths})


def misleading(count: int, lengths: tuple[int, ...] = (100, 500)) -> pd.DataFrame:
    """The percentage called backward, for processes that break the ARMA assumptions."""

    def wrong(options: dict, n: int) -> float:
        return calls(simulate(**options, count=count, length=n, seed=n))["direction backward"]

    cases = dict(_misleading_cases())
    return pd.DataFrame({n: {name: wrong(cases[name], n) for name in cases} for n in lengths})


def _misleading_cases() -> Iterator[tuple[str, dict]]:
    for process in NONLINEAR:
        if process not in FLOWS:
            yield process, {"process": process}
        if process in MAPS + FLOWS:
            yield f"{process} + noise", {"process": process, "observation_noise": 0.2}
    yield "skewed random walk", {"process": "random-walk", "noise": "exponential"}


def real(data: Path) -> pd.DataFrame:
    with np.load(data / "windows.npz") as recordings:
        rows = {name: {"windows": len(x), **calls(x, RULES)} for name, x in recordings.items()}
    table = pd.DataFrame(rows).T
    table.loc["all"] = np.average(table, axis=0, weights=table.windows)
    table.loc["all", "windows"] = table.windows[:-1].sum()
    return table


def fits(data: Path) -> pd.DataFrame:
    """Our best AIC less that of R's `arima`, over the same orders."""
    reference = pd.read_parquet(data / "reference_fits.parquet")
    excess = timearrow.score(np.stack(reference["values"])).aic - reference.aic
    shares = {"worse by over 1": excess > 1, "better by over 1": excess < -1}
    return 100 * pd.DataFrame(shares).mean().to_frame("windows")


@click.command(help=__doc__)
@click.option("--count", default=1000, help="Series in each cell.")
@click.option("--data", type=Path, envvar="TIMEARROW_DATA", help="The folder of real data.")
def main(count: int, data: Path | None) -> None:
    power = grid(count)
    power.loc["mean"] = power.mean()
    tables = {"Grid": power, "Decided": reversible(count), "Backward": misleading(count)}
    if data:
        tables |= {"Real": real(data), "Fits": fits(data)}
    for title, table in tables.items():
        print(f"\n{title}, in percent\n{table.round(2).to_string()}")


if __name__ == "__main__":
    main()
