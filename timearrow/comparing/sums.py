"""Adds up a folder's windows by series and condition, and puts the pooled measures beside them."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.comparing.selection import COLUMNS, column_or_label, label
from timearrow.comparing.settings import WINDOW_MEASURES
from timearrow.core.arrow import columns_in
from timearrow.core.folder_names import CONDITIONS, SERIES, WINDOWS
from timearrow.core.places import SUBJECT_LABELS
from timearrow.io.channels.labels import type_named_in
from timearrow.io.settings import BRAIN_TYPES
from timearrow.store.results import Results

POOLED_MEASURES = ("irreversibility", "arrow")
OUTDATED = "were scored by an earlier version; repeat the `run` that made the folder"
_POOLED = ("scored", *POOLED_MEASURES)
_METADATA = ("type", "rate", "declared_filter", "mains_removed")


def column_name(name: str) -> str:
    """Where the sums hold a column or label. A label may have any name, such as `rate`."""
    return name if name in COLUMNS else f"label:{name}"


def read_sums(
    results: Results, names: Iterable[str], kept: Mapping[str, Sequence[str]], *, trials: bool
) -> pd.DataFrame:
    """Rows that each add up some scored windows of one series and condition.

    A row has the `COLUMNS`, the labels among `names`, the counts `windows` and `points`, the mean
    of each of the `WINDOW_MEASURES`, each of the `POOLED_MEASURES` of its whole condition as
    `pooled_NAME`, and the `_METADATA` of its series. `kept` has the values to keep of some names.

    There may be as many trials as windows, so they are kept apart only if `trials` asks for it, or
    if they may be what tells unnamed subjects apart. Otherwise `trial` is null.
    """
    labels = [name for name in dict.fromkeys(names) if name not in COLUMNS]
    has_unnamed = results.read(SERIES, ["subject"])["subject"].null_count > 0
    keys = [*COLUMNS, "series", *["trial"] * (trials or has_unnamed)]
    stored = [*keys, "status", "length", *WINDOW_MEASURES]
    if labels or has_unnamed or kept.keys() - COLUMNS:
        stored.append("labels")
    tables = [_add_up(part, keys, labels, kept) for part in results.parts(WINDOWS, stored)]
    sums: pd.DataFrame = pa.concat_tables(tables).to_pandas()
    if "trial" not in sums:
        sums["trial"] = float("nan")
    # Arrow returns groups in no set order, and users expect channels in that of their inputs.
    in_order = results.read(SERIES, ["series"])["series"].unique().to_pylist()
    sums["series"] = sums["series"].cat.set_categories(in_order).cat.remove_unused_categories()

    sums = sums.join(_matching_rows(results, SERIES, _METADATA, sums[["source", "series"]]))
    if CONDITIONS in results.run_file.tables:
        owners = sums[["source", "series", "condition"]]
        pooled = _matching_rows(results, CONDITIONS, _POOLED, owners)
    else:
        pooled = pd.DataFrame(float("nan"), sums.index, _POOLED)
    sums = sums.join(pooled.add_prefix("pooled_"))
    if sums["type"].isna().all():  # The first format stored no types.
        sums["type"] = sums["series"].map(type_named_in)
    return sums.assign(in_mean=brain_if_any(sums))


def _add_up(
    part: pa.Table, keys: list[str], labels: list[str], kept: Mapping[str, Sequence[str]]
) -> pa.Table:
    wanted = pc.equal(part["status"], "ok")
    for name, values in kept.items():
        wanted = pc.and_(wanted, pc.is_in(column_or_label(part, name), pa.array(values)))
    groups = {name: part[name] for name in keys}
    groups |= {column_name(name): label(part, name) for name in labels}
    if part["subject"].null_count:
        named = (label(part, name) for name in SUBJECT_LABELS)
        groups["subject"] = pc.coalesce(part["subject"], *named)
    rows = pa.table(groups | columns_in(part.select(["length", *WINDOW_MEASURES]))).filter(wanted)
    totals = [("length", "sum"), ([], "count_all"), *((name, "mean") for name in WINDOW_MEASURES)]
    sums = columns_in(rows.group_by(list(groups), use_threads=False).aggregate(totals))
    texts = {name: sums[name].dictionary_encode() for name in groups if name != "trial"}
    return pa.table(
        {name: texts.get(name, sums[name]) for name in groups}
        | {name: sums[f"{name}_mean"] for name in WINDOW_MEASURES}
        | {"points": sums["length_sum"], "windows": sums["count_all"]}
    )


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


def _matching_rows(
    results: Results, table: str, names: Sequence[str], keys: pd.DataFrame
) -> pd.DataFrame:
    """Some columns of a stored table, for each row of keys. Null matches null."""
    rows = keys.groupby(list(keys), observed=True, dropna=False, sort=False).ngroup()
    stored = results.read(table, [*keys, *names]).to_pandas(strings_to_categorical=True)
    texts = dict.fromkeys(keys, "string")
    found = keys[~rows.duplicated()].astype(texts).merge(stored.astype(texts), "left", list(keys))
    return found[list(names)].take(rows).set_axis(keys.index)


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

    def count_distinct(values: pd.Series, *within: pd.Series) -> pd.Series:
        return values.groupby([sources, *within], observed=True).transform("nunique")

    def always(holds: pd.Series) -> pd.Series:
        return holds.groupby(sources, observed=True).transform("all")

    apart = always(count_distinct(ids, sums["trial"]).eq(1)) & (count_distinct(ids) > 1)
    for values in (sums[column_name(name)] for name in names if name not in COLUMNS):
        apart |= always(count_distinct(values, ids) <= 1) & (count_distinct(values) > 1)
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
