"""The `.ts` files of the UCR and UEA archives, aeon and sktime: a line for each case.

The format is a few lines to parse, and its libraries bring whole toolkits with them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TextIO

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.core.spans import offsets_of
from timearrow.io.files import File
from timearrow.io.lines import open_text, read_line
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source, as_labels, describe_series
from timearrow.io.staging.stored_array import stage

_STAMPED = re.compile(r"\(([^()]*),([^(),]*)\)")
_BETWEEN_STAMPED = re.compile(r":(?![^(]*\))")  # a colon outside brackets


@dataclass
class _Cases:
    """Notes each series' metadata as its values go by."""

    is_stamped: bool
    has_label: bool
    names: list[str] = field(default_factory=list)
    points: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    orders: list[str] = field(default_factory=list)
    pauses: list[tuple[int, int]] = field(default_factory=list)
    """A series, and a sample in it."""

    def chunks(self, lines: Iterator[tuple[int, str]]) -> Iterator[Floats]:
        for row, (number, line) in enumerate(lines, 1):
            dimensions = _BETWEEN_STAMPED.split(line) if self.is_stamped else line.split(":")
            label = dimensions.pop().strip() if self.has_label else ""
            if not dimensions:
                raise InputError(f"line {number} has no colon between its values and its label")
            for index, text in enumerate(dimensions, 1):
                try:
                    values = self._values(text.strip())
                except ValueError as error:
                    raise InputError(
                        f"line {number} is not a case in .ts format: {error}"
                    ) from None
                self.names.append(f"row {row}/{index}" if dimensions[1:] else f"row {row}")
                self.points.append(len(values))
                self.labels.append(label)
                yield values[None]

    def _values(self, text: str) -> Floats:
        if not (self.is_stamped and text):
            self.orders.append("as_stored")
            return _numbers(text.split(",") if text else ["?"])
        stamps, cells = zip(*_STAMPED.findall(text), strict=True)
        try:
            times = np.array(stamps, float)
        except ValueError:
            times = np.array([stamp.strip() for stamp in stamps], "datetime64[us]").astype(float)
        rising, falling = (np.diff(times) >= 0).all(), (np.diff(times) <= 0).all()
        self.orders.append("oldest_first" if rising else "newest_first" if falling else "shuffled")
        order = np.argsort(times, kind="stable")
        if len(steps := np.diff(times[order])):
            after = np.flatnonzero(steps > 1.5 * np.median(steps)) + 1
            self.pauses += [(len(self.points), sample) for sample in after.tolist()]
        return _numbers(list(cells))[order]


def _numbers(cells: list[str]) -> Floats:
    return np.array(["nan" if "?" in cell else cell for cell in cells], float)


def read_ucr(file: File, settings: ReadSettings, staging: str) -> Source:
    with open_text(file, settings.encoding) as stream:
        lines = _lines(stream)
        flags = _header(lines)
        label = "class" if "classlabel" in flags else "target" if "targetlabel" in flags else None
        cases = _Cases("timestamps" in flags, label is not None)
        stored = stage(cases.chunks(lines), 1, staging)
    labels = {label: pa.array(cases.labels, pa.string())} if label else {}
    series = describe_series(
        cases.names,
        cases.points,
        rate=settings.rate,
        time_order=cases.orders,
        labels=as_labels(labels, len(cases.names)),
    )
    owners, samples = np.array(cases.pauses, np.int64).reshape(-1, 2).T
    pauses = offsets_of(np.array(cases.points, np.int64))[owners] + samples
    return Source(series, stored, pauses=pauses, unrelated=True, all_finite=stored.all_finite)


def _lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: read_line(stream), ""), 1):
        if (text := line.strip()) and not text.startswith(("#", "%")):
            yield number, text


def _header(lines: Iterator[tuple[int, str]]) -> set[str]:
    """The tags that are true, in lower case."""
    flags = set[str]()
    for _, line in lines:
        tag, *words = line.lower().split()
        if tag == "@data":
            return flags
        if not tag.startswith("@"):
            break
        if words[:1] == ["true"]:
            flags.add(tag[1:])
    raise InputError("it is not in the UCR archive's .ts format: no @data line ends a header")
