"""How often the pooled answers in `series` and `sources` are right, through `run` itself.

python -m jobs.studies.pooling [--count 200] [--data FOLDER]
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

import timearrow
from jobs.studies.irreversibility import LEVEL
from timearrow.simulate import NONLINEAR, REVERSIBLE, simulate

CHANNELS = 32


def run(inputs: object, **options: object) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `series` and `sources` tables."""
    with TemporaryDirectory() as folder:
        options = {"analyses": "irreversibility,direction"} | options
        results = timearrow.run(inputs, folder, scheduler="synchronous", **options)
        return results.series, results.sources


def recordings(process: str, count: int, length: int) -> list[pd.DataFrame]:
    """Channels that share one signal, and add their own of 0.3 times its size: r is over 0.9."""
    draws = simulate(process, count=count * (CHANNELS + 1), length=length, r=2)
    draws = draws.reshape(count, CHANNELS + 1, length)
    return [pd.DataFrame((draw[0] + 0.3 * draw[1:]).T).add_prefix("channel ") for draw in draws]


def size(count: int, window: int, windows: int, processes=tuple(REVERSIBLE)) -> pd.DataFrame:
    """The percentage rejected or decided, for reversible recordings cut with 75% overlap."""

    def rates(process: str) -> dict[str, float]:
        step = window // 4
        inputs = recordings(process, count, window + (windows - 1) * step)
        # These tests do not use the ARMA fits, and without them the checks can only be laxer.
        series, sources = run(inputs, window=window, step=step, max_order=(1, 0))
        return {
            f"{name} {column}": 100 * (table[column] <= LEVEL).mean()
            for name, table in (("series", series), ("source", sources))
            for column in ("p_irreversible", "p_direction")
        } | {"source decided": 100 * (sources["direction"] != "undecided").mean()}

    return pd.DataFrame({process: rates(process) for process in processes}).T


def directions(cases: dict[str, dict], count: int, length: int, window: int) -> pd.DataFrame:
    """The percentage of series with each pooled answer, and the direction of all together."""

    def calls(case: dict) -> dict[str, object]:
        series, sources = run(simulate(**case, count=count, length=length), window=window)
        return {
            "irreversible": 100 * (series["q_irreversible"] <= LEVEL).mean(),
            **{
                call: 100 * (series["direction"] == call).mean() for call in ("forward", "backward")
            },
            "together": sources["direction"].item(),
        }

    return pd.DataFrame([calls(case) for case in cases.values()], list(cases))


LINEAR = {f"arma r={r}": {"process": "arma", "r": r} for r in (0.75, 1.1, 1.25, 2)}
MISLEADING = {
    **{name: {"process": name} for name in NONLINEAR},
    **{f"{name} + noise": {"process": name, "observation_noise": 0.2} for name in NONLINEAR},
    "skewed random walk": {"process": "random-walk", "noise": "exponential"},
}


def coverage(count: int, length: int, window: int) -> pd.DataFrame:
    """The percentage of intervals that hold the mean estimate of all the series."""

    def covered(case: dict) -> dict[str, float]:
        series, _ = run(
            simulate(**case, count=count, length=length), window=window, max_order=(1, 0)
        )
        truth = series[["irreversibility", "arrow"]].mean()
        return {
            name: 100 * np.mean((series[f"{name}_low"] < mean) & (mean < series[f"{name}_high"]))
            for name, mean in truth.items()
        }

    cases = LINEAR | {name: {"process": name} for name in ("gaussian-arma", "threshold-ar")}
    return pd.DataFrame({name: covered(case) for name, case in cases.items()}).T


def real(data: Path) -> pd.DataFrame:
    """Every recording and collection runs forward."""
    rows = {}
    cuts = [(path, 500) for path in sorted((data / "eeg").iterdir())]
    cuts += [
        (path, None) for path in (*sorted(data.glob("multivariate/*")), data / "mixed.parquet")
    ]
    for path, window in cuts:
        series, sources = run(path, window=window)
        rows[path.name] = {
            **sources.iloc[0][["p_irreversible", "score", "direction", "reason"]],
            "series": series["p_irreversible"].count(),
            "irreversible": (series["q_irreversible"] <= LEVEL).sum(),
            **{call: (series["direction"] == call).sum() for call in ("forward", "backward")},
        }
    return pd.DataFrame(rows).T


@click.command()
@click.option("--count", default=200, help="Recordings or series of each process.")
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="The real recordings.")
def main(count: int, data: Path | None) -> None:
    def show(title: str, table: pd.DataFrame) -> None:
        click.echo(f"{title}\n{table.round(1).to_string()}\n")

    show("Size at 5%: 5 windows of 500", size(count, 500, 5))
    for window in (100, 500):
        cases = LINEAR | MISLEADING
        show(f"5,000 points in windows of {window}", directions(cases, count // 4, 5000, window))
    show("Coverage of the 95% intervals", coverage(count, 5000, 500))
    if data:
        show("Real data", real(data))


if __name__ == "__main__":
    main()
