"""Who is who: each input's subject, session, task and run, and its row in a table of subjects."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from posixpath import join
from typing import Self

from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.files import File, Folders
from timearrow.io.study import bids
from timearrow.io.study.side_tables import Row, read_rows

_SESSION_COLUMNS = ("session_id", "session")


@dataclass(frozen=True)
class SubjectTable:
    """`--subjects`, or one of BIDS' tables of participants and of sessions."""

    name: str
    key: str
    """The column that names the subjects."""
    rows: dict[str, list[Row]] = field(repr=False)

    @classmethod
    def read(cls, file: File, key: str | None = None) -> Self:
        try:
            names, rows = read_rows(file)
        except (InputError, OSError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {file.name}: {reason}") from None
        # pandas and R write the rows' numbers first, under no name.
        key = key if key in names else next(name for name in names if name)
        by_subject = defaultdict(list)
        for row in rows:
            if key in row:
                labels = {name: cell for name, cell in row.items() if name and name != key}
                by_subject[_plain(row[key])].append(labels)
        return cls(file.name, key, dict(by_subject))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.key, sorted(self.rows.items()))).encode()).hexdigest()

    @cached_property
    def _by_number(self) -> dict[int, list[str]]:
        numbers = defaultdict(list)
        for subject in filter(str.isdecimal, self.rows):
            numbers[int(subject)].append(subject)
        return dict(numbers)

    def lists(self, subject: str) -> bool:
        return _plain(subject) in self.rows

    def find(self, subject: str) -> list[Row]:
        """The subject's rows. A spreadsheet turns 01 into 1, so numbers match by their value."""
        subject = _plain(subject)
        if subject not in self.rows and subject.isdecimal():
            same = self._by_number.get(int(subject), [])
            subject = same[0] if len(same) == 1 else subject
        return self.rows.get(subject, [])

    def labels_of(self, subject: str, session: str | None = None) -> Row:
        """A subject may have several rows, if a column of sessions tells them apart."""
        self.require([subject])
        rows = self.find(subject)
        column = next((name for name in _SESSION_COLUMNS if name in rows[0]), None)
        if column and session:
            rows = [row for row in rows if _plain(row.get(column, "")) == _plain(session)] or rows
        first = {name: cell for name, cell in rows[0].items() if name != column}
        if column:
            return {
                name: first[name] for name in first if all(r.get(name) == first[name] for r in rows)
            }
        if any(row != first for row in rows):
            raise InputError(f"subject {subject!r} has {len(rows)} different rows in {self.name}")
        return first

    def require(self, subjects: Sequence[str]) -> None:
        if missing := sorted({subject for subject in subjects if not self.find(subject)}):
            which = "subject {} is" if len(missing) == 1 else "subjects {} are"
            raise InputError(
                f"{which.format(listing(missing))} missing from {self.name}, whose column "
                f"{self.key!r} has {listing(list(self.rows)) or 'no rows'}"
            )


@dataclass(frozen=True)
class StudyInfo:
    """What an input's name and the study's tables say about it."""

    entities: dict[str, str] = field(default_factory=dict)
    """Its `subject`, `session`, `task` and `run`, where they are known."""
    labels: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    table: SubjectTable | None = None
    """`--subjects`, where only the input itself can say whose its series are."""

    def with_fields(self, fields: dict[str, str]) -> Self:
        entities = {name: fields[name] for name in bids.ENTITY_COLUMNS if name in fields}
        labels = {name: value for name, value in fields.items() if name not in entities}
        return replace(self, entities=self.entities | entities, labels=self.labels | labels)

    def with_row(self, row: Row) -> Self:
        """With a table's row among its labels. Those from the input's own name take precedence."""
        return replace(self, labels=row | self.labels)

    def as_text(self) -> str:
        """A text that is equal for equal information, and empty if there is none."""
        known = [sorted(self.entities.items()), sorted(self.labels.items()), self.notes]
        return repr([*known, self.table and self.table.digest]) if any(known) or self.table else ""


class BidsTables:
    """Adds the rows of `participants.tsv` and `sessions.tsv`. Each table is read once."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._tables: dict[File, SubjectTable | InputError] = {}

    def add_rows(self, study: StudyInfo, file: File) -> StudyInfo:
        """Nobody asked for these tables, so trouble with them is a note and stops nothing."""
        own = bids.entities_of(file.name)
        for table, key in self._tables_above(file, own):
            try:
                if isinstance(table, InputError):
                    raise table.with_traceback(None)
                if table.key == "session_id":
                    study = study.with_row(next(iter(table.find(key)), {}))
                elif table.find(key):
                    study = study.with_row(table.labels_of(key, own.get("session")))
                else:
                    raise InputError(f"subject {key!r} is missing from {table.name}")
            except InputError as error:
                study = replace(study, notes=(*study.notes, f"Labels are lacking: {error}."))
        return study

    def _tables_above(
        self, file: File, own: dict[str, str]
    ) -> Iterator[tuple[SubjectTable | InputError, str]]:
        if "subject" not in own or "://" in file.path:
            return
        folders = bids.folders_above(file.path)
        study, is_derived, _ = file.path.rpartition("/derivatives/")
        folders += [study] if is_derived else []
        wanted = [(f"sub-{own['subject']}_sessions.tsv", "session_id", own.get("session"))]
        for name, column, key in [*wanted, ("participants.tsv", "participant_id", own["subject"])]:
            files = (File(file.fs, join(folder, name)) for folder in folders)
            if key and (found := next(filter(self._folders.info, files), None)):
                yield self._read(found, column), key

    def _read(self, file: File, key: str) -> SubjectTable | InputError:
        if file not in self._tables:
            try:
                self._tables[file] = SubjectTable.read(file, key)
            except InputError as error:
                self._tables[file] = error
        return self._tables[file]


def _plain(name: str) -> str:
    """The name without BIDS' prefix, and with accents composed: macOS stores them apart."""
    return re.sub(r"^(sub|ses)-", "", unicodedata.normalize("NFC", name))
