"""Every input that a folder has been given, and which state of it the rows describe."""

from pydantic import BaseModel

from timearrow.store.folder import MANIFEST, Folder, FolderError


class InputVersion(BaseModel):
    """An input as it was when read. Changing the file makes a new edition."""

    id: str
    fingerprint: str
    window_count: int
    part_cost: int
    """How much work goes into a part. Kept, so that a resumed run cuts the same parts."""
    notes: tuple[str, ...]


class Entry(BaseModel):
    edition: InputVersion | None = None
    """The edition whose rows belong in the tables."""
    successor: InputVersion | None = None
    """A later edition, whose rows are held back until all of them are there."""
    error: str | None = None

    @property
    def editions(self) -> list[InputVersion]:
        return [edition for edition in (self.edition, self.successor) if edition]


class Manifest(BaseModel):
    entries: dict[str, Entry] = {}
    """By source, in the order in which they were first named. That is the tables' order too."""

    @classmethod
    def read(cls, folder: Folder) -> "Manifest":
        try:
            return cls.model_validate_json(folder.read(MANIFEST))
        except FileNotFoundError:
            return cls()
        except ValueError:
            raise FolderError(f"{folder}/{MANIFEST} is damaged; use --overwrite") from None

    def write(self, folder: Folder) -> None:
        folder.write(MANIFEST, self.model_dump_json().encode())

    def positions(self) -> dict[str, int]:
        return {source: position for position, source in enumerate(self.entries)}

    def edition_ids(self) -> set[str]:
        return {edition.id for entry in self.entries.values() for edition in entry.editions}
