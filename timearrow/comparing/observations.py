"""From the rows of each observation to the values and predictors that a question tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from timearrow.comparing import measures
from timearrow.comparing.confounds import Nuisance, is_confounded, is_uneven
from timearrow.comparing.design import varies_within
from timearrow.comparing.effects import Dataset
from timearrow.comparing.labels import MOST_CODES, as_numbers, covariate_columns
from timearrow.comparing.regression import LinearModel
from timearrow.comparing.settings import CompareSettings
from timearrow.comparing.sums import column_name
from timearrow.core.errors import InputError, SettingsError
from timearrow.core.wording import listing

MOST_LEVELS = 12


@dataclass(frozen=True)
class Predictors:
    """What is known of the observations besides their measures. Each frame has a row for each."""

    observations: pd.DataFrame
    """The `level` and `stratum`, and a `group` or `x` if the question has a label of subjects."""
    conditions: tuple[str, ...]
    label: str | None
    covariates: dict[str, pd.DataFrame]

    @classmethod
    def of(
        cls,
        sums: pd.DataFrame,
        conditions: Sequence[str],
        settings: CompareSettings,
        notes: list[str],
    ) -> "Predictors":
        firsts = sums.drop_duplicates("observation").set_index("observation").sort_index()
        observations = firsts[["level", "stratum"]].assign(group=None, x=np.nan)
        if name := settings.subject_label:
            values = firsts[column_name(name)].astype(object)
            numbers = as_numbers(values, name) if settings.slope or _is_many(values) else None
            if numbers is None and settings.slope:
                known = listing(sorted(values.unique()))
                raise SettingsError(f"slope: {name} is no number ({known}); compare its groups")
            observations["group" if numbers is None else "x"] = (
                values if numbers is None else numbers
            )
            units = sums["stratum" if len(conditions) == 2 else "observation"].to_numpy()
            if varies_within(units, sums[column_name(name)].cat.codes.to_numpy()).any():
                raise SettingsError(
                    f"{name} takes several values in one subject; choose one with --where, or "
                    "name its values as the conditions"
                )
        covariates = {name: covariate_columns(sums, name, notes) for name in settings.covariate}
        return cls(observations, tuple(conditions), name, covariates)

    @property
    def takes_differences(self) -> bool:
        """Whether what is tested is each subject's A less B."""
        return bool(self.label) and len(self.conditions) == 2

    def dataset(
        self, values: pd.DataFrame, nuisances: Sequence[Nuisance], notes: list[str]
    ) -> tuple[Dataset, list[str]]:
        """The dataset, and what it is adjusted for. `values` has (measure, series) for columns."""
        variables = pd.DataFrame(values.columns.tolist(), columns=["measure", "series"])
        bounded = variables["measure"].isin(measures.NEVER_NEGATIVE) & (not self.takes_differences)
        level, strata = (self.observations[name].to_numpy() for name in ("level", "stratum"))
        dataset = Dataset(
            values.to_numpy(float),
            variables.assign(never_negative=bounded),
            level,
            self.conditions,
            values.iloc[:, :0].set_axis([], axis=1),
            strata,
        )
        if self.label:
            dataset = self._regrouped_by_label(dataset)
        effect, adjusted = self.label or "the condition", []
        for name, columns in self.covariates.items():
            columns = self._of_units(columns)
            if not dataset.model().centred(columns.to_numpy()).round(9).any():
                notes.append(f"{name} is the same in all that is compared, so it changes nothing.")
                continue
            dataset = _adjusted(dataset, columns)
            adjusted.append(name)
            if not dataset.model().is_estimable():
                raise SettingsError(f"{name} cannot be told apart from {effect}; leave it out")
        for nuisance in nuisances:
            if nuisance.share is not None:
                continue
            if objection := self.objection(dataset, nuisance):
                raise InputError(objection)
            columns = self._of_units(self._filled(nuisance))
            if is_uneven(dataset.model(), columns.to_numpy(), nuisance):
                dataset = _adjusted(dataset, columns)
                adjusted.append(nuisance.name)
        return dataset, adjusted

    def objection(self, dataset: Dataset, nuisance: Nuisance) -> str | None:
        """Why the dataset cannot answer, if the nuisance goes with what is tested."""
        columns = self._filled(nuisance)
        if self.takes_differences:
            level, strata = (self.observations[name].to_numpy() for name in ("level", "stratum"))
            by_condition = LinearModel.of_levels(level, np.empty((len(level), 0)), strata)
            if is_confounded(by_condition, columns.to_numpy(), nuisance):
                return nuisance.objection("the condition")
        if is_confounded(dataset.model(), self._of_units(columns).to_numpy(), nuisance):
            return nuisance.objection(self.label or "the condition")
        return None

    def _filled(self, nuisance: Nuisance) -> pd.DataFrame:
        """The nuisance's columns, with their mean where an observation lacks the measure."""
        columns = nuisance.columns.reindex(self.observations.index)
        return columns.fillna(columns.mean())

    def _regrouped_by_label(self, dataset: Dataset) -> Dataset:
        units, values = self.observations, dataset.values
        if self.takes_differences:
            first, second = self._sides()
            units, values = units.loc[first], values[first] - values[second]
        if units["x"].notna().all():
            factor, groups = units["x"].to_numpy(), []
        else:
            factor, names = pd.factorize(units["group"], sort=True)
            groups = names.tolist()
        if (count := len(np.unique(factor))) < 2:
            raise SettingsError(f"{self.label} is the same for all who are compared")
        if groups and count > MOST_LEVELS:
            raise SettingsError(
                f"{self.label} has {count:,} groups, and at most {MOST_LEVELS} are compared at once"
            )
        covariates, strata = pd.DataFrame(index=range(len(units))), np.zeros(len(units), np.int64)
        return Dataset(values, dataset.variables, factor, tuple(groups), covariates, strata)

    def _of_units(self, columns: pd.DataFrame) -> pd.DataFrame:
        """Covariates for each unit. For A less B, those are their means and their changes."""
        if not self.takes_differences:
            return columns
        first, second = (columns.loc[side].reset_index(drop=True) for side in self._sides())
        change = (first - second).add_prefix("change in ")
        return pd.concat([(first + second) / 2, change.loc[:, change.any()]], axis=1)

    def _sides(self) -> list[pd.Index]:
        """The observations of A and those of B, pair by pair."""
        ordered = self.observations.sort_values("stratum")
        return [ordered.index[ordered["level"] == level] for level in (0, 1)]


def _is_many(values: pd.Series) -> bool:
    return bool(values.nunique() > MOST_CODES)


def _adjusted(dataset: Dataset, columns: pd.DataFrame) -> Dataset:
    return replace(dataset, covariates=pd.concat([dataset.covariates, columns], axis=1))


def values_of(
    rows: pd.DataFrame, names: Sequence[str], predictors: Predictors, notes: list[str]
) -> pd.DataFrame:
    """A row for each observation. For each measure, its mean over channels and each channel."""
    count, columns = len(predictors.observations), {}
    groups = predictors.observations.groupby(["level", "group"], dropna=False).ngroup().to_numpy()
    for name in names:
        means = measures.by_series(rows, name)
        channels = measures.by_channel(means, count)
        in_mean = channels.columns.isin(means["series"][means["in_mean"]].unique())
        if unbalanced := measures.unbalanced(channels.loc[:, in_mean].notna(), groups):
            means["in_mean"] &= ~means["series"].isin(unbalanced)
            notes.append(
                f"Left out of the mean, as one side mostly lacks them: {listing(unbalanced)}."
            )
        columns[name, None] = measures.overall(means, count)
        columns |= {(name, series): values.to_numpy() for series, values in channels.items()}
    return pd.DataFrame(
        np.column_stack(list(columns.values())),
        columns=pd.Index(list(columns), tupleize_cols=False),
    )
