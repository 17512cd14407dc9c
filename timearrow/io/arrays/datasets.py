"""xarray objects, and the NetCDF files and Zarr stores behind them. Each cell is a series."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import xarray as xr

from timearrow.core.errors import InputError
from timearrow.core.spans import offsets_of
from timearrow.core.wording import listing
from timearrow.io.arrays.axes import array_source
from timearrow.io.arrays.cf_cells import GriddedVariable, keys_of
from timearrow.io.arrays.cf_time import (
    TimeAxis,
    is_dated,
    no_time_error,
    time_axis,
    time_dimensions,
    values_of,
)
from timearrow.io.arrays.conventions import without_missing_codes
from timearrow.io.join import JoinedSamples, join_sources
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source, as_labels, describe_series, matching_any
from timearrow.io.staging.scratch import Scratch
from timearrow.io.tables.vocabulary import role_of

_NOT_MEASURED = re.compile(r"(.*_)?(qc|flags?|bnds|bounds)|qc_.*|datesec|nsteph", re.IGNORECASE)
_CALENDAR_ROLES = ("date", "time", "year", "month", "day", "hour", "minute", "second", "yearday")


class _Variable(NamedTuple):
    cells: GriddedVariable
    names: pa.Array
    times_name: str | None
    recording: str


def xarray_source(data: Any, settings: ReadSettings, staging: str, scratch: Scratch) -> Source:
    """A DataArray, a Dataset or a DataTree."""
    if isinstance(data, xr.DataArray):
        is_bare = all(str(name).startswith("dim_") for name in data.dims)
        if is_bare and not time_dimensions(data.coords.to_dataset(), settings):
            return array_source(values_of(data.variable), settings, staging, scratch)
        data = data.to_dataset(name="" if data.name in (None, *data.coords) else str(data.name))
    if isinstance(data, xr.Dataset):
        return groups_source({"": data}, settings, staging, scratch)
    groups = {node.path: node.to_dataset() for node in data.subtree}
    return groups_source(groups, settings, staging, scratch)


def groups_source(
    groups: Mapping[str, xr.Dataset], settings: ReadSettings, staging: str, scratch: Scratch
) -> Source:
    """The series of each group, by its path. Their values may still be packed."""
    datasets = {path.strip("/"): _decoded(dataset) for path, dataset in groups.items()}
    found, skipped = [], list[str]()
    for path in datasets:
        for instance, dataset in _instances(_with_inherited(path, datasets)):
            times = time_dimensions(dataset, settings)
            for name, time in _variables(dataset, times, settings, skipped):
                cells = GriddedVariable(dataset, name, time)
                names = cells.names("/".join(filter(None, (path, name, instance))))
                # The vectors of one station go together, and each gridded variable stands alone.
                recording = f"{path}/{instance}/{name if cells.count > 1 else ''}".strip("/")
                found.append(_Variable(cells, names, times[time], recording))
    if not found:
        raise _nothing_to_score(max(datasets.values(), key=len), skipped, settings)
    wanted = [
        v
        for v in found
        if settings.series and len(matching_any(v.names.to_pylist(), settings.series))
    ]
    has_several = len({variable.cells.name for variable in found}) > 1
    axes, sources = dict[tuple[int, str], TimeAxis](), []
    for cells, names, times_name, recording in wanted or found:
        if (key := (id(cells.dataset), cells.time)) not in axes:
            axes[key] = _axis(cells, times_name, settings, staging, scratch)
        labels = {"variable": pa.repeat(cells.name, cells.count)} if has_several else {}
        source = _source(cells, names, labels | cells.labels(), axes[key], staging)
        sources.append(replace(source, recordings=pa.repeat(recording, cells.count)))
    source = without_missing_codes(join_sources(sources), settings)
    skipped = list(dict.fromkeys(skipped))
    notes = (f"Skipped {listing(skipped)}: flags, times or text.",) if skipped else ()
    return replace(source, notes=notes + source.notes)


def _decoded(dataset: xr.Dataset) -> xr.Dataset:
    """Times are left for `time_axis`, which also knows the units that xarray refuses."""
    dataset = dataset.rename_vars({name: str(name) for name in dataset.data_vars})
    packing = {"_FillValue", "missing_value", "scale_factor", "add_offset"}
    variables = dataset.variables.values()
    if any(
        v.dtype == "S1" or packing & v.attrs.keys() or "coordinates" in v.attrs for v in variables
    ):
        return xr.decode_cf(dataset, decode_times=False, decode_timedelta=False)
    return dataset


def _with_inherited(path: str, datasets: dict[str, xr.Dataset]) -> xr.Dataset:
    """A group may use the coordinates of those above it."""
    dataset = datasets[path]
    while path:
        path = path.rpartition("/")[0]
        for name, variable in datasets.get(path, xr.Dataset()).coords.variables.items():
            fits = variable.ndim and variable.sizes.items() <= dataset.sizes.items()
            if fits and name not in dataset.variables:
                dataset = dataset.assign_coords({name: variable})
    return dataset


def _instances(dataset: xr.Dataset) -> Iterator[tuple[str, xr.Dataset]]:
    """Each station with its name, where CF's ragged or padded layouts give each its own times."""
    selections: list[dict[Any, Any]] = []
    for name, variable in dataset.variables.items():
        if samples := variable.attrs.get("sample_dimension"):
            station, ends = str(variable.dims[0]), offsets_of(values_of(variable).astype(np.int64))
            selections = [{samples: slice(*ends[i : i + 2])} for i in range(len(ends) - 1)]
        elif station := variable.attrs.get("instance_dimension", ""):
            owners = values_of(variable)
            rows = (np.flatnonzero(owners == i) for i in range(dataset.sizes[station]))
            selections = [{variable.dims[0]: own} for own in rows]
        elif name == "time" and variable.ndim == 2 and is_dated(variable):
            station, selections = str(variable.dims[0]), [{}] * variable.shape[0]
        if selections:
            described = [key for key, v in dataset.variables.items() if v.dims == (station,)]
            stations = dataset.set_coords(described).drop_vars([] if name == "time" else [name])
            for index, key in enumerate(keys_of(dataset, station).to_pylist()):
                yield key, stations.isel({station: index} | selections[index])
            return
    yield "", dataset


def _variables(
    dataset: xr.Dataset, times: dict[str, str | None], settings: ReadSettings, skipped: list[str]
) -> Iterator[tuple[str, str]]:
    """Each variable of measurements, with its time dimension: of several, the longest."""
    bounds = {
        v.attrs.get(key) for v in dataset.variables.values() for key in ("bounds", "climatology")
    }
    for name in map(str, dataset.data_vars):
        variable = dataset.variables[name]
        own = [dimension for dimension in times if dimension in variable.dims]
        if not (own and variable.size) or name in (*bounds, *times.values()):
            continue
        is_numeric = variable.dtype.kind in "fiub"
        if settings.value_column:
            if not (name in settings.value_column and is_numeric):
                continue
        elif not (is_numeric and _is_measured(name, variable)):
            skipped.append(name)
            continue
        yield name, max(own, key=variable.sizes.__getitem__)


def _is_measured(name: str, variable: xr.Variable) -> bool:
    is_flag = {"flag_values", "flag_masks", "flag_meanings"} & variable.attrs.keys()
    is_calendar = variable.ndim == 1 and role_of(name) in _CALENDAR_ROLES
    return not (is_flag or is_calendar or is_dated(variable) or _NOT_MEASURED.fullmatch(name))


def _nothing_to_score(
    dataset: xr.Dataset, skipped: list[str], settings: ReadSettings
) -> InputError:
    variables = listing(list(dataset.data_vars)) or "none"
    if dataset.dims and not time_dimensions(dataset, settings):
        return no_time_error(dataset, settings)
    if settings.value_column:
        return InputError(
            f"--value-column names no variable of numbers over time among {variables}"
        )
    advice = "; name one with --value-column to score it all the same" if skipped else ""
    return InputError(f"it holds no measurements over time among {variables}{advice}")


def _axis(
    cells: GriddedVariable, name: str | None, settings: ReadSettings, staging: str, scratch: Scratch
) -> TimeAxis:
    if name:
        return time_axis(name, cells.dataset.variables[name], settings, staging, scratch)
    steps = xr.Variable(cells.time, np.arange(cells.variable.sizes[cells.time]))
    as_stored = settings.model_copy(update={"time_column": ("none",)})
    return time_axis("time", steps, as_stored, staging, scratch)


def _source(
    cells: GriddedVariable,
    names: pa.Array,
    labels: dict[str, pa.Array],
    axis: TimeAxis,
    staging: str,
) -> Source:
    arrays, template, length = (
        list(cells.staged(axis.order, staging)),
        axis.template,
        len(axis.order),
    )
    series = describe_series(
        names,
        length,
        rate=template.series["rate"][0].as_py(),
        unit=str(cells.variable.attrs.get("units", "")) or None,
        time_order=template.series["time_order"][0].as_py(),
        labels=as_labels(labels, cells.count),
    )
    bands = offsets_of(np.array([stored.channels * length for stored in arrays]))
    shape = " by ".join(f"{size:,} {name}" for name, size in cells.sizes.items()) or "one series"
    return Source(
        series,
        JoinedSamples(tuple(arrays), bands),
        template.clock,
        pauses=(np.arange(cells.count)[:, None] * length + template.pauses).ravel(),
        all_finite=all(stored.all_finite for stored in arrays),
        notes=template.notes,
        details=(f"{cells.name or 'The array'}: {shape}, along {cells.time!r}.",),
    )
