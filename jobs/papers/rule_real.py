"""Thesis figures 5.12 and 5.13: the HSIC rule on real windows, over a grid of alpha and delta."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jobs.papers.experiment import Experiment, mark_chance
from jobs.papers.real_data import scored_windows
from timearrow.analyses.direction.rules import thesis_rule

ALPHAS = (0.001, 0.005, 0.01, 0.05, 0.1)
DELTAS = (0.0, 0.05, 0.1, 0.15, 0.2)


def both_ways(windows: pd.DataFrame, column: str) -> np.ndarray:
    return windows[[f"{column}_forward", f"{column}_backward"]].to_numpy().T


def measure(inputs: tuple[str, ...], window: int) -> pd.DataFrame:
    windows, rows = scored_windows(inputs, window), []
    for alpha, delta in product(ALPHAS, DELTAS):
        calls = thesis_rule(both_ways(windows, "hsic_p"), both_ways(windows, "jb_p"), alpha, delta)
        decided = pd.Series(calls[calls != "undecided"])
        right = 100 * (decided == "forward").mean()
        rows.append((alpha, delta, len(windows), len(decided), right))
    return pd.DataFrame(rows, columns=["alpha", "delta", "windows", "decided", "right"])


def draw(table: pd.DataFrame, figure: Figure) -> None:
    labels = {"decided": f"decided, of {table['windows'].max():,}", "right": "right, % of decided"}
    for axes, (column, label) in zip(figure.subplots(1, 2), labels.items(), strict=True):
        grid = table.pivot_table(column, "alpha", "delta", dropna=False)
        grid.plot(ax=axes, logx=True, marker="o", ylabel=label)
    mark_chance(axes)


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_index(["windows", "alpha", "delta"]).unstack()


RULE_EEG = Experiment(lambda setup: measure(setup.eeg, 500), draw, summarise, "eeg")
RULE_COLLECTION = Experiment(
    lambda setup: measure(setup.collection, 400), draw, summarise, "collection"
)
