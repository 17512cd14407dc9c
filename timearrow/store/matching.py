"""Matches the inputs that a run names with those that its folder holds, by their content.

An input is counted once, under its latest name, wherever it has been moved or copied to. Only where
two inputs with one content are given different subjects, tasks or labels do both count.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from posixpath import basename

from timearrow.io.identity import format_1_fingerprint, public_url, short_hash
from timearrow.io.inputs import Input
from timearrow.store.manifest import Entry, InputVersion, Manifest

_MISSING_ROWS = (
    "some of its windows are missing, since a run stopped early or a file was damaged; "
    "name it in a run to score them"
)
_OLD_ROWS_STAY = " (the tables keep its rows from an earlier run)"


class Matching:
    """Edits a manifest in memory. `rows_of` says how many windows of a version the parts hold."""

    def __init__(
        self, manifest: Manifest, inputs: Sequence[Input], rows_of: Callable[[InputVersion], int]
    ) -> None:
        self._manifest, self._rows_of = manifest, rows_of
        self._named = {item.source: item for item in inputs}
        self.finished = {
            source: entry.current
            for source, entry in manifest.entries.items()
            if entry.current and self._is_finished(source, entry, entry.current)
        }
        """The named inputs that need not be read, since nothing has touched them."""
        for source, version in manifest.versions():
            version.copies = {
                copy: fingerprint
                for copy, fingerprint in version.copies.items()
                if self._is_still_a_copy(source, copy, fingerprint)
            }
        copies = {copy for version in self.finished.values() for copy in version.copies}
        self.pending = [
            item for item in inputs if not (item.source in self.finished or item.source in copies)
        ]
        """The other named inputs, except those known to be copies of finished ones."""
        for item in self.pending:
            manifest.entries.setdefault(item.source, Entry()).error = None

    @property
    def unnamed(self) -> list[str]:
        return [source for source in self._manifest.entries if source not in self._named]

    def place(self, found: Mapping[str, InputVersion]) -> dict[str, InputVersion]:
        """Enter the pending inputs as they were found, and return the version to complete for each.

        That is the stored one, if the folder has begun this content. Copies are left out.
        """
        entries = self._manifest.entries
        self._identify_format_1(found)
        originals = defaultdict(list)
        for version in self.finished.values():
            originals[version.content].append(version)
        movable = {
            version.key: source
            for source, version in self._manifest.versions()
            if source not in self._named and not version.outdated
        }
        taken = {version.id for _, version in self._manifest.versions()}
        placed: dict[str, InputVersion] = {}
        moves: dict[str, str] = {}
        for source, new in sorted(found.items(), key=lambda item: self._precedence(*item)):
            alike = (old for old in originals[new.content] if new.context in ("", old.context))
            if original := next(alike, None):
                original.copies[source] = new.fingerprint
                del entries[source]
                continue
            origin = movable.get(new.key)
            if origin and origin not in moves and not self._has_rows(entries[source]):
                moves[origin], entries[source] = source, entries[origin]
                entries[source].error = None
            while new.id in taken:  # An input that has moved on may have kept this name's id.
                new.id = short_hash(new.id)
            placed[source] = self._enter(entries[source], new)
            originals[new.content].append(placed[source])
        self._manifest.entries = {moves.get(name, name): entry for name, entry in entries.items()}
        return placed

    def settle(self, *, prune: bool) -> None:
        """Once the scoring is over, leave each input the one version that the tables will hold."""
        entries = self._manifest.entries
        for source in self.unnamed:
            if prune or not (self._has_rows(entries[source]) or _exists(source)):
                del entries[source]
        for entry in entries.values():
            wanted = entry.next or entry.current
            if wanted and self._is_whole(wanted):
                entry.current = wanted
            elif not entry.error:
                entry.error = _MISSING_ROWS
            entry.next = None
        for group in self._manifest.alike():
            self._count_once(group)
        for entry in entries.values():
            if entry.error:
                entry.error = entry.error.removesuffix(_OLD_ROWS_STAY)
                if entry.current and self._is_whole(entry.current):
                    entry.error += _OLD_ROWS_STAY

    def _is_finished(self, source: str, entry: Entry, version: InputVersion) -> bool:
        if source not in self._named or entry.next or entry.error or version.outdated:
            return False
        return version.fingerprint == self._named[source].fingerprint and self._is_whole(version)

    def _is_still_a_copy(self, source: str, copy: str, fingerprint: str) -> bool:
        if copy not in self._named:
            return source not in self._named
        return source in self.finished and self._named[copy].fingerprint == fingerprint

    def _precedence(self, source: str, new: InputVersion) -> tuple[bool, bool, int, str]:
        """A sort key. Of inputs with one content, the first is the original, the rest copies."""
        is_stored = _stored(self._manifest.entries[source], new) is not None
        return not new.context, not is_stored, len(source), source

    def _enter(self, entry: Entry, new: InputVersion) -> InputVersion:
        version = _stored(entry, new) or new
        version.fingerprint, version.notes, version.copies = new.fingerprint, new.notes, {}
        if entry.current and entry.current is not version and self._rows_of(entry.current):
            entry.next = version
        else:
            entry.current, entry.next = version, None
        return version

    def _count_once(self, alike: dict[str, InputVersion]) -> None:
        """Remove the rows that another name has too, as after a move that needed scoring again."""
        entries = self._manifest.entries
        seen = {source for source in alike if source in self._named and not entries[source].error}

        def rank(source: str) -> tuple[bool | int | str, ...]:
            version = alike[source]
            standing = self._is_whole(version), source in seen, not version.outdated
            return *(not each for each in standing), not version.context, len(source), source

        def stands_for(kept: str, source: str) -> bool:
            contexts = {alike[kept].context, alike[source].context} - {""}
            has_moved = kept in seen and source not in self._named and not _exists(source)
            return len(contexts) < 2 or has_moved

        counted: list[str] = []
        for source in sorted(alike, key=rank):
            original = next((kept for kept in counted if stands_for(kept, source)), None)
            if original is None:
                counted.append(source)
            elif source in self._named and source not in seen:
                entries[source].current = None
            else:
                del entries[source]
                if source in seen:
                    alike[original].copies |= alike[source].copies
                    alike[original].copies[source] = alike[source].fingerprint

    def _identify_format_1(self, found: Mapping[str, InputVersion]) -> None:
        """Format 1 stored no hash of content. Give one to its inputs that now have another name."""
        unknown: dict[object, InputVersion] = {}
        for source, old in self._manifest.versions():
            if old.content is None and source not in self._named and not _exists(source):
                unknown[public_url(source)] = old
                in_memory = source.startswith("<")
                unknown["" if in_memory else basename(source), old.fingerprint] = old
        for source, new in found.items() if unknown else ():
            item = self._named[source]
            mark: tuple[str, str | None] = ("", item.fingerprint)
            if item.file:
                mark = basename(source), format_1_fingerprint([item.file, *item.sides])
            if match := unknown.get(source) or unknown.get(mark):
                match.content = new.content

    def _is_whole(self, version: InputVersion) -> bool:
        return self._rows_of(version) == version.window_count

    def _has_rows(self, entry: Entry) -> bool:
        return any(map(self._rows_of, entry.versions))


def _stored(entry: Entry, new: InputVersion) -> InputVersion | None:
    return next((old for old in entry.versions if old.key == new.key and not old.outdated), None)


def _exists(source: str) -> bool:
    """Whether a local file is still there. A stored URL has no credentials, and counts as gone."""
    return os.path.isabs(source) and os.path.exists(source)  # noqa: PTH110, PTH117
