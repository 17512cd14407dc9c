"""Finds the columns and labels that a question names, and which of their values it means."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import combinations
from posixpath import basename

import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.errors import InputError, SettingsError
from timearrow.core.folder_names import CONDITIONS, SERIES, WINDOWS
from timearrow.core.wording import listing
from timearrow.store.results import Results

ENTITIES = ("task", "session", "run")
COLUMNS = ("condition", *ENTITIES, "subject", "source")
HOW_TO_LABEL = "labels come from participants.tsv, or from a run with --subjects or --name-pattern"


def column_or_label(table: pa.Table, name: str) -> pa.ChunkedArray:
    return table[name] if name in COLUMNS else label(table, name)


def label(table: pa.Table, name: str) -> pa.ChunkedArray:
    return pc.map_lookup(table["labels"], pa.scalar(name), "first")


def label_names(table: pa.Table) -> list[str]:
    return _distinct(table["labels"].combine_chunks().keys)


class FolderLabels:
    """The columns and labels of a folder, and the values that each takes."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._series = results.read(SERIES, ["labels", *COLUMNS[1:]])
        self._series_labels = label_names(self._series)

    def conditions(self, wanted: Sequence[str], by: str | None) -> tuple[str, list[list[str]]]:
        """The column or label to compare by, and the values that each condition stands for."""
        seen = {}
        for name in [by] if by else self._candidates():
            values = self._values(name)
            found = [_matching(values, pattern) for pattern in wanted]
            for (a, first), (b, second) in combinations(zip(wanted, found, strict=True), 2):
                if shared := sorted(set(first) & set(second)):
                    raise SettingsError(f"{a!r} and {b!r} both match {name} {listing(shared)}")
            if all(found):
                return name, found
            if values and (name != "source" or by):
                seen[name] = values
        if by in (None, "condition"):
            self._refuse_empty_conditions(seen.get("condition", []), wanted)
        if not self._results.counts["scored"]:
            raise InputError("no window was scored; the `status` column says why")
        if not seen:
            raise SettingsError(
                f"the results have no {by}; {HOW_TO_LABEL}"
                if by
                else "the results have no conditions; run with --events or --name-pattern, or name "
                "two inputs"
            )
        known = "; ".join(f"{name} has {listing(values)}" for name, values in seen.items())
        asked = " and ".join(map(repr, wanted))
        raise SettingsError(f"cannot find {'both ' * (len(wanted) == 2)}{asked}: {known}")

    def restrictions(self, where: Sequence[str]) -> dict[str, list[str]]:
        """For each name in texts such as `condition=rest`, the values that are kept."""
        kept: dict[str, list[str]] = {}
        for name, _, pattern in (text.partition("=") for text in where):
            values = self.require(name)
            if not (found := _matching(values, pattern)):
                raise SettingsError(f"where: no {name} is {pattern!r}; it has {listing(values)}")
            kept.setdefault(name, []).extend(found)
        return kept

    def require(self, name: str) -> list[str]:
        """The values of a column or label that must be there."""
        if not (values := self._values(name)):
            labels = [*self._series_labels, *self._window_labels]
            others = f" (they have {listing(labels)})" if labels else ""
            raise SettingsError(f"the results have no label {name!r}{others}; {HOW_TO_LABEL}")
        return values

    def count_subjects(self) -> int:
        return len(self._values("subject"))

    def _candidates(self) -> Iterator[str]:
        yield from ("condition", *ENTITIES, *self._series_labels, "source", "subject")
        yield from self._window_labels

    @cached_property
    def _window_labels(self) -> list[str]:
        """Labels of single trials, such as the metadata of epochs."""
        parts = self._results.parts(WINDOWS, ["labels"])
        return sorted(
            {name for part in parts for name in label_names(part)} - {*self._series_labels}
        )

    def _values(self, name: str) -> list[str]:
        if name in (*COLUMNS[1:], *self._series_labels):
            return _distinct(column_or_label(self._series, name))
        is_pooled = name == "condition" and CONDITIONS in self._results.run_file.tables
        stored = [name if name in COLUMNS else "labels"]
        parts = self._results.parts(CONDITIONS if is_pooled else WINDOWS, stored)
        return sorted({value for part in parts for value in _distinct(column_or_label(part, name))})

    def _refuse_empty_conditions(self, found: list[str], wanted: Sequence[str]) -> None:
        """Blame the windows where `--events` was given, and a condition that is wanted has none."""
        events, window = self._results.settings["events"] or {}, self._results.settings["window"]
        named = sorted({condition or event for event, condition in events.items()})
        if found:
            named = [name for pattern in wanted for name in _matching(named, pattern)]
        if empty := [name for name in named if not _matching(found, name)]:
            advice = f"; if those are shorter than {window}, run with a smaller --window"
            raise InputError(
                f"no window lies inside an event of {listing(empty)}{advice * bool(window)}"
            )


def _distinct(values: pa.Array | pa.ChunkedArray) -> list[str]:
    return sorted(pc.unique(values).drop_null().to_pylist())


def _matching(values: list[str], pattern: str) -> list[str]:
    """A value that is there stands for itself. Else it is a glob, of a path or its last part."""
    if pattern in values:
        return [pattern]
    return [v for v in values if fnmatchcase(v, pattern) or fnmatchcase(basename(v), pattern)]
