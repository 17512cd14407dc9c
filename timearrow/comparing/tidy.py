"""The tidy table of a study: a row for each subject and condition, for R, JASP or pandas."""

import os
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from timearrow.comparing import measures
from timearrow.comparing.labels import UNKNOWN
from timearrow.comparing.selection import COLUMNS, label_names
from timearrow.comparing.settings import MEASURES
from timearrow.comparing.sums import (
    OUTDATED,
    column_name,
    is_outdated,
    read_sums,
    with_ids_as_subjects,
    with_pooled_measures,
)
from timearrow.core.errors import InputError, SettingsError
from timearrow.core.folder_names import SERIES
from timearrow.core.locations import Location, check_replaceable, write_file
from timearrow.store.results import Results, open_results

_KEYS = ("subject", "source", "session", "task", "condition")
_COLUMNS = (*_KEYS, "series", "type", "recordings", "channels", "windows", *MEASURES)
# A CSV file has no room for a mark, so ours are known by their header.
_HEADER = ",".join(f'"{name}"' for name in _COLUMNS).encode()
# A code such as 007 or 1e3 is no number, since it would not be written back the same.
_PLAIN_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?"
_FORMULA = re.compile(r"^(?=\s*[-+=@]|[\t\r])")


def tidy_table(
    results: Results | Location, out: Location | None = None, *, channels: bool = False
) -> pd.DataFrame:
    """A row for each subject and condition, with the pooled measures and the labels as columns.

    The values are those that `compare` tests. A subject's runs are pooled. Its sessions, tasks and
    inputs with different labels are kept apart. An input that names no subject has rows of its own.

    Parameters
    ----------
    results : Results, str or path
        What `run` returned, or its folder.
    out : str or path, optional
        A CSV file to write as well. One that timearrow did not write is never replaced.
    channels : bool, default False
        A row for each channel too, in place of the mean over the brain channels.

    Returns
    -------
    pandas.DataFrame
        `subject`, `source` (if the row has only one), `session`, `task`, `condition`, `series` and
        `type`; the counts `recordings`, `channels` and `windows`; `score`, `irreversibility`,
        `arrow` and `entropy_production`; and then each label.

    Examples
    --------
    >>> tidy_table("results", "study.csv", channels=True)  # doctest: +SKIP
    """
    results = open_results(results)
    if out is not None:
        check_table_file(out)
    labels = [name for name in label_names(results.read(SERIES, ["labels"])) if name not in COLUMNS]
    sums = read_sums(results, labels, {}, trials=False)
    if not len(sums):
        raise InputError("no window was scored; the `status` column says why")
    if is_outdated(results, sums).any():
        raise InputError(f"inputs of {results.folder} {OUTDATED}")
    if (individuals := with_ids_as_subjects(sums, labels)) is not None:
        sums = individuals
    sums = with_pooled_measures(sums.assign(observation=_row_numbers(sums, labels)))
    sums["weight"] = measures.weights_of(sums, "windows")

    keys = ["observation", "series"] if channels else ["observation"]
    table = _describe(sums if channels else sums[sums["in_mean"]], keys, labels)
    for name in MEASURES:
        rows = _systems(results, sums, channels=channels) if name == measures.ENTROPY else sums
        if rows is not None:
            means = measures.by_series(rows, name)
            table[name] = (
                means.set_index(keys)["value"] if channels else measures.overall(means, len(table))
            )
    own = {column_name(name): f"label_{name}" if name in _COLUMNS else name for name in labels}
    numbers = {name: _numbers_if_plain(table[name]) for name in own}
    table = table.assign(**numbers).reindex(columns=[*_COLUMNS, *own]).rename(columns=own)
    table = table.reset_index(drop=True)
    if out is not None:
        write_file(out, to_csv(table), _HEADER)
    return table


def check_table_file(out: Location) -> None:
    """Raise a `SettingsError` unless the table may be written there."""
    if not os.fspath(out).lower().endswith(".csv"):
        raise SettingsError(f"the table is CSV, so its name must end in .csv, unlike {out}")
    check_replaceable(out, _HEADER)


def to_csv(table: pd.DataFrame) -> bytes:
    """Text is quoted, and gets an apostrophe where a spreadsheet would take it for a formula."""
    texts = table.select_dtypes(exclude="number")
    safe = {name: texts[name].map(_as_text, na_action="ignore") for name in texts}
    sink = pa.BufferOutputStream()
    columns = [pa.array(safe.get(name, table[name]), from_pandas=True) for name in table]
    pyarrow.csv.write_csv(pa.table(columns, list(map(_as_text, table.columns))), sink)
    return bytes(sink.getvalue())


def _as_text(text: str) -> str:
    return _FORMULA.sub("'", text)


def _row_numbers(sums: pd.DataFrame, labels: list[str]) -> pd.Series:
    """Each row of the sums gets the number of its row in the table, in sorted order."""
    keys = {name: sums[name] for name in _KEYS}
    keys["source"] = sums["source"].where(sums["subject"].isna())
    recordings = sums.groupby(["source", "subject"], observed=True, dropna=False)
    # A label of whole recordings, such as a drug, may be what the study is about.
    for name in map(column_name, labels):
        if recordings[name].nunique(dropna=False).max() == 1:
            keys[name] = sums[name]
    ordered = {
        name: values.cat.reorder_categories(values.cat.categories.sort_values())
        for name, values in keys.items()
    }
    return pd.DataFrame(ordered).groupby(list(keys), observed=True, dropna=False).ngroup()


def _describe(sums: pd.DataFrame, keys: list[str], labels: list[str]) -> pd.DataFrame:
    """For each row, its counts, and each name or label that all of its data share."""
    groups = sums.groupby(keys, observed=True)
    names = [*_KEYS, "type", *map(column_name, labels)]
    table = groups[names].first().astype(object).where(groups[names].nunique(dropna=False) == 1)
    is_channel = "series" in keys
    return table.assign(
        series=table.index.get_level_values("series").astype(object) if is_channel else None,
        recordings=groups["source"].nunique(),
        channels=1 if is_channel else groups["series"].nunique(),
        windows=groups["windows"].sum(),
    )


def _systems(results: Results, sums: pd.DataFrame, *, channels: bool) -> pd.DataFrame | None:
    """Entropy production belongs to all the channels together."""
    if channels or "multichannel" not in results.methods:
        return None
    rows = measures.read_systems(results, sums)
    return None if rows is None else rows.assign(weight=measures.weights_of(rows, "samples"))


def _numbers_if_plain(values: pd.Series) -> pd.Series:
    known = values.where(~values.isin(UNKNOWN))
    is_plain = known.dropna().astype(str).str.fullmatch(_PLAIN_NUMBER)
    return known.astype(np.float64) if is_plain.all() else known
