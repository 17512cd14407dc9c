"""Which variables of an NPZ or MAT file are series, and which give the rate or the times."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pyarrow as pa

from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.wording import listing
from timearrow.io.arrays.axes import Array, end_to_end, layout_of, recordings_of, squeezed
from timearrow.io.arrays.conventions import oldest_first, without_missing_codes
from timearrow.io.join import MOST_DETAILS, join_sources
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source, describe_series
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.stored_array import stage
from timearrow.io.tables.frames import from_arrow
from timearrow.io.tables.series import table_source
from timearrow.io.tables.vocabulary import role_of

_RATE = re.compile(
    r"fs|f_?sample|s_?rate|sfreq|sr|rate|sampl(e|ing)_?(rate|freq(uency)?)", re.IGNORECASE
)
_INDEX = re.compile(r"(/\d+)+$")
_DATENUM = re.compile(r"(.*_)?(datenums?|dnum|dn|sdn|mtime|mday)", re.IGNORECASE)
_DATENUMS = (657_438, 803_535)  # MATLAB's days from 1800 to 2200
_DATENUM_1970 = 719_529


def holds_series(array: Array) -> bool:
    return (
        array.dtype.kind in "fiuM"
        and array.size > 0
        and max((0, *array.shape)) >= MIN_WINDOW_POINTS
    )


def variables_source(
    arrays: dict[str, Array], settings: ReadSettings, staging: str, scratch: Scratch
) -> Source:
    """Keys are paths such as `rec.trial/0`. Each array takes the nearest rate and times."""
    numeric = {key: a for key, a in arrays.items() if a.dtype.kind in "fiuM" and a.size}
    scalars = {key: a.item() for key, a in numeric.items() if a.size == 1 and a.dtype.kind != "M"}
    rates = {key: float(x) for key, x in scalars.items() if _RATE.fullmatch(_field(key)) and x > 0}
    numeric = {key: array for key, array in numeric.items() if array.size > 1}
    numeric = {key: array for key, array in numeric.items() if holds_series(array)} or numeric
    if not numeric:
        raise InputError(
            f"it holds no arrays of numbers among {listing(list(arrays)) or 'none'}; sparse "
            "matrices, and objects such as MATLAB's tables, are not read"
        )
    skipped = [key for key in arrays if key not in numeric and key not in rates]
    notes = [f"Skipped {listing(skipped)}: not series of numbers."] if skipped else []

    nearest_rate = _Nearest(rates)
    rate_of = {key: settings.rate or rates.get(nearest_rate.to(key) or "") for key in numeric}
    timed, untimed, unmatched = _by_times(numeric, settings)
    if unmatched:
        notes.append(
            f"Skipped {listing(unmatched)}: no axis is as long as the times beside it. "
            "--time-column none reads every array."
        )
    sources = []
    for time, members in timed.items():
        own = settings.model_copy(update={"rate": rate_of[members[0]]})
        sources.append(_timed_source(time, members, numeric, own, staging, scratch))
    if untimed:
        sources.append(_stacked({key: numeric[key] for key in untimed}, rate_of, settings, staging))
    if not sources:
        raise InputError(" ".join(["it holds times, but no series of their length.", *notes]))
    source = join_sources(sources)
    return replace(source, notes=(*notes, *source.notes))


def _field(key: str) -> str:
    """`time`, of `data.time/3`."""
    return re.split(r"[./]", _INDEX.sub("", key))[-1]


def _place(key: str) -> tuple[str, str]:
    """`data.` and `/3`, of `data.time/3`: the struct, and the index in a cell."""
    path = _INDEX.sub("", key)
    return path.removesuffix(_field(key)), key[len(path) :]


class _Nearest:
    """Finds, among some keys, the one that belongs to a variable."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._places = defaultdict(list)
        for key in keys:
            self._places[_place(key)].append(key)

    def candidates(self, key: str) -> Iterable[str]:
        """The keys in the variable's struct, likest first, and then in each struct around it."""
        struct, index = _place(key)
        structs = [struct[: end.end()] for end in re.finditer(r"[./]", struct)]
        for outer in (*reversed(structs), ""):
            for place in dict.fromkeys([(outer, index), (outer, "")]):
                yield from sorted(self._places.get(place, ()), key=lambda k: -_likeness(k, key))

    def to(self, key: str) -> str | None:
        """The first candidate, or else a key that is alone in the file, as among parameters."""
        alone = next(iter(self._places.values())) if len(self._places) == 1 else []
        return next(iter([*self.candidates(key), *alone]), None)


def _likeness(first: str, second: str) -> float:
    """`eeg_time` and `time_eeg` both go with `eeg`."""
    return SequenceMatcher(None, first, second).ratio()


def _by_times(
    arrays: dict[str, Array], settings: ReadSettings
) -> tuple[dict[str, list[str]], list[str], list[str]]:
    """The arrays of each time vector, those with none, and those that fit none beside them."""
    vectors = [key for key, array in arrays.items() if len(squeezed(array.shape)) == 1]
    if "none" in settings.time_column:
        times = {k for k in vectors if _is_time(k, arrays[k]) or _may_be_time(k, arrays[k])}
        return {}, [key for key in arrays if key not in times], []
    times = {key for key in vectors if {key, _field(key)} & {*settings.time_column}}
    times = times or {key for key in vectors if _is_time(key, arrays[key])}
    times = times or {key for key in vectors if _may_be_time(key, arrays[key])}
    nearest = _Nearest(key for key in vectors if key in times)
    timed, untimed, unmatched = defaultdict(list), [], []
    for key in (key for key in arrays if key not in times):
        beside = [*nearest.candidates(key), *filter(None, [nearest.to(key)])]
        if fitting := [time for time in beside if arrays[time].size in arrays[key].shape]:
            timed[fitting[0]].append(key)
        elif _begins_with_datenums(arrays[key]):
            timed[key].append(key)
        elif beside and _place(beside[0])[0] == _place(key)[0]:
            unmatched.append(key)
        else:
            untimed.append(key)
    return timed, untimed, unmatched


def _is_time(key: str, vector: Array) -> bool:
    name = _field(key)
    if vector.dtype.kind == "M" or name == "t" or role_of(name) in ("date", "time"):
        return True
    is_named = _DATENUM.fullmatch(name) or re.search(r"(^|_)time(_|$)|^t_", name, re.IGNORECASE)
    return bool(is_named) and _is_monotonic(vector.ravel())


def _may_be_time(key: str, vector: Array) -> bool:
    """Ages or depths in order. Which way they count is for the table reader to settle, or ask."""
    return role_of(_field(key)) in ("age", "depth", "year") and _is_monotonic(vector.ravel())


def _is_monotonic(values: Array) -> bool:
    steps = np.diff(values.astype(float))
    return bool((steps > 0).all() or (steps < 0).all())


def _are_datenums(values: Array) -> bool:
    if values.dtype.kind == "M":
        return False
    known = values[np.isfinite(values)]
    return len(known) > 1 and bool(_DATENUMS[0] < known.min() and known.max() < _DATENUMS[1])


def _begins_with_datenums(array: Array) -> bool:
    """Whether it is a table whose first column is the date, as MATLAB users often keep one."""
    is_tall = array.ndim == 2 and 1 < array.shape[1] < array.shape[0]
    return is_tall and _are_datenums(array[:, 0]) and _is_monotonic(array[:, 0])


def _dated(times: Array, rate: float | None) -> Array:
    """Datenums as dates, unless a declared rate shows that these numbers are seconds."""
    if not _are_datenums(times):
        return times
    step = float(np.nanmedian(abs(np.diff(times.astype(float)))))
    if rate and abs(step * rate - 1) < 0.1:
        return times
    # A datenum is only good to 10 microseconds, so slow series are rounded to milliseconds.
    unit, in_a_day = ("ms", 864e5) if step * 86_400 > 0.5 else ("us", 864e8)
    return np.rint((times.astype(float) - _DATENUM_1970) * in_a_day).astype(f"datetime64[{unit}]")


def _stacked(
    arrays: dict[str, Array], rate_of: dict[str, float | None], settings: ReadSettings, staging: str
) -> Source:
    """The series of each array in turn."""
    found, names, details = {}, list[str](), list[str]()
    for key, array in arrays.items():
        try:
            layout = found[key] = layout_of(array, settings)
        except InputError as error:
            raise InputError(f"{key}: {error}") from None
        names += [f"{key}/{name}" for name in layout.names()] if layout.count > 1 else [key]
        details += (f"{key}: {detail}" for detail in layout.details)
    blocks = (block for key, layout in found.items() for block in end_to_end(arrays[key], layout))
    stored = stage(blocks, 1, staging)
    counts = [layout.count for layout in found.values()]
    points = np.repeat([layout.points for layout in found.values()], counts)
    rates = np.repeat(np.array([rate_of[key] for key in found], float), counts)
    series = describe_series(names, points, rate=rates)
    source = Source(
        series,
        stored,
        recordings=recordings_of(series["series"]),
        all_finite=stored.all_finite,
        details=tuple(details[:MOST_DETAILS]),
    )
    return oldest_first(without_missing_codes(source, settings), settings)


def _timed_source(
    time: str,
    members: list[str],
    arrays: dict[str, Array],
    settings: ReadSettings,
    staging: str,
    scratch: Scratch,
) -> Source:
    """Read as a table of the times and a column for each series."""
    times = arrays[time][:, 0] if time in members else arrays[time].ravel()
    heading = "time" if time in members else time if time in settings.time_column else _field(time)
    columns = {heading: _dated(times, settings.rate)}
    if _is_monotonic(times):
        settings = settings.model_copy(update={"time_column": (heading,)})
    else:  # it may be a date beside a time of day, or no time at all: the table's rules decide
        for key, array in arrays.items():
            is_beside = _place(key) == _place(time) and array.size == len(times)
            if is_beside and (key in settings.time_column or _is_time(key, array)):
                columns.setdefault(
                    key if key in settings.time_column else _field(key), array.ravel()
                )
    for key in members:
        shape = squeezed(arrays[key].shape)
        axis = len(shape) - 1 - shape[::-1].index(len(times))
        rows = np.moveaxis(arrays[key].reshape(shape), axis, -1).reshape(-1, len(times))
        named = {key: rows[0]} if len(rows) == 1 else {f"{key}/{i}": r for i, r in enumerate(rows)}
        columns |= {name: row for name, row in named.items() if name != f"{time}/0"}
    return table_source(from_arrow([pa.table(columns)], scratch), settings, staging)
