"""From an input as it was read to the samples that windows are cut from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Integers
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.source import Source, matching
from timearrow.preprocess.breaks import Unbroken, find_unbroken
from timearrow.preprocess.settings import InputSettings


@dataclass(frozen=True)
class Prepared:
    source: Source
    series: pa.RecordBatch
    """The rows of the chosen series."""
    bases: Integers
    """Where each of those begins on the source's axis."""
    unbroken: Unbroken


def prepare(source: Source, settings: InputSettings) -> Prepared:
    chosen = _choose_series(source, settings.series)
    series = source.series if len(chosen) == len(source.series) else source.series.take(chosen)
    unbroken = find_unbroken(source, chosen, settings)
    return Prepared(source, series, source.extents.start[chosen], unbroken)


def _choose_series(source: Source, patterns: Sequence[str]) -> Integers:
    if not len(source.series):
        raise InputError(" ".join(["it holds no series to score.", *source.notes]))
    if not patterns:
        return np.arange(len(source.series))
    names = source.series["series"].to_pylist()
    chosen = np.unique([index for pattern in patterns for index in matching(names, pattern)])
    if not len(chosen):
        raise InputError(f"no series matches --series {listing(patterns)}; it has {listing(names)}")
    return chosen
