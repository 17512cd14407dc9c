"""The tables that say how well the general model does. Every series tested runs forward."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from timearrow.analyses.model.general.network import input_log_odds
from timearrow.analyses.model.general.release import CONFIDENCE

_LEVELS = ("short windows", "windows", "cut series", "whole series", "differences", "inputs")
_BANDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1)
_OUTCOMES = ["sign right", "called right", "called wrong"]


def real_tables(tests: pd.DataFrame, title: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """An input is the series of a data set together."""
    whole = tests[tests["kind"] == "whole series"]
    means = whole.eval("square = log_odds**2").groupby("group")[["log_odds", "square"]].mean()
    inputs = pd.DataFrame({"log_odds": input_log_odds(*means.to_numpy().T)})
    tests = _judged(pd.concat([tests, inputs.assign(kind="inputs", weight=1.0)], ignore_index=True))
    levels = _means(tests, "kind", _OUTCOMES).loc[list(_LEVELS)]
    levels["right of calls"] = 100 / (1 + levels["called wrong"] / levels["called right"])
    yield f"{title}: {len(inputs)} data sets, each counting once", levels

    tests["stated"] = expit(tests["log_odds"].abs())
    tests["band"] = pd.cut(tests["stated"], _BANDS, right=False)
    shown = tests[tests["kind"].isin(["windows", "whole series", "cut series", "inputs"])]
    curve = _means(shown, ["kind", "band"], ["stated", "sign right"])
    curve["data sets' worth"] = shown.groupby(["kind", "band"], observed=True)["weight"].sum()
    yield f"{title}: the calibration curve", curve


def field_table(tests: pd.DataFrame) -> pd.DataFrame:
    series = _judged(tests[tests["kind"] == "whole series"])
    table = _means(series, "field", _OUTCOMES)
    table.insert(0, "data sets", series.groupby("field")["group"].nunique())
    # Twice the standard error between data sets.
    by_set = series.groupby(["field", "group"])["sign right"].mean()
    table.insert(2, "+/-", 200 * by_set.groupby("field").sem())
    return table.sort_values("sign right", ascending=False)


def simulated_tables(tests: pd.DataFrame, title: str) -> Iterator[tuple[str, pd.DataFrame]]:
    tests = _judged(tests)
    for kind in ("nonlinear", "arma"):
        rows = tests[tests["kind"] == kind]
        table = _means(rows, ["group", "length"], _OUTCOMES[1:]).unstack()
        table.loc["mean"] = table.mean()
        yield f"{title}: {kind} processes, by length", table
    rows = tests[tests["kind"] == "reversible"].eval("called = `called right` | `called wrong`")
    called = _means(rows, ["group", "length"], ["called"])
    yield f"{title}: reversible processes, by length", called.unstack()


def _judged(tests: pd.DataFrame) -> pd.DataFrame:
    forward, called = tests["log_odds"] > 0, expit(tests["log_odds"].abs()) > CONFIDENCE
    outcomes = (np.sign(tests["log_odds"]) + 1) / 2, called & forward, called & ~forward
    return tests.assign(**dict(zip(_OUTCOMES, outcomes, strict=True)))


def _means(tests: pd.DataFrame, by: str | list[str], columns: list[str]) -> pd.DataFrame:
    """Weighted, in percent."""
    weighted = tests.assign(**{name: tests[name] * tests["weight"] for name in columns})
    sums = weighted.groupby(by, observed=True)[[*columns, "weight"]].sum()
    return 100 * sums[columns].div(sums["weight"], axis=0)
