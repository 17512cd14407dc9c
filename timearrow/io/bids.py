"""BIDS names and side files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from posixpath import basename, dirname

from timearrow.io.channel_types import NOT_SIGNALS
from timearrow.io.files import File
from timearrow.io.source import Annotation

_ENTITIES = {"sub": "subject", "ses": "session", "task": "task", "run": "run"}
ENTITY_COLUMNS = tuple(_ENTITIES.values())
_SIDE_FILE = re.compile(
    r"(participants|samples|((sub|ses|task)-.*_)(events|channels|electrodes|optodes|scans|sessions"
    r"|beh|physio|stim|headshape|markers))\.(tsv|txt|sqd)(\.gz)?"
)
_SIDES = ("events", "channels")


def is_side_file(name: str) -> bool:
    return _SIDE_FILE.fullmatch(name) is not None


def entities_of(name: str) -> dict[str, str]:
    pairs = _pairs(name)
    return {column: pairs[key] for key, column in _ENTITIES.items() if key in pairs}


def side_file_candidates(path: str) -> list[str]:
    """Where the events and channels may be, nearest first. BIDS lets folders above supply them."""
    pairs = [f"{key}-{value}" for key, value in _pairs(basename(path)).items() if key != "split"]
    if not pairs or is_side_file(basename(path)):
        return []
    folders = [dirname(path)]
    while f"/{pairs[0]}/" in f"/{folders[-1]}/":
        folders.append(dirname(folders[-1]))
    stems: list[list[str]] = [[]]
    for pair in pairs[:6]:
        stems += [[*stem, pair] for stem in stems]
    stems.sort(key=len, reverse=True)
    names = ["_".join([*stem, side]) + ".tsv" for stem in stems for side in _SIDES]
    return [f"{folder}/{name}" for folder in folders for name in names]


def _pairs(name: str) -> dict[str, str]:
    pairs = re.findall(r"(?:^|_)([a-z]+)-([a-zA-Z0-9+]+)(?=[_.])", name)
    return dict(pairs) if name.startswith("sub-") else {}


@dataclass(frozen=True)
class EventsFile(File):
    """The one of an input's side files that holds its events."""

    was_named: bool = False
    """By `--events-file`, rather than found beside the input."""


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
    problem: str | None = None
    """Why a file that was found beside the input could not be read."""


@dataclass(frozen=True)
class SideFacts:
    events: EventList | None = None
    bad: set[str] = field(default_factory=set)
    """The channels that are marked bad."""
    types: dict[str, str] = field(default_factory=dict)
    """By channel, in MNE's words."""

    @property
    def left_out(self) -> set[str]:
        """The channels that are marked bad or hold no signal."""
        return self.bad | {name for name, kind in self.types.items() if kind in NOT_SIGNALS}


def read_sides(sides: Sequence[File]) -> SideFacts:
    from timearrow.io.recordings import sidecars

    return sidecars.read_sides(sides)
