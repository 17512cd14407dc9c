"""Whether an annotation marks bad data, a join between recordings or an event."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from timearrow.io.source import Annotation, matching

Role = Literal["bad", "join", "event"]

# BrainVision's markers come with their kind in front, as in Comment/BAD_blink.
_KIND = "(Comment/)?"
_BAD = re.compile(rf"{_KIND}(BAD|[Bb]ad(?![a-z]))")
_JOIN = re.compile(rf"{_KIND}(EDGE(?![A-Za-z])|(?i:(edge|(edge[ _])?boundary)$|new segment))")
# A table of events lists an experiment's conditions, and `bad_outcome` may be one of them.
_ARTEFACTS = (
    "acq|art[ei]fact|blink|boundary|break|chan|data|ecg|emg|eog|epoch|eye|flat|interval|jump"
    "|manual|motion|move|muscle|nan|noise|peak|period|sacc|seg|span"
)
_BAD_IN_TABLE = re.compile(rf"BAD(?![A-Za-z])|(?i:bad[ _]($|{_ARTEFACTS}))")


def roles_of(
    own: Sequence[Annotation], listed: Sequence[Annotation], wanted: Iterable[str]
) -> dict[str, Role]:
    """For each label of a recording's own annotations, and of those listed in a file of events.

    A label that `--events` spells out is an event, whatever it looks like.
    """
    roles = {label: _role(label, _BAD) for label in {item.label for item in own}}
    for label in {item.label for item in listed}:
        # A converter copies the table's conditions into the recording's own markers.
        for copy in (label, f"Comment/{label}"):
            roles[copy] = _role(label, _BAD_IN_TABLE)
    labels = list(roles)
    for pattern in wanted:
        if _role(pattern, _BAD) != "event":
            roles |= {labels[index]: "event" for index in matching(labels, pattern)}
    return roles


def _role(label: str, bad: re.Pattern[str]) -> Role:
    return "join" if _JOIN.match(label) else "bad" if bad.match(label) else "event"
