"""What a recording's reader is told by the files beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from timearrow.io.channels.types import NOT_SIGNALS
from timearrow.io.files import File
from timearrow.io.source import Annotation


@dataclass(frozen=True)
class EventsFile(File):
    """The one of an input's side files that holds its events."""

    was_named: bool = False
    """Whether `--events-file` named it. Otherwise it was found beside the input."""


@dataclass(frozen=True)
class EventList:
    """The contents of an `EventsFile`."""

    name: str
    annotations: Sequence[Annotation] = ()
    began: datetime | None = None
    """The time that onsets count from, if the file has a clock of its own."""
    in_samples: bool = False
    """Whether onsets count samples from the start of the recording, as MNE's events do."""
    was_named: bool = False
    has_event_column: bool = False
    """Whether its labels come from the column that `--event-column` names."""
    problem: str | None = None
    """Why a file that was found beside the input could not be read."""


@dataclass(frozen=True)
class SideInfo:
    files: tuple[File, ...] = ()
    """All the input's side files, its later parts among them."""
    events: EventList | None = None
    bad: set[str] = field(default_factory=set)
    """The channels that are marked bad."""
    types: dict[str, str] = field(default_factory=dict)
    """By channel, in MNE's words."""

    @property
    def left_out(self) -> set[str]:
        """The channels that are marked bad or hold no signal."""
        return self.bad | {name for name, kind in self.types.items() if kind in NOT_SIGNALS}
