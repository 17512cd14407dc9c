"""Finds the windows of two conditions, and sums them by trial and series, a file at a time."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from posixpath import basename

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.comparing.settings import CompareSettings
from timearrow.core.errors import InputError, SettingsError
from timearrow.core.folder_names import SERIES, WINDOWS
from timearrow.core.wording import listing
from timearrow.store.results import Results

_COLUMNS = ("condition", "task", "session", "run")
_SUBJECT_LABELS = ("subject", "participant", "patient")


def find_conditions(
    results: Results, a: str, b: str, by: str | None
) -> tuple[str, list[str], list[str]]:
    """The column or label to compare by, and its values that A and B stand for."""
    seen = {}
    for name, values in _candidates(results, by):
        first, second = _matching(values, a), _matching(values, b)
        if shared := sorted(set(first) & set(second)):
            raise SettingsError(f"{a!r} and {b!r} both match {name} {listing(shared)}")
        if first and second:
            return name, first, second
        if values and (name != "source" or by):
            seen[name] = values
    if by in (None, "condition"):
        _refuse_empty_conditions(results, seen.get("condition", []), a, b)
    if not results.counts["scored"]:
        raise InputError("no window was scored; the `status` column says why")
    if not seen:
        raise SettingsError(
            f"the results have no {by}"
            if by
            else "the results have no conditions; run with --events, or name two inputs"
        )
    found = "; ".join(f"{name} has {listing(values)}" for name, values in seen.items())
    raise SettingsError(f"cannot find both {a!r} and {b!r}: {found}")


def sums_by_trial(
    results: Results, by: str, first: list[str], second: list[str], settings: CompareSettings
) -> pd.DataFrame:
    """A row for each trial and series, with each measure's sum over its scored `windows`."""
    measures = list(dict.fromkeys(settings.measure))
    stored = ["source", "series", "subject", "trial", "labels", *measures]
    stored += [by] if by in _COLUMNS else []
    keys = ["source", "subject", "trial", "in_first", "series"]
    wanted, frames = pa.array(first + second), []
    for part in results.parts(WINDOWS, stored):
        values = _column(part, by)
        subjects = [part["subject"], *(_label(part, name) for name in _SUBJECT_LABELS)]
        table = pa.table(
            {name: part[name] for name in ("source", "series", "trial", *measures)}
            | {"subject": pc.coalesce(*subjects), "in_first": pc.is_in(values, pa.array(first))}
        ).filter(pc.and_(pc.is_in(values, wanted), pc.is_valid(part[measures[0]])))
        sums = table.group_by(keys, use_threads=False).aggregate(
            [*((name, "sum") for name in measures), ([], "count_all")]
        )
        names = {f"{name}_sum": name for name in measures} | {"count_all": "windows"}
        frames.append(sums.rename_columns(names))
    return pa.concat_tables(frames).to_pandas(strings_to_categorical=True)


def with_ids_as_subjects(sums: pd.DataFrame, by: str) -> pd.DataFrame | None:
    """The sums with a table's ids as its subjects, or None if no input's series are individuals.

    Channels share their trials and labels. Individuals have their own. Their series are named
    `id`, or `id/column` if the table has several columns of values.
    """
    names = sums["series"].cat.categories.to_series()
    ids = sums["series"].map(names.str.replace(r"/[^/]*$", "", regex=True)).astype("category")
    sources = sums["source"]
    if by in (*_COLUMNS, "source"):
        trials = ids.groupby([sources, sums["trial"]], observed=True).transform("nunique")
        has_own_trials = trials.eq(1).groupby(sources, observed=True).transform("all")
        apart = has_own_trials & (ids.groupby(sources, observed=True).transform("nunique") > 1)
    else:
        apart = sums["in_first"].groupby(sources, observed=True).transform("nunique") > 1
    apart &= sums["subject"].isna()
    if not apart.any():
        return None
    columns = sums["series"].map(names.str.extract(r"/([^/]*)$")[0].fillna("value"))
    changed = {"subject": ids, "series": columns}
    return sums.assign(
        **{
            name: sums[name].astype(object).mask(apart, new.astype(object)).astype("category")
            for name, new in changed.items()
        }
    )


def _refuse_empty_conditions(results: Results, found: list[str], a: str, b: str) -> None:
    """Blame the windows where `--events` was given, and a condition that is wanted has none."""
    events, window = results.settings["events"] or {}, results.settings["window"]
    named = sorted({condition or event for event, condition in events.items()})
    wanted = _matching(named, a) + _matching(named, b) if found else named
    if empty := [name for name in wanted if not _matching(found, name)]:
        advice = f"; if those are shorter than {window}, run with a smaller --window" * bool(window)
        raise InputError(f"no window lies inside an event of {listing(empty)}{advice}")


def _candidates(results: Results, by: str | None) -> Iterator[tuple[str, list[str]]]:
    if by in (None, "condition"):
        found = {
            value for part in results.parts(WINDOWS, ["condition"]) for value in _distinct(part[0])
        }
        yield "condition", sorted(found)
    series = results.read(SERIES, ["source", "labels", *_COLUMNS[1:]])
    labels = _distinct(series["labels"].combine_chunks().keys)
    for name in [*_COLUMNS[1:], *labels, "source"]:
        if by in (None, name):
            yield name, _distinct(_column(series, name))


def _column(table: pa.Table, name: str) -> pa.ChunkedArray:
    return table[name] if name in (*_COLUMNS, "source") else _label(table, name)


def _label(table: pa.Table, name: str) -> pa.ChunkedArray:
    return pc.map_lookup(table["labels"], pa.scalar(name), "first")


def _distinct(values: pa.Array | pa.ChunkedArray) -> list[str]:
    return sorted(pc.unique(values).drop_null().to_pylist())


def _matching(values: list[str], pattern: str) -> list[str]:
    """A value that is there stands for itself. Else it is a glob, of a path or its last part."""
    if pattern in values:
        return [pattern]
    return [v for v in values if fnmatchcase(v, pattern) or fnmatchcase(basename(v), pattern)]
