"""Decides what counts as one observation, and among which observations labels may be exchanged.

Windows of one trial, and channels of one moment, are far from independent. Counting them as
observations finds differences between labels that were drawn at random.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from timearrow.core.arrays import Flags, Integers
from timearrow.core.errors import SettingsError

# With fewer pairs, no result can reach p = 0.05.
_ENOUGH_SUBJECTS = 6


@dataclass(frozen=True)
class Design:
    unit: str
    within: str | None
    observation: Integers
    """For each row of the sums, its observation's number, or -1 if it is left out."""
    stratum: Integers
    """For each row of the sums."""
    notes: tuple[str, ...]


def choose_design(sums: pd.DataFrame, unit: str | None) -> Design:
    """`sums` has a `source`, `subject`, `trial` and `in_first` for each row."""
    notes = []
    source, named = _numbers(sums, "source"), sums["subject"].notna().to_numpy()
    subject = np.where(named, _numbers(sums, "subject"), len(sums) + source)
    subject_count = sums["subject"].nunique()
    in_first = sums["in_first"].to_numpy()
    trial = _numbers(sums, "trial")
    # A table may hold many subjects, and then each one's share of it is a recording.
    recording = _combined(source, subject)

    if unit == "subject" or (unit is None and subject_count >= _ENOUGH_SUBJECTS):
        if not named.all():
            notes.append("Each input that names no subject counts as a subject of its own.")
        is_paired = _has_both(subject, in_first)
        unit, within = "subject", "subject" if is_paired.any() else None
        units, strata = subject, np.where(is_paired, subject, -1)
        if len(np.unique(subject)) < 2:
            raise SettingsError("there is only one subject; use --unit trial")
    elif sums["trial"].notna().all() and _has_both(recording, in_first).any():
        unit, within, units, strata = "trial", "recording", _combined(recording, trial), recording
        if len(np.unique(recording)) > 1:
            notes.append("The answer holds for these recordings. For people, use --unit subject.")
    else:
        notes.append("No recording has trials of both conditions, so each counts as one trial.")
        unit, units = "recording", recording
        if _has_both(subject, in_first).any():
            within, strata = "subject", subject
        elif len(np.unique(subject)) == len(np.unique(recording)):
            within, strata = None, np.zeros(len(sums), int)
        else:
            raise SettingsError(
                "no subject has both conditions, and a subject's recordings are not independent; "
                "use --unit subject"
            )

    observation, kept = _combined(units, in_first), _has_both(strata, in_first)
    if left_out := len(np.unique(observation[~kept])):
        notes.append(f"Left out, with nothing to be compared with: {left_out:,} of the {unit}s.")
    observation[kept], observation[~kept] = _combined(observation[kept]), -1
    return Design(unit, within, observation, _combined(strata), tuple(notes))


def _numbers(sums: pd.DataFrame, name: str) -> Integers:
    """Numbered in sorted order, so that the order of the files cannot change the draws."""
    column = sums[name]
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.reorder_categories(column.cat.categories.sort_values())
    return np.asarray(pd.factorize(column, sort=True)[0] + 1)


def _combined(first: Integers, second: Integers | int = 0) -> Integers:
    """A number from 0 for each distinct pair."""
    return np.unique(first * (np.max(second) + 1) + second, return_inverse=True)[1]


def _has_both(groups: Integers, in_first: Flags) -> Flags:
    """For each row, whether its group holds both conditions."""
    groups = _combined(groups)
    share = np.bincount(groups, in_first) / np.bincount(groups)
    return np.asarray(((share > 0) & (share < 1))[groups])
