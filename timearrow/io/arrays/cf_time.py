"""Which dimension of an xarray dataset is time, and what its coordinate means.

The conventions are those of CF (Climate and Forecast), with their calendars.
"""

import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import xarray as xr

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.arrays.axes import Array
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Clock, Source
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.stored_array import TimeChannel, stage
from timearrow.io.tables.frames import from_arrow
from timearrow.io.tables.series import table_source
from timearrow.io.tables.vocabulary import may_count_back, role_of

_SINCE = re.compile(r"\s*(\w+)\s+since\s+(-?\d+)(?:-(\d+))?", re.IGNORECASE)
_COUNTS_BACK = re.compile(r"\b(before|ago|bp|b2k)\b", re.IGNORECASE)
_CALENDARS = {"360": "360_day", "365": "noleap", "366": "all_leap"}
_SECOND = np.timedelta64(10**6, "us")
_STEP = "position"


def values_of(variable: xr.Variable) -> Array:
    """Dask's chunks are computed here, since a task that waits on other tasks can block a run."""
    loaded = variable.compute(scheduler="synchronous") if variable.chunks else variable
    return np.asarray(loaded.values)


def is_dated(variable: xr.Variable) -> bool:
    units = str(variable.attrs.get("units", ""))
    if variable.dtype.kind == "M" or _SINCE.match(units) or units.startswith("day as %Y%m%d"):
        return True
    is_objects = variable.dtype == object and variable.ndim == 1 and variable.size > 0
    return is_objects and hasattr(values_of(variable[:1])[0], "year")


def time_dimensions(dataset: xr.Dataset, settings: ReadSettings) -> dict[str, str | None]:
    """The dimensions that are most surely time, each with the variable that gives its times."""
    vectors = {str(name): v for name, v in dataset.variables.items() if v.ndim == 1}
    if named := [name for name in settings.time_column if name != "none"]:
        if named[0] in vectors:
            return {str(vectors[named[0]].dims[0]): named[0]}
        return {named[0]: None} if named[0] in dataset.dims else {}
    ranks, found = {}, {}
    for dimension in (str(name) for name, size in dataset.sizes.items() if size > 1):
        own = vectors.get(dimension, xr.Variable(dimension, np.empty(0)))
        along = {name: v for name, v in vectors.items() if v.dims == (dimension,)}
        others = [name for name, v in along.items() if _is_time(name, v) and is_dated(v)]
        others += [name for name, v in along.items() if is_dated(v) or _is_time(name, v)]
        own_name = dimension if dimension in vectors else None
        if is_dated(own) or _is_time(dimension, own):
            ranks[dimension] = 0
        elif others:
            ranks[dimension] = 1
        elif _may_be_time(dimension, own):
            ranks[dimension] = 2
        found[dimension] = own_name if is_dated(own) else next(iter(others), own_name)
    return {name: found[name] for name, rank in ranks.items() if rank == min(ranks.values())}


def _is_time(name: str, variable: xr.Variable) -> bool:
    is_declared = variable.attrs.get("axis") == "T" or variable.attrs.get("standard_name") == "time"
    roles = {role_of(name), role_of(_heading(name, variable))}
    return is_declared or bool(roles & {"date", "time"})


def _may_be_time(name: str, variable: xr.Variable) -> bool:
    is_lead = variable.dtype.kind == "m" or variable.attrs.get("standard_name") == "forecast_period"
    return is_lead or name.lower() in ("t", "year", "day", "step", "sample", "samples", "frame")


def _heading(name: str, variable: xr.Variable) -> str:
    """As a table would head the column."""
    units = str(variable.attrs.get("units", "")).strip()
    if _COUNTS_BACK.search(units):
        return "age (yr BP)"
    if since := _SINCE.match(units):
        units = since[1]
    elif may_count_back(long_name := str(variable.attrs.get("long_name", "")), ""):
        name = long_name
    return f"{name} ({units})" if units else name


def no_time_error(dataset: xr.Dataset, settings: ReadSettings) -> InputError:
    sizes = listing([f"{name} ({size:,})" for name, size in dataset.sizes.items()])
    if named := [name for name in settings.time_column if name != "none"]:
        return InputError(f"--time-column {named[0]!r} is none of its dimensions: {sizes}")
    if any(v.size == 1 and is_dated(v) for v in dataset.variables.values()):
        return InputError(
            "it holds a single time step; join the files of all steps with xarray.open_mfdataset, "
            "and pass that dataset or save it as one file"
        )
    return InputError(f"cannot tell which dimension is time among {sizes}; set --time-column")


@dataclass(frozen=True)
class AxisClock:
    """The times of one series, repeated for all that follow it."""

    steps: Clock
    length: int
    dates: Clock | None = None
    """For a model's calendar, whose steps are measured in its own seconds."""

    def at(self, positions: Integers) -> tuple[Floats | None, Floats | None]:
        dates, onsets = self.steps.at(positions % self.length)
        return self.dates.at(positions % self.length)[0] if self.dates else dates, onsets


@dataclass(frozen=True)
class TimeAxis:
    order: Integers
    """The stored steps, oldest first."""
    template: Source
    """One series, with the rate, order, pauses, clock and notes that all on this axis share."""


def time_axis(
    name: str, variable: xr.Variable, settings: ReadSettings, staging: str, scratch: Scratch
) -> TimeAxis:
    """Read the times as a table's time column, so that both follow one set of rules."""
    stored = values_of(variable)
    stored = stored if stored.dtype.isnative else stored.astype(stored.dtype.newbyteorder())
    steps = np.flatnonzero(~xr.Variable("step", stored).isnull().values)
    if not len(steps):
        raise InputError(f"{name!r} holds no times")
    times, dates = _decoded(stored[steps], variable.attrs)
    heading = _heading(name, variable) if times.dtype.kind in "fiu" else "time"
    options: dict[str, Any] = {
        "layout": "wide",
        "value_column": (_STEP,),
        "id_column": (),
        "missing": ("none",),
    }
    options |= {"events": None, "event_column": None, "series": ()}
    columns = {_STEP: np.arange(len(steps))}
    if "none" not in settings.time_column:
        options["time_column"], columns[heading] = (heading,), times
    table = from_arrow([pa.table(columns)], scratch)
    source = table_source(table, settings.model_copy(update=options), staging)
    order = source.samples.read(0, int(source.extents.stop[0])).astype(np.int64)
    clock = AxisClock(source.clock, len(order)) if source.clock else None
    if clock and dates is not None:
        channel = stage([dates[order].astype(float)[None]], 1, staging)
        clock = replace(clock, dates=TimeChannel(channel, dated=True))
    notes = tuple(note.replace("The rows", "The time steps") for note in source.notes)
    if absent := len(stored) - len(steps):
        notes += (f"Left out {absent:,} steps that have no time.",)
    return TimeAxis(steps[order], replace(source, clock=clock, notes=notes))


def _decoded(values: Array, attributes: dict[Any, Any]) -> tuple[Array, Array | None]:
    """Dates, durations or plain numbers. For a model's calendar, also the nearest real dates."""
    units = str(attributes.get("units", ""))
    if values.dtype.kind in "fiu":
        if units.startswith("day as %Y%m%d"):
            return _from_months(
                values // 10_000 * 12 + values // 100 % 100 - 1, values % 100 - 1
            ), None
        if since := _SINCE.match(units):
            values = _from_offsets(values, since, attributes)
    if values.dtype == object and hasattr(values[0], "calendar"):
        elapsed = (values - values.min()).astype("timedelta64[us]")
        return elapsed, _real_dates(values)
    return values.astype(str) if values.dtype.kind in "OS" else values, None


def _from_offsets(offsets: Array, since: re.Match[str], attributes: dict[Any, Any]) -> Array:
    """Offsets that no calendar can date, as in a run of a million years, stay plain numbers."""
    unit, year, month = since[1].lower().rstrip("s"), int(since[2]), int(since[3] or 1)
    if unit in ("month", "year"):
        months = 12 * year + month - 1 + offsets.astype(float) * (12 if unit == "year" else 1)
        is_datable = months.min() >= 12 and months.max() < 12 * 10_000
        return _from_months(months // 1, 28 * (months % 1)) if is_datable else offsets
    calendar = str(attributes.get("calendar", "standard")).lower()
    described = {"units": attributes["units"], "calendar": _CALENDARS.get(calendar, calendar)}
    try:
        with warnings.catch_warnings(action="ignore"):
            coder = xr.coders.CFDatetimeCoder(time_unit="us")
            return np.asarray(coder.decode(xr.Variable("step", offsets, described)).values)
    except (ValueError, OverflowError):
        return offsets


def _from_months(months: Array, days: Array) -> Array:
    """Dates from whole months since the year 0, and days into the month."""
    starts = (months.astype(np.int64) - 1970 * 12).astype("datetime64[M]")
    return np.asarray(starts + np.rint(days * 86_400).astype(np.int64) * _SECOND)


def _real_dates(dates: Array) -> Array | None:
    """A day that the real calendar lacks, such as 30 February, goes to the end of its month."""
    parts = np.array([(d.year, d.month, d.day, d.hour, d.minute, d.second) for d in dates]).T
    year, month, day, hour, minute, second = parts
    if year.min() < 1 or year.max() > 9999:
        return None
    months, days = 12 * year + month - 1, day - 1 + (hour + (minute + second / 60) / 60) / 24
    return np.minimum(_from_months(months, days), _from_months(months + 1, 0 * days) - _SECOND)
