"""The size and power of a single window's `p_irreversible`.

python -m jobs.studies.irreversibility [--count 2000] [--data FOLDER]
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd

import timearrow
from timearrow.simulate import REVERSIBLE, simulate

LEVEL = 0.05
IRREVERSIBLE = {
    **{
        name: {"process": name, "observation_noise": 0.2}
        for name in ("logistic", "henon", "lorenz-x", "lorenz-z", "mackey-glass")
    },
    "arma r=1.5": {"process": "arma", "r": 1.5},
    "threshold-ar": {"process": "threshold-ar"},
    "bilinear": {"process": "bilinear"},
}


def p_values(windows: np.ndarray) -> np.ndarray:
    return timearrow.score(windows, analyses="irreversibility")["p_irreversible"].to_numpy()


def rejected(case: dict, count: int, length: int, level: float = LEVEL) -> float:
    """The percentage of series that the test rejects."""
    windows = simulate(**case, count=count, length=length, seed=length)
    return 100 * np.count_nonzero(p_values(windows) <= level) / count


def size(count: int, lengths=(30, 100, 500, 2000), level: float = LEVEL) -> pd.DataFrame:
    cases = {name: {"process": name, "r": 2} for name in REVERSIBLE}
    return _table(cases, count, lengths, level)


def power(count: int, lengths=(100, 500)) -> pd.DataFrame:
    noiseless = {f"{name}, no noise": {"process": name} for name in ("logistic", "henon")}
    return _table(IRREVERSIBLE | noiseless, count, lengths, LEVEL)


def _table(cases: dict, count: int, lengths: tuple[int, ...], level: float) -> pd.DataFrame:
    rates = {n: {name: rejected(cases[name], count, n, level) for name in cases} for n in lengths}
    return pd.DataFrame(rates)


def real(data: Path) -> pd.Series:
    with np.load(data / "windows.npz") as recordings:
        return pd.Series(
            {name: 100 * np.mean(p_values(x) <= LEVEL) for name, x in recordings.items()}
        )


@click.command()
@click.option("--count", default=2000, help="Series of each process.")
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Holds windows.npz.")
def main(count: int, data: Path | None) -> None:
    tables = {
        "Size at 5%": size(count),
        "Size at 0.05%": size(5 * count, (500,), LEVEL / 100),
        "Power at 5%": power(count // 2),
    }
    if data:
        tables["Real windows rejected at 5%"] = real(data)
    for title, table in tables.items():
        click.echo(f"{title}, in percent\n{table.round(2).to_string()}\n")


if __name__ == "__main__":
    main()
