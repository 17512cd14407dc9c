"""What an analysis provides. The pipeline knows an analysis only through these two classes.

`Analysis` declares options, columns and wording, and imports nothing heavy, so that `--help` and
`status` are quick. `Statistics` does the computing, and is imported when there is work for it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from timearrow.core.display import Rows
from timearrow.core.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

    from timearrow.analyses.screening import Screened
    from timearrow.analyses.time_blocks import BlockMap
    from timearrow.core.arrays import Columns, Flags, Floats
    from timearrow.windows.groups import ChannelGroup

    Sums = dict[str, Floats]
    """Named arrays with a row for each series, condition or input."""

Shapes = Mapping[str, tuple[int, ...]]
_NONE: Mapping[str, Any] = MappingProxyType({})


class Scores(NamedTuple):
    """What an analysis found in each of some screened windows."""

    columns: Columns
    evidence: Any = None
    """Anything else that `Statistics.add` needs from the scoring."""
    failed: Flags | None = None
    """The windows that could not be scored. They get the status `failed`, and no scores at all."""


class Statistics:
    """The computing of one analysis, under one choice of settings. Every step is optional.

    Pooling is additive: windows are reduced to sums, tasks' sums are added in any order, and the
    final rows come from the sums alone. So the tables do not depend on how the work was divided.
    """

    kernels: tuple[str, ...] = ()
    """The folders of `kernels` that it calls, so that they can be compiled ahead, side by side."""
    series_sums: Shapes = _NONE
    """The name and shape of each sum that is kept for a series, and for each of its conditions."""
    input_sums: Shapes = _NONE
    """The same for an input. One whose name begins with `largest_` is a maximum, from 0."""

    def score(self, windows: Screened) -> Scores:
        """Compute this analysis' columns of the table `windows`."""
        return Scores({})

    def fill_unscored(self, columns: Columns, unscored: Flags) -> None:
        """Give the windows whose status is not `ok` their values, where those are not null."""

    def count(self, columns: Columns) -> Columns:
        """For each of its `count_columns`, which windows count, given the columns of `windows`."""
        return {}

    def add(self, sums: Sums, windows: Screened, scores: Scores, blocks: BlockMap) -> None:
        """Add the windows to the `series_sums` in the rows `blocks.owners`."""

    def pool_series(self, sums: Sums) -> tuple[Columns, Sums]:
        """From complete `series_sums`, the pooled columns and what each adds to `input_sums`."""
        return {}, {}

    def pool_input(self, sums: Sums) -> Columns:
        """From complete `input_sums`, the pooled columns of `sources`."""
        return {}

    def details(self, sums: Sums, pooled: Columns) -> Mapping[str, Columns]:
        """Further tables, such as `scales`, from the complete `series_sums` of conditions.

        `pooled` is what `pool_series` gave for them, which may hold more than the tables' columns.
        Each table needs a column `row`: the row of the sums from which each of its rows came.
        """
        return {}

    def score_groups(self, groups: Sequence[ChannelGroup]) -> Mapping[str, Columns]:
        """What it finds in all the groups of simultaneous series of one input, by table.

        Rows for `series` (with the column `series`) and the one row for `sources` fill in columns
        of those tables. Rows of other tables need only the columns that do not name the input.
        """
        return {}


class Tables(Protocol):
    """A finished folder of results."""

    @property
    def counts(self) -> Mapping[str, int]: ...

    @property
    def methods(self) -> Mapping[str, Mapping[str, Any]]: ...

    @property
    def settings(self) -> Mapping[str, Any]: ...

    def read(self, table: str, columns: list[str] | None = None) -> pa.Table: ...


@dataclass(frozen=True)
class Finding:
    """An analysis' part of the sentence about one input, whose subject is the input's name."""

    found: bool
    text: str
    """Such as "is irreversible (p = 0.001)" or "shows no clear sign of irreversibility"."""
    caveat: str | None = None
    """Replaces `text` if this analysis found nothing and another did."""
    sequel: str | None = None
    """Replaces `text`, after that of the first analysis, if none found anything."""


class Analysis:
    """An analysis' options, columns and wording."""

    name: str
    version: int = 1
    """Raise it whenever the same input and options give other numbers."""
    optional: bool = True
    """Whether `--analyses` can leave it out."""
    settings: type[Settings] = Settings

    # Columns are dataclasses, as core/columns.py describes.
    window_columns: tuple[type, ...] = ()
    count_columns: tuple[type, ...] = ()
    """Counts of windows, in `series`, `conditions` and `sources`."""
    pooled_columns: tuple[type, ...] = ()
    """In the same three tables."""
    table_columns: Mapping[str, tuple[type, ...]] = _NONE
    """Further columns of single tables, and all the columns of its own tables."""
    q_values: Mapping[str, str] = _NONE
    """Each column of q-values, with the column of p-values that it corrects over its table."""

    def statistics(self, settings: Any) -> Statistics:
        """Make its `Statistics`. `settings` has its own options and those of the whole run."""
        raise NotImplementedError

    def applies(self, settings: Any) -> bool:
        """Whether its own options leave it on."""
        return True

    def method(self, settings: Any) -> dict[str, Any]:
        """What `run.json` records of it. Rows that were made by another method are scored again."""
        return {"version": self.version}

    def count_series(self, series: pa.Table) -> Mapping[str, int]:
        """What some rows of `series` add to the counts in `run.json`."""
        return {}

    def finding(self, source: Mapping[str, Any], *, alone: bool) -> Finding | None:
        """Put a row of `sources` into words. If the input is not `alone`, quote q and not p."""
        return None

    def describe_inputs(self, sources: Sequence[Mapping[str, Any]]) -> str | None:
        """A clause on rows of `sources` that are too many to be given a sentence each."""
        return None

    def describe_series(self, counts: Mapping[str, int]) -> str | None:
        """A clause on all the series, from the counts in `run.json`."""
        return None

    def remarks(self, tables: Tables) -> Iterable[str]:
        """Further sentences of the summary."""
        return ()

    def describe_method(self, tables: Tables) -> Iterable[str]:
        """The sentences of its paragraph in a report's methods. They cite report/references.py."""
        return ()

    def describe_window(self, result: Any) -> str | None:
        """A sentence on the `Result` of a window that was scored."""
        return None

    def window_rows(self, result: Any) -> Rows:
        """Rows of the table that is printed below it: a name, then one value or two."""
        return ()
