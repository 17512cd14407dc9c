"""Thesis figures 5.1 to 5.4: the SVMs on simulated processes, with `multiscale` beside them."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jobs.papers.experiment import EXPONENTS, NOISES, ORDERS, Experiment, Setup, mark_chance, panels
from timearrow import train

# The thesis tests on 10 or 15 series. More make the same error rate less noisy.
TEST_SERIES = 100


def _errors(
    setup: Setup, methods: dict, training_series: int, draws: int, process: str, **options: object
) -> Iterator[dict[str, object]]:
    for draw in range(setup.repeats(draws)):
        series = setup.simulate(process, draw, count=training_series + TEST_SERIES, **options)
        for method, choices in methods.items():
            model = train(series[:training_series], method=method, folds=3, **choices)
            signs = np.sign(model.score(series[training_series:]))
            yield {**options, "method": method, "draw": draw, "error": 50 * (1 - signs.mean())}


def measure_arma(setup: Setup) -> pd.DataFrame:
    methods = {"svm-naive": {}, "svm-rkhs": {}, "svm-rkhs-pca": {"components": 5}, "multiscale": {}}
    return pd.DataFrame(
        row
        for length, r in product((200, 500), EXPONENTS)
        for row in _errors(setup, methods, 85, 10, "arma", length=length, r=r)
    )


def draw_arma(table: pd.DataFrame, figure: Figure) -> None:
    for axes, rows in panels(figure, table, "length"):
        for method, runs in rows.groupby("method"):
            errors = runs.groupby("r")["error"].agg(["mean", "std"])
            axes.errorbar(errors.index, errors["mean"], errors["std"], label=method, capsize=2)
        axes.set(xlabel="r", ylabel="test error, % (mean and s.d.)")
        mark_chance(axes)
    axes.legend()
    figure.suptitle("ARMA(2,2) with fixed coefficients, 85 training series")


def measure_ar(setup: Setup) -> pd.DataFrame:
    methods = {
        "svm-rkhs": {"embedding": (3, 5)},
        "svm-rkhs-pca": {"embedding": (3, 5), "components": 5},
        "multiscale": {},
    }
    return pd.DataFrame(
        row
        for noise, order in product(NOISES, ORDERS)
        for row in _errors(setup, methods, 90, 5, "random-ar", noise=noise, order=order)
    )


def draw_ar(table: pd.DataFrame, figure: Figure) -> None:
    for axes, rows in panels(figure, table, "method"):
        errors = rows.groupby(["order", "noise"])["error"]
        errors.mean().unstack().plot.bar(ax=axes, yerr=errors.std().unstack(), legend=False, rot=0)
        axes.set(ylabel="test error, % (mean and s.d.)")
        mark_chance(axes)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.suptitle("AR(p) with random coefficients, 90 training series")


def summarise_ar(table: pd.DataFrame) -> pd.DataFrame:
    errors = table.pivot_table("error", "method", "noise")
    return errors.assign(non_gaussian=errors.drop(columns="gaussian").mean(axis=1))


SVM_ARMA = Experiment(
    measure_arma, draw_arma, lambda table: table.pivot_table("error", ["length", "method"], "r")
)
SVM_AR = Experiment(measure_ar, draw_ar, summarise_ar)
