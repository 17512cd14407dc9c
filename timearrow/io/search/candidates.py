"""Each file and object that the user hands over, and what its names say about whose it is."""

import os
from collections.abc import Container, Iterable, Iterator, KeysView, ValuesView
from dataclasses import dataclass, field
from numbers import Number
from posixpath import basename
from typing import Any

import numpy as np

from timearrow.core.errors import InputError
from timearrow.core.wording import without_secrets
from timearrow.io.files import File, Info
from timearrow.io.identity import name_in_memory, source_of
from timearrow.io.name_pattern import match_path
from timearrow.io.recordings import mne_objects
from timearrow.io.search.named_files import Finder, file_at, printable
from timearrow.io.search.objects import content_hash, kind_of
from timearrow.io.study import bids
from timearrow.io.study.subjects import StudyInfo


@dataclass
class Candidate:
    """A file or object that becomes an input, unless it turns out to be another's side file."""

    source: str
    key: str | None
    """Its name in a dict."""
    file: File | None = None
    info: Info = field(default_factory=dict)
    data: Any = None
    digest: str = ""
    """The hash of data in memory."""
    origin: File | None = None
    """Its file, or the one that an MNE object was read from."""
    study: StudyInfo = field(default_factory=StudyInfo)
    sides: list[File] = field(default_factory=list)

    @property
    def name(self) -> str:
        return printable(self.file.name) if self.file else self.source

    @property
    def paths(self) -> list[str]:
        """What `--name-pattern` is tried on."""
        path = self.origin and printable(without_secrets(self.origin.path))
        return [name for name in (self.key, path) if name]

    def take_names(self, pattern: str | None) -> bool:
        """Add what its key and the pattern say, and tell whether the pattern fits."""
        fields = bids.entities_of(self.key or "")
        if pattern:
            matches = (match_path(pattern, path) for path in self.paths)
            if (matched := next(filter(None, matches), None)) is None:
                return False
            fields |= matched
        elif self.key and not fields:
            fields = {"name" if "subject" in self.study.entities else "subject": self.key}
        self.study = self.study.with_fields(fields)
        return True


def as_list(inputs: Any) -> list[Any]:
    """The inputs in a collection or an iterator, or else the one that is given."""
    if isinstance(inputs, list | tuple | set | frozenset | KeysView | ValuesView):
        return list(inputs)
    if not isinstance(inputs, Iterator):
        return [inputs]
    # Epochs, open files and pandas' readers are iterators too, over the pieces of one input.
    return [inputs] if mne_objects.is_epochs(inputs) or hasattr(inputs, "read") else list(inputs)


def find_candidates(inputs: Any, finder: Finder) -> list[Candidate]:
    items = list(_with_keys(as_list(inputs), None))
    if not items:
        raise InputError("no input is given")
    found: dict[str, Candidate] = {}
    for index, (key, item) in enumerate(items):
        if not isinstance(item, str | os.PathLike):
            data = np.asarray(item) if isinstance(item, list | tuple) else item
            digest = content_hash(data)
            source = _unused(key, found) if key else name_in_memory(data, digest, index, len(items))
            found[source] = Candidate(source, key, data=data, digest=digest)
            if kind_of(data) == "mne":
                _take_origin(found[source])
            continue
        for file, info in finder.find(name := os.fspath(item)).items():
            source = printable(source_of(name, file))
            if "://" in file.path and source in found and found[source].file != file:
                source = source_of(name, file, whole_query=True)
            study = StudyInfo(bids.entities_of(file.name))
            found[source] = Candidate(source, key, file, info, origin=file, study=study)
    return list(found.values())


def _with_keys(items: list[Any], key: str | None) -> Iterable[tuple[str | None, Any]]:
    """Each item with its key in a dict, if it has one. A list of numbers is one series."""
    for item in [items] if items and isinstance(items[0], Number) else items:
        if not isinstance(item, dict):  # an xarray Dataset is a Mapping too, but one input
            yield key, item
            continue
        for name, value in item.items():
            if key or not isinstance(name, str | int | np.integer) or name == "":
                raise InputError(
                    "a dict of inputs needs one level of names, such as 'anna' or "
                    f"'sub-anna_task-rest', but has {name!r}" + f" inside {key!r}" * bool(key)
                )
            yield from _with_keys(as_list(value), str(name))


def _unused(key: str, taken: Container[str]) -> str:
    """The objects in a list under one key are anna, anna/2 and so on."""
    name, count = key, 1
    while name in taken:
        count += 1
        name = f"{key}/{count}"
    return name


def _take_origin(candidate: Candidate) -> None:
    paths = mne_objects.files_of(candidate.data)
    first, *others = [bids.entities_of(basename(path)) for path in paths] or [{}]
    # Recordings that were joined have only what all their names agree on.
    shared = {
        name: first[name] for name in first if all(o.get(name) == first[name] for o in others)
    }
    if not first and (subject := mne_objects.bids_subject_of(candidate.data)):
        shared = {"subject": subject}
    candidate.origin = file_at(paths[0]) if paths else None
    candidate.study = StudyInfo(shared)
