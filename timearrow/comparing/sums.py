"""Adds up a folder's windows by trial and series, and puts the pooled measures beside them."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.comparing.selection import COLUMNS, column_or_label, label
from timearrow.comparing.settings import WINDOW_MEASURES
from timearrow.core.folder_names import CONDITIONS, SERIES, WINDOWS
from timearrow.io.channels.labels import type_named_in
from timearrow.io.settings import BRAIN_TYPES
from timearrow.store.results import Results

POOLED_MEASURES = ("irreversibility", "arrow")
OUTDATED = "were scored by an earlier version; repeat the `run` that made the folder"
_SUBJECT_LABELS = ("subject", "participant", "patient")
_POOLED = ("scored", *POOLED_MEASURES)
_FACTS = ("type", "rate", "declared_filter")


def column_name(name: str) -> str:
    """Where the sums hold a column or label. A label may have any name, such as `rate`."""
    return name if name in COLUMNS else f"label:{name}"


def read_sums(
    results: Results, names: Iterable[str], kept: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """A row for each trial and series that has scored windows, read a file at a time.

    It has the `COLUMNS`, the labels among `names`, the counts `windows` and `points`, the mean of
    each of the `WINDOW_MEASURES`, each of the `POOLED_MEASURES` of its whole condition as
    `pooled_NAME`, and some facts of its series. `kept` has the values to keep of some names.
    """
    labels = [name for name in dict.fromkeys(names) if name not in COLUMNS]
    keys = [*COLUMNS, "series", "trial", *map(column_name, labels)]
    stored = [*COLUMNS, "series", "trial", "labels", "status", "length", *WINDOW_MEASURES]
    totals = {"length": "sum"} | dict.fromkeys(WINDOW_MEASURES, "mean")
    renamed = {f"{name}_mean": name for name in WINDOW_MEASURES}
    renamed |= {"length_sum": "points", "count_all": "windows"}
    tables = []
    for part in results.parts(WINDOWS, stored):
        wanted = pc.equal(part["status"], "ok")
        for name, values in kept.items():
            wanted = pc.and_(wanted, pc.is_in(column_or_label(part, name), pa.array(values)))
        subject = pc.coalesce(part["subject"], *(label(part, name) for name in _SUBJECT_LABELS))
        columns = {name: part[name] for name in stored if name != "labels"} | {"subject": subject}
        columns |= {column_name(name): label(part, name) for name in labels}
        groups = pa.table(columns).filter(wanted).group_by(keys, use_threads=False)
        tables.append(
            groups.aggregate([*totals.items(), ([], "count_all")]).rename_columns(renamed)
        )
    sums = pa.concat_tables(tables)

    facts = _matching_rows(results, SERIES, _FACTS, sums.select(["source", "series"]))
    for name in _FACTS:
        sums = sums.append_column(name, facts[name])
    if CONDITIONS in results.run_file.tables:
        owners = sums.select(["source", "series", "condition"])
        pooled = _matching_rows(results, CONDITIONS, _POOLED, owners)
    else:
        pooled = dict.fromkeys(_POOLED, pa.nulls(len(sums), pa.float64()))
    for name in _POOLED:
        sums = sums.append_column(f"pooled_{name}", pooled[name])
    frame: pd.DataFrame = sums.to_pandas(strings_to_categorical=True)
    if frame["type"].isna().all():  # The first format stored no types.
        frame["type"] = frame["series"].map(type_named_in)
    return frame.assign(in_mean=brain_if_any(frame))


def with_pooled_measures(sums: pd.DataFrame) -> pd.DataFrame:
    """The sums with the pooled measures under their own names, for rows with an `observation`.

    A pooled value is of no use if its windows belong to several observations or some were left
    out, as when trials have labels of their own. Then the windows' means are all there is.
    """
    keys = ["observation", "source", "series", "condition"]
    held = sums.groupby(keys, observed=True, dropna=False)["windows"].transform("sum")
    if held.eq(sums["pooled_scored"]).all():
        return sums.assign(**{name: sums[f"pooled_{name}"] for name in POOLED_MEASURES})
    return sums.assign(arrow=float("nan"))


def is_outdated(results: Results, sums: pd.DataFrame) -> pd.Series:
    """Which rows an earlier method made. Its irreversibility depended on the spectrum."""
    return sums["source"].isin(results.outdated) | (CONDITIONS not in results.run_file.tables)


def brain_if_any(rows: pd.DataFrame) -> pd.Series:
    """Which rows, by their `source` and `type`, stand for their input."""
    is_brain = rows["type"].isin(BRAIN_TYPES)
    return is_brain | ~is_brain.groupby(rows["source"], observed=True).transform("any")


def _matching_rows(results: Results, table: str, names: Sequence[str], keys: pa.Table) -> pa.Table:
    """Some columns of a stored table, for each row of keys. Unlike a join, null matches null."""
    stored = results.read(table, [*keys.column_names, *names])
    wanted, known = (
        pc.binary_join_element_wise(*rows.select(keys.column_names), "\0", null_handling="replace")
        for rows in (keys, stored)
    )
    return stored.select(names).take(pc.index_in(wanted, known))


def with_ids_as_subjects(sums: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame | None:
    """The sums with a table's ids as its subjects, or None if no input's series are individuals.

    Channels share their trials and labels. Individuals have their own trials, or their own value
    of a label among `names`. Their series are named `id`, or `id/column` if the table has several
    columns of values.
    """
    if sums["subject"].notna().all():
        return None
    series, sources = sums["series"].cat.categories.to_series(), sums["source"]
    ids = sums["series"].map(series.str.replace(r"/[^/]*$", "", regex=True)).astype("category")

    def kinds(values: pd.Series, *within: pd.Series) -> pd.Series:
        return values.groupby([sources, *within], observed=True).transform("nunique")

    def always(holds: pd.Series) -> pd.Series:
        return holds.groupby(sources, observed=True).transform("all")

    apart = always(kinds(ids, sums["trial"]).eq(1)) & (kinds(ids) > 1)
    for values in (sums[column_name(name)] for name in names if name not in COLUMNS):
        apart |= always(kinds(values, ids) <= 1) & (kinds(values) > 1)
    apart &= sums["subject"].isna()
    if not apart.any():
        return None
    columns = sums["series"].map(series.str.extract(r"/([^/]*)$")[0].fillna("value"))
    changed = {"subject": ids, "series": columns}
    return sums.assign(
        **{
            name: sums[name].astype(object).mask(apart, new.astype(object)).astype("category")
            for name, new in changed.items()
        }
    )
