"""From what the user hands over to a list of inputs, each with its side files and its subject."""

import logging
import os
from dataclasses import dataclass, field, replace
from posixpath import dirname
from typing import Any

from timearrow.core.errors import InputError
from timearrow.core.wording import listing, without_secrets
from timearrow.io.files import File, Folders
from timearrow.io.identity import fingerprint_of, short_hash
from timearrow.io.name_pattern import FIELD
from timearrow.io.recordings.side_info import EventsFile
from timearrow.io.search.candidates import Candidate, as_list, find_candidates
from timearrow.io.search.folders import holds_no_signal
from timearrow.io.search.named_files import Finder, file_at
from timearrow.io.search.side_files import SideFiles, stem_of
from timearrow.io.settings import ReadSettings
from timearrow.io.study import bids
from timearrow.io.study.subjects import BidsTables, StudyInfo, SubjectTable

__all__ = ["Input", "as_list", "find_inputs"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Input:
    source: str
    """The resolved path or URL, without credentials, or a name for data in memory."""
    fingerprint: str
    """Changes when the content does, or that of a side file, or the `context`."""
    file: File | None = field(default=None, compare=False)
    sides: tuple[File, ...] = field(default=(), compare=False)
    """Every other file whose content decides its rows."""
    data: Any = field(default=None, compare=False, repr=False)
    study: StudyInfo = field(default_factory=StudyInfo, compare=False)
    size: int = field(default=0, compare=False)
    """Bytes in its file or folder, where that is known."""

    @property
    def context(self) -> str:
        """Whatever decides its rows and is in none of its files, as text."""
        return self.study.as_text()


def find_inputs(
    inputs: Any, exclude: str | os.PathLike[str] | None = None, settings: ReadSettings | None = None
) -> list[Input]:
    """Expand one or a list of files, folders, globs, URLs and objects, sorted and without repeats.

    A dict stands for its values, under the names that its keys give them. Nothing is taken from
    the output folder `exclude` unless it is named in full.
    """
    folders, settings = Folders(), settings or ReadSettings()
    finder = Finder(folders, None if exclude is None else os.fspath(exclude))
    candidates, side_files = find_candidates(inputs, finder), SideFiles(folders)
    fitting = {each.source for each in candidates if each.take_names(settings.name_pattern)}
    for each in candidates:
        each.sides = side_files.of(each.file) if each.file else []
    described = _describing_files(candidates, settings)
    kept = _signals([each for each in candidates if each.file not in described])
    _check_pattern(kept, fitting, settings.name_pattern)
    _add_subjects(kept, settings.subjects, folders)
    if settings.events_file:
        _add_events_file(kept, settings.events_file, folders)
    finder.report_passed_over(described | {each.file for each in candidates if each.file})
    return [_input(each, folders) for each in sorted(kept, key=lambda each: each.source)]


def _describing_files(candidates: list[Candidate], settings: ReadSettings) -> set[File]:
    """The files that are read for another's sake. A shell that expands `*` names them too."""
    files = {file_at(settings.subjects)} if settings.subjects else set()
    for each in candidates:
        sides = {File(side.fs, side.path) for side in each.sides}
        if each.name.endswith(".dat"):  # WFDB's signal file may be named in place of its header
            sides = {side for side in sides if not side.name.endswith(".hea")}
        if settings.events_file and not _unknown_fields(settings.events_file, each):
            sides.add(_events_file(settings.events_file, each))
        files |= {side for side in sides if side != each.file}
    return files


def _signals(candidates: list[Candidate]) -> list[Candidate]:
    """A file that is known to hold no signal is scored only if nothing else is named."""
    if not candidates:
        raise InputError("no input is given, only tables of subjects or events")
    others = {
        each.source: each.name for each in candidates if each.file and _is_no_signal(each.name)
    }
    if not 0 < len(others) < len(candidates):
        return candidates
    logger.warning("Passed over, as holding no signal: %s.", listing(list(others.values())))
    return [each for each in candidates if each.source not in others]


def _is_no_signal(name: str) -> bool:
    return holds_no_signal(name) or (bids.is_side_file(name) and not bids.is_measured(name))


def _check_pattern(candidates: list[Candidate], fitting: set[str], pattern: str | None) -> None:
    unfit = [(each.paths or [each.source])[0] for each in candidates if each.source not in fitting]
    if len(unfit) == len(candidates):
        raise InputError(
            f"--name-pattern {pattern!r} matches no input; it must fit the end of a path such as "
            f"{unfit[0]!r}"
        )
    if unfit:
        raise InputError(
            f"--name-pattern {pattern!r} does not match {listing(unfit, 3)}; widen the pattern, "
            "or name only the inputs that fit it"
        )


def _add_subjects(candidates: list[Candidate], named: str | None, folders: Folders) -> None:
    """The labels of `--subjects` come before those of a BIDS tree's own tables."""
    table, tree = SubjectTable.read(file_at(named)) if named else None, BidsTables(folders)
    if table:
        for each in candidates:
            stem = stem_of(each.name)
            if "subject" not in each.study.entities and each.file and table.lists(stem):
                each.study = each.study.with_fields({"subject": stem})
        table.require(
            [
                each.study.entities["subject"]
                for each in candidates
                if "subject" in each.study.entities
            ]
        )
    for each in candidates:
        subject, session = map(each.study.entities.get, ("subject", "session"))
        if table and subject:
            each.study = each.study.with_row(table.labels_of(subject, session))
        elif table:
            each.study = replace(each.study, table=table)
        if each.origin and subject:
            each.study = tree.add_rows(each.study, each.origin)


def _add_events_file(candidates: list[Candidate], template: str, folders: Folders) -> None:
    for each in candidates:
        if unknown := _unknown_fields(template, each):
            raise InputError(
                f"--events-file holds {{{unknown[0]}}}, which is not known for {each.name}; "
                "see --name-pattern"
            )
        file = _events_file(template, each)
        if (folders.info(file) or {}).get("type") in (None, "directory"):
            raise InputError(f"--events-file {without_secrets(file.path)}: no such file")
        others = [side for side in each.sides if not isinstance(side, EventsFile)]
        each.sides = [*others, EventsFile(file.fs, file.path, was_named=True)]


def _fields(each: Candidate) -> dict[str, str]:
    fields = each.study.labels | each.study.entities
    if each.origin:
        fields |= {"stem": stem_of(each.origin.name), "folder": dirname(each.origin.path)}
    return fields


def _unknown_fields(template: str, each: Candidate) -> list[str]:
    return [name for name in FIELD.findall(template) if name not in _fields(each)]


def _events_file(template: str, each: Candidate) -> File:
    fields = _fields(each)
    return file_at(FIELD.sub(lambda match: fields[match[1]], template))


def _input(each: Candidate, folders: Folders) -> Input:
    marks, size = [each.digest], 0
    if file := each.file:
        is_folder = each.info["type"] == "directory"
        parts = file.fs.find(file.path, detail=True) if is_folder else {file.path: each.info}
        marks = [fingerprint_of(file.fs, parts)]
        size = sum(info.get("size") or 0 for info in parts.values())
    marks += [fingerprint_of(side.fs, {side.path: folders.info(side) or {}}) for side in each.sides]
    marks += filter(None, [each.study.as_text()])
    fingerprint = short_hash(marks) if marks[1:] else marks[0]
    return Input(
        each.source, fingerprint, each.file, tuple(each.sides), each.data, each.study, size
    )
