"""Reads the rows that a question is about, and finds which measures they allow."""

from collections.abc import Iterator, Sequence

import pandas as pd

from timearrow.comparing import confounds
from timearrow.comparing.design import may_count_trials
from timearrow.comparing.labels import unit_names, without_unknown
from timearrow.comparing.measures import ENTROPY, read_systems, unbalanced, weights_of
from timearrow.comparing.selection import FolderLabels
from timearrow.comparing.settings import CompareSettings
from timearrow.comparing.sums import (
    OUTDATED,
    column_name,
    is_outdated,
    read_sums,
    with_ids_as_subjects,
)
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.store.results import Results

# A unit's value may span several values of these, and then each counts equally.
AVERAGED = ("condition", "task", "session")
_ANALYSIS_OF = {
    "score": "direction",
    "arrow": "direction",
    "irreversibility": "irreversibility",
    ENTROPY: "multichannel",
}


def read_conditions(
    results: Results, conditions: Sequence[str], settings: CompareSettings, notes: list[str]
) -> tuple[str | None, pd.DataFrame]:
    """What tells the conditions apart, and their sums, each with its condition's `level`."""
    known, by, levels = FolderLabels(results), None, {}
    kept = known.restrictions(settings.where)
    if conditions:
        by, values = known.conditions(conditions, settings.by)
        levels = {value: level for level, own in enumerate(values) for value in own}
        kept[by] = [value for value in levels if value in kept.get(by, levels)]
    labels = [name for name in (settings.subject_label, *settings.covariate) if name]
    for name in labels:
        known.require(name)

    def read(*, trials: bool) -> pd.DataFrame:
        sums = read_sums(results, [*filter(None, [by]), *labels], kept, trials=trials)
        if not len(sums):
            raise InputError("no window of these data was scored; the `status` column says why")
        individuals = with_ids_as_subjects(sums, filter(None, [by, settings.subject_label]))
        if individuals is not None:
            sums = individuals
            notes.append("Each id of a table counts as a subject.")
        return without_unknown(sums, labels, notes)

    trials = may_count_trials(settings, known.count_subjects())
    sums = read(trials=trials)
    if not trials and may_count_trials(settings, sums["subject"].nunique()):
        sums = read(trials=True)  # The question has left few of the folder's subjects.
    sums = sums.assign(level=sums[column_name(by)].astype(object).map(levels) if by else 0)
    for level, name in enumerate(conditions):
        if level not in sums["level"].array:
            cause = "is left" if settings.where or notes else "was scored; `status` says why"
            raise InputError(f"no window of {name!r} {cause}")
    for name in AVERAGED:
        if name != by:
            sums = _without_unbalanced(sums, name, notes)
    return by, sums


def _without_unbalanced(sums: pd.DataFrame, name: str, notes: list[str]) -> pd.DataFrame:
    """If only the controls did a task, it would pass for a difference from the patients."""
    if sums[name].nunique() < 2:
        return sums
    held = sums.drop_duplicates(["level", "source", "subject", name])
    counts = pd.crosstab([held["level"], unit_names(held)], held[name].astype(object))
    if left_out := unbalanced(counts > 0, counts.index.get_level_values(0).to_numpy()):
        notes.append(f"Left out, as one side mostly lacks them: {name} {listing(left_out)}.")
    return sums[~sums[name].isin(left_out)]


def measured_rows(
    results: Results,
    sums: pd.DataFrame,
    settings: CompareSettings,
    equal: Sequence[str],
    notes: list[str],
) -> Iterator[tuple[pd.DataFrame, list[str], list[confounds.Nuisance]]]:
    """Rows that hold some of the measures, their names, and what else those depend on."""
    outdated = is_outdated(results, sums)
    if outdated.any() and not outdated.all():
        raise InputError(f"some of these inputs {OUTDATED}")
    names = [name for name in settings.measures if name != ENTROPY]
    lacking = {}
    for name in settings.measures:
        if outdated.any() and name != "score":
            lacking[name] = f"the inputs {OUTDATED}"
        elif _ANALYSIS_OF[name] not in results.methods:
            lacking[name] = f"the run's --analyses left out {_ANALYSIS_OF[name]}"
        elif name != ENTROPY and sums[name].isna().all():
            lacking[name] = "it is pooled over whole conditions, which these labels divide"
    systems = None
    if ENTROPY in settings.measure and ENTROPY not in lacking:
        systems = read_systems(results, sums)
        if systems is None:
            lacking[ENTROPY] = "it is pooled over whole inputs and conditions, which these divide"
        elif not len(systems):
            lacking[ENTROPY] = "no group of channels has a value; the `systems` table says why"
    reasons = [f"{name} cannot be compared: {reason}" for name, reason in lacking.items()]
    if len(lacking) == len(settings.measures):
        raise InputError(reasons[-1])
    notes += [f"{reason}." for reason in reasons]

    recording = confounds.recording_nuisances(sums, results.settings)
    if names := [name for name in names if name not in lacking]:
        yield sums, names, [*recording, confounds.window_nuisance(sums)]
    if systems is not None and len(systems):
        systems["weight"] = weights_of(systems, "samples", equal)
        yield systems, [ENTROPY], [*recording, *confounds.system_nuisances(systems)]
