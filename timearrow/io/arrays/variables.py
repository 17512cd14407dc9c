"""Which variables of an NPZ or MAT file are series, and which give the rate or the times."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.wording import listing
from timearrow.io.arrays.axes import Array, axes_of, end_to_end, squeezed
from timearrow.io.binary import stage
from timearrow.io.scratch import Scratch
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source, describe_series
from timearrow.io.tables.frames import from_arrow
from timearrow.io.tables.series import table_source
from timearrow.io.tables.vocabulary import role_of

_RATE = re.compile(r"(.*[./])?(fs|s_?rate|sfreq|sr|rate|sampl(e|ing)_?(rate|freq(uency)?))", re.I)
_MOST_DETAILS = 20


def variables_source(
    arrays: dict[str, Array], settings: ReadSettings, staging: str, scratch: Scratch
) -> Source:
    numeric = {key: a for key, a in arrays.items() if a.dtype.kind in "fiuM" and a.size}
    for key, array in numeric.items():
        if array.size == 1 and _RATE.fullmatch(key) and not settings.rate and array.item() > 0:
            settings = settings.model_copy(update={"rate": float(array.item())})
    numeric = {key: array for key, array in numeric.items() if array.size > 1}
    numeric = {k: a for k, a in numeric.items() if max(a.shape) >= MIN_WINDOW_POINTS} or numeric
    if not numeric:
        raise InputError(f"it holds no arrays of numbers among {listing(list(arrays)) or 'none'}")
    skipped = [key for key in arrays if key not in numeric]
    notes = (f"Skipped {listing(skipped)}: not series of numbers.",) if skipped else ()

    if table := _timed_table(numeric, settings):
        source = table_source(from_arrow([table], scratch), settings, staging)
        return replace(source, notes=notes + source.notes)
    return replace(_stacked(numeric, settings, staging), notes=notes)


def _stacked(arrays: dict[str, Array], settings: ReadSettings, staging: str) -> Source:
    """The series of each array in turn."""
    found, names, details = {}, list[str](), list[str]()
    for key, array in arrays.items():
        try:
            axes = found[key] = axes_of(array, settings)
        except InputError as error:
            raise InputError(f"{key}: {error}") from None
        names += [f"{key}/{name}" for name in axes.names()] if axes.count > 1 else [key]
        details += (f"{key}: {detail}" for detail in axes.details)
    blocks = (block for key, axes in found.items() for block in end_to_end(arrays[key], axes))
    grid = stage(blocks, 1, staging)
    points = np.concatenate([np.full(axes.count, axes.points) for axes in found.values()])
    series = describe_series(names, points, rate=settings.rate)
    return Source(series, grid, all_finite=grid.all_finite, details=tuple(details[:_MOST_DETAILS]))


def _timed_table(arrays: dict[str, Array], settings: ReadSettings) -> pa.Table | None:
    """If one variable holds the times, a table of it and of those that have its length."""
    vectors = {key: a.ravel() for key, a in arrays.items() if len(squeezed(a.shape)) == 1}
    timed = [
        key
        for key, vector in vectors.items()
        if key in settings.time_column
        or vector.dtype.kind == "M"
        or (leaf := key.rpartition(".")[2]) == "t"
        or role_of(leaf) in ("date", "time")
    ]
    if not timed:
        return None
    length, columns = len(vectors[timed[0]]), dict[str, Array]()
    for key, array in arrays.items():
        shape = squeezed(array.shape)
        if length not in shape:
            raise InputError(f"{key!r} has shape {shape}, but {timed[0]!r} has {length:,} times")
        axis = len(shape) - 1 - shape[::-1].index(length)
        rows = np.moveaxis(array.reshape(shape), axis, -1).reshape(-1, length)
        name = key.rpartition(".")[2] if key in timed else key
        columns |= (
            {name: rows[0]} if len(rows) == 1 else {f"{key}/{i}": r for i, r in enumerate(rows)}
        )
    return pa.table(columns)
