"""Every input that a folder holds, and which version of it the rows describe."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Self

from pydantic import AliasChoices, BaseModel, Field

from timearrow.core.wording import first_and_more
from timearrow.store.folder import MANIFEST, Folder, FolderError

OUTDATED_NOTE = "An older version of the methods scored it; name it in a run to score it again."
_LOST_ROWS = "a table with an older method's rows of it was lost; name it in a run to score it"


class InputVersion(BaseModel):
    """An input as it was when it was read."""

    id: str
    """What the parts know it by. It stays when the input moves."""
    fingerprint: str
    content: str | None = None
    """A hash of its bytes. Format 1 did not record one."""
    context: str = ""
    """A hash of the subject, task and labels that its name or its study gave it, if any."""
    layout: str = ""
    """A hash of how it was cut into chunks of windows."""
    window_count: int
    part_cost: int
    """How much work goes into a part. Kept, so that a resumed run cuts the same parts."""
    notes: tuple[str, ...]
    outdated: bool = False
    """Whether other methods than the folder's made its rows. Its sums are then never read."""
    copies: dict[str, str] = Field(default_factory=dict)
    """The fingerprint of each input that was not scored, since it is a copy of this one."""

    @property
    def key(self) -> tuple[str | None, str, str]:
        """Two versions that agree in this have the same rows, but for their `source`."""
        return self.content, self.context, self.layout


class Entry(BaseModel):
    # The second names are those of format 1.
    current: InputVersion | None = Field(
        default=None, validation_alias=AliasChoices("current", "edition")
    )
    """The version whose rows belong in the tables."""
    next: InputVersion | None = Field(
        default=None, validation_alias=AliasChoices("next", "successor")
    )
    """A later version, whose rows are held back until all of them are there."""
    error: str | None = None

    @property
    def versions(self) -> list[InputVersion]:
        return [version for version in (self.current, self.next) if version]


class Manifest(BaseModel):
    columns: str = ""
    """A hash of the tables' schemas, which every file of `windows` has been brought to."""
    entries: dict[str, Entry] = {}
    """By source, in the order in which they were first named. That is the tables' order too."""

    @classmethod
    def read(cls, folder: Folder) -> Self:
        try:
            return cls.model_validate_json(folder.read(MANIFEST))
        except FileNotFoundError:
            return cls()
        except ValueError:
            raise FolderError(f"{folder}/{MANIFEST} is damaged; use --overwrite") from None

    def write(self, folder: Folder) -> None:
        folder.write(MANIFEST, self.model_dump_json(exclude_defaults=True).encode())

    def positions(self) -> dict[str, int]:
        return {source: position for position, source in enumerate(self.entries)}

    def versions(self) -> Iterator[tuple[str, InputVersion]]:
        """Every version that may have rows, after its source."""
        for source, entry in self.entries.items():
            yield from ((source, version) for version in entry.versions)

    def note_lost_table(self) -> None:
        """A table is made again from the stored sums, which only today's methods can use."""
        for entry in self.entries.values():
            if entry.current and entry.current.outdated:
                entry.error = entry.error or _LOST_ROWS

    def alike(self) -> list[dict[str, InputVersion]]:
        """The current versions, by source, of each set of inputs that have one content."""
        groups: dict[str, dict[str, InputVersion]] = defaultdict(dict)
        for source, entry in self.entries.items():
            if entry.current and entry.current.content:
                groups[entry.current.content][source] = entry.current
        return [group for group in groups.values() if len(group) > 1]

    def notes(self) -> dict[str, list[str]]:
        """The notes on each input that has rows."""
        notes = {}
        for source, entry in self.entries.items():
            if version := entry.current:
                notes[source] = [*version.notes, *[OUTDATED_NOTE] * version.outdated]
                notes[source] += [
                    f"{copy} is a copy of it, and is not counted again."
                    for copy in sorted(version.copies)
                ]
        for group in self.alike():
            note = (
                f"{first_and_more(sorted(group))} have the same content but other subjects, tasks "
                "or labels, so each is counted; check that none was copied by mistake."
            )
            for source in group:
                notes[source].append(note)
        return notes
