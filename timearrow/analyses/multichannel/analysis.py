"""The columns and the wording of the multichannel test."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from timearrow.analyses.base import Analysis, Finding, Statistics, Tables
from timearrow.analyses.multichannel import columns
from timearrow.analyses.multichannel.settings import MultichannelSettings
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import PAIRS, SERIES, SOURCES, SYSTEMS
from timearrow.core.limits import MAX_GROUP_CHANNELS
from timearrow.core.wording import first_and_more

if TYPE_CHECKING:
    from timearrow.core.arrays import Columns
    from timearrow.windows.groups import ChannelGroup


class _OnFirstUse(Statistics):
    """Imports the test only when there is a group, so that `detect` and `score` do not wait."""

    def __init__(self, settings: MultichannelSettings) -> None:
        self._settings = settings

    def score_groups(self, groups: Sequence["ChannelGroup"]) -> Mapping[str, "Columns"]:
        from timearrow.analyses.multichannel.statistics import MultichannelTest

        return MultichannelTest(self._settings).score_groups(groups)


class Multichannel(Analysis):
    name = "multichannel"
    version = 2
    settings = MultichannelSettings
    table_columns = MappingProxyType(
        {
            SERIES: (columns.SeriesLead,),
            SOURCES: (columns.InputMultichannel,),
            SYSTEMS: (columns.GroupCondition, columns.SystemLag),
            PAIRS: (columns.GroupCondition, columns.Pair),
        }
    )
    q_values = MappingProxyType({"q_multichannel": "p_multichannel"})

    def statistics(self, settings: MultichannelSettings) -> Statistics:
        return _OnFirstUse(settings)

    def finding(self, source: Mapping[str, Any], *, alone: bool) -> Finding | None:
        if (q_value := source["q_multichannel"]) is None:
            return None
        evidence = f"({'p' if alone else 'q'} = {q_value:.2g})"
        if q_value <= LEVEL:
            return Finding(True, f"has an arrow between its channels {evidence}")
        nothing = f"no clear arrow between its channels {evidence}"
        return Finding(False, f"shows {nothing}", sequel=f"and {nothing}")

    def describe_inputs(self, sources: Sequence[Mapping[str, Any]]) -> str | None:
        tested = [row["q_multichannel"] for row in sources if row["q_multichannel"] is not None]
        found = sum(q_value <= LEVEL for q_value in tested)
        clause = f"{found:,} of {len(tested):,} inputs have an arrow between their channels"
        return clause if tested else None

    def describe_method(self, tables: Tables) -> Iterator[str]:
        # Imported here, so that `--help` does not wait for NumPy.
        from timearrow.analyses.multichannel.paragraph import methods_paragraph

        return methods_paragraph(tables)

    def remarks(self, tables: Tables) -> Iterator[str]:
        rows = tables.read(SYSTEMS, ["source", "channels", "differenced", "skew"]).to_pylist()
        if large := [row for row in rows if row["channels"] > MAX_GROUP_CHANNELS]:
            yield (
                f"The multichannel test takes up to {MAX_GROUP_CHANNELS} channels, so it left out "
                f"{large[0]['channels']:,} in {_inputs_of(large)}. Choose some with --series."
            )
        if wandering := [row for row in rows if row["differenced"]]:
            yield (
                f"Series in {_inputs_of(wandering)} wander like random walks, so the multichannel "
                "test used their differences."
            )
        if skewed := [row for row in rows if row["skew"] is not None]:
            yield (
                f"The channels of {_inputs_of(skewed)} seem to have been sampled in turn, so the "
                "multichannel test interpolated them to common times. --skew keep prevents that."
            )


def _inputs_of(rows: list[dict[str, Any]]) -> str:
    return first_and_more(list(dict.fromkeys(row["source"] for row in rows)))
