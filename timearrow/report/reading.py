"""Reads what the figures of single recordings need, within a budget that they share."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Columns
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import CONDITIONS, PAIRS, SCALES, SERIES, SYSTEMS, WINDOWS
from timearrow.core.wording import natural_key
from timearrow.plots import heatmap, pairs
from timearrow.plots.curves import OVER_LAG, OVER_SCALE
from timearrow.plots.data import batches, concatenate, from_arrow, split, take
from timearrow.plots.scalp import columns_for, has_montage
from timearrow.report.tables import POOLED_COLUMNS
from timearrow.store.results import Results

MOST_RECORDINGS = 600
MOST_MATRICES = 6
STRONGEST_PAIRS = 12

# What all the recordings of a page may hold in memory: cells of a heatmap, pairs of channels, and
# rows of any other table.
_PAGE_CELLS, _PAGE_PAIRS, _PAGE_ROWS = 1_500_000, 3_100_000, 2_000_000
# No cap has more electrodes than this.
_MOST_SERIES = 1_024
_MOST_ROWS = 100_000
_ENDS = ("leader", "follower")
_LEAST_LISTED, _LEAST_CHANNELS = 16, 8
_HEATMAPS = {
    "irreversibility": "p_irreversible",
    "direction": "score",
    "model": "probability_model",
}
_SYSTEM_COLUMNS = ["group", "condition", "lag_seconds", "channels", "insideout", "note"]


@dataclass
class Recording:
    """One input's rows of each table. A table in which it has none is empty."""

    source: str
    series: Columns
    """No more than the first 1,024."""
    heatmap: heatmap.Heatmap
    conditions: Columns = field(default_factory=dict)
    scales: Columns = field(default_factory=dict)
    systems: Columns = field(default_factory=dict)
    matrices: dict[tuple[str, str | None], Columns] = field(default_factory=dict)
    """By group and condition, the pairs of the channels that fit the budget."""
    strongest_pairs: Columns = field(default_factory=dict)
    pair_count: int = 0
    significant_pairs: int = 0
    listed_series: int = _MOST_SERIES
    """The most rows that its table of series may have."""

    @property
    def has_montage(self) -> bool:
        return has_montage(self.series)

    @property
    def spans_time(self) -> bool:
        return bool(self.series["scored"].max() > 1)

    def halve_heatmap(self) -> None:
        self.heatmap.coarsen()

    def halve_table(self) -> None:
        listed = min(self.listed_series, len(self.series["series"]))
        self.listed_series = max(listed // 2, _LEAST_LISTED)

    def halve_matrices(self) -> None:
        for key, rows in self.matrices.items():
            most = max(math.isqrt(len(rows["leader"])), _LEAST_CHANNELS)
            minor = pd.Index(_least_telling(self.series, key[0], most), dtype=object)
            leaders, followers = (minor.get_indexer(rows[end]) < 0 for end in _ENDS)
            self.matrices[key] = take(rows, leaders & followers)


def in_order_of_name(sources: Columns, names: Mapping[str, str]) -> list[str]:
    """The inputs that have scores. sub-2 comes before sub-10."""

    def key(source: str) -> str:
        return natural_key(names[source].casefold())

    return sorted(sources["source"][sources["scored"] > 0], key=key)


def for_the_page(sources: Sequence[str]) -> list[str]:
    """All of them, or as many as fit, evenly spaced and so chosen by no result."""
    places = np.linspace(0, len(sources) - 1, min(len(sources), MOST_RECORDINGS))
    return [sources[round(place)] for place in places]


def read_recordings(
    results: Results, sources: Sequence[str], *, for_page: bool = True
) -> list[Recording]:
    """Unless they are `for_page`, each has a whole page's budget."""
    if not sources:
        return []
    sharing = len(sources) if for_page else 1
    values = [column for name, column in _HEATMAPS.items() if name in results.methods]
    most_cells = min(_PAGE_CELLS // sharing, heatmap.MOST_CELLS)
    most_rows = min(_PAGE_ROWS // sharing, _MOST_ROWS)
    wanted = ["series", "type", "rate", "points", "group", "lead"]
    series = _rows(results, SERIES, wanted, dict.fromkeys(sources), _MOST_SERIES, POOLED_COLUMNS)
    found = {
        name: Recording(name, series[name], heatmap.Heatmap(values, most_cells)) for name in sources
    }

    for recording in found.values():
        recording.heatmap.add_rates(recording.series)
    of_windows = [*heatmap.PLACES, *values] if values else []
    for source, rows in _pieces(results, WINDOWS, of_windows, found):
        found[source].heatmap.add(rows)
    by_condition = ["series", "condition", "irreversibility", *columns_for("irreversibility")]
    for table, names in (
        (CONDITIONS, by_condition if results.settings.get("events") else []),
        (SCALES, ["series", "condition", *OVER_SCALE.columns]),
        (SYSTEMS, [*_SYSTEM_COLUMNS, *OVER_LAG.columns]),
    ):
        for source, rows in _rows(results, table, names, found, most_rows).items():
            setattr(found[source], table, rows)
    _add_pairs(results, found, _PAGE_PAIRS // sharing)
    return list(found.values())


def _pieces(
    results: Results,
    table: str,
    names: Sequence[str],
    sources: Mapping[str, object],
    optional: Sequence[str] = (),
) -> Iterator[tuple[str, Columns]]:
    """The rows of these inputs, a batch's worth at a time."""
    if names and table in results.run_file.tables:
        for batch in batches(results, table, ["source", *names], optional):
            yield from split(batch, "source", only=sources).items()


def _rows(
    results: Results,
    table: str,
    names: Sequence[str],
    sources: Mapping[str, object],
    most: int,
    optional: Sequence[str] = (),
) -> dict[str, Columns]:
    """The first rows of each of these inputs."""
    kept: dict[str, list[Columns]] = defaultdict(list)
    for source, rows in _pieces(results, table, names, sources, optional):
        if (room := most - sum(len(part["source"]) for part in kept[source])) > 0:
            kept[source].append(take(rows, np.arange(min(room, len(rows["source"])))))
    return {source: concatenate(parts) for source, parts in kept.items()}


def _add_pairs(results: Results, found: Mapping[str, Recording], budget: int) -> None:
    """Pairs can outnumber windows fifty to one, so those that are not needed never leave Arrow."""
    if PAIRS not in results.run_file.tables:
        return
    names = ["source", *pairs.COLUMNS, "group", "condition", "lag", "lag_seconds"]
    for batch in results.batches(PAIRS, names):
        runs = pc.run_end_encode(batch["source"].combine_chunks())
        spans = pairwise([0, *runs.run_ends.to_pylist()])
        for source, (start, stop) in zip(runs.values.to_pylist(), spans, strict=True):
            if source in found:
                _tally_pairs(found[source], batch[start:stop])
                _keep_pairs(found[source], batch[start:stop], budget)


def _tally_pairs(recording: Recording, table: pa.Table) -> None:
    recording.pair_count += len(table)
    recording.significant_pairs += int((table["p_adjusted"].to_numpy() <= LEVEL).sum())
    p_values = table["p_value"].to_numpy()
    last = min(STRONGEST_PAIRS, len(p_values)) - 1
    rows = from_arrow(table.filter(p_values <= np.partition(p_values, last)[last]))
    rows = concatenate([*filter(None, [recording.strongest_pairs]), rows])
    order = np.lexsort([-rows["asymmetry"], rows["p_value"]])
    recording.strongest_pairs = take(rows, order[:STRONGEST_PAIRS])


def _keep_pairs(recording: Recording, table: pa.Table, budget: int) -> None:
    keys = matrices_of(recording)[:MOST_MATRICES]
    most = math.isqrt(2 * budget // max(len(keys), 1)) + 1
    groups = {group for group, _ in keys}
    minor = [name for group in groups for name in _least_telling(recording.series, group, most)]
    for end in _ENDS if minor else ():
        table = table.filter(pc.invert(pc.is_in(table[end], pa.array(minor, pa.string()))))
    rows = from_arrow(table.select([*pairs.COLUMNS, "group", "condition"]))
    for group, own in split(rows, "group").items():
        for condition, part in split(own, "condition").items():
            if (key := (group, condition)) in keys:
                parts = [*filter(None, [recording.matrices.get(key)]), part]
                recording.matrices[key] = concatenate(
                    [{name: each[name] for name in pairs.COLUMNS} for each in parts]
                )


def matrices_of(recording: Recording) -> list[tuple[str, str | None]]:
    """Its groups and conditions that were tested."""
    rows = recording.systems
    if not rows:
        return []
    tested = np.isfinite(rows["p_multichannel"])
    return sorted(set(zip(rows["group"][tested], rows["condition"][tested], strict=True)), key=str)


def _least_telling(series: Columns, group: str, most: int) -> list[str]:
    """The group's channels, other than the `most` that lead or follow most."""
    members = np.flatnonzero(series["group"] == group)
    order = np.argsort(-np.abs(series["lead"][members]), kind="stable")
    return list(series["series"][members[order[most:]]])
