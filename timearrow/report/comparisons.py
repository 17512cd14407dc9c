"""A stored comparison in words, figures and a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename

import numpy as np
import pandas as pd

from timearrow.comparing import wording
from timearrow.comparing.stored import Comparison
from timearrow.core.arrays import Columns
from timearrow.core.columns import LEVEL
from timearrow.plots.data import select, take
from timearrow.plots.intervals import MOST_LINES, comparison_chart, comparison_rows, effects_of
from timearrow.plots.labels import shortened
from timearrow.plots.scalp import has_montage, scalp_charts
from timearrow.plots.units import observations_chart
from timearrow.report import tables
from timearrow.report.figures import Figure, Panels, named, panels
from timearrow.report.overview import MOST_ROWS
from timearrow.report.tables import Table

# In the order in which they are preferred for the first screen.
TITLES = {
    "irreversibility": "Irreversibility",
    "entropy_production": "Entropy production",
    "arrow": "Arrow",
    "score": "Direction score",
}
_UNITS = ("subject", "recording", "trial")


@dataclass(frozen=True)
class Compared:
    """A comparison as the page shows it."""

    comparison: Comparison
    groups: pd.Series | None = None
    """Each subject's group, by which points are coloured if the comparison has none."""

    @cached_property
    def first(self) -> pd.Series:
        return self.comparison.table.iloc[0]

    @property
    def title(self) -> str:
        row = self.first
        title = " against ".join(name for name in (row["a"], row["b"]) if pd.notna(name))
        if pd.notna(row["between"]):
            link = "over" if row["effect"] == "slope" else "by"
            title = f"{title or 'All the data'}, {link} {row['between']}"
        return title + (f", where {row['where']}" if pd.notna(row["where"]) else "")

    @property
    def name(self) -> str:
        return f"comparison-{basename(self.comparison.path).removesuffix('.parquet')}"

    @property
    def is_outdated(self) -> bool:
        return self.comparison.observations.empty

    @property
    def design(self) -> list[str]:
        return [*wording.design(self.comparison.table), *self.comparison.notes]

    @cached_property
    def findings(self) -> list[list[str]]:
        """For each of its `measures`, a sentence on the whole question and then any on pairs."""
        table = self.comparison.table
        return [
            [
                TITLES[measure] + text.removeprefix(measure)
                for text in wording.findings(table[table["measure"] == measure])
            ]
            for measure in self.measures
        ]

    @property
    def importance(self) -> tuple[int | bool, ...]:
        """The least opens the report. It depends on the question alone, never on its answer."""
        row, unit = self.first, _UNITS.index(self.comparison.unit)
        preferred = list(TITLES).index(self.measures[0])
        return unit, row["effect"] == "slope", preferred, pd.isna(row["between"])

    @property
    def measures(self) -> list[str]:
        return [name for name in TITLES if name in self.comparison.table["measure"].array]

    def units(self, measure: str) -> Iterator[Figure]:
        if measure in self.comparison.observations:
            is_subject = self.comparison.unit == "subject" and pd.notna(self.first["within"])
            chart = observations_chart(
                self.comparison, measure, self.groups if is_subject else None
            )
            title = f"{TITLES[measure]} of each {self.comparison.unit}"
            yield Figure(named(self.name, measure, "units"), title, chart)

    def difference(self, measure: str, most: int = MOST_LINES) -> Figure:
        chart = comparison_chart(self._rows(measure), self._value, most)
        effect = "slope" if self.first["effect"] == "slope" else "difference"
        title = f"The {effect}" + "'s t" * self.is_outdated
        return Figure(named(self.name, measure, effect), title, chart)

    def caption(self, measure: str, most: int = MOST_LINES) -> str:
        """A caption for the figure of the `difference`."""
        channels, sentences = self._channels(measure), []
        if count := len(channels["series"]):
            things = "lags" if measure == "entropy_production" else "channels"
            found = (channels["p_adjusted"] <= LEVEL).sum()
            sentences.append(f"Significant after correction: {found:,} of {count:,} {things}.")
            sentences += ["Those with the largest t are listed."] * (count >= most)
        return " ".join(sentences + ["Intervals are 95%, uncorrected."] * (not self.is_outdated))

    def panels(self) -> Iterator[Panels]:
        for measure in self.measures:
            figures = [*self.units(measure), self.difference(measure)]
            if has_montage(channels := self._channels(measure)):
                chart = scalp_charts([channels], self._value)[0]
                figures.append(Figure(named(self.name, measure, "scalp"), "On the scalp", chart))
            yield from panels(
                figures,
                self.caption(measure),
                len(self.measures) > 1 and "The measures are not corrected for one another.",
            )

    @property
    def _value(self) -> str:
        """An earlier version stored no intervals."""
        return "t" if self.is_outdated else "difference"

    def _rows(self, measure: str) -> Columns:
        return comparison_rows(self.comparison.table, measure, self._value)

    def _channels(self, measure: str) -> Columns:
        """Their rows, if the comparison has a single effect."""
        rows = self._rows(measure)
        is_channel = pd.notna(rows["series"])
        return take(rows, is_channel & ((~is_channel).sum() == 1))

    def table(self) -> Table:
        rows = select(self.comparison.table.head(MOST_ROWS), list(self.comparison.table.columns))
        is_omnibus = rows["effect"] == "omnibus"
        effects = np.where(is_omnibus, "any difference", effects_of(rows))
        channels = ("mean of all" if name is None else name for name in rows["series"])
        columns = [
            tables.texts("Channel", channels, "name"),
            tables.texts("Measure", (TITLES[name].lower() for name in rows["measure"])),
            tables.texts("Effect", effects) if len(set(effects)) > 1 else None,
            *(
                tables.numbers(self._mean_title(side), rows[f"mean_{side}"], "z.3g")
                for side in "ab"
            ),
            *tables.interval(
                "Slope" if "slope" in rows["effect"] else "Difference", rows, "difference"
            ),
            tables.numbers("t", rows["t"], "z.1f"),
            tables.p_values("p", rows["p_value"]),
            tables.p_values("Corrected p", rows["p_adjusted"], final=True),
        ]
        return Table.of(self.name, "Every channel's result", columns)

    def _mean_title(self, side: str) -> str:
        column = f"group_{side}" if pd.notna(self.first["between"]) else side
        names = self.comparison.table[column].dropna().unique()
        if len(names) > 1:
            return f"{'First' if side == 'a' else 'Second'} mean"
        return f"Mean of {shortened(names[0], 20)}" if len(names) else "Mean"
