"""Turns labels, which are text, into the numbers and groups of a model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from timearrow.comparing.measures import weighted_means
from timearrow.comparing.sums import column_name
from timearrow.core.errors import SettingsError
from timearrow.core.wording import listing, short_names

UNKNOWN = ("", "n/a", "N/A", "NA", "nan", "NaN")
# Numbers that take no more values than this may be the codes of groups.
MOST_CODES = 5
_MOST_CATEGORIES = 200


def without_unknown(sums: pd.DataFrame, names: Sequence[str], notes: list[str]) -> pd.DataFrame:
    """The rows that have a value of each of these labels."""
    for name in names:
        unknown = sums[column_name(name)].isna() | sums[column_name(name)].isin(UNKNOWN)
        if unknown.all():
            raise SettingsError(f"none of the data that is compared has a value of {name}")
        if unknown.any():
            owners = unit_names(sums)[unknown].unique()
            notes.append(f"Left out where they have no {name}: {listing(sorted(owners))}.")
            sums = sums[~unknown]
    return sums


def unit_names(sums: pd.DataFrame) -> pd.Series:
    """Each row's subject, or else its input."""
    inputs = sums["source"].map(short_names(sums["source"].cat.categories))
    return sums["subject"].astype(object).fillna(inputs.astype(object))


def as_numbers(values: pd.Series, name: str) -> pd.Series | None:
    """The label's values as numbers, or None if they are words."""
    texts = values.astype(object).unique()
    numbers = pd.Series(pd.to_numeric(texts, errors="coerce"), texts, float)
    words = numbers.index[~np.isfinite(numbers)]
    if not len(words):
        return values.astype(object).map(numbers)
    if len(texts) - len(words) > max(len(words), MOST_CODES):
        raise SettingsError(
            f"{name} holds numbers, but also {listing(words.tolist())}; write a number, or n/a"
        )
    return None


def indicators(values: pd.Series, name: str) -> pd.DataFrame:
    """A column of 0 and 1 for each value but the first."""
    values = values.astype("category").cat.remove_unused_categories()
    if (count := len(values.cat.categories)) > _MOST_CATEGORIES:
        raise SettingsError(
            f"{name} has {count:,} values, and a model takes at most {_MOST_CATEGORIES} groups"
        )
    values = values.cat.reorder_categories(values.cat.categories.sort_values())
    return pd.get_dummies(values, drop_first=True).rename(columns=lambda value: f"{name}={value}")


def covariate_columns(sums: pd.DataFrame, name: str, notes: list[str]) -> pd.DataFrame:
    """A row for each observation: the label's mean, or its share of each group but the first."""
    values = sums[column_name(name)]
    if (numbers := as_numbers(values, name)) is None:
        return observation_means(sums, indicators(values, name))
    if 2 < numbers.nunique() <= MOST_CODES:
        notes.append(f"{name} is taken as a number. If it stands for groups, name them by words.")
    return observation_means(sums, numbers.to_frame(name))


def observation_means(rows: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """The columns' means over the rows of each observation that enter its mean over channels."""
    groups = rows["observation"].to_numpy()
    weights, count = (rows["weight"] * rows["in_mean"]).to_numpy(), groups.max() + 1
    means = {
        # Rounded, so that a label that an observation's rows share stays the very same number.
        name: weighted_means(groups, weights, column.to_numpy(float), count).astype(np.float32)
        for name, column in columns.items()
    }
    return pd.DataFrame(means, range(count), dtype=float)
