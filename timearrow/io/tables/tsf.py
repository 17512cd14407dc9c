"""The Monash forecasting archive's TSF files: a line for each series."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans
from timearrow.io.files import File
from timearrow.io.lines import open_text, read_line
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source, as_labels, describe_series, distinct_names
from timearrow.io.staging.stored_array import TimeChannel, stage
from timearrow.io.tables.dates import DAY, HOUR, SECOND

_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_STEPS = {"seconds": SECOND, "minutes": 60 * SECOND, "minutely": 60 * SECOND, "hours": HOUR}
_STEPS |= {"half_hourly": HOUR / 2, "hourly": HOUR, "daily": DAY, "weekly": 7 * DAY}
_STEPS |= {name: months * DAY * 365.25 / 12 for name, months in _MONTHS.items()}
_BLOCK_CHARACTERS = 2**20


class _Line(NamedTuple):
    number: int
    text: str


class _Parser:
    """Takes the header at once, and then notes each series' attributes as its values go by."""

    def __init__(self, stream: TextIO) -> None:
        self.attributes: dict[str, list[str]] = {}
        self.date: str | None = None
        self.frequency = ""
        self.points: list[int] = []
        self._lines = _lines(stream)
        for line in self._lines:
            if not line.text.startswith("@"):
                self._lines = chain([line], self._lines)
                break
            match line.text.split():
                case ["@attribute", name, kind]:
                    self.attributes[name] = []
                    self.date = self.date or (name if kind == "date" else None)
                case ["@frequency", frequency]:
                    self.frequency = frequency

    @property
    def step(self) -> float:
        count, _, unit = self.frequency.partition("_")
        if count.isdecimal():
            return int(count) * _STEPS.get(unit, np.nan)
        return _STEPS.get(self.frequency, np.nan)

    def chunks(self) -> Iterator[Floats]:
        """A channel of values, and one of times if the series have dates."""
        for block in _blocks(self._lines):
            try:
                yield self._parse(block)
            except ValueError:
                for line in block:
                    self._refuse_if_faulty(line)
                raise

    def _refuse_if_faulty(self, line: _Line) -> None:
        try:
            self._parse([line])
        except ValueError as error:
            raise InputError(f"line {line.number} is not a series in TSF format: {error}") from None

    def _parse(self, block: list[_Line]) -> Floats:
        rows = [line.text.split(":") for line in block]
        if wrong := {len(row) - 1 for row in rows} - {len(self.attributes)}:
            raise ValueError(f"it has {wrong.pop()} attributes, not {len(self.attributes)}")
        *fields, texts = zip(*rows, strict=True)
        cells = pc.split_pattern(pa.array([text.replace("?", "nan") for text in texts]), ",")
        values = pc.utf8_trim_whitespace(cells.values).cast(pa.float64()).to_numpy()
        points = np.diff(cells.offsets).astype(np.int64)
        self.points += points.tolist()
        for known, column in zip(self.attributes.values(), fields, strict=True):
            known += column
        if self.date is None:
            return values[None]
        return np.stack([values, self._times(self.attributes[self.date][-len(block) :], points)])

    def _times(self, stamps: list[str], points: Integers) -> Floats:
        parts = (stamp.partition(" ") for stamp in stamps)
        starts = np.array(
            [f"{day}T{clock.replace('-', ':') or '00'}" for day, _, clock in parts],
            "datetime64[us]",
        )
        index = Spans(0 * points, points).positions()
        if self.frequency not in _MONTHS:
            return starts.astype(float).repeat(points) + np.where(index, index * self.step, 0)
        months = starts.astype("datetime64[M]")
        later = months.repeat(points) + index * _MONTHS[self.frequency]
        return (later + (starts - months).repeat(points)).astype(float)


def read_tsf(file: File, settings: ReadSettings, staging: str) -> Source:
    with open_text(file, settings.encoding) as stream:
        parser = _Parser(stream)
        stored = stage(parser.chunks(), 2 if parser.date else 1, staging)
    count = len(parser.points)
    attributes = {key: texts for key, texts in parser.attributes.items() if key != parser.date}
    names = attributes.pop(next(iter(attributes))) if attributes else list(map(str, range(count)))
    labels = {key: pa.array(texts, pa.string()) for key, texts in attributes.items()}
    series = describe_series(
        distinct_names(names),
        parser.points,
        rate=np.full(count, settings.rate or SECOND / parser.step),
        time_order="oldest_first",
        labels=as_labels(labels, count),
    )
    clock = TimeChannel(stored, dated=True) if parser.date else None
    return Source(series, stored, clock, unrelated=True, all_finite=stored.all_finite)


def _lines(stream: TextIO) -> Iterator[_Line]:
    for number, raw in enumerate(iter(lambda: read_line(stream), ""), 1):
        if (text := raw.strip()) and not text.startswith("#"):
            yield _Line(number, text)


def _blocks(lines: Iterator[_Line]) -> Iterator[list[_Line]]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        size += len(line.text)
        if size >= _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block
