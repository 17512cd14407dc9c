"""Reads each table once, a batch at a time, and keeps only what the page will show."""

from collections import Counter
from dataclasses import dataclass, field

import pandas as pd

from timearrow.analyses.settings import ScoreSettings
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import COMPARISONS, SOURCES
from timearrow.plots import rules
from timearrow.plots.heatmap import Heatmap
from timearrow.plots.montage import find_electrodes
from timearrow.plots.p_values import PValues
from timearrow.plots.tables import series_batches, window_batches
from timearrow.store.folder import COMPARISON_NAME
from timearrow.store.results import Results

MOST_ROWS = 2_000
MOST_RECORDINGS = 8
MOST_COMPARISONS = 6
SCALP_VALUES = ("irreversibility", "score")

# No cap has more electrodes than this.
_MOST_CHANNELS = 1_024
_SERIES_COLUMNS = [
    *("source", "series", "rate", "declared_filter", "windows", "scored", "irreversible"),
    *("p_irreversible", "q_irreversible", "direction", "reason", "score"),
    *("irreversibility", "irreversibility_low", "irreversibility_high"),
    *("arrow", "arrow_low", "arrow_high", "trending", "band_limited", "mains_hum"),
]


@dataclass
class Series:
    strongest: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_SERIES_COLUMNS))
    """The rows with the least p-values."""
    p_values: PValues = field(default_factory=lambda: PValues("p_irreversible", "series"))
    unknown_way: int = 0
    """How many are irreversible and have no direction."""
    reasons: Counter[str] = field(default_factory=Counter)
    filters: Counter[str] = field(default_factory=Counter)
    montages: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The rows of each drawn input whose series are electrodes."""
    electrodes: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Each electrode's sums over all such inputs, and their `count`."""
    montage_count: int = 0


@dataclass
class Windows:
    sweeps: dict[rules.Threshold, rules.Sweep]
    heatmaps: dict[str, Heatmap]
    p_values: list[PValues]
    calls: dict[str, Counter[str]]
    """By the column that holds them."""
    statuses: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Findings:
    sources: pd.DataFrame
    """In order of p-value."""
    recordings: list[str]
    """The inputs that have pictures of their own, those with a direction first."""
    series: Series
    windows: Windows
    comparisons: list[pd.DataFrame]
    comparison_count: int


def gather(results: Results) -> Findings:
    sources = results.read(SOURCES).to_pandas().sort_values("p_irreversible", kind="stable")
    scored = sources[sources["scored"] > 0]
    # Inputs with more to show go first.
    spans_time = scored["scored"] >= 2 * scored["series_count"]
    may_be_cap = scored["series_count"].between(3, _MOST_CHANNELS)
    drawn = pd.concat([scored[spans_time], scored[~spans_time & may_be_cap]]).head(MOST_RECORDINGS)
    recordings = drawn.sort_values("reason", key=pd.notna, kind="stable")["source"].tolist()
    values = ["p_irreversible", "score", *(["score_model"] if results.settings["model"] else [])]
    heatmaps = {name: Heatmap(values) for name in drawn["source"][spans_time[drawn.index]]}
    series = _gather_series(results, recordings, heatmaps, set(scored["source"][may_be_cap]))
    recordings = [name for name in recordings if name in heatmaps or name in series.montages]
    names = list(filter(COMPARISON_NAME.fullmatch, results.folder.names(COMPARISONS)))
    comparisons = [
        results.folder.read_parquet(f"{COMPARISONS}/{name}").read().to_pandas()
        for name in names[:MOST_COMPARISONS]
    ]
    windows = _gather_windows(results, heatmaps)
    return Findings(sources, recordings, series, windows, comparisons, len(names))


def _gather_series(
    results: Results, drawn: list[str], heatmaps: dict[str, Heatmap], may_be_cap: set[str]
) -> Series:
    found, held = Series(), pd.DataFrame()
    for batch in series_batches(results, _SERIES_COLUMNS):
        found.p_values.add(batch)
        undecided = (batch["q_irreversible"] <= LEVEL) & (batch["direction"] == "undecided")
        found.unknown_way += int(undecided.sum())
        _count(found.reasons, batch["reason"][batch["scored"] > 0])
        _count(found.filters, batch["declared_filter"])
        for source, heatmap in heatmaps.items():
            heatmap.add_rates(batch[batch["source"] == source])
        rows = pd.concat([found.strongest, batch]) if len(found.strongest) else batch
        found.strongest = rows.sort_values("p_irreversible", kind="stable").head(MOST_ROWS)

        # An input's rows are consecutive, so only the last input can go on in the next batch.
        channels = pd.concat([held, batch[batch["source"].isin(may_be_cap)]])
        goes_on = channels["source"] == batch["source"].iloc[-1]
        _add_montages(found, channels[~goes_on], drawn)
        held = channels[goes_on]
    _add_montages(found, held, drawn)
    return found


def _add_montages(found: Series, channels: pd.DataFrame, drawn: list[str]) -> None:
    if channels.empty:
        return
    labels = channels["series"].to_numpy(object)
    names = pd.Series(None, range(len(channels)), object).to_numpy(copy=True)
    for source, rows in channels.groupby("source").indices.items():
        if electrodes := find_electrodes(labels[rows]):
            names[rows] = [electrodes.get(label) for label in labels[rows]]
            found.montage_count += 1
            if source in drawn:
                found.montages[source] = channels.iloc[rows]
    values = channels[list(SCALP_VALUES)].assign(count=channels["score"].notna() * 1)
    found.electrodes = pd.concat([found.electrodes, values.groupby(names).sum()])
    found.electrodes = found.electrodes.groupby(level=0).sum()


def _gather_windows(results: Results, heatmaps: dict[str, Heatmap]) -> Windows:
    settings = ScoreSettings.parse(rules.settings_of(results))
    found = Windows(
        {over: rules.Sweep(over, settings) for over in rules.THRESHOLDS},
        heatmaps,
        [PValues(column, "windows") for column in ("p_irreversible", "p_direction")],
        {rule: Counter() for rule in (*rules.RULES, "direction_model")},
    )
    columns = ["source", "status", "reason", "p_irreversible", *rules.COLUMNS, *found.calls]
    columns += [column for heatmap in heatmaps.values() for column in heatmap.columns]
    for batch in window_batches(results, columns):
        for sweep in found.sweeps.values():
            sweep.add(batch)
        for histogram in found.p_values:
            histogram.add(batch)
        for source, rows in batch[batch["source"].isin(list(heatmaps))].groupby("source"):
            heatmaps[source].add(rows)
        is_scored = batch["status"] == "ok"
        _count(found.statuses, batch["status"][~is_scored])
        _count(found.reasons, batch["reason"][is_scored])
        for rule, calls in found.calls.items():
            _count(calls, batch[rule][is_scored])
    return found


def _count(counter: Counter[str], values: pd.Series) -> None:
    counter.update(values.value_counts().to_dict())
