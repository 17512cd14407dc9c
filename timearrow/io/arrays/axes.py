"""Arrays of numbers, and which of their axes is time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.io.arrays.conventions import oldest_first, without_missing_codes
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source, describe_series
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.staged_bytes import FEW_BYTES
from timearrow.io.staging.stored_array import BLOCK_VALUES, StoredArray, stage

Array = NDArray[Any]

_USUAL_WINDOW = 100  # rows this long are more often windows than channels
CORNER = 512  # rows and columns that are enough to judge an array by


@dataclass(frozen=True)
class ArrayLayout:
    """How an array's values make up series."""

    shape: tuple[int, ...]
    """Without the axes of length 1."""
    in_rows: bool
    """Whether time runs along the last axis, rather than the first."""

    @property
    def points(self) -> int:
        return self.shape[-1 if self.in_rows else 0]

    @property
    def count(self) -> int:
        return math.prod(self.shape) // self.points

    @property
    def details(self) -> tuple[str, ...]:
        note = f"Each {'row' if self.in_rows else 'column'} of the {self.shape} array is a series."
        return (note,) if len(self.shape) > 1 else ()

    def names(self) -> list[str]:
        """Each series' index on the other axes, as in 3/0."""
        counts = self.shape[:-1] if self.in_rows else self.shape[1:]
        indices = (map(str, range(count)) for count in counts or (1,))
        return list(map("/".join, product(*indices)))

    def source(self, samples: StoredArray, settings: ReadSettings) -> Source:
        series = describe_series(self.names(), self.points, rate=settings.rate)
        source = Source(
            series,
            samples,
            recordings=recordings_of(series["series"]) if len(self.shape) > 2 else None,
            all_finite=samples.all_finite,
            details=self.details,
        )
        return oldest_first(without_missing_codes(source, settings), settings)


def recordings_of(names: pa.Array) -> pa.Array:
    """Each name less its last index: the rows of one matrix are channels, and so are vectors."""
    return pa.array([name.rpartition("/")[0] for name in names.to_pylist()], pa.string())


def array_source(array: Array, settings: ReadSettings, staging: str, scratch: Scratch) -> Source:
    if array.dtype.names:
        from timearrow.io.tables.frames import from_arrow
        from timearrow.io.tables.series import table_source

        columns = pa.table({name: array[name].ravel() for name in array.dtype.names})
        return table_source(from_arrow([columns], scratch), settings, staging)
    layout = layout_of(array, settings)
    stored = stage(end_to_end(array, layout), 1, staging, most_held=FEW_BYTES)
    return layout.source(stored, settings)


def check_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "fiub":
        raise InputError(f"the array holds {dtype}, not real numbers")
    if not shape or 0 in shape:
        raise InputError(f"an array of shape {shape} holds no series")


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size > 1) or (1,)


def time_runs_along_rows(
    shape: tuple[int, ...], corner: Callable[[], Array], settings: ReadSettings
) -> bool:
    """Rows are series, unless the array is tall and its columns look more like series."""
    if len(shape) == 1 or settings.layout == "rows":
        return True
    if len(shape) > 2:
        if shape[-1] == max(shape):
            return True
        raise InputError(
            f"cannot tell which axis of shape {shape} is time; move it last and set --layout rows"
        )
    rows, columns = shape
    if settings.layout == "wide" or columns < min(rows, MIN_WINDOW_POINTS):
        return False
    if rows <= columns or settings.window == columns:
        return True
    along, down = _neighbour_correlations(corner())
    if abs(along - down) > 0.2:
        return along > down
    if max(along, down) < 0.2 and (rows <= 10 * columns or columns >= _USUAL_WINDOW):
        return True
    raise InputError(
        f"cannot tell which axis of shape {shape} is time; set --layout rows for a series in "
        "each row, or --layout wide for one in each column"
    )


def layout_of(array: Array, settings: ReadSettings) -> ArrayLayout:
    check_array(array.shape, array.dtype)
    shape = squeezed(array.shape)

    def corner() -> Array:
        return _unmasked(array.reshape(shape)[:CORNER, :CORNER])

    return ArrayLayout(shape, time_runs_along_rows(shape, corner, settings))


def _unmasked(array: Array) -> Array:
    return np.ma.filled(array.astype(float), np.nan) if np.ma.isMaskedArray(array) else array


def _neighbour_correlations(corner: Array) -> tuple[float, float]:
    """How strongly neighbours correlate along the rows, and down the columns."""
    centred = np.nan_to_num(corner.astype(float), posinf=0, neginf=0)
    for axis in (1, 0):
        centred -= np.median(centred, axis=axis, keepdims=True)
    signs = np.sign(centred)
    along, down = np.mean(signs[:, 1:] * signs[:, :-1]), np.mean(signs[1:] * signs[:-1])
    return abs(float(np.sin(along * np.pi / 2))), abs(float(np.sin(down * np.pi / 2)))


def end_to_end(array: Array, layout: ArrayLayout) -> Iterator[Array]:
    """The series one after another, in chunks of one channel."""
    matrix = array.reshape(-1, layout.shape[-1])
    rows, step = matrix if layout.in_rows else matrix.T, max(BLOCK_VALUES // layout.points, 1)
    for first in range(0, len(rows), step):
        yield _unmasked(rows[first : first + step]).reshape(1, -1)
