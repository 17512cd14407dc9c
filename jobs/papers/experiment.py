"""What the experiments share: how one is described, seeded and run."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from timearrow.simulate import simulate

# The exponents of the noise sgn(Z)|Z|^r. At 1 it is Gaussian.
EXPONENTS = (0.1, 0.25, 0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)
NOISES = ("gaussian", "laplace", "cauchy", "student", "uniform")
ORDERS = (1, 2, 3, 4, 5)


@dataclass(frozen=True)
class Setup:
    out: Path
    seed: int = 0
    effort: float = 1.0
    """The share of the repetitions to make."""
    eeg: tuple[str, ...] = ()
    collection: tuple[str, ...] = ()
    recordings: Path | None = None

    def repeats(self, full: int) -> int:
        return max(1, round(full * self.effort))

    def simulate(self, process: str, draw: object = 0, **options: object) -> np.ndarray:
        """Series that are independent of those of any other draw, process or options."""
        seed = zlib.crc32(repr((self.seed, process, draw, options)).encode())
        return simulate(process, seed=seed, **options)


@dataclass(frozen=True)
class Experiment:
    measure: Callable[[Setup], pd.DataFrame]
    draw: Callable[[pd.DataFrame, Figure], None]
    summarise: Callable[[pd.DataFrame], pd.DataFrame]
    needs: str | None = None
    """The field of `Setup` that names its real data."""

    def run(self, name: str, setup: Setup) -> pd.DataFrame:
        """Write the table and the figure, and return the summary."""
        table = self.measure(setup)
        table.to_parquet(setup.out / f"{name}.parquet")
        figure = Figure(figsize=(11, 4), layout="constrained")
        self.draw(table, figure)
        figure.savefig(setup.out / f"{name}.png", dpi=120)
        return self.summarise(table)


def panels(
    figure: Figure, table: pd.DataFrame, by: str, **sharing: bool
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Yield an axes and its rows for each value of a column."""
    groups = table.groupby(by, sort=False)
    grid = figure.subplots(1, len(groups), squeeze=False, **{"sharey": True} | sharing)
    for axes, (value, rows) in zip(grid[0], groups, strict=True):
        axes.set_title(value if isinstance(value, str) else f"{by} = {value}")
        yield axes, rows


def mark_chance(axes: Axes) -> None:
    axes.axhline(50, color="grey", linestyle=":", linewidth=1)
