"""Seeded inputs in each format, for `jobs.benchmarks.reading`. A scale of 1 is the full size."""

import struct
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
from scipy.io import savemat, wavfile
from scipy.signal import lfilter

CHANNELS = 64


def signal(rows: int, points: int) -> np.ndarray:
    return lfilter([1], [1, -0.8], np.random.default_rng(0).laplace(size=(rows, points)))


def write_edf(path: Path, scale: float) -> None:
    """2 GB of 64 channels at 256 Hz."""
    minute = 100 * signal(CHANNELS, 60 * 256)
    repeat_as_edf(path, minute, max(round(scale * 1e9 / minute.size), 1))


def repeat_as_edf(path: Path, minute: np.ndarray, minutes: int) -> None:
    """A recording in which one minute of [channel, time] comes round again and again."""
    channels, rate = len(minute), minute.shape[1] // 60
    fixed = [("0", 8), ("X", 80), ("X", 80), ("01.01.24", 8), ("00.00.00", 8)]
    fixed += [(256 * (channels + 1), 8), ("", 44), (60 * minutes, 8), (1, 8), (channels, 4)]
    each = [("", 80), ("uV", 8), (-500, 8), (500, 8), (-32768, 8), (32767, 8), ("", 80), (rate, 8)]
    fields = fixed + [(f"E{i}", 16) for i in range(channels)]
    fields += [field for field in [*each, ("", 32)] for _ in range(channels)]
    records = minute.astype("<i2").reshape(channels, 60, rate).swapaxes(0, 1).tobytes()
    with path.open("wb") as stream:
        stream.write("".join(str(text).ljust(size) for text, size in fields).encode())
        for _ in range(minutes):
            stream.write(records)


def write_npy(path: Path, scale: float) -> None:
    """A series in each column, which is the costlier way round."""
    np.save(path, np.ascontiguousarray(signal(CHANNELS, int(scale * 1e6)).T))


def write_parquet(path: Path, scale: float) -> None:
    """100 million shuffled rows of 10,000 series. Each value says where it belongs."""
    order = np.random.default_rng(0).permutation(int(scale * 1e8))
    names = pa.array([f"series {i}" for i in range(round(10_000 * scale))])
    schema = pa.schema({"unique_id": pa.string(), "ds": pa.timestamp("s"), "y": pa.float64()})
    with pq.ParquetWriter(path, schema) as writer:
        for rows in np.array_split(order, 100):
            step, series = np.divmod(rows, len(names))
            columns = [names.take(series), 1_700_000_000 + 60 * step, step + series / 10_000]
            writer.write_table(pa.table(columns, schema=schema))


def timed_table(rows: float) -> pa.Table:
    count = max(int(rows), 500)
    columns = {"time": (1_700_000_000 + np.arange(count)).astype("datetime64[s]")}
    return pa.table(columns | {f"E{i}": x.round(6) for i, x in enumerate(signal(16, count))})


def write_csv(path: Path, scale: float) -> None:
    """Two million timed rows of 16 series."""
    pyarrow.csv.write_csv(timed_table(scale * 2e6), path)


def write_feather(path: Path, scale: float) -> None:
    """Two million timed rows of 16 series."""
    pyarrow.feather.write_feather(timed_table(scale * 2e6), path)


def write_jsonl(path: Path, scale: float) -> None:
    """200,000 timed rows of 16 series."""
    frame = timed_table(scale * 2e5).to_pandas()
    frame.to_json(path, orient="records", lines=True, date_format="iso")


def write_xlsx(path: Path, scale: float) -> None:
    """20,000 timed rows of 16 series."""
    timed_table(scale * 2e4).to_pandas().to_excel(path, index=False)


def write_npz(path: Path, scale: float) -> None:
    """64 series in rows."""
    np.savez(path, eeg=signal(CHANNELS, max(int(scale * 5e5), 500)), fs=500)


def write_grid(path: Path, scale: float) -> None:
    """50,000 cells by 2,000 days, a map to a chunk, which is the costlier way round."""
    import xarray as xr

    rows = max(round(200 * scale), 1)
    band = signal(250, 2_000).T.astype("f4")[:, None]
    values = band + np.arange(rows, dtype="f4")[:, None]
    time = ("time", np.arange(2_000), {"units": "days since 2000-01-01", "calendar": "noleap"})
    coordinates = {"time": time, "lat": np.arange(rows) / 4, "lon": np.arange(250) / 4}
    grid = xr.Dataset({"tas": (("time", "lat", "lon"), values)}, coordinates)
    if path.suffix == ".zarr":
        grid.to_zarr(path, encoding={"tas": {"chunks": (1, rows, 250)}}, consolidated=False)
    else:
        grid.to_netcdf(path, encoding={"tas": {"chunksizes": (1, rows, 250)}})


def counts(channels: int, points: float) -> np.ndarray:
    """[time, channel], as an amplifier stores them."""
    block = (100 * signal(channels, 10_000)).T.astype("<i2")
    return np.resize(block, (int(points), channels))


def write_wfdb(path: Path, scale: float) -> None:
    """A day of two leads at 250 Hz."""
    frames = counts(2, scale * 86_400 * 250)
    frames.tofile(path.with_suffix(".dat"))
    leads = [f"{path.stem}.dat 16 200/mV 16 0 0 0 0 {lead}\n" for lead in ("II", "V5")]
    path.write_text(f"{path.stem} 2 250 {len(frames)}\n" + "".join(leads))


def write_wav(path: Path, scale: float) -> None:
    """Ten minutes in stereo."""
    wavfile.write(path, 44_100, counts(2, scale * 600 * 44_100))


def write_xdf(path: Path, scale: float) -> None:
    """Half an hour of 64 channels at 500 Hz, with a stamp on every sample."""
    samples = np.zeros(int(scale * 9e5), [("size", "u1"), ("time", "<f8"), ("x", "<f4", CHANNELS)])
    samples["size"], samples["time"] = 8, np.arange(len(samples)) / 500
    samples["x"] = counts(CHANNELS, len(samples))
    header = (
        f"<info><name>amp</name><type>EEG</type><channel_count>{CHANNELS}</channel_count>"
        "<nominal_srate>500</nominal_srate><channel_format>float32</channel_format></info>"
    )
    with path.open("wb") as stream:
        stream.write(b"XDF:" + struct.pack("<BIHI", 4, len(header) + 6, 2, 1) + header.encode())
        for first in range(0, len(samples), 250):
            part = samples[first : first + 250]
            stream.write(struct.pack("<BIHIBI", 4, part.nbytes + 11, 3, 1, 4, len(part)))
            stream.write(part.tobytes())


def write_nwb(path: Path, scale: float) -> None:
    """64 channels of a million samples."""
    import pynwb

    nwb = pynwb.NWBFile("benchmark", "benchmark", datetime(2024, 1, 1, tzinfo=UTC))
    data = counts(CHANNELS, scale * 1e6)
    nwb.add_acquisition(pynwb.TimeSeries(name="lfp", data=data, unit="V", rate=1000.0))
    with pynwb.NWBHDF5IO(path, "w") as writer:
        writer.write(nwb)


def write_mat(path: Path, scale: float) -> None:
    """500 FieldTrip trials of 64 channels."""
    trials, times = np.empty((2, max(round(500 * scale), 1)), object)
    trials.fill(signal(CHANNELS, 1_000))
    times.fill(np.arange(1_000) / 500)
    labels = np.array([f"E{i}" for i in range(CHANNELS)], object)
    savemat(path, {"data": {"trial": trials, "time": times, "label": labels, "fsample": 500.0}})


def write_ts(path: Path, scale: float) -> None:
    """20,000 cases of 500 points."""
    lines = [",".join(map(str, row.round(4))) + ":1\n" for row in signal(20, 500)]
    path.write_text("@classLabel true 1\n@data\n" + "".join(lines) * max(round(1_000 * scale), 1))


def write_tsf(path: Path, scale: float) -> None:
    """20,000 series of 500 points."""
    lines = [",".join(map(str, row.round(4))) for row in signal(20, 500)]
    body = (f"T{i}:{lines[i % 20]}\n" for i in range(max(round(20_000 * scale), 1)))
    path.write_text("@attribute series_name string\n@frequency daily\n@data\n" + "".join(body))


def write_fif(path: Path, scale: float) -> None:
    """Ten minutes of 64 channels at 1,000 Hz. MNE's other formats take the same route."""
    import mne

    values = counts(CHANNELS, max(scale * 6e5, 500)).T * 1e-7
    raw = mne.io.RawArray(values, mne.create_info(CHANNELS, 1000, "eeg"), verbose="error")
    raw.save(path, verbose="error")


WRITERS = {
    "edf": write_edf,
    "fif": write_fif,
    "npy": write_npy,
    "parquet": write_parquet,
    "csv": write_csv,
    "feather": write_feather,
    "jsonl": write_jsonl,
    "xlsx": write_xlsx,
    "npz": write_npz,
    "nc": write_grid,
    "zarr": write_grid,
    "hea": write_wfdb,
    "xdf": write_xdf,
    "nwb": write_nwb,
    "wav": write_wav,
    "mat": write_mat,
    "ts": write_ts,
    "tsf": write_tsf,
}
