"""Finds the other files that an input is read with: its parts, events, channels and sidecars."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from posixpath import basename, dirname, splitext

from fsspec import AbstractFileSystem

from timearrow.io.files import File, Folders
from timearrow.io.formats.names import COMPANIONS, format_of, split_name
from timearrow.io.recordings import fif_parts
from timearrow.io.recordings.side_info import EventsFile
from timearrow.io.recordings.wfdb_files import record_files
from timearrow.io.study import bids

_HYPNOGRAM = re.compile(r"(.+?)[-_ .](hypnogram|sleepscoring)\.edf", re.IGNORECASE)
# Sleep-EDF ends a hypnogram's stem with its scorer's initial: SC4001E0-PSG, SC4001EC-Hypnogram.
_SLEEP_EDF = re.compile(r"(S[CT]\d{4}[A-Z])\w")
_KIND_OF_DATA = re.compile(r"_(i?eeg|meg|nirs|bold|timeseries|raw)$")
# A parcel table takes its repetition time from the image it came from, in whatever space.
_OF_THE_IMAGE = ("space", "res", "den", "desc", "hemi")


@dataclass
class _Index:
    """The side files in one folder, so that no input has to go through all its names."""

    by_subject: dict[str | None, list[tuple[dict[str, str], str, str]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """BIDS files as their pairs, their suffix with its extension, and their path."""
    hypnograms: dict[str, str] = field(default_factory=dict)
    may_hold_parts: bool = False


class SideFiles:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._indexes: dict[tuple[AbstractFileSystem, str], _Index] = {}

    def of(self, file: File) -> list[File]:
        """A file's side files. Of each kind, only the one that will be read is listed."""
        sides = list(self._parts(file))
        # Web servers list no folders, and BIDS' physiological files have a clock of their own.
        if "://" in file.path or bids.is_side_file(file.name):
            return sides
        if events := self._nearest(file, "events.tsv") or self._hypnogram(file):
            sides.append(EventsFile(file.fs, events))
        if channels := self._nearest(file, "channels.tsv"):
            sides.append(File(file.fs, channels))
        if format_of(file.name) not in ("edf", "mne"):
            sides += [File(file.fs, path) for path in self._json(file)]
        return sides

    def _parts(self, file: File) -> Iterator[File]:
        stem, suffix = splitext(file.name)
        parts = [_beside(file, stem + other) for other in COMPANIONS.get(suffix.lower(), ())]
        # A file that cannot be opened now will fail on its own, when it is read.
        with suppress(OSError):
            if suffix == ".hea":
                parts += record_files(file)
            elif suffix == ".dat" and "://" not in file.path:
                parts.append(_beside(file, f"{stem}.hea"))
            elif suffix == ".fif":
                parts += self._later_parts(file)
        return (part for part in dict.fromkeys(parts) if self._folders.info(part))

    def _later_parts(self, file: File) -> list[File]:
        """A name such as rest-2.fif proves nothing, so the file itself is asked."""
        if "://" in file.path:
            if not self._folders.info(_beside(file, fif_parts.usual_next_name(file.name))):
                return []
        elif not self._index(file.fs, dirname(file.path)).may_hold_parts:
            return []
        parts = [file]
        while name := fif_parts.next_part_name(parts[-1]):
            if (part := _beside(file, name)) in parts or not self._folders.info(part):
                break
            parts.append(part)
        return parts[1:]

    def _nearest(self, file: File, ending: str) -> str | None:
        stem = stem_of(file.name)
        for own in dict.fromkeys([stem, _KIND_OF_DATA.sub("", stem)]):
            if self._folders.info(side := _beside(file, f"{own}_{ending}")):
                return side.path
        return next(self._inherited(file, ending), None)

    def _json(self, file: File) -> list[str]:
        stem = stem_of(file.name)
        own = _beside(file, f"{stem}.json")
        paths = [own.path] if own != file and self._folders.info(own) else []
        paths += self._inherited(file, f"{stem.rpartition('_')[2]}.json")
        paths += self._inherited(file, "bold.json", _OF_THE_IMAGE)
        return list(dict.fromkeys(paths))

    def _inherited(self, file: File, ending: str, ignored: tuple[str, ...] = ()) -> Iterator[str]:
        """Side files by BIDS' rule: in this folder or above, with no entity that the file lacks."""
        if not (own := bids.pairs_in(file.name)):
            return
        for folder in bids.folders_above(file.path):
            named = self._index(file.fs, folder).by_subject
            fitting = [
                (-len(pairs), path)
                for pairs, found, path in (*named[own.get("sub")], *named[None])
                if found == ending
                and all(own.get(key) == value or key in ignored for key, value in pairs.items())
            ]
            yield from (path for _, path in sorted(fitting))

    def _hypnogram(self, file: File) -> str | None:
        """The one whose stem is the longest beginning of the recording's."""
        hypnograms = self._index(file.fs, dirname(file.path)).hypnograms
        if not hypnograms or format_of(file.name) != "edf" or _HYPNOGRAM.fullmatch(file.name):
            return None
        ends = [match.start() for match in re.finditer(r"[-_ .]", file.name)]
        nights = (_night(file.name[:end]) for end in reversed(ends))
        return next((hypnograms[night] for night in nights if night in hypnograms), None)

    def _index(self, fs: AbstractFileSystem, folder: str) -> _Index:
        if (fs, folder) in self._indexes:
            return self._indexes[fs, folder]
        index = self._indexes[fs, folder] = _Index()
        for path in sorted(self._folders.neighbours(fs, folder)):
            name = basename(path)
            if name.endswith((".tsv", ".json")) and (parsed := bids.parse_name(name)):
                pairs, suffix = parsed
                index.by_subject[pairs.get("sub")].append((pairs, suffix + splitext(name)[1], path))
            elif hypnogram := _HYPNOGRAM.fullmatch(name):
                index.hypnograms.setdefault(_night(hypnogram[1]), path)
            elif fif_parts.LATER_PART.fullmatch(name):
                index.may_hold_parts = True
        return index


def stem_of(name: str) -> str:
    """Without its suffix, and that of its compression."""
    stem = splitext(name)[0]
    return splitext(stem)[0] if split_name(name)[1] else stem


def _beside(file: File, name: str) -> File:
    """A web address keeps its query, which may be what grants access."""
    path, mark, query = file.path.partition("?") if "://" in file.path else (file.path, "", "")
    return File(file.fs, f"{path.removesuffix(file.name)}{name}{mark}{query}")


def _night(stem: str) -> str:
    match = _SLEEP_EDF.fullmatch(stem)
    return match[1] if match else stem
