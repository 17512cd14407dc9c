"""The columns and the wording of the irreversibility test."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from timearrow.analyses.base import Analysis, Finding, Statistics, Tables
from timearrow.analyses.irreversibility import columns
from timearrow.analyses.irreversibility.settings import POINTS_PER_SCALE, IrreversibilitySettings
from timearrow.analyses.irreversibility.settings import SCALES as DEFAULT_SCALES
from timearrow.core.columns import LEVEL
from timearrow.core.display import Rows
from timearrow.core.folder_names import CONDITIONS, SCALES, SERIES, SOURCES
from timearrow.core.places import SeriesCondition
from timearrow.core.wording import count_of, listing, prose_list, share_of, short_names

if TYPE_CHECKING:
    import pyarrow as pa

# With more series than this, the summary counts their trends without naming them.
_MOST_SERIES_READ = 10_000


class Irreversibility(Analysis):
    name = "irreversibility"
    version = 3
    settings = IrreversibilitySettings
    window_columns = (columns.WindowIrreversibility,)
    count_columns = (columns.IrreversibleCount,)
    pooled_columns = (columns.PooledIrreversibility, columns.SetAside)
    table_columns = MappingProxyType(
        {
            **dict.fromkeys([SERIES, SOURCES, CONDITIONS], (columns.FalseDiscoveryRate,)),
            SCALES: (SeriesCondition, columns.Scale, columns.PooledIrreversibility),
        }
    )
    q_values = MappingProxyType({"q_irreversible": "p_irreversible"})

    def statistics(self, settings: IrreversibilitySettings) -> Statistics:
        from timearrow.analyses.irreversibility.statistics import IrreversibilityTest

        return IrreversibilityTest(settings)

    def method(self, settings: IrreversibilitySettings) -> dict[str, Any]:
        chosen = {} if settings.scales == DEFAULT_SCALES else {"scales": list(settings.scales)}
        return super().method(settings) | chosen

    def count_series(self, series: "pa.Table") -> Mapping[str, int]:
        q_values = series["q_irreversible"].drop_null().to_numpy()
        return {
            "tested_series": len(q_values),
            "irreversible_series": (q_values <= LEVEL).sum(),
            "trend_series": sum(map(_has_trend, series["set_aside"].to_pylist())),
        }

    def finding(self, source: Mapping[str, Any], *, alone: bool) -> Finding | None:
        if (q_value := source["q_irreversible"]) is None:
            return None
        evidence = f"({'p' if alone else 'q'} = {q_value:.2g})"
        aside = source["set_aside"]
        if q_value <= LEVEL:
            beyond = f" even with {aside} set aside" if aside else ""
            return Finding(True, f"is irreversible {evidence}{beyond}")
        nothing = f"no clear sign of irreversibility {evidence}"
        return Finding(
            False,
            f"has {aside}, and otherwise shows {nothing}" if aside else f"shows {nothing}",
            f"though its series, each on its own, show {nothing}"
            if source["series_count"] > 1
            else f"though the general test finds {nothing}",
        )

    def describe_inputs(self, sources: Sequence[Mapping[str, Any]]) -> str | None:
        q_values = [row["q_irreversible"] for row in sources if row["q_irreversible"] is not None]
        return _share(sum(q <= LEVEL for q in q_values), len(q_values), "inputs")

    def describe_series(self, counts: Mapping[str, int]) -> str | None:
        return _share(counts["irreversible_series"], counts["tested_series"], "series")

    def describe_method(self, tables: Tables) -> Iterator[str]:
        # Imported here, so that `--help` does not wait for NumPy.
        from timearrow.analyses.irreversibility.paragraph import methods_paragraph

        return methods_paragraph(tables)

    def remarks(self, tables: Tables) -> Iterator[str]:
        if trends := tables.counts.get("trend_series"):
            yield (
                f"{trends:,} series {'has' if trends == 1 else 'have'} a trend"
                f"{_named_trends(tables)}, which is set aside and not counted as irreversibility."
            )
        if "scales" in tables.methods[self.name]:
            yield from _on_scales(tables)
        if (scored := tables.counts["scored"]) > 1 and tables.counts["tested_series"]:
            yield (
                f"{share_of(tables.counts['irreversible'], scored)} of the windows are "
                f"irreversible on their own, where chance would give up to {LEVEL:.0%}."
            )

    def describe_window(self, result: Any) -> str | None:
        if (p_value := result.p_irreversible) is None:
            return None
        found = "Irreversible" if p_value <= LEVEL else "No clear sign of irreversibility"
        return f"{found} (p = {p_value:.2g})."

    def window_rows(self, result: Any) -> Rows:
        if result.irreversibility is not None:
            yield "Effect size", f"{result.irreversibility:.2g}"


def _has_trend(set_aside: str | None) -> bool:
    return "trend" in (set_aside or "")


def _named_trends(tables: Tables) -> str:
    if not 1 < tables.counts["series"] <= _MOST_SERIES_READ:
        return ""
    rows = tables.read(SERIES, ["source", "series", "set_aside"]).to_pylist()
    inputs = short_names({row["source"] for row in rows})
    names = [
        f"{inputs[row['source']]}: {row['series']}" if len(inputs) > 1 else row["series"]
        for row in rows
        if _has_trend(row["set_aside"])
    ]
    return f" ({listing(sorted(names), most=3)})"


def _on_scales(tables: Tables) -> Iterator[str]:
    """Where among the chosen scales the arrow lies, and which were too long for every window."""
    rows = tables.read(SCALES, ["scale", "p_irreversible", "irreversibility"])
    rows = rows.append_column("found", [rows["p_irreversible"].to_numpy() <= LEVEL])
    measures = [("found", "sum"), ("irreversibility", "mean"), ("p_irreversible", "count")]
    scales = rows.group_by("scale").aggregate(measures).sort_by("scale").to_pylist()
    tested = [row for row in scales if row["p_irreversible_count"]]
    if len(tested) > 1 and tables.counts["irreversible_series"]:
        best = max(tested, key=lambda row: (row["found_sum"], row["irreversibility_mean"] or 0))
        yield (
            f"The arrow is clearest at a scale of {count_of(best['scale'], 'sample')}; the "
            "`scales` table has each."
        )
    if unused := [row["scale"] for row in scales if not row["p_irreversible_count"]]:
        yield (
            f"No window is long enough for a scale of {prose_list(unused, 'or')} samples; "
            f"try --window {POINTS_PER_SCALE * unused[-1]}."
        )


def _share(found: int, tested: int, things: str) -> str | None:
    if not tested:
        return None
    return (
        f"{found:,} of {tested:,} {things} are irreversible at a false discovery rate of "
        f"{LEVEL:.0%}"
    )
