"""Whether a run may add to a folder, and what goes when it starts again or changes the tables."""

import json
import logging
from typing import Any, NamedTuple

from timearrow.core.folder_names import COMPARISONS, TABLES, WINDOWS
from timearrow.core.locations import may_replace
from timearrow.core.wording import count_of
from timearrow.store.folder import (
    COMPARISON_NAME,
    HELD,
    MANIFEST,
    REPORT_FILE,
    Folder,
    FolderError,
    is_table_file,
)
from timearrow.store.parts import part_names
from timearrow.store.run_file import RunFile

logger = logging.getLogger(__name__)

# These options say something of each input, and so count as a change to it and not to the folder.
_PER_INPUT = ("events_file", "subjects", "name_pattern")


class Request(NamedTuple):
    """What a run asks of its folder."""

    settings: dict[str, Any]
    methods: dict[str, dict[str, Any]]
    overwrite: bool = False
    prune: bool = False

    def differences(self, stored: dict[str, Any]) -> list[str]:
        """Each stored option that now has another value."""
        names = [name for name in self.settings if name in stored and name not in _PER_INPUT]
        spellings = {
            name: (json.dumps(stored[name]), json.dumps(self.settings[name])) for name in names
        }
        return [
            f"--{name.replace('_', '-')} was {was} and is now {now}"
            for name, (was, now) in spellings.items()
            if was != now
        ]

    def gives_the_rows_of(self, previous: RunFile) -> bool:
        same_methods = json.loads(json.dumps(self.methods)) == previous.methods
        return same_methods and not self.differences(previous.all_settings())


def check_folder(folder: Folder, request: Request) -> RunFile | None:
    """Refuse a folder that this run must not add to. Returns its `run.json`."""
    previous = RunFile.read(folder)
    if previous is None:
        if table := next(filter(folder.names, TABLES), None):
            raise FolderError(
                f"{folder}/{table} holds files, and no run.json says that they are timearrow's; "
                "move them or use another folder"
            )
        return None
    differences = request.differences(previous.settings)
    # With no rows there is nothing to mix: someone whose inputs all failed may try another option.
    if differences and not request.overwrite and has_rows(folder):
        raise FolderError(
            f"{folder} holds results made with other settings: {'; '.join(differences)}. "
            "Use another folder, or --overwrite to discard them"
        )
    return previous


def has_rows(folder: Folder) -> bool:
    return bool(part_names(folder, WINDOWS) or part_names(folder, HELD))


def erase(folder: Folder, previous: RunFile | None) -> None:
    """Remove what timearrow wrote, by name, and nothing that a user has put beside it."""
    if previous:
        previous.complete = False
        previous.write(folder)
    remove_derived(folder)
    for home in (HELD, *TABLES):
        for name in filter(is_table_file, folder.names(home)):
            folder.remove(f"{home}/{name}")
    folder.remove(MANIFEST)


def remove_derived(folder: Folder, *, comparisons: bool = True) -> None:
    """Remove the report and the comparisons, before the tables that they describe change."""
    removed = []
    if folder.exists(REPORT_FILE) and may_replace(f"{folder.url}/{REPORT_FILE}"):
        folder.remove(REPORT_FILE)
        removed.append(REPORT_FILE)
    if comparisons and (names := [*filter(COMPARISON_NAME.fullmatch, folder.names(COMPARISONS))]):
        for name in names:
            folder.remove(f"{COMPARISONS}/{name}")
        removed.append(count_of(len(names), "comparison"))
    if removed:
        logger.warning("Removed %s, since the tables are changing.", " and ".join(removed))
