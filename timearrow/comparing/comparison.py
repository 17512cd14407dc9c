"""`compare`: from a question about a folder of results to its stored answer."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from timearrow.comparing import confounds
from timearrow.comparing.design import Design, choose_design
from timearrow.comparing.effects import Dataset, effect_rows
from timearrow.comparing.labels import unit_names
from timearrow.comparing.measures import weights_of
from timearrow.comparing.observations import MOST_LEVELS, Predictors, values_of
from timearrow.comparing.question import AVERAGED, measured_rows, read_conditions
from timearrow.comparing.settings import (
    PERMUTATIONS,
    WINDOW_MEASURES,
    CompareSettings,
    Measure,
    Unit,
)
from timearrow.comparing.stored import Comparison, write_comparison
from timearrow.comparing.sums import (
    with_pooled_measures,
)
from timearrow.core.errors import InputError, SettingsError
from timearrow.store.results import Results, open_results


def compare(
    results: Results | str | os.PathLike[str],
    a: str | None = None,
    b: str | None = None,
    *more: str,
    unit: Unit | None = None,
    by: str | None = None,
    measure: Measure | Sequence[Measure] = WINDOW_MEASURES,
    covariate: str | Sequence[str] = (),
    between: str | None = None,
    slope: str | None = None,
    where: str | Sequence[str] | Mapping[str, object] = (),
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> Comparison:
    """Test whether conditions differ in a run's results, by permuting whole units.

    The table is also written to the folder's `comparisons`, where it replaces an earlier answer
    to the same question.

    Parameters
    ----------
    results : Results, str or path
        What `run` returned, or its folder.
    a, b, *more : str
        The conditions: values of `condition`, `task`, `session`, `run`, a label or `source`, or
        globs of them. Three or more get an omnibus test and each pair. A slope needs none.
    unit : {"trial", "recording", "subject"}, optional
        What counts as one observation. By default the subject if six or more are named, else the
        trial.
    by : str, optional
        The column or label whose values the conditions are. By default the first that has them.
    measure : str or list of str, default ("score", "irreversibility")
        What to compare: those two, "arrow" or "entropy_production".
    covariate : str or list of str, optional
        Labels to adjust for, such as age or site.
    between : str, optional
        Test whether `a` less `b` differs between the groups of subjects that this label names.
    slope : str, optional
        Test the slope on this numeric label: of `a` less `b`, of `a` alone, or of everything.
    where : dict, str or list of str, optional
        Use only the data with these values, as in `{"condition": "rest"}` or "condition=rest".
    permutations : int, default 9999
        How many relabellings to draw. If there are no more than this, all are used.
    seed : int, default 0
        Seed of the draws.

    Returns
    -------
    Comparison
        Its `table` has each difference with its interval and p-value, and `observations` the
        units' values behind them.

    Raises
    ------
    InputError
        If the sampling rate, the window length or a filter goes with what is tested.

    Examples
    --------
    >>> compare("results", "task", "rest", between="group", covariate="age")  # doctest: +SKIP
    >>> compare("results", "rest", slope="age", measure="irreversibility")  # doctest: +SKIP

    References
    ----------
    Freedman and Lane (1983). A nonstochastic interpretation of reported significance levels.
    Journal of Business & Economic Statistics. doi:10.1080/07350015.1983.10509354

    Winkler, Ridgway, Webster, Smith and Nichols (2014). Permutation inference for the general
    linear model. NeuroImage. doi:10.1016/j.neuroimage.2014.01.060
    """
    settings = CompareSettings.parse(
        {
            "unit": unit,
            "by": by,
            "measure": measure,
            "covariate": covariate,
            "between": between,
            "slope": slope,
            "where": where,
            "permutations": permutations,
            "seed": seed,
        }
    )
    conditions = [str(name) for name in (a, b, *more) if name is not None]
    _check_count(conditions, settings)
    return _answer(open_results(results), conditions, settings)


def _answer(results: Results, conditions: Sequence[str], settings: CompareSettings) -> Comparison:
    notes: list[str] = []
    by, sums = read_conditions(results, conditions, settings, notes)
    design = choose_design(sums, settings)
    notes += design.notes
    sums = sums.assign(observation=design.observation, stratum=design.stratum)
    sums = sums[sums["observation"] >= 0]
    if lost := [name for level, name in enumerate(conditions) if level not in sums["level"].array]:
        raise InputError(f"no {design.unit} of {lost[0]!r} has anything to be compared with")
    equal = [name for name in AVERAGED if name != by]
    sums["weight"] = weights_of(sums, "windows", equal)
    if design.unit != "trial":
        sums = with_pooled_measures(sums)

    predictors = Predictors.of(sums, conditions, settings, notes)
    observations, tables, models = _observations(sums, predictors, design), [], {}
    for rows, names, nuisances in measured_rows(results, sums, settings, equal, notes):
        values = values_of(rows, names, predictors, notes)
        dataset, adjusted = predictors.dataset(values, nuisances, notes)
        found = effect_rows(dataset, settings)
        for nuisance in nuisances:
            is_explained = confounds.could_explain(nuisance, found, values, dataset.model())
            if is_explained.any() and (objection := predictors.objection(dataset, nuisance)):
                if is_explained[found["series"].isna()].all():
                    raise InputError(objection)
                found.loc[is_explained, ["p_value", "p_adjusted"]] = np.nan
                notes.append(f"Some findings get no p-value, since {objection}.")
        tables.append(found.assign(covariates=", ".join(adjusted) or None))
        for number in np.flatnonzero(dataset.variables["series"].isna()).tolist():
            name = dataset.variables["measure"][number]
            observations[name] = values.iloc[:, number]
            models[name] = _model_of(dataset, number, predictors)

    table = _table(pd.concat(tables), predictors, settings)
    table = table.assign(by=by, unit=design.unit, within=design.within)
    question: tuple[Any, ...] = (by, *(*conditions, None, None)[:2], *conditions[2:])
    if any(further := (predictors.label, sorted(settings.covariate), sorted(settings.where))):
        question += further
    return write_comparison(
        results, table, question, notes=notes, observations=observations, models=models
    )


def _check_count(conditions: Sequence[str], settings: CompareSettings) -> None:
    if len(conditions) > MOST_LEVELS:
        raise SettingsError(f"at most {MOST_LEVELS} conditions are compared at once")
    if settings.subject_label and len(conditions) > 2:
        raise SettingsError("--between and --slope take the difference of two conditions, A and B")
    if len(conditions) < 2 and not settings.slope:
        raise SettingsError("name two conditions or more, or a label with --slope")


def _observations(sums: pd.DataFrame, predictors: Predictors, design: Design) -> pd.DataFrame:
    firsts = sums.drop_duplicates("observation").sort_values("observation")
    names = unit_names(firsts)
    if design.unit != "subject":
        inputs = unit_names(firsts.assign(subject=None))
        names = inputs.where(names == inputs, inputs + ", " + names)
    if design.unit == "trial":
        names += ", trial " + firsts["trial"].astype(int).astype(str)
    conditions = np.array(predictors.conditions or [None], object)[firsts["level"]]
    known = pd.DataFrame({"name": names.to_numpy(), "condition": conditions})
    return known.join(predictors.observations[["group", "x"]])


def _model_of(dataset: Dataset, variable: int, predictors: Predictors) -> dict[str, Any]:
    """What `Comparison.fit` needs, as JSON."""
    names = [f"{level} less {dataset.levels[-1]}" for level in dataset.levels[:-1]] or [
        str(predictors.label)
    ]
    terms = dict(zip(names, dataset.model().tested.T.tolist(), strict=True))
    values = [None if np.isnan(value) else value for value in dataset.values[:, variable].tolist()]
    terms |= dataset.covariates.to_dict("list")
    return {"values": values, "terms": terms, "strata": dataset.strata.tolist()}


def _table(rows: pd.DataFrame, predictors: Predictors, settings: CompareSettings) -> pd.DataFrame:
    """The rows in the order of the measures, with their levels named as conditions or groups."""
    untested = [name for name in settings.measures if name not in rows["measure"].array]
    blank = rows.iloc[[0] * len(untested)][["effect", "first", "second"]]
    rows = pd.concat([rows, blank.assign(measure=untested, count_a=0, permutations=0)])
    rows = rows.sort_values("measure", key=lambda m: m.map(settings.measures.index), kind="stable")
    rows = rows.assign(between=predictors.label, where=", ".join(settings.where) or None)
    if not predictors.label:
        return rows.rename(columns={"first": "a", "second": "b"})
    a, b = (*predictors.conditions, None, None)[:2]
    rows = rows.rename(columns={"first": "group_a", "second": "group_b"})
    return rows.assign(a=a, b=b, effect=rows["effect"].replace("difference", "interaction"))
