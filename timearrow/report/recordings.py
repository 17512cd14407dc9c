"""The figures and tables of one recording."""

from collections.abc import Iterator

import numpy as np

from timearrow.core.arrays import Columns
from timearrow.core.columns import LEVEL
from timearrow.plots.curves import MOST_CURVES, Curves, curves_chart, lag_curves, scale_curves
from timearrow.plots.data import numbered, split
from timearrow.plots.heatmap import MOST_ROWS
from timearrow.plots.pairs import pair_charts
from timearrow.plots.scalp import has_montage, scalp_charts
from timearrow.report import tables
from timearrow.report.figures import Figure, Panels, named, panels, titled
from timearrow.report.reading import MOST_MATRICES, Recording, matrices_of
from timearrow.report.tables import Statuses, Table

SCALP_TITLES = {
    "irreversibility": "Irreversibility",
    "score": "Direction",
    "lead": "Net lead",
    "probability_model": "Learnt model",
}
_MOST_GROUPS, _MOST_SYSTEM_ROWS, _MOST_NOTES = 3, 60, 2
_HEATMAPS = {
    "p_irreversible": ("Irreversibility of each window", "Each window's own p-value, uncorrected."),
    "score": (
        "Direction of each window",
        "Which way each window leans, whether or not it was called: blue is forward and orange "
        "backward. Chance alone puts one window in twenty beyond ±2.",
    ),
    "probability_model": (
        "The model's probability for each window",
        "Blue is forward and orange backward. These probabilities are not a test.",
    ),
}


def panels_of(recording: Recording) -> list[Panels]:
    return [
        *_scalps(recording),
        *condition_scalps(recording.conditions, "scalp"),
        *_curves(recording),
        *_matrices(recording),
        *_heatmaps(recording),
    ]


def _scalps(recording: Recording) -> list[Panels]:
    if not recording.has_montage:
        return []
    rows = recording.series
    figures = [
        Figure(f"scalp-{value}", title, scalp_charts([rows], value)[0])
        for value, title in SCALP_TITLES.items()
    ]
    return panels(
        figures,
        "Each electrode's windows pooled, seen from above with the nose up. A ring marks "
        f"irreversibility at q ≤ {LEVEL}, or a direction that was called. Each colour scale is "
        "wide enough that chance stays faint.",
    )


def condition_scalps(rows: Columns, name: str, title: str = "Irreversibility") -> list[Panels]:
    """A scalp map for each condition, from rows of `conditions`."""
    parts = split(rows, "condition") if rows and has_montage(rows) else {}
    if len(parts) < 2:
        return []
    conditions = sorted(parts, key=str)[:MOST_CURVES]
    charts = scalp_charts([parts[condition] for condition in conditions], "irreversibility")
    figures = [
        Figure(named(name, "irreversibility", each), titled(title, each), chart)
        for each, chart in zip(conditions, charts, strict=True)
    ]
    return panels(
        figures,
        "The conditions on one colour scale. No test of their difference goes with these.",
        len(parts) > len(conditions) and f"They are the first {len(conditions)} of {len(parts):,}.",
    )


def over_scale(recording: Recording, *, by_series: bool = True) -> Curves | None:
    rows = recording.scales
    return scale_curves(rows, recording.series, by_series=by_series) if rows else None


def over_lag(recording: Recording) -> dict[str, Curves]:
    """Each group's curves of entropy production."""
    groups = split(recording.systems, "group") if recording.systems else {}
    return {group: lag_curves(rows) for group, rows in list(groups.items())[:_MOST_GROUPS]}


def _curves(recording: Recording) -> list[Panels]:
    scales, lags, figures = over_scale(recording), over_lag(recording), []
    if scales:
        figures.append(Figure("scales", "Irreversibility by time scale", curves_chart(scales)))
    for group, curves in lags.items():
        own = group if len(lags) > 1 else None
        title = titled("Entropy production by lag", own)
        figures.append(Figure(named("lags", own), title, curves_chart(curves)))
    notes = list(filter(None, dict.fromkeys(recording.systems.get("note", ()))))
    most = max((len(each.by_name) for each in [*filter(None, [scales]), *lags.values()]), default=0)
    return panels(
        figures,
        f"Bands are 95% intervals. A point is hollow where its own p-value is above {LEVEL}.",
        scales is not None
        and scales.mean_of > 1
        and f"Irreversibility is the mean of {scales.mean_of:,} series, with no test. Its band is "
        "the mean of their intervals, and so errs on the wide side.",
        most > MOST_CURVES and f"Only the first {MOST_CURVES} conditions are drawn.",
        f"Between channels: {' '.join(notes[:_MOST_NOTES])}" if notes else None,
    )


def _matrices(recording: Recording) -> list[Panels]:
    if not (matrices := dict(sorted(recording.matrices.items(), key=lambda item: str(item[0])))):
        return []
    charts = pair_charts(list(matrices.values()), recording.series["series"].tolist())
    has_groups, figures = len({group for group, _ in matrices}) > 1, []
    for (group, condition), chart in zip(matrices, charts, strict=True):
        parts = group if has_groups else None, condition
        figures.append(Figure(named("pairs", *parts), titled("Who leads whom", *parts), chart))
    every = len(matrices_of(recording))
    drawn = sum(len(rows["asymmetry"]) for rows in matrices.values())
    return panels(
        figures,
        "Blue is where the row's channel leads the column's, each pair at its strongest lag. Dots "
        f"mark those that are significant after correction: {recording.significant_pairs:,} of "
        f"{recording.pair_count:,}. To lead is not to cause.",
        every > MOST_MATRICES and f"These are the first {MOST_MATRICES} of {every:,} matrices.",
        every <= MOST_MATRICES
        and drawn < recording.pair_count
        and "To keep the page small, only the channels that lead or follow most are drawn.",
    )


def _heatmaps(recording: Recording) -> Iterator[Panels]:
    heatmap = recording.heatmap
    if not recording.spans_time:
        return
    limits = [
        "Grey is where no window was scored.",
        heatmap.is_averaged and "Neighbouring windows are averaged, p-values geometrically.",
        heatmap.is_cut and f"Only the first {MOST_ROWS} series are shown.",
    ]
    for value, chart in heatmap.charts().items():
        title, caption = _HEATMAPS[value]
        yield from panels([Figure(f"heatmap-{value}", title, chart)], caption, *limits)
        limits = []


def tables_of(recording: Recording, statuses: Statuses, *, with_series: bool) -> Iterator[Table]:
    if rows := recording.systems:
        rows = {name: values[:_MOST_SYSTEM_ROWS] for name, values in rows.items()}
        columns = [
            *_places(rows),
            tables.numbers("Channels", rows["channels"], ",.0f"),
            *tables.interval("Entropy production", rows, "entropy_production", "In nats"),
            tables.p_values("p", rows["p_multichannel"], "At this lag alone"),
            tables.numbers("INSIDEOUT", rows["insideout"], hint="Larger for shorter recordings"),
            tables.texts("Notes", rows["note"], "prose"),
        ]
        is_cut = len(recording.systems["lag"]) > _MOST_SYSTEM_ROWS
        title = "The arrow between channels" + f", first {_MOST_SYSTEM_ROWS} rows" * is_cut
        yield Table.of("systems", title, columns)
    if rows := recording.strongest_pairs:
        columns = [
            *(tables.texts(end.capitalize(), rows[end], "name") for end in ("leader", "follower")),
            *_places(rows),
            tables.numbers("Asymmetry", rows["asymmetry"]),
            tables.p_values("p", rows["p_value"], "Corrected over the lags"),
            tables.p_values("Corrected p", rows["p_adjusted"], "Over the pairs too", final=True),
        ]
        yield Table.of("pairs", "The pairs with the least p-values", columns)
    if with_series:
        rows, title = recording.series, "Its series"
        if len(rows["series"]) > recording.listed_series:
            rows = tables.strongest(rows, recording.listed_series)
            title = f"Its {recording.listed_series} series with the least p-values"
        names = tables.texts("Series", rows["series"], "name")
        yield Table.of("series", title, [names, *tables.pooled(rows, statuses)])


def _places(rows: Columns) -> Iterator[tables.Column | None]:
    if len(numbered(rows["group"])[1]) > 1:
        yield tables.texts("Group", rows["group"])
    yield tables.texts("Condition", rows["condition"])
    yield tables.numbers("Lag", rows["lag"], ",.0f", "In samples")
    seconds = np.where(rows["lag_seconds"] < 3_600, rows["lag_seconds"], np.nan)
    yield tables.numbers("Lag, s", seconds, ".3g")
