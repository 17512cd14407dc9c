"""`detect` and `score`: the statistics on arrays in memory, in the calling thread."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from timearrow.columns.scores import Result
from timearrow.errors import InputError
from timearrow.settings.scoring import ScoreSettings
from timearrow.stats.arrays import as_floats
from timearrow.stats.batch import Batch
from timearrow.stats.scoring import score_windows

if TYPE_CHECKING:
    import pandas as pd


def detect(x: ArrayLike, **options: Any) -> Result:
    """Score one series, oldest value first, as a single window.

    The options are the scoring options of `run`, such as `max_order=(5, 5)` and `alpha=0.003`.

    >>> detect([1.0, 2.0, 3.0]).status
    'too_short'
    """
    settings, values = ScoreSettings.parse(options), as_floats(x, "x")
    if values.ndim != 1:
        raise InputError(
            f"detect takes one series, but got shape {values.shape}. Use score for a window a row."
        )
    (columns,) = score_windows(Batch(values, np.array([0, len(values)])), settings)
    row = {name: column.item() for name, column in columns.items()}
    known = {name: value for name, value in row.items() if value == value}
    known |= {name: int(known[name]) for name in ("ar_order", "ma_order") if name in known}
    nulls: dict[str, Any] = dict.fromkeys(field.name for field in fields(Result))
    return Result(**nulls | known)


def score(windows: ArrayLike, /, **options: Any) -> "pd.DataFrame":
    """Score each row of a 2-D array as a window, oldest value first. The options are `detect`'s.

    Returns a row per window with the fields of `Result` as columns. A DataFrame keeps its index.
    """
    # Imported here, so that `detect` does not wait for them.
    import pandas as pd

    from timearrow.stats.table import score_table

    settings, values = ScoreSettings.parse(options), as_floats(windows, "the windows")
    if values.ndim != 2:
        raise InputError(
            f"score takes a window a row, but got shape {values.shape}. Use detect for one series."
        )
    offsets = np.arange(len(values) + 1) * values.shape[1]
    frame: pd.DataFrame = score_table(values.ravel(), offsets, settings).to_pandas()
    return frame.set_axis(windows.index) if isinstance(windows, pd.DataFrame) else frame
