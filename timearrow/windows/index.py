"""`WindowIndex`: a small description of an input, from which any worker can load any window."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.arrow import columns_in, schema_of, to_table
from timearrow.core.batch import Batch
from timearrow.core.places import Place, SeriesMetadata
from timearrow.core.spans import Spans, offsets_of, run_starts
from timearrow.io.source import Clock, Samples, take
from timearrow.io.staging.paged_table import PagedTable, Records
from timearrow.io.staging.stored_array import BLOCK_VALUES
from timearrow.io.study.bids import ENTITY_COLUMNS
from timearrow.preprocess.reject import too_large
from timearrow.preprocess.settings import OWN_FILTERS
from timearrow.preprocess.transform import extra_points, transformed
from timearrow.windows.groups import ChannelGroup
from timearrow.windows.placement import Placement, place_windows
from timearrow.windows.plan import PLAN, window_costs
from timearrow.windows.segments import NO_EVENT

# Where each unbroken piece begins when all are laid end to end, and on the source's axis.
PIECES = np.dtype([("joined_start", np.int64), ("start", np.int64), ("length", np.int64)])
SERIES_SCHEMA = pa.schema(
    [
        *schema_of(SeriesMetadata),
        ("position", pa.int64()),  # among the input's series
        ("windows", pa.int64()),
        ("input_windows", pa.int64()),
        ("in_input_result", pa.bool_()),  # whether that is pooled over this series
        ("has_conditions", pa.bool_()),
        ("size_limit", pa.float64()),  # of `--reject`
    ]
)
# These are the same throughout an input, and are added when they are asked for.
_COMMON = ("source", *ENTITY_COLUMNS, "input_windows", "has_conditions")
STORED_SERIES_SCHEMA = pa.schema(column for column in SERIES_SCHEMA if column.name not in _COMMON)


@dataclass(frozen=True)
class Windows:
    """Loaded windows, of one input or of several."""

    places: pa.Table
    values: Floats
    """The windows end to end."""
    offsets: Integers
    """Where each window begins in `values`, and then where the last ends."""
    rejected: Flags
    """The windows that `--reject` rules out. Their values are NaN."""
    rates: Floats
    """Samples a second, or NaN."""
    placement: Placement
    series: pa.Table
    """The `SERIES_SCHEMA` of the series that they belong to."""
    owners: Integers
    """For each window, its row of `series`."""
    conditions: Integers
    """For each window, a number for its condition, from 0."""
    condition_windows: Integers
    """For each window, the number of windows that its series has in its condition."""

    @cached_property
    def filtered(self) -> Flags:
        """The windows that `--band` or `--resample` has filtered."""
        declared = self.series["declared_filter"].fill_null("")
        return np.asarray(pc.match_substring_regex(declared, OWN_FILTERS))[self.owners]

    @classmethod
    def join(cls, parts: Sequence["Windows"]) -> "Windows":
        if len(parts) == 1:
            return parts[0]
        fields = zip(*(part.placement for part in parts), strict=True)
        firsts = offsets_of(np.array([len(part.series) for part in parts]))
        return cls(
            pa.concat_tables(part.places for part in parts).combine_chunks(),
            np.concatenate([part.values for part in parts]),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.rejected for part in parts]),
            np.concatenate([part.rates for part in parts]),
            Placement(*(np.concatenate(field, axis=-1) for field in fields)),
            pa.concat_tables(part.series for part in parts).combine_chunks(),
            np.concatenate([part.owners + firsts[index] for index, part in enumerate(parts)]),
            np.concatenate([part.conditions for part in parts]),
            np.concatenate([part.condition_windows for part in parts]),
        )


@dataclass(frozen=True)
class WindowIndex:
    """Windows are numbered from 0, so that a range of them is a range of time in a group."""

    window_count: int
    point_count: int
    """Points in all the windows."""
    notes: tuple[str, ...]
    """What was skipped, missing or reordered."""
    details: tuple[str, ...]
    """Routine findings, such as a table's layout."""
    groups: tuple[ChannelGroup, ...] = field(repr=False)
    series_count: int
    _cost: int
    _transform: str
    _rejects: bool
    _common: dict[str, Any]
    _conditions: tuple[str, ...]
    _trial_labels: dict[int, dict[str, str]] = field(repr=False)
    _samples: Samples = field(repr=False)
    _clock: Clock | None = field(repr=False)
    _series: PagedTable = field(repr=False)
    _plan: PagedTable = field(repr=False)
    _pieces: PagedTable = field(repr=False)

    def ranges(self, points: int) -> list[range]:
        """Consecutive ranges that cover all windows, each of about `points` points."""
        if self._cost <= points:
            return [range(self.window_count)]
        marks = np.linspace(0, self._cost, -(-self._cost // points), endpoint=False).astype(
            np.int64
        )
        edges, before = [[self.window_count]], 0
        for plan in self._plan.blocks(PLAN):
            cost = window_costs(plan)
            spent = before + offsets_of(cost * plan["count"])
            own, before = marks[slice(*marks.searchsorted(spent[[0, -1]]))], spent[-1]
            row = np.searchsorted(spent, own, side="right") - 1
            edges.append(plan["first"][row] + (own - spent[row]) // cost[row])
        return [range(*pair) for pair in pairwise(np.unique(np.concatenate(edges)).tolist())]

    def load(self, windows: range) -> Windows:
        """Read, clean and transform the samples of these windows."""
        plan, ranks = self._plan_of(windows)
        lengths, filled = plan["length"], ~plan["placeholder"]
        offsets, positions = offsets_of(lengths), plan["base"].copy()
        values = np.empty(0)
        if filled.any():
            stored, window = self._locate(plan[filled], ranks[filled])
            positions[filled] = stored.start[run_starts(window)]
            wanted = lengths[filled] + extra_points(self._transform)
            values = transformed(take(self._samples, stored), wanted, self._transform)
        if not filled.all():
            values, fetched = np.full(offsets[-1], np.nan), values
            values[np.repeat(filled, lengths)] = fetched
        members, owners = np.unique(plan["series"], return_inverse=True)
        series = self._series_rows(members)
        rejected = too_large(Batch(values, offsets), series["size_limit"].to_numpy()[owners])
        if rejected.any():
            values[rejected.repeat(lengths)] = np.nan
        return Windows(
            self._places(plan, positions, series, owners),
            values,
            offsets,
            rejected,
            plan["rate"].copy(),
            place_windows(plan, ranks),
            series,
            owners,
            plan["condition"] - NO_EVENT,
            plan["condition_windows"].copy(),
        )

    def for_part(self, first_window: int) -> "WindowIndex":
        """The index to send to a task. Only the one with the first window needs the groups."""
        return replace(self, groups=()) if first_window else self

    def screened_groups(self) -> tuple[ChannelGroup, ...]:
        """The groups of channels, with the windows that `--reject` rules out taken as missing."""
        if not (self._rejects and self.groups):
            return self.groups
        found = []
        for windows in self.ranges(BLOCK_VALUES):
            if (rejected := self.load(windows).rejected).any():
                plan, ranks = self._plan_of(windows)
                found.append(self._locate(plan[rejected], ranks[rejected])[0])
        return tuple(group.without(Spans.chain(found)) for group in self.groups)

    def series_table(self) -> pa.Table:
        """The `SERIES_SCHEMA` of every series."""
        return self._series_rows(np.arange(self.series_count))

    def identity(self) -> pa.Table:
        """One row that names the input, with the labels that all its series have."""
        series = self.series_table()
        if labels := series["labels"][0].as_py():
            rows = series["labels"].to_pylist()
            labels = [label for label in labels if all(label in row for row in rows)]
        named = series.select(["source", *ENTITY_COLUMNS]).slice(0, 1)
        return named.append_column("labels", pa.array([labels], series["labels"].type))

    def _series_rows(self, members: Integers) -> pa.Table:
        series = self._series.batch(STORED_SERIES_SCHEMA, members[0], members[-1])
        if len(series) > len(members):
            series = series.take(members - members[0])
        return self._table(columns_in(series), SERIES_SCHEMA)

    def _places(
        self, plan: Records, positions: Integers, series: pa.Table, owners: Integers
    ) -> pa.Table:
        starts = positions - plan["base"]
        named = series.select(["series", "labels"])
        places = columns_in(named if len(owners) == 1 else named.take(owners)) | {"start": starts}
        time, onset = self._clock.at(positions) if self._clock else (None, starts / plan["rate"])
        if time is not None:
            whole = pa.array(np.rint(time), from_pandas=True).cast(pa.int64(), safe=False)
            places["time"] = whole.view(pa.timestamp("us"))
        if onset is not None:
            places["onset"] = pa.array(onset, from_pandas=True)
        if self._conditions:
            outside = plan["condition"] == NO_EVENT
            codes = pa.array(plan["condition"], mask=outside)
            places["condition"] = pa.array(self._conditions).take(codes)
            places["trial"] = pa.array(plan["trial"], mask=outside)
        if self._trial_labels:
            own = [dict(labels) for labels in series["labels"].to_pylist()]
            pairs = zip(owners.tolist(), plan["trial"].tolist(), strict=True)
            merged = [own[owner] | self._trial_labels.get(trial, {}) for owner, trial in pairs]
            places["labels"] = pa.array(merged, series["labels"].type)
        return self._table(places, schema_of(Place))

    def _plan_of(self, windows: range) -> tuple[Records, Integers]:
        """Each window's row of the plan, and its rank among the windows of its segment."""
        numbers = np.arange(windows.start, windows.stop)
        rows = self._plan.records(PLAN, numbers[0], numbers[-1])
        plan = rows.take(rows["first"].searchsorted(numbers, side="right") - 1)
        return plan, numbers - plan["first"] + plan["skipped"]

    def _locate(self, plan: Records, ranks: Integers) -> tuple[Spans, Integers]:
        """The spans of the source's axis that hold the windows' samples, and each span's window."""
        starts = plan["joined_start"] + ranks * plan["step"]
        wanted = Spans(starts, starts + plan["length"] + extra_points(self._transform))
        pieces = self._pieces.records(PIECES, wanted.start.min(), wanted.stop.max())
        joined, start, length = pieces["joined_start"], pieces["start"], pieces["length"]
        parts, window, piece = wanted.within(Spans(joined, joined + length))
        shift = (start - joined)[piece]
        return Spans(parts.start + shift, parts.stop + shift), window

    def _table(self, columns: dict[str, Any], schema: pa.Schema) -> pa.Table:
        """A table of the columns, and of the values that are the same throughout the input."""
        rows = len(columns["series"])
        for name in self._common.keys() & schema.names:
            columns[name] = pa.repeat(pa.scalar(self._common[name], schema.field(name).type), rows)
        return to_table(columns, schema)
