"""The whole folder at a glance. Each table is read a batch at a time, and only tallies are kept."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from timearrow.analyses.direction.analysis import WHY_UNDECIDED
from timearrow.analyses.direction.settings import DirectionSettings
from timearrow.core.arrays import Columns
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import SERIES, SOURCES, WINDOWS
from timearrow.core.wording import short_names
from timearrow.plots import rules
from timearrow.plots.data import batches, concatenate, numbered, read_rows
from timearrow.plots.histograms import Probabilities, PValues
from timearrow.plots.intervals import MOST_LINES, intervals_chart
from timearrow.report import tables
from timearrow.report.figures import Figure, Panels, panels
from timearrow.report.tables import POOLED_COLUMNS, Table
from timearrow.store.results import Results

MOST_ROWS = 2_000

# No page lists more series than this.
_MOST_EXPLAINED = 200_000
_METADATA = ("subject", "rate", "type", "declared_filter", "mains_removed")
_ABOUT_RULES = {
    "direction": "Decides only on strong evidence that passes its assumption checks. The answer "
    "above uses it.",
    "direction_hsic": "Peters' rule: only one direction's residuals seem independent of the past.",
    "direction_k4": "The less Gaussian residuals win, however small their lead.",
    "direction_mmd": "The same, by another measure of distance from the Gaussian.",
    "direction_model": "The learnt model decides where its probability is high enough.",
}


class Overview:
    def __init__(self, results: Results) -> None:
        self.counts = Counter(results.counts)
        own = ["status", "error", "series_count", "q_multichannel"]
        self.sources = read_rows(results, SOURCES, own, POOLED_COLUMNS, source=None)
        self.names = short_names(self.sources["source"])
        self.metadata: dict[str, Counter[Any]] = {name: Counter() for name in _METADATA}
        """How many series have each value of some columns."""
        self.scored_series = self.unknown_way = 0
        """The second counts the series that are irreversible and have no direction."""
        self.statuses: Counter[str] = Counter()
        """How many of the unscored windows have each status."""
        self.why_unscored: dict[tuple[str, str | None], set[str]] = {}
        self._strongest: Columns = {}
        self._reasons: dict[str, Counter[str]] = defaultdict(Counter)
        self._calls: dict[str, Counter[str]] = defaultdict(Counter)
        self._p_values = {
            WINDOWS: [PValues(name, "windows") for name in ("p_irreversible", "p_direction")],
            SERIES: [PValues("p_irreversible", "series")],
        }
        self._probabilities = {table: Probabilities(table) for table in (WINDOWS, SERIES)}
        settings = DirectionSettings.parse(rules.settings_of(results))
        self._sweeps = {over: rules.Sweep(over, settings) for over in rules.THRESHOLDS}

        for source in self.sources["source"][self.sources["scored"] == 0]:
            self.why_unscored[source, None] = set()
        for rows in batches(results, SERIES, ["series", "lead", *_METADATA], POOLED_COLUMNS):
            self._add_series(rows)
        wanted = ["source", "series", "status", "reason", "p_irreversible", *Probabilities.COLUMNS]
        for rows in batches(results, WINDOWS, [*wanted, *rules.COLUMNS]):
            self._add_windows(rows)

    def _add_series(self, rows: Columns) -> None:
        is_scored = rows["scored"] > 0
        self._add_either(SERIES, rows, is_scored)
        for name, counter in self.metadata.items():
            _count(counter, rows[name][is_scored])
        is_unknown = (rows["q_irreversible"] <= LEVEL) & (rows["direction"] == "undecided")
        self.scored_series += int(is_scored.sum())
        self.unknown_way += int(is_unknown.sum())
        if len(self.why_unscored) < _MOST_EXPLAINED:
            unscored = zip(rows["source"][~is_scored], rows["series"][~is_scored], strict=True)
            self.why_unscored |= {key: set() for key in unscored}
        rows = concatenate([self._strongest, rows]) if self._strongest else rows
        self._strongest = tables.strongest(rows, MOST_ROWS)

    def _add_windows(self, rows: Columns) -> None:
        is_scored = rows["status"] == "ok"
        self._add_either(WINDOWS, rows, is_scored)
        signed = rules.with_signs(rows)
        for sweep in self._sweeps.values():
            sweep.add(signed)
        for rule in _ABOUT_RULES:
            _count(self._calls[rule], rows[rule][is_scored])
        unscored = [rows[name][~is_scored] for name in ("source", "series", "status")]
        _count(self.statuses, unscored[2])
        for source, series, status in set(zip(*unscored, strict=True)):
            for key in ((source, series), (source, None)):
                if key in self.why_unscored:
                    self.why_unscored[key].add(status)

    def _add_either(self, table: str, rows: Columns, is_scored: np.ndarray) -> None:
        _count(self._reasons[table], rows["reason"][is_scored])
        for histogram in self._p_values[table]:
            histogram.add(rows)
        self._probabilities[table].add(rows)

    @property
    def listed_series(self) -> int:
        return len(self._strongest["series"])

    def series_table(self, shown: Mapping[str, int]) -> Table:
        rows = self._strongest
        names = [tables.texts("Series", rows["series"], "name")]
        if self.counts["sources"] > 1:
            names.append(tables.inputs(rows["source"], self.names, shown))
        return Table.of("series", "Series", [*names, *tables.pooled(rows, self.why_unscored)])

    def inputs_table(self, shown: Mapping[str, int]) -> Table:
        rows = tables.strongest(self.sources, MOST_ROWS)
        names = tables.inputs(rows["source"], self.names, shown)
        return Table.of("inputs", "Inputs", [names, *tables.pooled(rows, self.why_unscored)])

    def rules_table(self) -> Table:
        calls = {rule: self._calls[rule] for rule in _ABOUT_RULES if self._calls[rule]}
        columns = [tables.texts("Rule", (rules.RULES.get(rule, "Model") for rule in calls), "name")]
        for way in ("forward", "backward", "undecided"):
            counts = [each[way] for each in calls.values()]
            columns.append(tables.numbers(way.capitalize(), counts, ",.0f"))
        columns.append(tables.texts("How it calls a window", map(_ABOUT_RULES.get, calls), "prose"))
        return Table.of("rules", "Each rule's calls of the scored windows", columns)

    def reasons_table(self) -> Table:
        reasons = [
            name for name, _ in (self._reasons[WINDOWS] + self._reasons[SERIES]).most_common()
        ]
        columns = [tables.texts("Reason", (name.replace("_", " ") for name in reasons), "name")]
        for table in (WINDOWS, SERIES):
            counts = [self._reasons[table][name] for name in reasons]
            columns.append(tables.numbers(table.capitalize(), counts, ",.0f"))
        meanings = (f"Undecided because {WHY_UNDECIDED.get(name, name)}." for name in reasons)
        columns.append(tables.texts("Meaning", meanings, "prose"))
        return Table.of("undecided", "Why the default rule left a direction undecided", columns)

    def panels(self) -> dict[str, list[Panels]]:
        """The figures, by the section that holds them."""
        return {
            "series": _intervals(self._strongest, "series", self.counts["series"]),
            "inputs": _intervals(self.sources, "inputs", self.counts["sources"]),
            "p_values": self._p_value_panels(),
            "model": self._model_panels(),
            "rules": self._rule_panels(),
        }

    def _p_value_panels(self) -> list[Panels]:
        figures = [
            Figure(
                f"{each.column}-{table}",
                f"{'Direction' if each.column == 'p_direction' else 'Irreversibility'} of {table}",
                each.chart(),
            )
            for table, histograms in self._p_values.items()
            for each in histograms
        ]
        return panels(
            figures,
            "If everything were reversible, the first bar would be expected at or below the "
            "dashed line. A rise toward 1 means that the test errs on the safe side. Windows "
            "that overlap, or share a moment, are not independent, so the bars can stray further "
            "than their number suggests.",
        )

    def _model_panels(self) -> list[Panels]:
        figures = [
            Figure(f"model-{table}", f"Probabilities of the {table}", histogram.chart())
            for table, histogram in self._probabilities.items()
        ]
        return panels(
            figures,
            "Near 0.5 the model cannot tell. Its probabilities hold for signals like those that it "
            "learnt from, and are not a test.",
        )

    def _rule_panels(self) -> list[Panels]:
        rule = {over: "default" if over == "alpha" else "HSIC" for over in self._sweeps}
        decisions = [
            Figure(f"calls-{over}", f"Calls of the {rule[over]} rule, by {over}", sweep.decisions())
            for over, sweep in self._sweeps.items()
        ]
        agreements = [
            Figure(f"agreement-{over}", f"Agreement, by {over}", sweep.agreement())
            for over, sweep in self._sweeps.items()
        ]
        return panels(
            decisions,
            "The dotted line is this run's setting. Only the windows that pass the run's alpha "
            "have their assumptions checked, so the solid curves of the default rule end there.",
        ) + panels(
            agreements,
            "How often the same rules agree with each of the others, where both decide at least "
            f"{rules.LEAST_SHARED} windows. The default rule is taken before its assumption "
            "checks. Coin tosses would agree half the time. All rules see the same data, so to "
            "agree is not to be right.",
        )


def _intervals(rows: Columns, things: str, count: int) -> list[Panels]:
    if np.count_nonzero(rows["scored"]) < 2:
        return []
    titles = {"irreversibility": "Irreversibility", "arrow": "The effect behind the direction"}
    figures = [
        Figure(f"{things}-{value}", title, intervals_chart(rows, value))
        for value, title in titles.items()
    ]
    return panels(
        figures,
        "Effects with 95% intervals.",
        count > MOST_LINES
        and f"These are the {MOST_LINES} {things} with the least p-values, and being chosen so "
        "flatters them.",
    )


def _count(counter: Counter[Any], values: np.ndarray) -> None:
    """Nulls are not counted."""
    codes, distinct = numbered(values)
    counts = zip(distinct, np.bincount(codes).tolist(), strict=True)
    counter.update({value: count for value, count in counts if value is not None})
