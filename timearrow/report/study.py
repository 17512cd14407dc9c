"""What concerns many recordings together: subjects' values, comparisons and averages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename

import numpy as np
import pandas as pd

from timearrow.comparing import wording
from timearrow.comparing.settings import MEASURES
from timearrow.comparing.stored import Comparison, read_comparisons
from timearrow.comparing.tidy import tidy_table
from timearrow.core.columns import LEVEL
from timearrow.core.errors import InputError
from timearrow.core.wording import count_of
from timearrow.plots.colours import CATEGORIES
from timearrow.plots.curves import curves_chart, mean_curves
from timearrow.plots.intervals import MOST_LINES, comparison_chart, comparison_rows, effects_of
from timearrow.plots.labels import shortened
from timearrow.plots.scalp import has_montage, scalp_charts
from timearrow.plots.tables import concatenate, select, take
from timearrow.plots.units import observations_chart, units_chart
from timearrow.report import recordings, tables
from timearrow.report.figures import Figure, Panels, named, panels, titled
from timearrow.report.overview import MOST_ROWS
from timearrow.report.reading import Recording
from timearrow.report.tables import Table
from timearrow.store.results import Results

MOST_COMPARISONS = 24

# In the order in which they are preferred for the first screen.
_TITLES = {
    "irreversibility": "Irreversibility",
    "entropy_production": "Entropy production",
    "arrow": "Arrow",
    "score": "Direction score",
}
_UNITS = ("subject", "recording", "trial")
_FIRST_SCREEN_LINES = 11
# Fewer recordings than this, of no named subjects, may well be unrelated.
_LEAST_AVERAGED = 9


@dataclass(frozen=True)
class Compared:
    """A comparison as the page shows it."""

    comparison: Comparison
    groups: pd.Series | None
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

    @property
    def findings(self) -> list[str]:
        """In the order of `measures`."""
        table, found = self.comparison.table, []
        for measure in self.measures:
            for text in wording.findings(table[table["measure"] == measure]):
                found.append(_TITLES[measure] + text.removeprefix(measure))
        return found

    @property
    def measures(self) -> list[str]:
        return [name for name in _TITLES if name in self.comparison.table["measure"].array]

    def units(self, measure: str) -> Iterator[Figure]:
        if measure in self.comparison.observations:
            is_subject = self.comparison.unit == "subject" and pd.notna(self.first["within"])
            chart = observations_chart(
                self.comparison, measure, self.groups if is_subject else None
            )
            title = f"{_TITLES[measure]} of each {self.comparison.unit}"
            yield Figure(named(self.name, measure, "units"), title, chart)

    def difference(self, measure: str, most: int = MOST_LINES) -> Figure:
        value = "t" if self.is_outdated else "difference"
        chart = comparison_chart(
            comparison_rows(self.comparison.table, measure, value), value, most
        )
        effect = "slope" if self.first["effect"] == "slope" else "difference"
        title = f"The {effect}" + "'s t" * (value == "t")
        return Figure(named(self.name, measure, effect), title, chart)

    def panels(self) -> Iterator[Panels]:
        for measure in self.measures:
            figures = [*self.units(measure), self.difference(measure)]
            value = "t" if self.is_outdated else "difference"
            rows = comparison_rows(self.comparison.table, measure, value)
            channels = take(rows, pd.notna(rows["series"]))
            if len(rows["series"]) - len(channels["series"]) == 1 and has_montage(channels):
                chart = scalp_charts([channels], value)[0]
                figures.append(Figure(named(self.name, measure, "scalp"), "On the scalp", chart))
            count, found = len(channels["series"]), (channels["p_adjusted"] <= LEVEL).sum()
            things = "lags" if measure == "entropy_production" else "channels"
            yield from panels(
                figures,
                f"{_TITLES[measure]}.",
                count > 0 and f"Significant after correction: {found:,} of {count:,} {things}.",
                count >= MOST_LINES and "Those with the largest t are listed.",
                not self.is_outdated and "The 95% intervals are not corrected.",
                len(self.measures) > 1 and "The measures are not corrected for one another.",
            )

    def table(self) -> Table:
        rows = select(self.comparison.table.head(MOST_ROWS), list(self.comparison.table.columns))
        is_omnibus = rows["effect"] == "omnibus"
        effects = np.where(is_omnibus, "any difference", effects_of(rows))
        channels = ("mean of all" if name is None else name for name in rows["series"])
        columns = [
            tables.texts("Channel", channels, "name"),
            tables.texts("Measure", (_TITLES[name].lower() for name in rows["measure"])),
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


class Study:
    def __init__(self, results: Results, subjects: int, shown: Sequence[Recording]) -> None:
        every = sorted(read_comparisons(results), key=_importance)
        self._tidy = _tidy_table(results) if subjects > 1 else None
        self._group = _group_label(self._tidy, every)
        groups = None
        if self._tidy is not None and self._group:
            groups = self._tidy.groupby("subject")[self._group].first()
        self.comparison_count = len(every)
        self.comparisons = [Compared(each, groups) for each in every[:MOST_COMPARISONS]]
        self.subjects = subjects
        self.is_study = subjects > 1 or any(each.unit != "trial" for each in every)
        self._averaged = shown if self.is_study or len(shown) >= _LEAST_AVERAGED else []
        self._caps = [recording for recording in self._averaged if recording.has_montage]

    @cached_property
    def first_screen(self) -> list[Panels]:
        """The units' values, the main comparison's difference, and the mean scalp map."""
        if not self.is_study:
            return []
        main = self.comparisons[0] if self.comparisons else None
        known = [] if self._tidy is None else self._tidy[list(_TITLES)].dropna(axis=1, how="all")
        measure = next(iter(main.measures if main else known), "irreversibility")
        # A comparison of groups alone pools the conditions, which the subjects' table keeps apart.
        figures = list(self._subjects(measure))
        if main and (not figures or main.first[["within", "between"]].notna().any()):
            figures = list(main.units(measure)) or figures
        figures = [figure._replace(name=f"study-{measure}") for figure in figures]
        if main:
            difference = main.difference(measure, _FIRST_SCREEN_LINES)
            figures.append(difference._replace(name=f"study-{measure}-difference"))
        value = "lead" if measure == "entropy_production" else measure
        figures += [each._replace(name="study-scalp") for each in self._mean_scalps([value])]
        return panels(
            figures,
            "Each point is a mean over channels.",
            main is not None and not main.is_outdated and "The intervals are 95%.",
            main is not None
            and main.comparison.table["measure"].eq(measure).sum() > _FIRST_SCREEN_LINES
            and "The channels with the largest t are listed.",
            len(self._caps) > 1 and f"The scalp map is the mean of {len(self._caps):,} recordings.",
        )

    def _subjects(self, measure: str) -> Iterator[Figure]:
        if (table := self._tidy) is None:
            return
        levels = [name for name in ("condition", "task", "session") if table[name].nunique() > 1]
        level = levels[0] if levels else None
        nobody = pd.Series(None, table.index, object)
        keys = {"name": table["subject"], "condition": table[level] if level else nobody}
        keys["group"] = table[self._group] if self._group else nobody
        means = pd.DataFrame(keys | {measure: table[measure]}).dropna(subset="name")
        means = means.groupby(list(keys), dropna=False, as_index=False)[measure].mean()
        chart = units_chart(select(means, [*keys, measure]), measure, [])
        yield Figure("subjects", f"{_TITLES[measure]} of each subject", chart)

    def _mean_scalps(self, values: Sequence[str]) -> Iterator[Figure]:
        if len(self._caps) < 2:
            return
        rows = concatenate([recording.series for recording in self._caps])
        for value in values:
            title = recordings.SCALP_TITLES.get(value, value.capitalize())
            yield Figure(f"mean-scalp-{value}", f"{title}, mean", scalp_charts([rows], value)[0])

    @cached_property
    def averages(self) -> list[Panels]:
        found = panels(
            self._mean_scalps(list(recordings.SCALP_TITLES)),
            f"Each electrode's mean over those of {len(self._caps):,} recordings that have it.",
            "No test goes with it.",
        )
        if len(parts := [each.conditions for each in self._caps if each.conditions]) > 1:
            found += recordings.condition_scalps(
                concatenate(parts), "mean-scalp", "Mean irreversibility"
            )
        scales = [recordings.over_scale(each, by_series=False) for each in self._averaged]
        lags = [next(iter(recordings.over_lag(each).values()), None) for each in self._averaged]
        figures = []
        for name, title, curves in (
            ("mean-scales", "Irreversibility by time scale", list(filter(None, scales))),
            ("mean-lags", "Entropy production by lag", list(filter(None, lags))),
        ):
            if len(curves) > 1 and (mean := mean_curves(curves)).mean_of > 1:
                title = titled(title, f"mean of {count_of(mean.mean_of, 'recording')}")
                figures.append(Figure(name, title, curves_chart(mean)))
        return found + panels(
            figures,
            "The mean of the recordings at the commonest sampling rate, with one standard error "
            "between recordings on each side.",
        )

    def subjects_table(self) -> Table | None:
        if self._tidy is None:
            return None
        table = self._tidy.head(MOST_ROWS)
        columns = [tables.texts("Subject", table["subject"], "name")]
        for name in filter(None, (self._group, "session", "task", "condition")):
            if table[name].nunique() > 1:
                columns.append(tables.texts(name.capitalize(), table[name]))
        columns += [tables.numbers(title, table[name], "z.3g") for name, title in _TITLES.items()]
        columns.append(tables.numbers("Windows", table["windows"], ",.0f"))
        title = "Each subject's mean over channels"
        is_cut = len(self._tidy) > MOST_ROWS
        return Table.of("subjects", title + f", first {MOST_ROWS:,} rows" * is_cut, columns)


def _importance(comparison: Comparison) -> tuple[int, bool, bool]:
    """By the question alone, never by its answer."""
    first = comparison.table.iloc[0]
    return _UNITS.index(comparison.unit), first["effect"] == "slope", pd.isna(first["between"])


def _tidy_table(results: Results) -> pd.DataFrame | None:
    try:
        return tidy_table(results)
    except InputError:  # An earlier version made the folder, and stored no pooled conditions.
        return None


def _group_label(tidy: pd.DataFrame | None, comparisons: Sequence[Comparison]) -> str | None:
    """A label that divides the subjects into a few groups. One that was compared comes first."""
    if tidy is None:
        return None
    labels = tidy.columns[tidy.columns.get_loc(MEASURES[-1]) + 1 :].tolist()
    compared = [each.table[name].iloc[0] for each in comparisons for name in ("between", "by")]
    for name in (*compared, "group", *labels):
        if (
            name in labels
            and 1 < tidy[name].nunique() <= min(len(CATEGORIES), tidy["subject"].nunique() // 2)
            and tidy.groupby("subject")[name].nunique().max() == 1
        ):
            return str(name)
    return None
