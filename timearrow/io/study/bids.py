"""BIDS names and side files."""

import re
from posixpath import basename, dirname

_ENTITIES = {"sub": "subject", "ses": "session", "task": "task", "run": "run"}
ENTITY_COLUMNS = tuple(_ENTITIES.values())
_SIDE_FILE = re.compile(
    r"(participants|samples|dataset_description)\.(tsv|json)"
    r"|(sub|ses|task)-.*("
    r"_(events|channels|electrodes|optodes|scans|sessions|beh|physio|physioevents|stim|headshape"
    r"|markers|aslcontext|blood|dseg|probseg|mixing|outliers|design|coverage|relmat|conmat|xfm"
    r"|AROMAnoiseICs)\.(tsv|csv|txt|sqd|mrk|pos|mat)(\.gz)?"
    r"|_acq-(calibration_meg\.dat|crosstalk_meg\.fif)|\.json)"
)
_NAME = re.compile(r"((?:[a-z]+-[a-zA-Z0-9+]+_)*)([a-zA-Z0-9]+)\.")


def is_side_file(name: str) -> bool:
    """Whether BIDS gives this name to a file that describes the data, and is not data itself."""
    return _SIDE_FILE.fullmatch(name) is not None


def is_measured(name: str) -> bool:
    """Whether a side file holds measurements, which someone may want scored."""
    return re.search(r"_(physio|stim|beh|blood)\.tsv", name) is not None


def entities_of(name: str) -> dict[str, str]:
    pairs = pairs_in(name)
    return {column: pairs[key] for key, column in _ENTITIES.items() if key in pairs}


def pairs_in(name: str) -> dict[str, str]:
    """The keys and values in the name of a subject's file: sub-01_task-rest_eeg.edf."""
    if not name.startswith("sub-"):
        return {}
    return dict(re.findall(r"(?:^|_)([a-z]+)-([a-zA-Z0-9+]+)(?=[_.]|$)", name))


def parse_name(name: str) -> tuple[dict[str, str], str] | None:
    """The pairs and the suffix of any BIDS name, such as task-rest_events.tsv."""
    if match := _NAME.match(name):
        return dict(pair.split("-") for pair in match[1].split("_")[:-1]), match[2]
    return None


def folders_above(path: str) -> list[str]:
    """The folders that may hold a file's side files, from its own up to the top of its tree."""
    folders, subject = [dirname(path)], pairs_in(basename(path)).get("sub")
    while subject and f"/sub-{subject}/" in f"/{folders[-1]}/":
        folders.append(dirname(folders[-1]))
    return folders
