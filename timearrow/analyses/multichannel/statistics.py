"""From an input's groups of channels to its rows of `systems`, `pairs`, `series` and `sources`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from math import inf, isnan

import numpy as np

from timearrow.analyses.base import Statistics
from timearrow.analyses.multichannel.channels import VALUES_AT_ONCE, Channels, profile_of
from timearrow.analyses.multichannel.result import System
from timearrow.analyses.multichannel.settings import MultichannelSettings
from timearrow.analyses.multichannel.significance import simes
from timearrow.analyses.multichannel.system import Humming, Treatment, examine, lags_at
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Columns, Flags, Floats
from timearrow.core.folder_names import PAIRS, SERIES, SOURCES, SYSTEMS
from timearrow.core.limits import MAX_GROUP_CHANNELS
from timearrow.core.spans import Spans, offsets_of, run_starts
from timearrow.core.spread import in_batches, spread
from timearrow.preprocess.settings import keeps_lines
from timearrow.windows.groups import ChannelGroup, ChannelReader

# Any group takes as long as this many values, and each entry of its matrices as this many more.
_GROUP_COST, _PAIR_COST = 50_000, 100
_ByCondition = dict[str | None, System]


class MultichannelTest(Statistics):
    def __init__(self, settings: MultichannelSettings) -> None:
        self._settings = settings

    def score_groups(self, groups: Sequence[ChannelGroup]) -> Mapping[str, Columns]:
        tables: dict[str, list[Columns]] = {SYSTEMS: [], PAIRS: [], SERIES: []}
        pooled: list[System] = []
        for group, systems in zip(groups, self._examine(groups), strict=True):
            for condition, system in systems.items():
                common = {"group": group.name, "condition": condition, "type": group.type}
                for table, rows in (
                    (SYSTEMS, system.rows(group.series)),
                    (PAIRS, system.pair_rows(group.series)),
                ):
                    rows |= {
                        name: np.full(len(rows["lag"]), each, object)
                        for name, each in common.items()
                    }
                    tables[table].append(rows | {"lag_seconds": rows["lag"] / group.rate})
            tables[SERIES].append(_series_rows(group, list(systems.values())))
            if group.in_input_result:
                pooled += systems.values()
        found = {table: _joined(parts) for table, parts in tables.items()}
        return found | {SOURCES: {"p_multichannel": np.array([_input_p_value(pooled)])}}

    def _examine(self, groups: Sequence[ChannelGroup]) -> Iterator[_ByCondition]:
        """Short groups go to the workers in batches. A long one is divided among them by time."""
        examine_batch = partial(_examine_batch, self._settings)
        for is_long, alike in groupby(groups, lambda group: _values(group) > VALUES_AT_ONCE):
            batches = list(in_batches(alike, _cost, inf if is_long else VALUES_AT_ONCE))
            yield from chain.from_iterable(spread(examine_batch, batches))


def _values(group: ChannelGroup) -> int:
    return group.size * int(group.spans.lengths.sum())


def _cost(group: ChannelGroup) -> float:
    return _values(group) + _GROUP_COST + _PAIR_COST * len(group.series) ** 2


def _examine_batch(
    settings: MultichannelSettings, groups: list[ChannelGroup]
) -> list[_ByCondition]:
    return [dict(_examine_group(group, settings)) for group in groups]


def _input_p_value(systems: list[System]) -> float:
    """One p-value over all groups and conditions, which have equal weights."""
    p_values = np.array([system.p_value for system in systems], float)
    return simes(p_values, np.ones(len(systems)))


def _examine_group(
    group: ChannelGroup, settings: MultichannelSettings
) -> Iterator[tuple[str | None, System]]:
    """Each condition's result."""
    lags = lags_at(group.rate, settings)
    if group.reader is None or not len(group.spans):
        yield None, System(lags, group.size).note(_why_untested(group))
        return
    whole = _channels(group, group.reader, np.ones(len(group.spans), bool)).cached()
    treatment, conditions = Treatment.of(whole, group.rate, settings), np.unique(group.conditions)
    if len(conditions) > 1:
        treatment = treatment._replace(
            differenced=whole.length > BLOCKS and profile_of(whole).wanders
        )
    for condition in conditions:
        chosen = group.conditions == condition
        name = group.condition_names[condition] if group.condition_names else None
        channels = whole if chosen.all() else _channels(group, group.reader, chosen)
        humming = None
        if group.with_hum:
            reader = replace(group.reader, samples=group.with_hum)
            humming = Humming(_channels(group, reader, chosen), group.rate, group.mains)
        elif isnan(group.rate) and not keeps_lines(settings):
            humming = Humming(channels, group.rate)
        yield name, examine(channels, lags, treatment, humming)


def _why_untested(group: ChannelGroup) -> str:
    if group.size > MAX_GROUP_CHANNELS:
        return (
            f"Not tested: it has {group.size:,} channels, and the limit is {MAX_GROUP_CHANNELS}. "
            "Choose some with --series, or average them into regions."
        )
    if group.reader is None:
        return "Not tested: its series have too few times in common."
    return "Not tested: it has no usable samples."


def _channels(group: ChannelGroup, reader: ChannelReader, chosen: Flags) -> Channels:
    """The chosen spans of the group, laid end to end."""
    spans = group.spans[chosen]
    offsets = offsets_of(spans.lengths)
    laid, shifts = Spans.between(offsets), spans.start - offsets[:-1]

    def read(start: int, stop: int) -> Floats:
        parts, _, span = Spans.one(start, stop).within(laid)
        return reader.read(Spans(parts.start + shifts[span], parts.stop + shifts[span]))

    breaks = offsets[run_starts(group.segments[chosen])[1:]]
    return Channels(group.size, int(offsets[-1]), read, breaks)


def _series_rows(group: ChannelGroup, systems: list[System]) -> Columns:
    totals, weights = np.zeros((2, len(group.series)))
    for system in systems:
        leads = system.pairs.leads(len(group.series))
        totals += system.length * np.nan_to_num(leads)
        weights += system.length * (leads == leads)
    return {
        "series": np.array(group.series, object),
        "group": np.full(len(group.series), group.name, object),
        "lead": totals / np.where(weights > 0, weights, np.nan),
    }


def _joined(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
