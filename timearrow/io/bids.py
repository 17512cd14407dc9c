"""BIDS names and side files."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from posixpath import basename, dirname

from timearrow.core.errors import InputError
from timearrow.io.files import File
from timearrow.io.source import Annotation

_ENTITIES = {"sub": "subject", "ses": "session", "task": "task", "run": "run"}
ENTITY_COLUMNS = tuple(_ENTITIES.values())
_SIDE_FILE = re.compile(
    r"(participants|samples|((sub|ses|task)-.*_)(events|channels|electrodes|optodes|scans|sessions"
    r"|beh|physio|stim|headshape|markers))\.(tsv|txt|sqd)(\.gz)?"
)
_SIDES = ("events", "channels")
_NOT_SIGNALS = {"TRIG", "SYSCLOCK"}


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
class SideFacts:
    events: list[Annotation] | None = None
    left_out: set[str] = field(default_factory=set)
    """Channels that are marked bad or carry triggers."""


def read_sides(sides: Sequence[File]) -> SideFacts:
    events, channels = (_nearest(sides, side) for side in _SIDES)
    try:
        return SideFacts(
            None if events is None else [_event(row) for row in events if row["onset"] != "n/a"],
            {
                row["name"]
                for row in channels or ()
                if row.get("status", "").lower() == "bad"
                or row.get("type", "").upper() in _NOT_SIGNALS
            },
        )
    except (KeyError, ValueError) as error:
        names = " or ".join(side.name for side in sides if side.name.endswith(".tsv"))
        raise InputError(
            f"{names} lacks a column or a number that BIDS requires: {error}"
        ) from None


def _nearest(sides: Sequence[File], side: str) -> list[dict[str, str]] | None:
    for file in sides:
        if file.name.endswith(f"{side}.tsv"):
            with file.open() as stream:
                lines = stream.read().decode("utf-8-sig", "replace").splitlines()
            rows = csv.DictReader(filter(str.strip, lines), delimiter="\t", restval="")
            return [{key.strip(): row[key].strip() for key in row if key} for row in rows]
    return None


def _event(row: dict[str, str]) -> Annotation:
    known = {key: value for key, value in row.items() if value not in ("n/a", "")}
    label = known.get("trial_type") or known.get("value") or "event"
    return Annotation(float(row["onset"]), float(known.get("duration", 0)), label)
