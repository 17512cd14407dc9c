"""The slides' comparison of HSIC, k4 and MMD, with the sign of `score` beside them."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import timearrow
from jobs.papers.experiment import EXPONENTS, Experiment, Setup, mark_chance, panels
from jobs.papers.real_data import scored_windows
from jobs.papers.rule_real import ALPHAS, both_ways
from timearrow.analyses.direction.rules import thesis_rule

RULES = ["hsic", "k4", "mmd", "score"]
# The slides do not give the AR(1) coefficient, so it is the one with the strongest effect.
PROCESSES = {"AR(1), n = 100": ("ar1", 100), "ARMA(2,2), n = 200": ("arma", 200)}


def forced_choices(scores: pd.DataFrame) -> dict[str, float]:
    """The percentage right when each rule must answer. A tie counts as half right."""
    signs = {"forward": 1, "undecided": 0, "backward": -1}
    calls = {
        "hsic": np.sign(scores["hsic_p_forward"] - scores["hsic_p_backward"]),
        "k4": scores["direction_k4"].map(signs),
        "mmd": scores["direction_mmd"].map(signs),
        "score": np.sign(scores["score"]),
    }
    return {rule: 50 * (1 + call.mean()) for rule, call in calls.items()}


def measure_simulated(setup: Setup) -> pd.DataFrame:
    rows = []
    for (name, (process, length)), r in product(PROCESSES.items(), EXPONENTS):
        series = setup.simulate(process, count=setup.repeats(1000), length=length, r=r)
        rows.append({"process": name, "r": r, **forced_choices(timearrow.score(series))})
    return pd.DataFrame(rows)


def draw_simulated(table: pd.DataFrame, figure: Figure) -> None:
    for axes, rows in panels(figure, table, "process"):
        rows.plot("r", RULES, ax=axes, marker=".", ylabel="right, %")
        mark_chance(axes)


def measure_eeg(setup: Setup) -> pd.DataFrame:
    """Every rule answers on the windows that HSIC decides. The slides have no normality gate."""
    windows, rows = scored_windows(setup.eeg, 500), []
    hsic_p = both_ways(windows, "hsic_p")
    for delta, alpha in product((0.0, 0.1, 0.2), ALPHAS):
        decided = windows[thesis_rule(hsic_p, 0 * hsic_p, alpha, delta) != "undecided"]
        rows.append({"delta": delta, "alpha": alpha, "decided": len(decided)})
        rows[-1] |= forced_choices(decided)
    return pd.DataFrame(rows)


def draw_eeg(table: pd.DataFrame, figure: Figure) -> None:
    for axes, rows in panels(figure, table, "delta"):
        rows.plot("alpha", RULES, ax=axes, logx=True, marker="o", ylabel="right, % of decided")
        mark_chance(axes)


GAUSSIANITY_SIMULATED = Experiment(
    measure_simulated,
    draw_simulated,
    lambda table: table.melt(["process", "r"], var_name="rule").pivot_table(
        "value", ["process", "rule"], "r"
    ),
)
GAUSSIANITY_EEG = Experiment(
    measure_eeg, draw_eeg, lambda table: table.set_index(["delta", "alpha"]), "eeg"
)
