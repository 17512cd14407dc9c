"""A comparison's table in sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from timearrow.core.columns import LEVEL
from timearrow.core.wording import listing


def design(table: pd.DataFrame) -> Iterator[str]:
    """What was compared with what."""
    tested = table[table["p_value"].notna()]
    first: Any = next((tested if len(tested) else table).itertuples())
    is_of_label = pd.notna(first.between)
    if pd.isna(first.count_b):
        counted = f"{first.count_a:,.0f}" + ("" if is_of_label else f" observations of {first.a}")
    else:
        a, b = (first.group_a, first.group_b) if is_of_label else (first.a, first.b)
        counted = f"{first.count_a:,.0f} of {a} against {first.count_b:,.0f} of {b}"
    if is_of_label and pd.notna(first.a):
        counted += f", each with {_quantity(first)}"
    elif pd.notna(first.within):
        counted += f", exchanged within each {first.within}"
    yield f"The unit is the {first.unit}: {counted}."
    if pd.notna(first.where):
        yield f"Only where {first.where}."
    # Labellings often come in mirrored pairs, which give the same statistic.
    if len(tested) and (fewest := tested["permutations"].min()) * LEVEL < 2:
        yield f"With only {fewest} labellings, even a large difference may not reach p = {LEVEL}."


def findings(table: pd.DataFrame, *, channels: bool = False) -> Iterator[str]:
    """A sentence on each measure and effect, and on request one on its channels."""
    after_omnibus = set(table["measure"][table["effect"] == "omnibus"])
    for _, rows in table.groupby(table["series"].isna().cumsum()):
        overall: Any = next(rows.itertuples())
        is_pair = overall.measure in after_omnibus and overall.effect != "omnibus"
        yield _finding(overall, is_pair=is_pair)
        if channels and len(series := rows.iloc[1:].dropna(subset="p_adjusted")):
            found = series[series["p_adjusted"] <= LEVEL].sort_values("p_adjusted", kind="stable")
            kind = "lags" if overall.measure == "entropy_production" else "channels"
            verbs = ("has a slope", "have a slope")
            verb = (verbs if overall.effect == "slope" else ("differs", "differ"))[len(found) != 1]
            names = f": {listing(found['series'].tolist())}" if len(found) else "."
            yield f"  {len(found):,} of {len(series):,} {kind} {verb} after correction{names}"


def _finding(row: Any, *, is_pair: bool) -> str:
    name = row.measure
    if pd.notna(row.between) and pd.notna(row.a):
        name += f" ({_quantity(row)})"
    elif is_pair:
        name += f" ({row.a} against {row.b})"
    if pd.isna(row.p_value):
        return f"{name} could not be tested."
    found = row.p_adjusted <= LEVEL
    verdict = "differs" if found else "shows no clear difference"
    evidence = f"{'corrected ' * is_pair}p = {row.p_adjusted:.2g}"
    if pd.notna(row.covariates):
        evidence += f", adjusted for {row.covariates}"
    if row.effect == "omnibus":
        return (
            f"{name} {verdict} among {row.group_a if pd.notna(row.between) else row.a}: {evidence}."
        )
    size = f"{row.difference:.3g}"
    if pd.notna(row.difference_low):
        size += f" (95% interval {row.difference_low:.3g} to {row.difference_high:.3g})"
    if row.effect == "slope":
        verdict = "changes" if found else "shows no clear change"
        return f"{name} {verdict} with {row.between}: a slope of {size}, {evidence}."
    if row.effect == "interaction":
        verdict += f" between {row.group_a} and {row.group_b}"
    means = f"{row.mean_a:.3g} against {row.mean_b:.3g}"
    return f"{name} {verdict}: {means}, a difference of {size}, {evidence}."


def _quantity(row: Any) -> str:
    return f"{row.a} less {row.b}" if pd.notna(row.b) else str(row.a)
