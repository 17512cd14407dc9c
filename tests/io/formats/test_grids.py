"""NetCDF, Zarr and xarray objects."""

import json
import shutil

import fsspec
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr

from tests.io.reading import noise, read
from timearrow import InputError
from timearrow.io.arrays import cf_cells
from timearrow.io.inputs import find_inputs
from timearrow.io.staging import stored_array as staging

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")
DAYS = pd.date_range("2001-01-01", periods=90)


def grid(time=DAYS):
    values = (("time", "lat", "lon"), noise(len(time), 4, 3), {"units": "K"})
    return xr.Dataset({"tas": values}, {"time": time, "lat": [7.5, 5, 2.5, 0], "lon": [1, 2, 3]})


def cells(dataset):
    return {
        f"tas/lat={lat:g}/lon={lon}": dataset.tas.sel(lat=lat, lon=lon).values
        for lat in dataset.lat.values
        for lon in dataset.lon.values
    }


def one_series(times, **attributes):
    return xr.Dataset({"x": ("time", noise(len(times)))}, {"time": ("time", times, attributes)})


def saved(dataset, folder, form, **options):
    path = folder / ("x.zarr" if "zarr" in form else "x.nc")
    match form:
        case "zarr2" | "zarr3":
            dataset.to_zarr(path, zarr_format=int(form[-1]), **options)
        case "NETCDF4" | "NETCDF3_CLASSIC":
            dataset.to_netcdf(path, format=form, **options)
        case "dask":
            return dataset.chunk(time=7, lat=2)
        case "array":
            return dataset.tas
        case "lazy":
            return xr.open_dataset(saved(dataset, folder, "NETCDF4"))
    return path


@pytest.mark.parametrize(
    "form", ["NETCDF4", "NETCDF3_CLASSIC", "zarr2", "zarr3", "dask", "array", "lazy"]
)
def test_cells_are_series_with_their_coordinates(tmp_path, form):
    stored = grid().isel(time=slice(None, None, -1)).assign_coords(height=2.0)
    reading = read(saved(stored, tmp_path, form), window=45)
    reading.assert_values(cells(grid()))
    facts = reading.series.loc["tas/lat=2.5/lon=3"]
    assert dict(facts.labels) == {"lat": "2.5", "lon": "3", "height": "2"}
    assert (facts.unit, facts.time_order) == ("K", "newest_first")
    assert facts.rate == pytest.approx(1 / 86_400)
    assert set(reading.places.time) == {DAYS[0], DAYS[45]}


@pytest.mark.parametrize("chunks", [(1, 4, 3), (90, 1, 1), (20, 2, 2)])
@pytest.mark.parametrize("dims", [("time", "lat", "lon"), ("lat", "time", "lon")])
def test_no_block_outgrows_the_budget_however_it_is_chunked(tmp_path, monkeypatch, chunks, dims):
    for module in (staging, cf_cells):
        monkeypatch.setattr(module, "MOST_STAGED_VALUES", 150)
        monkeypatch.setattr(module, "BLOCK_VALUES", 50)
    sizes, values_of = [], cf_cells.values_of
    monkeypatch.setattr(cf_cells, "values_of", lambda v: sizes.append(v.size) or values_of(v))
    stored = grid().isel(time=np.random.default_rng(0).permutation(90)).transpose(*dims)
    chunk = dict(zip(("time", "lat", "lon"), chunks, strict=True))
    encoding = {"tas": {"zlib": True, "chunksizes": [chunk[name] for name in dims]}}
    reading = read(saved(stored, tmp_path, "NETCDF4", encoding=encoding))
    reading.assert_values(cells(grid()))
    np.testing.assert_array_equal(reading.windows, list(cells(grid()).values()))
    assert max(sizes) <= 150


def test_any_range_of_a_staged_grid(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "MOST_STAGED_VALUES", 200)
    values = noise(30, 47)
    staged = staging.stage(np.array_split(values, 4, axis=1), 30, str(tmp_path))
    for start, stop in np.sort(np.random.default_rng(0).choice(1411, (30, 2), replace=False)):
        np.testing.assert_array_equal(staged.read(start, stop), values.ravel()[start:stop])


@pytest.mark.parametrize("form", ["NETCDF4", "zarr2", "zarr3"])
def test_packed_values_and_fill_values(tmp_path, form):
    dataset = one_series(DAYS)
    dataset["x"] = (dataset.x.round(2) + 280).where(np.arange(90) != 40)
    packing = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -999}
    reading = read(saved(dataset, tmp_path, form, encoding={"x": packing}))
    reading.assert_values({"x": dataset.x.values})
    assert reading.spans() == [(0, 40), (41, 49)]


def test_missing_values_are_those_of_the_netcdf_library(tmp_path):
    with netCDF4.Dataset(tmp_path / "x.nc", "w") as file:
        file.createDimension("time", None)
        file.createVariable("time", "f8", "time")[:] = np.arange(60)
        file.createVariable("unwritten", "f4", "time")[:50] = noise(50)
        ranged = file.createVariable("ranged", "i2", "time")
        ranged[:] = np.arange(60) * 7 % 60
        ranged.setncatts({"valid_range": np.array([2, 57], "i2"), "scale_factor": 0.1})
        expected = {name: file[name][:].filled(np.nan) for name in ("unwritten", "ranged")}
    assert [np.isnan(values).sum() for values in expected.values()] == [10, 4]
    read(tmp_path / "x.nc").assert_values(expected)


def test_a_valid_range_from_before_a_change_of_units_is_ignored():
    dataset = one_series(DAYS)
    dataset.x.attrs["valid_range"] = [150.0, 400.0]
    read(dataset).assert_values({"x": dataset.x.values})


@pytest.mark.parametrize(
    ("calendar", "later"),
    [("360_day", "2000-03-11"), ("noleap", "2000-03-12"), ("julian", "2000-03-11")],
)
def test_a_calendar_has_no_breaks_of_its_own(calendar, later):
    days = np.delete(np.arange(1500), 1000)
    stored = one_series(days, units="days since 2000-01-01", calendar=calendar)
    for dataset in (stored, xr.decode_cf(stored)):
        reading = read(dataset, window="70d")
        assert reading.series.breaks.tolist() == [1]
        assert reading.places.time[1] == pd.Timestamp(later)


@pytest.mark.parametrize(
    ("times", "units", "first"),
    [
        (np.arange(60) + 0.5, "months since 1960-01-01", "1960-01-15"),
        (np.arange(60), "years since 1900-1-1", "1900-01-01"),
        (17_522_904 + 24 * np.arange(60.0), "hours since 1-1-1 00:00:0.0", "2000-01-01"),
        (DAYS.strftime("%Y%m%d").astype(float) + 0.5, "day as %Y%m%d.%f", "2001-01-01 12:00"),
        (np.arange(60) * 365, "days since 0850-01-01", "0850-01-06"),
    ],
)
def test_units_of_time(times, units, first):
    reading = read(one_series(times, units=units))
    assert reading.spans() == [(0, len(times))]
    assert str(reading.places.time[0]).zfill(19)[:7] == first[:7]
    assert first[0] == "0" or reading.places.time[0] == pd.Timestamp(first)


def test_years_before_present_count_back():
    dataset = one_series(np.arange(60) * 20, units="years before 1950")
    read(dataset).assert_values({"x": dataset.x.values[::-1]})


def test_bounds_flags_and_static_fields_are_not_scored():
    dataset = one_series(DAYS, bounds="edges")
    dataset["edges"] = ("time", "side"), noise(90, 2)
    dataset["state"] = "time", np.arange(90) % 3, {"flag_values": [0, 1, 2]}
    dataset["x_qc"], dataset["depth"] = ("time", np.arange(90) % 2), ("level", noise(99))
    reading = read(dataset)
    assert list(reading.values) == ["x"]
    assert "'state', 'x_qc'" in reading.notes
    assert list(read(dataset, value_column="state").values) == ["state"]


def test_stations_are_named_and_labelled(tmp_path):
    dataset = xr.Dataset({"q": (("station", "time"), noise(2, 90))}, {"time": DAYS})
    dataset["name"], dataset["lat"] = ("station", [b"Aa", b"Bb"]), ("station", [50.1, 51.2])
    reading = read(saved(dataset, tmp_path, "NETCDF3_CLASSIC"))
    reading.assert_values({"q/Aa": dataset.q[0], "q/Bb": dataset.q[1]})
    assert dict(reading.series.labels["q/Bb"]) == {"name": "Bb", "lat": "51.2"}


@pytest.mark.parametrize("layout", ["contiguous", "indexed", "padded"])
def test_stations_with_times_of_their_own(tmp_path, layout):
    values, times = noise(90), np.r_[0:50, 10:50].astype(float)
    units = {"units": "hours since 2020-01-01"}
    dataset = xr.Dataset({"q": ("obs", values), "time": ("obs", times, units)})
    if layout == "contiguous":
        dataset["count"] = "station", np.array([50, 40], "i4"), {"sample_dimension": "obs"}
    elif layout == "indexed":
        dataset["owner"] = "obs", np.repeat([0, 1], [50, 40]), {"instance_dimension": "station"}
        dataset = dataset.sortby("time")
    else:
        padded = [np.append(x, [np.nan] * 10).reshape(2, 50) for x in (values, times)]
        dims = "station", "obs"
        dataset = xr.Dataset({"q": (dims, padded[0]), "time": (dims, padded[1], units)})
    dataset["id"] = "station", ["A", "B"], {"cf_role": "timeseries_id"}
    reading = read(saved(dataset, tmp_path, "NETCDF4"))
    reading.assert_values({"q/A": values[:50], "q/B": values[50:]})
    assert reading.places.time.dt.hour.tolist() == [0, 10]


def test_groups_use_the_times_above_them(tmp_path):
    root, inner = xr.Dataset(coords={"time": DAYS[::-1]}), xr.Dataset({"x": ("time", noise(90))})
    tree = xr.DataTree.from_dict({"/": root, "/site": inner})
    tree.to_netcdf(tmp_path / "x.nc")
    for input in (tree, tmp_path / "x.nc"):
        read(input).assert_values({"site/x": noise(90)[::-1]})


def test_a_data_array_of_channels():
    coords = {"channel": ["Fz", "Cz"], "time": np.arange(100) / 250}
    reading = read(xr.DataArray(noise(2, 100), coords))
    reading.assert_values(dict(zip(coords["channel"], noise(2, 100), strict=True)))
    assert set(reading.series.rate) == {250}
    read(xr.DataArray(noise(50))).assert_values({"0": noise(50)})


def test_a_dataset_with_no_clear_time_is_asked_about():
    dataset = xr.Dataset({"x": (("a", "b"), noise(40, 2))})
    with pytest.raises(InputError, match="--time-column"):
        read(dataset)
    read(dataset, time_column="a").assert_values({f"x/b={i}": dataset.x[:, i] for i in (0, 1)})
    with pytest.raises(InputError, match="single time step"):
        read(grid(DAYS[:1]))


def test_an_object_is_known_by_its_content(tmp_path):
    changed = grid()
    changed.tas[80, 1, 1] = 0
    lazy = saved(grid(), tmp_path, "lazy")
    first, again, other = (find_inputs(x)[0].fingerprint for x in (grid(), grid(), changed))
    assert first == again != other
    assert find_inputs(lazy)[0].fingerprint == find_inputs(lazy.copy())[0].fingerprint
    assert not lazy.tas.variable._in_memory


def test_a_zarr_store_zipped_remote_or_under_any_name(tmp_path):
    store = saved(grid(), tmp_path, "zarr3")
    fsspec.filesystem("memory").put(str(store), f"/{tmp_path.name}/x.zarr", recursive=True)
    zipped = shutil.make_archive(str(store), "zip", store)
    for input in (zipped, f"memory://{tmp_path.name}", store.rename(tmp_path / "plain")):
        read(input).assert_values(cells(grid()))


def test_a_zarr_store_of_plain_arrays(tmp_path):
    zarr.save_array(tmp_path / "x.zarr", noise(2, 60), attributes={"fs": 20})
    reading = read(tmp_path / "x.zarr")
    reading.assert_values({f"array/{i}": row for i, row in enumerate(noise(2, 60))})
    assert set(reading.series.rate) == {20}
    zarr.create_group(tmp_path / "x.nwb.zarr", attributes={"nwb_version": "2.7"})
    with pytest.raises(InputError, match="NWB"):
        read(tmp_path / "x.nwb.zarr")


@pytest.mark.parametrize("consolidated", [False, True])
def test_a_zarr_codec_never_unpickles(tmp_path, consolidated):
    store = saved(grid(), tmp_path, "zarr2", consolidated=consolidated)
    path = store / (".zmetadata" if consolidated else "time/.zarray")
    described = json.loads(path.read_text())
    array = described["metadata"]["time/.zarray"] if consolidated else described
    array |= {"dtype": "|O", "fill_value": None, "filters": [{"id": "vlen-utf8"}, {"id": "pickle"}]}
    path.write_text(json.dumps(described))
    with pytest.raises(InputError, match="never loaded"):
        read(store)


def test_a_long_name_may_say_that_time_counts_back():
    ages = np.arange(90) / 2
    told = one_series(ages, long_name="Age before present", units="years")
    read(told).assert_values({"x": noise(90)[::-1]})
    with pytest.raises(InputError, match="--time-direction"):
        read(one_series(ages, long_name="Age"))


def test_an_undeclared_missing_code_is_found():
    dataset = grid()
    dataset.tas[20:23, 1, 2] = -9999
    reading = read(dataset)
    reading.assert_values(cells(dataset.where(dataset.tas != -9999)))
    assert reading.spans("tas/lat=5/lon=3") == [(0, 20), (23, 67)]


def test_one_variable_of_a_zarr_store_is_not_read_without_its_times(tmp_path):
    with pytest.raises(InputError, match="--value-column tas"):
        read(saved(grid(), tmp_path, "zarr3") / "tas")
