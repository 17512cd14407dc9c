"""What concerns many recordings together: subjects' values, comparisons and averages."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import pandas as pd

from timearrow.comparing.settings import MEASURES
from timearrow.comparing.stored import Comparison, read_comparisons
from timearrow.comparing.tidy import tidy_table
from timearrow.core.errors import InputError
from timearrow.core.wording import count_of
from timearrow.plots.colours import CATEGORIES
from timearrow.plots.curves import curves_chart, mean_curves
from timearrow.plots.data import concatenate, select
from timearrow.plots.scalp import scalp_charts
from timearrow.plots.units import units_chart
from timearrow.report import recordings, tables
from timearrow.report.comparisons import TITLES, Compared
from timearrow.report.figures import Figure, Panels, panels, titled
from timearrow.report.overview import MOST_ROWS
from timearrow.report.reading import Recording
from timearrow.report.tables import Table
from timearrow.store.results import Results

MOST_COMPARISONS = 24

_FIRST_SCREEN_LINES = 11
# Fewer recordings than this, of no named subjects, may well be unrelated.
_LEAST_AVERAGED = 9


class Study:
    def __init__(self, results: Results, subjects: int, shown: Sequence[Recording]) -> None:
        every = sorted(read_comparisons(results), key=lambda each: Compared(each).importance)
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
        known = [] if self._tidy is None else self._tidy[list(TITLES)].dropna(axis=1, how="all")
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
            f"Each point is a mean over {'lags' if value == 'lead' else 'channels'}.",
            main.caption(measure, _FIRST_SCREEN_LINES) if main else None,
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
        yield Figure("subjects", f"{TITLES[measure]} of each subject", chart)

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
        columns += [tables.numbers(title, table[name], "z.3g") for name, title in TITLES.items()]
        columns.append(tables.numbers("Windows", table["windows"], ",.0f"))
        title = "Each subject's mean over channels"
        is_cut = len(self._tidy) > MOST_ROWS
        return Table.of("subjects", title + f", first {MOST_ROWS:,} rows" * is_cut, columns)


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
