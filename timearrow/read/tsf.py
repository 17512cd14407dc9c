"""The Monash forecasting archive's TSF files: a line for each series."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TextIO

import numpy as np
import pyarrow as pa

from timearrow.errors import InputError
from timearrow.read.files import File
from timearrow.read.grid import stage
from timearrow.read.lines import open_text, read_line
from timearrow.read.source import Source, describe_series, distinct_names
from timearrow.read.spans import Floats
from timearrow.read.tables.dates import DAY, HOUR, SECOND
from timearrow.read.tables.keys import as_labels
from timearrow.read.tables.series import TimeLane
from timearrow.settings.reading import ReadSettings

_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_STEPS = {"seconds": SECOND, "minutes": 60 * SECOND, "minutely": 60 * SECOND, "hours": HOUR}
_STEPS |= {"half_hourly": HOUR / 2, "hourly": HOUR, "daily": DAY, "weekly": 7 * DAY}
_STEPS |= {name: months * DAY * 365.25 / 12 for name, months in _MONTHS.items()}


@dataclass
class _Contents:
    """What has been read so far, the values aside."""

    attributes: dict[str, list[str]] = field(default_factory=dict)
    date: str | None = None
    frequency: str = ""
    points: list[int] = field(default_factory=list)

    @property
    def step(self) -> float:
        count, _, unit = self.frequency.partition("_")
        if count.isdecimal():
            return int(count) * _STEPS.get(unit, np.nan)
        return _STEPS.get(self.frequency, np.nan)

    def parse(self, stream: TextIO) -> Iterator[Floats]:
        for number, raw in enumerate(iter(lambda: read_line(stream), ""), 1):
            line = raw.strip()
            try:
                match line.split() if line.startswith("@") else None:
                    case ["@attribute", name, kind]:
                        self.attributes[name] = []
                        self.date = self.date or (name if kind == "date" else None)
                    case ["@frequency", frequency]:
                        self.frequency = frequency
                    case None if line and not line.startswith("#"):
                        yield self._series(line)
            except ValueError as error:
                raise InputError(f"line {number} is not a series in TSF format: {error}") from None

    def _series(self, line: str) -> Floats:
        *fields, cells = line.split(":")
        if len(fields) != len(self.attributes):
            raise ValueError(f"it has {len(fields)} attributes, not {len(self.attributes)}")
        for known, text in zip(self.attributes.values(), fields, strict=True):
            known.append(text)
        values = np.array(cells.replace("?", "nan").split(","), float)
        self.points.append(len(values))
        return np.stack([values, self._times(np.arange(len(values)))])

    def _times(self, index: np.ndarray) -> Floats:
        if self.date is None:
            return np.full(len(index), np.nan)
        day, _, clock = self.attributes[self.date][-1].partition(" ")
        start = np.datetime64(f"{day}T{clock.replace('-', ':') or '00'}", "us")
        if self.frequency not in _MONTHS:
            return np.asarray(start.astype(np.int64) + np.where(index, index * self.step, 0))
        month = start.astype("datetime64[M]")
        times = month + index * _MONTHS[self.frequency] + (start - month)
        return np.asarray(times.astype(np.int64), float)


def read_tsf(file: File, settings: ReadSettings, staging: str) -> Source:
    contents = _Contents()
    with open_text(file, settings.encoding) as stream:
        grid = stage(contents.parse(stream), 2, staging)
    count = len(contents.points)
    attributes = {key: texts for key, texts in contents.attributes.items() if key != contents.date}
    names = attributes.pop(next(iter(attributes))) if attributes else list(map(str, range(count)))
    series = describe_series(
        distinct_names(names),
        contents.points,
        rate=np.full(count, settings.rate or SECOND / contents.step),
        time_order="oldest_first",
        labels=as_labels(
            {k: pa.array(texts, pa.string()) for k, texts in attributes.items()}, count
        ),
    )
    return Source(series, grid, TimeLane(grid, dated=True))
