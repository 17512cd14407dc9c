"""The columns and the wording of the diagnostics."""

from collections.abc import Iterator
from typing import Any

from timearrow.analyses.base import Analysis, Statistics, Tables
from timearrow.analyses.diagnostics import columns
from timearrow.core.display import Rows

_CAUTIONS = {
    "trending": "have a trend, which can hide their direction; try --transform diff",
    "band_limited": "look low-pass filtered; a filter can create an arrow or hide one",
    "mains_hum": "show mains hum that was not taken out, which can look irreversible",
}
# A caution is given when it concerns at least this share of the scored windows.
_CAUTION_SHARE = 0.2
_FLAGS = {"trending": "has a trend", "band_limited": "looks low-pass filtered"}


class Diagnostics(Analysis):
    name = "diagnostics"
    optional = False
    window_columns = (columns.WindowDiagnostics,)
    count_columns = (columns.DiagnosticCounts,)

    def statistics(self, settings: Any) -> Statistics:
        from timearrow.analyses.diagnostics.statistics import WindowFlags

        return WindowFlags()

    def remarks(self, tables: Tables) -> Iterator[str]:
        for flag, caution in _CAUTIONS.items():
            if flag == "trending" and "direction" not in tables.methods:
                continue
            if (share := tables.counts[flag] / tables.counts["scored"]) >= _CAUTION_SHARE:
                yield f"Caution: {share:.0%} of the windows {caution}."

    def window_rows(self, result: Any) -> Rows:
        if cautions := [words for flag, words in _FLAGS.items() if getattr(result, flag)]:
            yield "Caution", " and ".join(cautions)
