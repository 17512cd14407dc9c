"""The columns that `series` and `sources` add up from `windows`."""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class Totals:
    """Counts over the windows of one series or one input."""

    windows: Annotated[int, "Rows in `windows`."]
    scored: Annotated[int, "Windows whose status is `ok`."]
    forward: Annotated[int, "Windows called forward."]
    backward: Annotated[int, "Windows called backward."]


@dataclass(frozen=True)
class SourceFacts:
    """What became of one input."""

    source: Annotated[str, "The input's resolved path or URL."]
    status: Annotated[str, "`ok` or `failed`."]
    error: Annotated[str | None, "Why it failed."]
    notes: Annotated[str | None, "What was decided or left out in reading it, a note a line."]
    series_count: Annotated[int, "Rows in `series`."]
