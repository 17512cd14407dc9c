"""Thesis figures 5.9 to 5.11: the HSIC rule on simulated processes."""

from itertools import product

import pandas as pd
from matplotlib.figure import Figure

import timearrow
from jobs.papers.experiment import EXPONENTS, NOISES, ORDERS, Experiment, Setup, mark_chance, panels

PROCESSES = {"ARMA(2,2)": ("arma", 500), "symmetric MA(3)": ("symmetric-ma", 300)}
ACCEPTANCE_LEVEL = 0.01


def measure_acceptance(setup: Setup) -> pd.DataFrame:
    rows = []
    for (name, (process, length)), r in product(PROCESSES.items(), EXPONENTS):
        series = setup.simulate(process, count=setup.repeats(400), length=length, r=r)
        scores = timearrow.score(series)
        for model in ("forward", "backward"):
            accepted = 100 * (scores[f"hsic_p_{model}"] > ACCEPTANCE_LEVEL).mean()
            rows.append({"process": name, "r": r, "model": model, "accepted": accepted})
    return pd.DataFrame(rows)


def draw_acceptance(table: pd.DataFrame, figure: Figure) -> None:
    for axes, rows in panels(figure, table, "process"):
        rows.pivot_table("accepted", "r", "model").plot(ax=axes, style=["--", "-"], ylim=(-2, 102))
        axes.set(ylabel="independence accepted, %")


def measure_random_ar(setup: Setup) -> pd.DataFrame:
    rows = []
    for noise, order in product(NOISES, ORDERS):
        series = setup.simulate("random-ar", count=setup.repeats(400), noise=noise, order=order)
        scores = timearrow.score(series, hsic_alpha=0.1, hsic_delta=0.05)
        for rule in ("direction_hsic", "direction"):
            calls = {call: (scores[rule] == call).sum() for call in ("forward", "backward")}
            rows.append({"noise": noise, "order": order, "rule": rule, "all": len(series), **calls})
    return pd.DataFrame(rows)


def _rates(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    counts = table.groupby(by)[["all", "forward", "backward"]].sum()
    decided = counts["forward"] + counts["backward"]
    rates = {"decided": decided / counts["all"], "right": counts["forward"] / decided}
    return 100 * pd.DataFrame(rates)


def draw_random_ar(table: pd.DataFrame, figure: Figure) -> None:
    rates = _rates(table.query("rule == 'direction_hsic'"), ["order", "noise"])
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, column, title in ((left, "decided", "decided"), (right, "right", "right, of those")):
        rates[column].unstack().plot.bar(ax=axes, legend=False, rot=0, title=title, ylabel="%")
    mark_chance(right)
    figure.legend(*left.get_legend_handles_labels(), loc="outside right center")


RULE_ACCEPTANCE = Experiment(
    measure_acceptance,
    draw_acceptance,
    lambda table: table.pivot_table("accepted", ["process", "model"], "r"),
)
RULE_AR = Experiment(
    measure_random_ar, draw_random_ar, lambda table: _rates(table, ["noise", "rule"]).unstack()
)
