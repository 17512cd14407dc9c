"""From an input's groups of channels to its rows of `systems`, `pairs`, `series` and `sources`."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from timearrow.analyses.base import Statistics
from timearrow.analyses.multichannel.channels import Channels, profile
from timearrow.analyses.multichannel.result import System
from timearrow.analyses.multichannel.settings import MultichannelSettings
from timearrow.analyses.multichannel.significance import simes
from timearrow.analyses.multichannel.system import examine
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Columns, Flags, Floats
from timearrow.core.folder_names import PAIRS, SERIES, SOURCES, SYSTEMS
from timearrow.core.limits import MAX_GROUP_CHANNELS
from timearrow.io.spans import Spans, offsets_of, run_starts
from timearrow.windows.groups import ChannelGroup, ChannelReader


class MultichannelTest(Statistics):
    def __init__(self, settings: MultichannelSettings) -> None:
        self._settings = settings

    def score_groups(self, groups: Sequence[ChannelGroup]) -> Mapping[str, Columns]:
        tables: dict[str, list[Columns]] = {SYSTEMS: [], PAIRS: [], SERIES: []}
        in_verdict: list[System] = []
        for group in groups:
            systems = dict(_examine_group(group, self._settings.lags_at(group.rate)))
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
            if group.in_verdict:
                in_verdict += systems.values()
        found = {table: _joined(parts) for table, parts in tables.items()}
        return found | {SOURCES: {"p_multichannel": np.array([_input_p_value(in_verdict)])}}


def _input_p_value(systems: list[System]) -> float:
    """Every group and condition has the same weight."""
    p_values = np.array([system.p_value for system in systems], float)
    return simes(p_values, np.ones(len(systems)))


def _examine_group(group: ChannelGroup, lags: list[int]) -> Iterator[tuple[str | None, System]]:
    """Each condition's result."""
    if group.reader is None or not len(group.spans):
        yield None, System(lags, group.size).note(_why_untested(group))
        return
    conditions, differenced = np.unique(group.conditions), None
    if len(conditions) > 1:
        # Decided for all conditions together, so that they can be compared.
        whole = _channels(group, group.reader, group.conditions >= 0)
        differenced = whole.length > BLOCKS and profile(whole.cached()).wanders
    for condition in conditions:
        channels = _channels(group, group.reader, group.conditions == condition)
        name = group.condition_names[condition] if group.condition_names else None
        yield name, examine(channels, lags, differenced)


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
