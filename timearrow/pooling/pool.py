"""Has each analysis add windows to its sums, and turn the sums that are whole into rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from timearrow.analyses.base import Shapes
from timearrow.analyses.schemas import SCHEMAS, WindowCounts
from timearrow.analyses.scoring import Scored
from timearrow.analyses.settings import ScoreSettings
from timearrow.analyses.time_blocks import BlockMap
from timearrow.core.arrays import Columns, Integers
from timearrow.core.arrow import columns_in, schema_of, to_table
from timearrow.core.folder_names import CONDITIONS, SERIES, SOURCES
from timearrow.core.places import Identity
from timearrow.pooling.summary import (
    CONDITION_SUMS,
    FROM_GROUPS,
    SERIES_SUMS,
    SOURCE_SUMS,
    Summary,
    concatenate,
)
from timearrow.pooling.tally import Tally
from timearrow.windows.index import Windows
from timearrow.windows.placement import Placement

_IDENTITY = schema_of(Identity).names
_CONDITION_KEYS = [*_IDENTITY, "condition", "position"]
_KEYS = {
    SERIES_SUMS: ("source", "position"),
    CONDITION_SUMS: ("source", "position", "condition"),
    SOURCE_SUMS: ("source",),
}
_ROW_SCHEMAS = {
    table: schema.append(pa.field("position", pa.int64())) for table, schema in SCHEMAS.items()
}
_POOLED_SCHEMA = pa.unify_schemas([_ROW_SCHEMAS[SERIES], _ROW_SCHEMAS[CONDITIONS]])


class Pool:
    """Pools the scores of the chosen analyses. The sums are in the summaries, never in it."""

    def __init__(self, settings: ScoreSettings) -> None:
        self._statistics = settings.statistics()
        own = (record for each in settings.chosen_analyses() for record in each.count_columns)
        counts = schema_of(WindowCounts, *own).names
        counted: Shapes = {f"counts.{name}": () for name in counts}
        of_series, of_inputs = dict(counted), dict(counted) | {"counts.series_count": ()}
        for analysis, each in self._statistics.items():
            of_series |= {f"{analysis}.{name}": shape for name, shape in each.series_sums.items()}
            of_inputs |= {f"{analysis}.{name}": shape for name, shape in each.input_sums.items()}
        self._shapes = {SERIES_SUMS: of_series, CONDITION_SUMS: of_series, SOURCE_SUMS: of_inputs}

    def summarise(self, windows: Windows, batches: Iterable[Scored]) -> Summary:
        """The summary of some windows, given the scores of all of them in turn."""
        series = Tally.zeros(windows.series, self._shapes[SERIES_SUMS])
        targets = {SERIES_SUMS: (series, windows.owners, windows.placement)}
        if windows.series["has_conditions"][0].as_py():
            keys, owners = _series_conditions(windows)
            conditions = Tally.zeros(keys, self._shapes[CONDITION_SUMS])
            targets[CONDITION_SUMS] = (conditions, owners, windows.placement.in_conditions())

        rows = slice(0, 0)
        for scored in batches:
            rows = slice(rows.stop, rows.stop + len(scored.columns["status"]))
            for tally, owners, placement in targets.values():
                self._count(tally, owners[rows], scored)
                self._add(tally, owners[scored.rows], placement.take(scored.rows), scored)
        return self._close({name: target[0] for name, target in targets.items()})

    def combine(self, summaries: Iterable[Summary], *, final: bool = False) -> Summary:
        """Merge summaries. With `final`, sums that still lack windows become rows all the same."""
        joined = concatenate(summaries)
        tallies = {
            name: Tally.from_table(joined.pop(name), shapes).added_by(_KEYS[name])
            for name, shapes in self._shapes.items()
            if name in joined
        }
        return concatenate([joined, self._close(tallies, final=final)])

    def unread_source(self) -> dict[str, Any]:
        """The columns of `sources` for an input that has no windows."""
        nothing = Tally.zeros(pa.table({"source": [""]}), self._shapes[SOURCE_SUMS])
        row: dict[str, Any] = self._source_rows(nothing).to_pylist()[0]
        return row

    def _count(self, tally: Tally, owners: Integers, scored: Scored) -> None:
        status = scored.columns["status"]
        flags: Columns = {"windows": np.ones(len(status)), "scored": status == "ok"}
        if scored.screened:
            for each in self._statistics.values():
                flags |= each.count(scored.columns)
        for name, holds in flags.items():
            tally.sums[f"counts.{name}"] += np.bincount(owners, holds, len(tally))

    def _add(self, tally: Tally, owners: Integers, placement: Placement, scored: Scored) -> None:
        if windows := scored.screened:
            signs = windows.orientations * scored.succeeded
            blocks = BlockMap.of(owners, signs, windows.canonical.lengths, placement)
            for name, each in self._statistics.items():
                each.add(tally.of(name), windows, scored.scores[name], blocks)

    def _close(self, tallies: dict[str, Tally], *, final: bool = False) -> Summary:
        """Final rows for the sums that are whole, and the rest as they are. No key comes twice."""
        closed: list[Summary] = []
        for name in _KEYS:
            if (tally := tallies.get(name)) is None:
                continue
            is_whole = tally.is_whole() | final
            if not is_whole.all():
                closed.append({name: tally.select(~is_whole).to_table()})
            if not is_whole.any():
                continue
            whole = tally.select(is_whole)
            if name == SOURCE_SUMS:
                closed.append({SOURCES: self._source_rows(whole)})
                continue
            columns, terms = self._pool_series(whole)
            rows = to_table(columns_in(whole.keys) | columns, _POOLED_SCHEMA)
            if name == CONDITION_SUMS:
                closed += self._condition_rows(whole, columns, rows)
                continue
            closed.append({SERIES: rows.select(_ROW_SCHEMAS[SERIES].names)})
            # Without events, a series is its own one condition.
            alone = ~whole.keys["has_conditions"].to_numpy()
            if alone.all():
                closed += self._condition_rows(whole, columns, rows)
            elif alone.any():
                own = {column: values[alone] for column, values in columns.items()}
                closed += self._condition_rows(whole.select(alone), own, rows.filter(alone))
            more = _input_terms(whole, terms)
            more = tallies[SOURCE_SUMS] + more if SOURCE_SUMS in tallies else more
            tallies[SOURCE_SUMS] = more.added_by(_KEYS[SOURCE_SUMS])
        return concatenate(closed)

    def _pool_series(self, whole: Tally) -> tuple[Columns, Columns]:
        columns, terms = _counts(whole), Columns()
        for analysis, each in self._statistics.items():
            own_columns, own_terms = each.pool_series(whole.of(analysis))
            columns |= own_columns
            terms |= {f"{analysis}.{name}": values for name, values in own_terms.items()}
        return columns, terms

    def _condition_rows(self, whole: Tally, columns: Columns, rows: pa.Table) -> Iterator[Summary]:
        yield {CONDITIONS: rows.select(_ROW_SCHEMAS[CONDITIONS].names)}
        for analysis, each in self._statistics.items():
            for table, details in each.details(whole.of(analysis), columns).items():
                if len(details["row"]):
                    keys = rows.select(_CONDITION_KEYS).take(details["row"])
                    yield {table: _rows(table, keys, details)}

    def _source_rows(self, whole: Tally) -> pa.Table:
        columns = _counts(whole)
        for analysis, each in self._statistics.items():
            columns |= each.pool_input(whole.of(analysis))
        return _rows(SOURCES, whole.keys, columns)


def _series_conditions(windows: Windows) -> tuple[pa.Table, Integers]:
    """The keys of the pairs of series and condition, and each window's row among them."""
    pairs = windows.owners * (windows.conditions.max() + 1) + windows.conditions
    _, firsts, owners = np.unique(pairs, return_index=True, return_inverse=True)
    keys = columns_in(windows.series.select([*_IDENTITY, "position"]).take(windows.owners[firsts]))
    keys["condition"] = windows.places["condition"].take(firsts)
    return pa.table(keys | {"windows": windows.condition_windows[firsts]}), owners


def _input_terms(series: Tally, terms: Columns) -> Tally:
    """What whole series add to their inputs. One that is not `in_input_result` adds only counts."""
    if (left_out := ~series.keys["in_input_result"].to_numpy()).any():
        terms = {name: values.copy() for name, values in terms.items()}
        for values in terms.values():
            values[left_out] = 0
    counts = {f"counts.{name}": values for name, values in series.of("counts").items()}
    keys = pa.table({"source": series.keys["source"], "windows": series.keys["input_windows"]})
    return Tally(keys, counts | {"counts.series_count": np.ones(len(series))} | terms)


def _counts(tally: Tally) -> Columns:
    return {name: values.astype(np.int64) for name, values in tally.of("counts").items()}


def _rows(table: str, keys: pa.Table, columns: Mapping[str, Any]) -> pa.Table:
    return to_table(columns_in(keys) | dict(columns), _ROW_SCHEMAS[table])


def group_rows(identity: pa.Table, table: str, columns: Columns) -> Summary:
    """What an analysis found in groups of channels, with the `identity` of their input."""
    if not (count := len(next(iter(columns.values())))):
        return {}
    identity = identity.take(np.zeros(count, np.int64))
    if table not in FROM_GROUPS:
        return {table: _rows(table, identity, columns)}
    schema = pa.schema(map(SCHEMAS[table].field, ["source", *columns]))
    return {FROM_GROUPS[table]: to_table(columns_in(identity) | columns, schema)}
