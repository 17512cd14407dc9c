"""The slides' theorem: reversing an AR(1) process scales its noise's nth cumulant by c_n(phi)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import kstat

import timearrow
from jobs.papers.experiment import Experiment, Setup

GOLDEN = (5**0.5 - 1) / 2
PHIS = np.arange(-38, 39) / 40


def shrinkage(n: int, phi: float | np.ndarray) -> float | np.ndarray:
    """c_n(phi)."""
    return (-phi) ** n + (1 - phi**2) ** n / (1 - phi**n)


def measure(setup: Setup) -> pd.DataFrame:
    rows, size = [], {"count": setup.repeats(20), "length": 50_000}
    for phi in PHIS.tolist():
        # The tables hold no third cumulant, so it is taken from residuals at the fitted phi.
        skewed = setup.simulate("ar1", phi=phi, noise="exponential", **size)
        coefficients = timearrow.score(skewed, max_order=(1, 0))["ar"]
        fitted = np.array([[sum(ar)] for ar in coefficients])
        earlier, later = skewed[:, :-1], skewed[:, 1:]
        third = kstat(earlier - fitted * later, 3) / kstat(later - fitted * earlier, 3)
        flat = setup.simulate("ar1", phi=phi, noise="uniform", **size)
        scores = timearrow.score(flat, max_order=(1, 0))
        fourth = scores["k4_backward"].mean() / scores["k4_forward"].mean()
        rows += [(n, phi, shrinkage(n, phi), ratio) for n, ratio in ((3, third), (4, fourth))]
    return pd.DataFrame(rows, columns=["n", "phi", "predicted", "measured"])


def draw(table: pd.DataFrame, figure: Figure) -> None:
    phis = np.linspace(-0.99, 0.99, 400)
    for axes, (n, rows) in zip(figure.subplots(1, 2), table.groupby("n"), strict=True):
        for higher in range(n + 2, 15, 2):
            axes.plot(phis, shrinkage(higher, phis), color="lightgrey")
        axes.plot(phis, shrinkage(n, phis), label=f"c_{n}")
        axes.plot(rows["phi"], rows["measured"], ".", label="measured")
        for phi in (-GOLDEN, GOLDEN):
            axes.axvline(phi, color="grey", linestyle=":")
        axes.set(xlabel="phi (dotted: ±0.618)", ylabel="backward cumulant / forward cumulant")
        axes.set_title(f"n = {n}; in grey, n = {n + 2}, {n + 4}, ... {n + 10}")
        axes.legend()


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    phis, rows = np.linspace(0, 0.99, 9901), {}
    for n in (3, 4, 6, 10, 14):
        rows[n] = {"strongest phi, predicted": phis[np.abs(shrinkage(n, phis)).argmin()]}
    for n, measured in table.groupby("n"):
        size = measured.query("phi > 0").set_index("phi")["measured"].abs()
        rows[n]["strongest phi, measured"] = size.idxmin()
        rows[n]["largest miss"] = (measured["measured"] - measured["predicted"]).abs().max()
    return pd.DataFrame(rows).map("{:.3f}".format, na_action="ignore").rename_axis(columns="n")


CUMULANTS = Experiment(measure, draw, summarise)
