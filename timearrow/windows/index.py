"""`WindowIndex`: a small description of an input, from which any worker can load any window."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.arrow import columns_in, schema_of, to_table
from timearrow.core.batch import Batch
from timearrow.core.places import Identity, Place, SeriesMetadata
from timearrow.core.spans import Spans, offsets_of, run_starts
from timearrow.io.source import Clock, Samples, take
from timearrow.io.staging.paged_table import PagedTable, Records
from timearrow.io.staging.stored_array import BLOCK_VALUES
from timearrow.io.study.bids import ENTITY_COLUMNS
from timearrow.preprocess.settings import OWN_FILTERS
from timearrow.preprocess.steady_waves import Waves
from timearrow.preprocess.transform import extra_points, transformed
from timearrow.windows.groups import ChannelGroup
from timearrow.windows.placement import Placement, place_windows
from timearrow.windows.plan import PLAN, window_costs
from timearrow.windows.segments import NO_EVENT
from timearrow.windows.waves import SeriesWaves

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
_IDENTITY = schema_of(Identity).names


@dataclass(frozen=True)
class Windows:
    """Loaded windows, of one input or of several."""

    values: Floats
    """The windows end to end."""
    rejected: Flags
    """The windows that `--reject` rules out. Their values are NaN."""
    series: pa.Table
    """The `SERIES_SCHEMA` of the series that they belong to."""
    owners: Integers
    """For each window, its row of `series`."""
    waves: Waves
    """[window, wave]: the steady waves of its series."""
    _plan: Records
    _ranks: Integers
    """For each window, its rank among those of its segment."""
    _starts: Integers
    _times: Floats
    """[time or onset, window], or NaN."""
    _trials: pa.Table | None
    """The `condition`, `trial` and `labels` of each window, if its input has conditions."""

    # What follows is worked out for a whole batch, since each small input would pay for it anew.

    @cached_property
    def offsets(self) -> Integers:
        """Where each window begins in `values`, and then where the last ends."""
        return offsets_of(self._plan["length"])

    @cached_property
    def places(self) -> pa.Table:
        time, onset = self._times
        whole = pa.array(np.rint(time), from_pandas=True).cast(pa.int64(), safe=False)
        places = columns_in(self.series.select(_IDENTITY).take(self.owners))
        places |= {"start": self._starts, "time": whole.view(pa.timestamp("us")), "onset": onset}
        return to_table(
            places | (columns_in(self._trials) if self._trials else {}), schema_of(Place)
        )

    @cached_property
    def placement(self) -> Placement:
        return place_windows(self._plan, self._ranks)

    @property
    def rates(self) -> Floats:
        """Samples a second, or NaN."""
        return self._plan["rate"]

    @property
    def conditions(self) -> Integers:
        """For each window, a number for its condition, from 0."""
        return self._plan["condition"] - NO_EVENT

    @property
    def condition_windows(self) -> Integers:
        """For each window, the number of windows that its series has in its condition."""
        return self._plan["condition_windows"]

    @cached_property
    def filtered(self) -> Flags:
        """The windows that `--band` or `--resample` has filtered."""
        declared = self.series["declared_filter"].fill_null("")
        return np.asarray(pc.match_substring_regex(declared, OWN_FILTERS))[self.owners]

    @classmethod
    def join(cls, parts: Sequence["Windows"]) -> "Windows":
        """All their inputs have conditions, or none has."""
        if len(parts) == 1:
            return parts[0]
        firsts = offsets_of(np.array([len(part.series) for part in parts]))
        trials = [part._trials for part in parts if part._trials]
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.rejected for part in parts]),
            pa.concat_tables(part.series for part in parts).combine_chunks(),
            np.concatenate([part.owners + firsts[index] for index, part in enumerate(parts)]),
            _joined([part.waves for part in parts]),
            _joined([part._plan for part in parts]),
            np.concatenate([part._ranks for part in parts]),
            np.concatenate([part._starts for part in parts]),
            np.hstack([part._times for part in parts]),
            pa.concat_tables(trials).combine_chunks() if trials else None,
        )


def _joined(parts: Sequence[Records]) -> Records:
    """`np.concatenate` would compare the fields of every part."""
    joined = np.frombuffer(b"".join(part.tobytes() for part in parts), parts[0].dtype)
    return joined.reshape(-1, *parts[0].shape[1:])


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
    _conditions: tuple[str, ...]
    _trial_labels: dict[int, dict[str, str]] = field(repr=False)
    _samples: Samples = field(repr=False)
    _clock: Clock | None = field(repr=False)
    _series: PagedTable = field(repr=False)
    _plan: PagedTable = field(repr=False)
    _pieces: PagedTable = field(repr=False)
    _waves: SeriesWaves = field(repr=False)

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
        positions, values = plan["base"].copy(), np.empty(0)
        if count := np.count_nonzero(filled):
            stored, window = self._locate(plan.compress(filled), ranks[filled])
            positions[filled] = stored.start[run_starts(window)]
            wanted = lengths[filled] + extra_points(self._transform)
            values = transformed(take(self._samples, stored), wanted, self._transform)
        if count < len(plan):
            values, fetched = np.full(lengths.sum(), np.nan), values
            values[np.repeat(filled, lengths)] = fetched
        members = np.unique(plan["series"])
        series, owners = self._series_rows(members), members.searchsorted(plan["series"])
        rejected = np.zeros(len(plan), bool)
        if self._rejects:
            sizes = Batch(values, offsets_of(lengths)).peak_to_peak()
            rejected = sizes > series["size_limit"].to_numpy()[owners]
            values[rejected.repeat(lengths)] = np.nan
        starts, times = positions - plan["base"], np.empty((2, len(plan)))
        found = self._clock.at(positions) if self._clock else (None, starts / plan["rate"])
        times[0], times[1] = (np.nan if each is None else each for each in found)
        trials = self._trials_of(plan, series["labels"].take(owners)) if self._conditions else None
        waves = self._waves.of(plan["series"])
        return Windows(values, rejected, series, owners, waves, plan, ranks, starts, times, trials)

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
        first = series.select(["source", *ENTITY_COLUMNS, "labels"]).slice(0, 1)
        if not (labels := first["labels"][0].as_py()):
            return first
        rows = series["labels"].to_pylist()
        shared = [label for label in labels if all(label in row for row in rows)]
        column = pa.array([shared], first["labels"].type)
        return first.drop_columns("labels").append_column("labels", column)

    def _series_rows(self, members: Integers) -> pa.Table:
        series = self._series.batch(SERIES_SCHEMA, members[0], members[-1])
        if len(series) > len(members):
            series = series.take(members - members[0])
        return pa.Table.from_batches([series])

    def _trials_of(self, plan: Records, labels: pa.ChunkedArray) -> pa.Table:
        outside = plan["condition"] == NO_EVENT
        conditions = pa.array(self._conditions).take(pa.array(plan["condition"], mask=outside))
        if self._trial_labels:
            pairs = zip(labels.to_pylist(), plan["trial"].tolist(), strict=True)
            merged = [dict(own) | self._trial_labels.get(trial, {}) for own, trial in pairs]
            labels = pa.array(merged, labels.type)
        trials = pa.array(plan["trial"], mask=outside)
        return pa.table({"condition": conditions, "trial": trials, "labels": labels})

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
