"""Writes simulated series in forms that `run` reads back the right way round."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from timearrow.core.arrays import Floats
from timearrow.core.errors import SettingsError
from timearrow.simulate import simulate


def as_table(series: Floats, name: str = "series") -> pd.DataFrame:
    """A series a column, beside the index `t`."""
    return pd.DataFrame(series.T).add_prefix(f"{name}_").rename_axis("t")


_WRITERS: dict[str, Callable[[Path, Floats], object]] = {
    ".npy": np.save,
    ".csv": lambda path, series: as_table(series).to_csv(path),
    ".parquet": lambda path, series: as_table(series).reset_index().to_parquet(path),
}


def write_simulation(path: Path, options: Mapping[str, Any]) -> tuple[int, ...]:
    """Returns the number of series and their length."""
    if path.suffix not in _WRITERS:
        raise SettingsError(
            f"out: the name must end in {', '.join(_WRITERS)}, but is {path.name!r}"
        )
    series = simulate(**options)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _WRITERS[path.suffix](path, series)
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}") from None
    return series.shape
