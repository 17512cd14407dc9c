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
from timearrow.analyses.multichannel.skew import find_scan
from timearrow.analyses.multichannel.system import Humming, Treatment, examine, lags_at, skew_of
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Columns, Floats
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import PAIRS, SERIES, SOURCES, SYSTEMS
from timearrow.core.limits import MAX_GROUP_CHANNELS
from timearrow.core.spans import Spans, offsets_of, run_starts
from timearrow.core.spread import in_batches, spread
from timearrow.preprocess.settings import keeps_lines
from timearrow.windows.groups import ChannelGroup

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
    original = group.as_sampled.group if group.as_sampled and settings.skew == "auto" else None
    if scan := original and find_scan(_channels(original), original.rate):
        group = group.aligned(scan)
    whole, conditions = _channels(group).cached(), np.unique(group.conditions).tolist()
    treatment = Treatment(skew=0.0) if original else Treatment.of(whole, group.rate, settings)
    if len(conditions) > 1:
        treatment = treatment._replace(
            differenced=whole.length > BLOCKS and profile_of(whole).wanders
        )
    for condition in conditions:
        channels = _channels(group, condition) if len(conditions) > 1 else whole
        system = examine(channels, lags, treatment, _humming(group, condition, channels, settings))
        if scan:
            system.note_skew(scan)
        elif (
            original
            and system.p_value <= LEVEL
            and condition in original.conditions
            and (span := skew_of(*_samples_of(original, condition, settings)))
        ):
            channels, humming = _samples_of(group.aligned(span), condition, settings)
            system = examine(channels, lags, treatment, humming).note_skew(span)
        yield group.condition_names[condition] if group.condition_names else None, system


def _samples_of(
    group: ChannelGroup, condition: int, settings: MultichannelSettings
) -> tuple[Channels, Humming | None]:
    channels = _channels(group, condition).cached()
    return channels, _humming(group, condition, channels, settings)


def _humming(
    group: ChannelGroup, condition: int, channels: Channels, settings: MultichannelSettings
) -> Humming | None:
    if group.reader and group.with_hum:
        with_hum = replace(group, reader=replace(group.reader, samples=group.with_hum))
        return Humming(_channels(with_hum, condition), group.rate, group.mains)
    if isnan(group.rate) and not keeps_lines(settings):
        return Humming(channels, group.rate)
    return None


def _why_untested(group: ChannelGroup) -> str:
    if group.size > MAX_GROUP_CHANNELS:
        return (
            f"Not tested: it has {group.size:,} channels, and the limit is {MAX_GROUP_CHANNELS}. "
            "Choose some with --series, or average them into regions."
        )
    if group.reader is None:
        return "Not tested: its series have too few times in common."
    return "Not tested: it has no usable samples."


def _channels(group: ChannelGroup, condition: int | None = None) -> Channels:
    """The group's spans in one condition or in all, laid end to end."""
    chosen = (group.conditions == condition) | (condition is None)
    reader, spans = group.reader, group.spans[chosen]
    assert reader is not None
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
