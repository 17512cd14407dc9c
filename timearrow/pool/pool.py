"""Gathers one input's sums as they arrive, and turns each series into a row once it is whole.

A worker pools its piece of the input and hands on a summary. The driver pools the summaries.
"""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from timearrow.columns.arrow import to_table
from timearrow.columns.places import SeriesFacts
from timearrow.columns.schema import schema_of
from timearrow.columns.totals import Pooled, Totals
from timearrow.pool.sums import COUNTS, SERIES_SUMS, SOURCE_SUMS, Sums, add_to, no_source_sums
from timearrow.pool.verdicts import judge_series, judge_source

_RESULTS = schema_of(Totals, Pooled)
# A survey counts the windows that it expects. The table counts those that were written.
_FACTS = [field for field in schema_of(SeriesFacts) if field.name not in COUNTS]
POOLED_SERIES = pa.schema([*_FACTS, *_RESULTS])
# A series that goes on in another piece has its sums in place of results. The first row also has
# what the whole series add to the input, or the input's result if no piece follows or precedes.
_STATE = pa.schema(
    [("series_sums", pa.binary()), ("source_sums", pa.binary()), ("source_result", pa.string())]
)
_SUMMARY = pa.schema([*POOLED_SERIES, *_STATE])
_SERIES_AT_ONCE = 512


class Pool:
    def __init__(self, alpha: float) -> None:
        self._alpha = alpha
        self._rows: list[pa.Table] = []
        self._open: dict[str, tuple[pa.Table, Sums]] = {}
        self._first_series: str | None = None
        self._source = no_source_sums()
        self._result: dict[str, Any] | None = None

    def add(self, facts: pa.Table, sums: Sums) -> None:
        """Take the sums of consecutive series, of which the first and last may be partial."""
        names = facts["series"]
        if self._first_series is None:
            self._first_series = names[0].as_py()
        if earlier := self._open.pop(names[0].as_py(), None):
            add_to(sums[:1], earlier[1])
        is_whole = sums["counts"][:, COUNTS.index("windows")] == facts["windows"].to_numpy()
        for row in np.flatnonzero(~is_whole):
            self._open[names[row].as_py()] = facts.slice(row, 1), sums[row : row + 1].copy()
        whole = np.flatnonzero(is_whole)
        for first in whole[::_SERIES_AT_ONCE]:
            rows = slice(first, min(first + _SERIES_AT_ONCE, whole[-1] + 1))
            self._close(facts[rows], sums[rows])

    def summary(self, *, is_whole_input: bool) -> pa.Table:
        """A row for each series so far, from which `add_summary` can go on."""
        tables = self.take_rows()
        series_sums: list[bytes | None] = [None] * sum(map(len, tables))
        for name, (facts, sums) in self._open.items():
            place = 0 if name == self._first_series else len(series_sums)
            tables.insert(place, _with_results(facts, {"windows": facts["windows"].to_numpy()}))
            series_sums.insert(place, sums.tobytes())
        rest = [None] * (len(series_sums) - 1)
        states = [
            series_sums,
            [None if is_whole_input else self._source.tobytes(), *rest],
            [json.dumps(self.finish()) if is_whole_input else None, *rest],
        ]
        return pa.table([*pa.concat_tables(tables).columns, *states], schema=_SUMMARY)

    def add_summary(self, summary: pa.Table) -> None:
        """Take the summary of the input's next piece."""
        rows = summary.select(POOLED_SERIES.names)
        if result := summary["source_result"][0].as_py():
            self._result = json.loads(result)
            self._rows.append(rows)
            return
        add_to(self._source, np.frombuffer(summary["source_sums"][0].as_py(), SOURCE_SUMS))
        start = 0
        for row in np.flatnonzero(summary["series_sums"].is_valid()).tolist():
            self._rows.append(rows[start:row])
            sums = np.frombuffer(summary["series_sums"][row].as_py(), SERIES_SUMS)
            self.add(rows.slice(row, 1), sums.copy())
            start = row + 1
        self._rows.append(rows[start:])

    def finish(self) -> dict[str, Any]:
        """The input's results. A series that a failure left partial is judged on what it has."""
        while self._open:
            self._close(*self._open.pop(next(iter(self._open))))
        columns = self._result or {
            name: column.item() for name, column in judge_source(self._source, self._alpha).items()
        }
        return {name: value if value == value else None for name, value in columns.items()}

    def take_rows(self) -> list[pa.Table]:
        """The rows of `series` that were finished since the last call."""
        rows, self._rows = self._rows, []
        return rows

    def _close(self, facts: pa.Table, sums: Sums) -> None:
        columns, share = judge_series(sums, self._alpha)
        add_to(self._source, share)
        self._rows.append(_with_results(facts, columns))


def _with_results(facts: pa.Table, results: dict[str, Any]) -> pa.Table:
    columns = [*(facts[field.name] for field in _FACTS), *to_table(results, _RESULTS).columns]
    return pa.table(columns, schema=POOLED_SERIES)
