"""The columns that say what a row is about: a window, a series, a condition or an input."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

# The labels that stand for the subject where one input holds several.
SUBJECT_LABELS = ("subject", "participant", "participant_id", "patient")


@dataclass(frozen=True)
class Identity:
    """Which series is meant. No two series share both `source` and `series`."""

    source: Annotated[str, "The input's resolved path or URL, or a name for data in memory."]
    series: Annotated[str, "The channel, column or id."]
    subject: Annotated[
        str | None,
        "From a BIDS name, `--name-pattern`, a key of a dict of inputs or the file itself.",
    ]
    session: Annotated[str | None, "From a BIDS name, `--name-pattern` or the file itself."]
    task: Annotated[str | None, "From a BIDS name or `--name-pattern`."]
    run: Annotated[str | None, "From a BIDS name or `--name-pattern`."]
    labels: Annotated[
        dict[str, str], "Whatever else the input, its path or a table of subjects says about it."
    ]


@dataclass(frozen=True)
class Place(Identity):
    """Where one window lies."""

    start: Annotated[int, "Position of the first sample in the series, oldest first, from 0."]
    time: Annotated[
        datetime | None, "Date and time of the first sample; in UTC if the input gives a zone."
    ]
    onset: Annotated[
        float | None,
        "Seconds from the start of the recording to the first sample, or that sample's value in "
        "a time column of plain numbers.",
    ]
    condition: Annotated[str | None, "The condition of the event or epoch that holds the window."]
    trial: Annotated[int | None, "That event's position among all of the source's events, from 0."]


@dataclass(frozen=True)
class SeriesMetadata(Identity):
    """How one series was read."""

    type: Annotated[
        str, "The kind of channel, in MNE's words, such as `eeg` or `ecg`. `misc` if unknown."
    ]
    points: Annotated[int, "Samples in the series, missing ones included."]
    missing_points: Annotated[int, "Samples that are missing or marked bad."]
    rate: Annotated[float | None, "Samples a second."]
    unit: Annotated[str | None, "The unit of the values, as the input gives it."]
    declared_filter: Annotated[
        str | None,
        "The filter that the input says was applied, then any by `--band` or `--resample`.",
    ]
    mains_removed: Annotated[
        float | None, "The frequency in Hz of the mains hum that was taken out, with its harmonics."
    ]
    time_order: Annotated[
        str,
        "The order found: `oldest_first`, `newest_first` or `shuffled` (the last two were "
        "sorted), or `as_stored` where no time says.",
    ]
    breaks: Annotated[int, "Pauses and runs of missing or bad samples inside the series."]


@dataclass(frozen=True)
class SeriesCondition(Identity):
    """The windows of one series that lie in one condition."""

    condition: Annotated[str | None, "The condition. Null in a run without events."]


@dataclass(frozen=True)
class SourceMetadata:
    """What became of one input."""

    source: Annotated[str, "The input's resolved path or URL."]
    status: Annotated[str, "`ok` or `failed`."]
    error: Annotated[str | None, "Why it failed."]
    notes: Annotated[
        str | None,
        "What was decided or left out in reading it, its copies, and whether an older method "
        "scored it; a note a line.",
    ]
    series_count: Annotated[int, "Rows in `series`."]
