"""The demo's inputs: recordings whose direction is known, and the real series of statsmodels."""

from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels import datasets

from timearrow.core.arrays import Floats
from timearrow.core.errors import SettingsError
from timearrow.simulate import simulate

WINDOW = 200
_CHANNELS = ("F3", "F4", "C3", "Cz", "C4", "P3", "P4", "Oz")
_RATE, _POINTS = 100, 6000


def write_demo_inputs(folder: Path) -> list[Path]:
    """Write a CSV file for each input, named after what it is."""
    size = {"count": len(_CHANNELS), "length": _POINTS}
    tables = {
        "simulated_forward": _recording(simulate("arma", r=2, seed=1, **size)),
        "simulated_backward": _recording(simulate("arma", r=0.5, seed=2, **size)[:, ::-1]),
        "simulated_reversible": _recording(simulate("gaussian-arma", seed=3, **size)),
        "simulated_chaotic": _recording(simulate("henon", observation_noise=0.2, **size)),
        "simulated_coupled": _recording(simulate("ring", seed=4, **size)),
        "real_sunspots": datasets.sunspots.load().data.astype({"YEAR": int}).set_index("YEAR"),
        "real_co2": datasets.co2.load().data.rename_axis("date"),
        "real_us_economy": _us_economy(),
    }
    paths = [folder / f"{name}.csv" for name in tables]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, table in zip(paths, tables.values(), strict=True):
            table.to_csv(path, float_format="%.7g")
    except OSError as error:
        raise SettingsError(f"cannot write to {folder}: {error.strerror}") from None
    return paths


def _recording(channels: Floats) -> pd.DataFrame:
    seconds = pd.Index(np.arange(_POINTS) / _RATE, name="time_s")
    return pd.DataFrame(channels.T, seconds, list(_CHANNELS))


def _us_economy() -> pd.DataFrame:
    table = datasets.macrodata.load().data[["unemp", "infl", "tbilrate", "realint"]]
    return table.set_axis(pd.date_range("1959", periods=len(table), freq="QS", name="date"))
