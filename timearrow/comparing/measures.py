"""Each observation's value of each measure, by channel and as the mean over channels.

The functions take rows with an `observation`, numbered from 0, a `series`, a `weight`, and
`in_mean`, which says whether the series enters the mean over channels.

No measure's mean depends on how much data it rests on. That rules out the pooled `score`, which is
a z-score, so `score` here is the mean of the windows' scores.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from timearrow.comparing.sums import brain_if_any
from timearrow.core.arrays import Floats, Integers
from timearrow.core.folder_names import CONDITIONS, SYSTEMS
from timearrow.store.results import Results

ENTROPY = "entropy_production"
# Their estimates scatter to both sides of 0, but their true values do not.
NEVER_NEGATIVE = ("irreversibility", ENTROPY)
# A name that fewer of the observations have is no channel, but one series of a collection.
_CHANNEL_SHARE = 0.05
# By how much the conditions may differ in the share of their units that have a channel or task.
_MOST_IMBALANCE = 0.5


def weighted_means(groups: Integers, weights: Floats, values: Floats, count: int) -> Floats:
    """Each group's mean of the values that are not NaN."""
    weights = weights * ~np.isnan(values)
    totals = np.bincount(groups, weights * np.nan_to_num(values), count)
    with np.errstate(invalid="ignore"):
        return totals / np.bincount(groups, weights, count)


def weights_of(rows: pd.DataFrame, amount: str, equal: Sequence[str] = ()) -> pd.Series:
    """Rows count by their amount of data, but each value of the columns in `equal` counts alike.

    Otherwise a group that spends more time in one condition would differ for that reason alone.
    """
    keys = ["observation", "series", *equal]
    return rows[amount] / rows.groupby(keys, observed=True, dropna=False)[amount].transform("sum")


def by_series(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A row for each `observation` and `series` with a `value`, and its `in_mean`."""
    rows = rows[rows[measure].notna()]
    terms = rows[["observation", "series", "in_mean", "weight"]].assign(
        value=rows["weight"] * rows[measure]
    )
    totals = terms.groupby(["observation", "series"], observed=True, sort=False).sum()
    means = totals.assign(value=totals["value"] / totals["weight"], in_mean=totals["in_mean"] > 0)
    return means.drop(columns="weight").reset_index()


def overall(means: pd.DataFrame, count: int) -> Floats:
    """Each of `count` observations' mean over its channels, from `by_series`."""
    groups, weights, values = (
        means[name].to_numpy() for name in ("observation", "in_mean", "value")
    )
    return weighted_means(groups, weights.astype(float), values, count)


def by_channel(means: pd.DataFrame, count: int) -> pd.DataFrame:
    """A row for each observation and a column for each channel, if there are several."""
    seen = means.groupby("series", observed=True)["value"].transform("size")
    shared = means[seen > max(2, _CHANNEL_SHARE * count)].sort_values("series")
    shared = shared.astype({"series": object})
    names = shared["series"].unique()
    channels = shared.pivot(index="observation", columns="series", values="value")
    return channels.reindex(index=range(count), columns=names if len(names) > 1 else [])


def unbalanced(present: pd.DataFrame, groups: Integers) -> list[str]:
    """The columns that some groups of rows mostly lack, provided that all groups share another."""
    shares = present.groupby(groups).mean()
    is_unbalanced = shares.max() - shares.min() > _MOST_IMBALANCE
    return present.columns[is_unbalanced].tolist() if (shares.min() >= 0.5).any() else []


def read_systems(results: Results, sums: pd.DataFrame) -> pd.DataFrame | None:
    """Entropy production as such rows, with a lag for a series.

    None unless each observation holds whole conditions of whole inputs, which a table's ids and
    the labels of single trials divide.
    """
    keys = ["source", "condition"]
    texts = dict.fromkeys(keys, "string")
    held = sums.groupby([*keys, "observation"], observed=True, dropna=False, as_index=False)
    owners = held.agg({"task": "first", "session": "first", "windows": "sum"}).astype(texts)
    wholes = (
        results.read(CONDITIONS, [*keys, "scored"]).group_by(keys).aggregate([("scored", "sum")])
    )
    scored = owners.merge(wholes.to_pandas().astype(texts), "left", keys)["scored_sum"]
    if not owners["windows"].eq(scored).all():
        return None
    stored = [*keys, "type", "lag", "channels", "components", "samples", "differenced", ENTROPY]
    rows = results.read(SYSTEMS, stored).to_pandas().dropna(subset=ENTROPY)
    rows = rows[brain_if_any(rows)].astype(texts).merge(owners, on=keys)
    rows = rows.sort_values(["type", "lag"], kind="stable")
    lags = "lag " + rows["lag"].astype(str)
    series = rows["type"] + ", " + lags if rows["type"].nunique() > 1 else lags
    return rows.assign(series=pd.Categorical(series, series.unique()), in_mean=True)
