"""The rows of a comparison: a difference, a slope, or an omnibus test with each of its pairs."""

from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from timearrow.comparing.design import varies_within
from timearrow.comparing.permutation import permutation_test
from timearrow.comparing.regression import LinearModel, estimate
from timearrow.comparing.settings import CompareSettings
from timearrow.core.arrays import Flags, Floats, Integers

# Standard errors by which a mean must exceed 0, for a one-sided test at 5%.
_ABOVE_ZERO = 1.645


@dataclass(frozen=True)
class Dataset:
    """Observations that are ready to be tested. Each array has a row for each."""

    values: Floats
    """[observation, variable]"""
    variables: pd.DataFrame
    """Each variable's `measure` and `series`, and whether its true value is `never_negative`."""
    factor: Integers | Floats
    """The number of each observation's level, or the number on which a slope is fitted."""
    levels: tuple[str, ...]
    """The levels' names. There are none for a slope."""
    covariates: pd.DataFrame
    strata: Integers

    def model(self) -> LinearModel:
        covariates = self.covariates.to_numpy(float)
        if not self.levels:
            return LinearModel(self.factor[:, None].astype(float), covariates, self.strata)
        return LinearModel.of_levels(self.factor.astype(np.int64), covariates, self.strata)

    def pair(self, first: int, second: int) -> "Dataset":
        """The observations of two levels, in the strata that have both."""
        rows = np.isin(self.factor, (first, second))
        in_second = (self.factor == second).astype(np.int64)
        rows[rows] = varies_within(self.strata[rows], in_second[rows])
        return replace(
            self,
            values=self.values[rows],
            factor=in_second[rows],
            levels=(self.levels[first], self.levels[second]),
            covariates=self.covariates[rows],
            strata=self.strata[rows],
        )


def effect_rows(dataset: Dataset, settings: CompareSettings) -> pd.DataFrame:
    """A row for each effect and variable. `first` and `second` name the levels."""
    whole = _tested(dataset, settings)
    if (count := len(dataset.levels)) <= 2:
        return whole
    pairs = [_tested(dataset.pair(*pair), settings) for pair in combinations(range(count), 2)]
    p_values = np.array([rows["p_adjusted"] for rows in pairs])
    adjusted = np.where(
        dataset.variables["series"].isna(),
        _after_omnibus(p_values, whole["p_value"].to_numpy(), count),
        p_values * len(pairs),
    )
    for rows, own in zip(pairs, np.minimum(adjusted, 1), strict=True):
        rows["p_adjusted"] = own
    return pd.concat([whole, *pairs], ignore_index=True)


def _after_omnibus(p_values: Floats, omnibus: Floats, levels: int) -> Floats:
    """Holm's correction of `p_values[pair, variable]`, sharpened as by Shaffer (1986).

    Once some level is known to differ, at most the pairs among the others can still be alike.
    """
    order = np.argsort(p_values, axis=0)
    factors = np.minimum(np.arange(len(p_values), 0, -1), comb(levels - 1, 2))[:, None]
    ranked = np.maximum.accumulate(np.take_along_axis(p_values, order, 0) * factors)
    return np.maximum(np.take_along_axis(ranked, np.argsort(order, axis=0), 0), omnibus)


def _tested(dataset: Dataset, settings: CompareSettings) -> pd.DataFrame:
    model, variables, levels = dataset.model(), dataset.variables, dataset.levels
    is_overall = variables["series"].isna().to_numpy()
    found = permutation_test(
        model,
        _without_negative_means(dataset),
        permutations=settings.permutations,
        seed=settings.seed,
        families=2 * pd.factorize(variables["measure"])[0] + is_overall,
    )
    rows = variables[["measure", "series"]].assign(
        p_value=found.p_value, p_adjusted=found.p_adjusted, permutations=found.labellings
    )
    sides: list[Flags | slice] = (
        [dataset.factor == 0, dataset.factor == 1] if len(levels) == 2 else [np.s_[:]]
    )
    for side, members in zip("ab", sides, strict=False):
        rows[f"count_{side}"], rows[f"mean_{side}"], _ = _moments(dataset.values[members])
    if len(levels) > 2:
        return rows.assign(effect="omnibus", first=", ".join(levels), second=None)

    plain, tested = estimate(model, dataset.values)[0], found.estimates
    if levels:
        # Relabelling dilutes a small, noisy group, and so finds it more often than Welch's test.
        floor = np.where(_smaller_is_noisier(dataset), tested.p_value, 0.0)
        for name in ("p_value", "p_adjusted"):
            rows[name] = np.maximum(rows[name], np.nan_to_num(floor))
    first, second = levels or (None, None)
    return rows.assign(
        effect="difference" if levels else "slope",
        first=first,
        second=second,
        difference=plain.difference,
        t=plain.t,
        difference_low=np.minimum(plain.difference_low, tested.difference_low),
        difference_high=np.maximum(plain.difference_high, tested.difference_high),
    )


def _without_negative_means(dataset: Dataset) -> Floats:
    """The values, with negative means raised to 0 where no level shows that it lies above 0.

    Levels that cannot be negative differ only if one is positive. Their estimates are skewed, so a
    noisy level often has a negative mean together with a small spread, and a t-test would take that
    for a difference from a level with more data.
    """
    values, is_doubtful = dataset.values.copy(), dataset.variables["never_negative"].to_numpy()
    shortfalls = np.zeros_like(values)
    for level in range(len(dataset.levels)):
        members = dataset.factor == level
        counts, means, variances = _moments(values[members])
        errors = np.sqrt(variances / np.maximum(counts, 1))
        is_doubtful = is_doubtful & ~(means > _ABOVE_ZERO * errors)
        shortfalls[members] = np.fmin(means, 0)
    return values - shortfalls * is_doubtful


def _smaller_is_noisier(dataset: Dataset) -> Flags:
    """For each variable, whether the one of two levels with fewer values has more variance."""
    (count_a, _, variance_a), (count_b, _, variance_b) = (
        _moments(dataset.values[dataset.factor == level]) for level in (0, 1)
    )
    return np.asarray((count_a - count_b) * (variance_a - variance_b) < 0)


def _moments(values: Floats) -> tuple[Integers, Floats, Floats]:
    """Each column's count, mean and variance, without its NaN."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    means = np.nansum(values, axis=0) / np.where(counts, counts, np.nan)
    return counts, means, np.nansum((values - means) ** 2, axis=0) / np.maximum(counts - 1, 1)
