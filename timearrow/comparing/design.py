"""Decides what counts as one observation, and among which observations labels may be exchanged.

Windows of one trial, and channels of one moment, are far from independent. Counting them as
observations finds differences between labels that were drawn at random.
"""

from dataclasses import dataclass
from posixpath import dirname

import numpy as np
import pandas as pd

from timearrow.comparing.settings import WINDOW_MEASURES, CompareSettings
from timearrow.core.arrays import Flags, Integers
from timearrow.core.errors import SettingsError
from timearrow.core.wording import first_and_more

# With fewer pairs, no result can reach p = 0.05.
_ENOUGH_SUBJECTS = 6
_NAME_SUBJECTS = "run again with a --name-pattern such as '{subject}/{session}/*.csv'"
_UNPAIRED = -1


@dataclass(frozen=True)
class Design:
    unit: str
    within: str | None
    observation: Integers
    """For each row of the sums, its observation's number, or -1 if it is left out."""
    stratum: Integers
    """For each row of the sums."""
    notes: tuple[str, ...]


def choose_design(sums: pd.DataFrame, settings: CompareSettings) -> Design:
    """Each row of `sums` has a `source`, `subject`, `trial` and the `level` of its condition."""
    source, named = _numbers(sums, "source"), sums["subject"].notna().to_numpy()
    subject = np.where(named, _numbers(sums, "subject"), len(sums) + source)
    # A table may hold many subjects, and then each one's share of it is a recording.
    recording, level = _combined(source, subject), sums["level"].to_numpy()
    has_trials = sums["trial"].notna().all() and varies_within(recording, level).any()
    unit = _choose_unit(sums, settings, has_trials=bool(has_trials))
    notes, kept = [], np.ones(len(sums), bool)

    within: str | None
    if unit == "subject":
        kept = named.copy()
        if not named.all():
            unnamed = first_and_more(sorted(sums["source"][~named].unique()))
            notes.append(f"Left out, since they name no subject: {unnamed}.")
        is_paired = varies_within(subject, level) & named
        within = "subject" if is_paired.any() else None
        units, strata = subject, np.where(is_paired, subject, _UNPAIRED)
    elif unit == "trial":
        within, units, strata = (
            "recording",
            _combined(recording, _numbers(sums, "trial")),
            recording,
        )
        if len(np.unique(recording)) > 1:
            notes.append("The answer holds for these recordings. For people, use --unit subject.")
    else:
        units = recording
        within, strata = _strata_of_recordings(recording, subject, level, settings)
        if not named.all():
            notes.append(
                "Subjects are not known, so the answer holds for these recordings and not for "
                f"people. To compare people, {_NAME_SUBJECTS}."
            )

    observation, usable = _combined(units, level), kept.copy()
    if level.any():
        kept[usable] = varies_within(strata[usable], level[usable])
        if settings.subject_label:
            kept &= (strata != _UNPAIRED) & (within is not None)
    if not kept.any():
        raise SettingsError(_why_nothing_is_left(unit, settings))
    if left_out := len(np.unique(observation[usable & ~kept])):
        notes.append(f"Left out, with nothing to be compared with: {left_out:,} of the {unit}s.")
    observation[kept], observation[~kept] = _combined(observation[kept]), -1
    return Design(unit, within, observation, _combined(strata), tuple(notes))


def may_count_trials(settings: CompareSettings, subjects: int) -> bool:
    """Whether the unit can be the trial, if this many subjects are named."""
    return settings.unit == "trial" or (settings.unit is None and subjects < _ENOUGH_SUBJECTS)


def _choose_unit(sums: pd.DataFrame, settings: CompareSettings, *, has_trials: bool) -> str:
    subjects, sources = sums["subject"].nunique(), sums["source"].unique()
    pooled_only = [name for name in settings.measure if name not in WINDOW_MEASURES]
    if settings.unit == "subject":
        if subjects == 1 or (not subjects and len(sources) == 1):
            raise SettingsError("there is only one subject; use --unit trial")
        # Where the inputs lie in several folders, a folder may well be one person.
        if not subjects and len(set(map(dirname, sources))) > 1:
            raise SettingsError(
                f"the inputs name no subject, and files are not people; {_NAME_SUBJECTS}, or use "
                "--unit recording for an answer about these recordings only"
            )
        return "subject" if subjects else "recording"
    if settings.unit is None and subjects >= (2 if settings.subject_label else _ENOUGH_SUBJECTS):
        return "subject"
    if settings.unit == "recording" or settings.subject_label or not has_trials:
        return "recording"
    if pooled_only and (settings.unit == "trial" or max(subjects, len(sources)) == 1):
        raise SettingsError(
            f"{pooled_only[0]} is pooled over all of a condition's trials, so comparing it needs "
            "several recordings or subjects as the units; for one recording, the "
            f"`{'conditions' if pooled_only[0] == 'arrow' else 'systems'}` table has each "
            "condition's value"
        )
    return "recording" if pooled_only else "trial"


def _strata_of_recordings(
    recording: Integers, subject: Integers, level: Integers, settings: CompareSettings
) -> tuple[str | None, Integers]:
    one_each = len(np.unique(subject)) == len(np.unique(recording))
    if settings.subject_label and not one_each:
        raise SettingsError("a subject's recordings are not independent; use --unit subject")
    for within, strata in (("recording", recording), ("subject", subject)):
        if varies_within(strata, level).any():
            return within, strata
    if not one_each:
        raise SettingsError(
            "no subject has both conditions, and a subject's recordings are not independent; "
            "use --unit subject"
        )
    return None, np.zeros(len(level), np.int64)


def _why_nothing_is_left(unit: str, settings: CompareSettings) -> str:
    if settings.subject_label:
        return (
            f"no {unit} has both conditions, so none has an A less B; to compare groups, name them "
            "as A and B, and adjust for the other label with --covariate"
        )
    return f"only one of the conditions has inputs that name a subject; {_NAME_SUBJECTS}"


def _numbers(sums: pd.DataFrame, name: str) -> Integers:
    """Numbered in sorted order, so that the order of the files cannot change the draws."""
    column = sums[name]
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.reorder_categories(column.cat.categories.sort_values())
    return np.asarray(pd.factorize(column, sort=True)[0] + 1)


def _combined(first: Integers, second: Integers | int = 0) -> Integers:
    """A number from 0 for each distinct pair."""
    return np.unique(first * (np.max(second) + 1) + second, return_inverse=True)[1]


def varies_within(groups: Integers, values: Integers) -> Flags:
    """For each row, whether its group holds more than one value."""
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray((np.bincount(groups, values != values[firsts][groups]) > 0)[groups])
