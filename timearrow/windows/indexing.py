"""Reads an input once, to count and place its windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from timearrow.core.arrays import Integers
from timearrow.core.arrow import columns_in
from timearrow.core.spans import Spans, no_ints, offsets_of
from timearrow.io.channels.types import pooled_into_input
from timearrow.io.inputs import Input
from timearrow.io.readers import open_source
from timearrow.io.source import series_batch
from timearrow.io.staging.paged_table import PagedTable, PageWriter, Records
from timearrow.preprocess.prepare import Prepared, prepare
from timearrow.preprocess.reject import size_limits
from timearrow.preprocess.settings import InputSettings
from timearrow.windows.groups import describe_groups
from timearrow.windows.index import PIECES, SERIES_SCHEMA, WindowIndex
from timearrow.windows.placement import TimeAxes, positions_of
from timearrow.windows.plan import in_slices_of_time, plan_windows, window_costs
from timearrow.windows.segments import Segmenter
from timearrow.windows.simultaneous import find_groups
from timearrow.windows.waves import Cuts, find_series_waves

_SERIES_AT_ONCE = 2**16  # a whole number of pages


def index_input(input: Input, settings: InputSettings, staging: str) -> WindowIndex:
    """Read what is needed to count and place an input's windows.

    What cannot be read again by range is copied to the folder `staging`, which must outlive the
    index. Raises `InputError` for a bad input, and `OSError` for trouble that may pass.
    """
    prepared = prepare(open_source(input, settings, staging), settings, staging)
    source, segmenter = prepared.source, Segmenter(prepared, settings)
    groups = find_groups(prepared)
    totals = _Totals(Cuts(*np.zeros((3, len(prepared.series)), np.int64)), no_ints(), no_ints())
    plan, pieces = PageWriter(staging), PageWriter(staging)
    for members, own_plan, own_pieces in _numbered(prepared, segmenter, groups, settings):
        plan.add(own_plan, own_plan["first"])
        pieces.add(own_pieces, own_pieces["joined_start"])
        totals.add(own_plan, segmenter.trials_of(members))
    window_count = int(totals.cuts.windows.sum())
    common = {
        "source": input.source,
        "input_windows": window_count,
        "has_conditions": bool(segmenter.condition_names),
        **source.entities,
    }
    return WindowIndex(
        window_count=window_count,
        point_count=int(totals.cuts.points.sum()),
        notes=(*source.notes, *prepared.unbroken.notes, *totals.notes()),
        details=source.details,
        groups=describe_groups(prepared, groups, segmenter, settings, staging),
        series_count=len(prepared.series),
        _cost=totals.cost,
        _transform=settings.transform,
        _rejects=settings.reject is not None,
        _conditions=segmenter.condition_names,
        _trial_labels=segmenter.trial_labels(),
        _samples=source.samples,
        _clock=source.clock,
        _series=_store_series(prepared, totals.cuts.windows, common, settings.reject, staging),
        _plan=plan.close(),
        _pieces=pieces.close(),
        _waves=find_series_waves(prepared, totals.cuts, settings, staging),
    )


@dataclass
class _Totals:
    """Counts over all the blocks of an input's plan."""

    cuts: Cuts
    trials: Integers
    trials_with_windows: Integers
    cost: int = 0
    windowless_series: int = 0

    def add(self, plan: Records, trials: Integers) -> None:
        np.add.at(self.cuts.windows, plan["series"], plan["count"])
        np.add.at(self.cuts.points, plan["series"], plan["count"] * plan["length"])
        self.cuts.steps[plan["series"]] = plan["step"]
        self.cost += int(plan["count"] @ window_costs(plan))
        self.windowless_series += int(plan["placeholder"].sum())
        if len(trials):
            self.trials = np.union1d(self.trials, trials)
            used = plan["trial"][~plan["placeholder"] & (plan["count"] > 0)]
            self.trials_with_windows = np.union1d(self.trials_with_windows, used)

    def notes(self) -> Iterator[str]:
        if windowless := self.windowless_series:
            series = len(self.cuts.windows)
            yield f"{windowless:,} of {series:,} series have no segment that fills a window."
        if empty := len(self.trials) - len(self.trials_with_windows):
            yield (
                f"{empty:,} of {len(self.trials):,} trials gave no window: they are shorter than "
                "one, or lie on missing or bad samples."
            )


def _numbered(
    prepared: Prepared, segmenter: Segmenter, groups: Integers, settings: InputSettings
) -> Iterator[tuple[Integers, Records, Records]]:
    """Blocks of series, each with its rows of `PLAN` and of `PIECES`."""

    def planned() -> Iterator[tuple[Integers, Records, Spans]]:
        for members in segmenter.blocks():
            segments = segmenter.segments_of(members)
            yield members, plan_windows(prepared, members, segments, settings), segments.pieces

    axes, blocks = TimeAxes(prepared.source.clock), []
    for number, (members, plan, spans) in enumerate(planned()):
        axes.cover(plan, spans)
        # Nearly every input is one block, which need not be planned twice.
        blocks = [] if number else [(members, plan, spans)]
    sizes, windows_before, joined_before = np.bincount(groups), 0, 0
    for members, plan, spans in blocks or planned():
        axes.place(plan, spans)
        if sizes.max() > 1:
            starts, filled = np.zeros(len(plan), np.int64), ~plan["placeholder"]
            starts[filled] = positions_of(plan["joined_start"][filled], spans)
            starts[filled] -= plan["base"][filled]
            plan = in_slices_of_time(plan, starts, sizes[groups[plan["series"]]])
        firsts = windows_before + offsets_of(plan["count"])
        plan["first"] = firsts[:-1]
        plan["joined_start"] += joined_before
        joined = joined_before + offsets_of(spans.lengths)
        pieces = np.array([joined[:-1], spans.start, spans.lengths]).T.ravel().view(PIECES)
        yield members, plan, pieces
        windows_before, joined_before = firsts[-1], joined[-1]


def _store_series(
    prepared: Prepared, windows: Integers, common: dict[str, Any], reject: str | None, staging: str
) -> PagedTable:
    positions = np.arange(len(prepared.series))
    columns = columns_in(prepared.series) | {
        "missing_points": prepared.unbroken.missing_points,
        "breaks": prepared.unbroken.breaks,
        "position": positions,
        "windows": windows,
        "in_input_result": pooled_into_input(prepared.series["type"]),
        "size_limit": size_limits(prepared.series, reject),
    }
    pages = PageWriter(staging)
    # A part at a time, since the `common` values are repeated in every row.
    for first in range(0, len(positions), _SERIES_AT_ONCE):
        own = positions[some := slice(first, first + _SERIES_AT_ONCE)]
        part = columns if len(own) == len(positions) else {n: c[some] for n, c in columns.items()}
        pages.add(series_batch(part | common, SERIES_SCHEMA, len(own)), own)
    return pages.close()
