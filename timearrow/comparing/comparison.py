"""Tests whether two conditions differ, overall and by channel, and writes the table."""

import os
import re
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from timearrow.comparing.columns import Difference
from timearrow.comparing.design import Design, choose_design
from timearrow.comparing.means import find_conditions, sums_by_trial, with_ids_as_subjects
from timearrow.comparing.permutation import permutation_test
from timearrow.comparing.settings import CompareSettings
from timearrow.core.arrays import Floats
from timearrow.core.arrow import schema_of, to_table
from timearrow.core.errors import InputError
from timearrow.core.folder_names import COMPARISONS
from timearrow.store.folder import SCRATCH, FolderError, to_parquet
from timearrow.store.results import Results, open_results

_SCHEMA = schema_of(Difference)
# A name that fewer of the observations have is no channel, but one series of a collection.
_CHANNEL_SHARE = 0.05


@dataclass(frozen=True)
class Comparison:
    """What `compare` found."""

    table: pd.DataFrame
    """For each measure, a row for the mean over channels and then a row for each channel."""
    path: str
    """Where the table was written."""
    unit: str
    """What counted as one observation: `trial`, `recording` or `subject`."""
    notes: tuple[str, ...]

    @property
    def overall(self) -> pd.DataFrame:
        """The rows for the mean over channels, by measure."""
        return self.table[self.table["series"].isna()].set_index("measure")


def compare(
    results: Results | str | os.PathLike[str], a: str, b: str, **options: Any
) -> Comparison:
    """Test whether conditions `a` and `b` differ in a run's results, by permuting their labels.

    The options are those of `timearrow compare`, such as `unit="subject"`. The table is also
    written to the folder's `comparisons`, where it replaces an earlier one of the same question.
    """
    settings = CompareSettings.parse(options)
    results = open_results(results)
    a, b = str(a), str(b)
    by, first, second = find_conditions(results, a, b, settings.by)
    sums = sums_by_trial(results, by, first, second, settings)
    for name, rows in ((a, sums["in_first"]), (b, ~sums["in_first"])):
        if not rows.any():
            raise InputError(f"no window of {name!r} was scored; the `status` column says why")
    notes: tuple[str, ...] = ()
    if (individuals := with_ids_as_subjects(sums, by)) is not None:
        sums, notes = individuals, ("Each id of a table counts as a subject.",)
    design = choose_design(sums, settings.unit)
    notes += design.notes
    question = {"by": by, "a": a, "b": b, "unit": design.unit, "within": design.within}
    table = pa.concat_tables(
        _test(sums, design, question | {"measure": measure}, settings)
        for measure in dict.fromkeys(settings.measure)
    )
    name = f"{COMPARISONS}/{_file_name(by, a, b, design.unit)}"
    try:
        results.folder.make(SCRATCH, COMPARISONS)
        results.folder.write(name, to_parquet(table))
    except OSError as error:
        raise FolderError(f"cannot write to {results.folder}: {error}") from None
    return Comparison(table.to_pandas(), f"{results.folder}/{name}", design.unit, notes)


def _test(
    sums: pd.DataFrame, design: Design, question: dict[str, Any], settings: CompareSettings
) -> pa.Table:
    """The overall row and the channels' rows of one measure."""
    kept = design.observation >= 0
    sums, observation = sums[kept], design.observation[kept]
    first_rows = np.unique(observation, return_index=True)[1]
    in_first, strata = sums["in_first"].to_numpy()[first_rows], design.stratum[kept][first_rows]

    cells = sums.groupby([observation, "series"], observed=True, sort=False)
    means = cells[question["measure"]].sum() / cells["windows"].sum()
    overall = means.groupby(level=0).mean().to_numpy()[:, None]
    seen = means.groupby(level=1, observed=True).transform("size")
    shared = means[seen > max(2, _CHANNEL_SHARE * len(in_first))]
    names = shared.index.get_level_values(1).unique().tolist()
    channels = shared.unstack()
    channels = channels.reindex(index=range(len(in_first)), columns=names)

    def rows(values: Floats, series: list[Any]) -> pa.Table:
        found = permutation_test(
            values, in_first, strata, permutations=settings.permutations, seed=settings.seed
        )._asdict()
        constants = question | {"permutations": found.pop("labellings")}
        columns = found | {name: np.full(len(series), value) for name, value in constants.items()}
        for side, group in (("a", values[in_first]), ("b", values[~in_first])):
            count = columns[f"count_{side}"] = np.count_nonzero(~np.isnan(group), axis=0)
            columns[f"mean_{side}"] = np.nansum(group, axis=0) / np.where(count, count, np.nan)
        return to_table(columns | {"series": np.array(series, object)}, _SCHEMA)

    by_channel = [rows(channels.to_numpy(float), names)] if len(names) > 1 else []
    return pa.concat_tables([rows(overall, [None]), *by_channel])


def _file_name(by: str, a: str, b: str, unit: str) -> str:
    readable = "-".join(re.sub(r"[^A-Za-z0-9]+", "", word)[:30] for word in (unit, a, "vs", b))
    return f"{readable}-{sha256(repr((by, a, b)).encode()).hexdigest()[:8]}.parquet"
