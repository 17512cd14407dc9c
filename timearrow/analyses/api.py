"""`detect` and `score`: the analyses of single windows, in memory and in the calling thread."""

import sys
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from timearrow.analyses.result import Result
from timearrow.analyses.scoring import Scorer
from timearrow.analyses.settings import ScoreSettings
from timearrow.core.arrays import Floats, Integers, as_floats
from timearrow.core.batch import Batch
from timearrow.core.columns import columns_of
from timearrow.core.errors import InputError
from timearrow.core.settings import takes_options

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_WHOLE_NUMBERS = [column.name for column in columns_of(Result) if column.type is int]


@takes_options(ScoreSettings, without=["lags", "skew"])
def detect(x: ArrayLike, **options: Any) -> Result:
    """Score one series, oldest value first, as a single window.

    Parameters
    ----------
    x : array_like
        A vector of 30 to 1,000,000 values.
    **options
        `help()` explains each, as does docs/reference.md.

    Returns
    -------
    Result
        It has an attribute for each score in the `windows` table, and prints as a summary.

    Examples
    --------
    >>> from timearrow.simulate import simulate
    >>> detect(simulate("arma")[0]).direction
    'forward'

    References
    ----------
    Peters, Janzing, Gretton and Schölkopf (2009). Detecting the direction of causal time series.
    ICML. doi:10.1145/1553374.1553477
    """
    settings, values = ScoreSettings.parse(options), as_floats(x, "x")
    if values.ndim != 1:
        raise InputError(
            f"detect takes one series, but got shape {values.shape}. Use score for a window a row."
        )
    (scored,) = Scorer(settings).score(Batch(values, np.array([0, len(values)])))
    row = {name: column.item() for name, column in scored.columns.items()}
    known = {name: value for name, value in row.items() if value == value}
    known |= {name: int(known[name]) for name in _WHOLE_NUMBERS if name in known}
    nulls: dict[str, Any] = dict.fromkeys(field.name for field in fields(Result))
    return Result._of_window(nulls | known, _copy_of(x, values))


def _copy_of(x: Any, values: Floats) -> ArrayLike:
    """The caller may reuse its array. A Series keeps its dates, for forecasts."""
    pandas = sys.modules.get("pandas")  # If it is not imported, x is no Series.
    if pandas and isinstance(x, pandas.Series):
        return pandas.Series(values, x.index, name=x.name, copy=True)
    return values.copy()


@takes_options(ScoreSettings, without=["lags", "skew"])
def score(windows: ArrayLike, /, **options: Any) -> "pd.DataFrame":
    """Score each row of a 2-D array as a window, oldest value first.

    Parameters
    ----------
    windows : array_like or pandas.DataFrame
        A window in each row. A DataFrame keeps its index.
    **options
        `help()` explains each, as does docs/reference.md.

    Returns
    -------
    pandas.DataFrame
        A row for each window, with the fields of `Result` as columns.

    Examples
    --------
    >>> from timearrow.simulate import simulate
    >>> score(simulate("arma", count=3), max_order=(2, 2))["status"].tolist()
    ['ok', 'ok', 'ok']

    References
    ----------
    Peters, Janzing, Gretton and Schölkopf (2009). Detecting the direction of causal time series.
    ICML. doi:10.1145/1553374.1553477
    """
    # Imported here, so that `detect` does not wait for it.
    import pandas as pd

    settings, values = ScoreSettings.parse(options), as_floats(windows, "the windows")
    if values.ndim != 2:
        raise InputError(
            f"score takes a window a row, but got shape {values.shape}. Use detect for one series."
        )
    offsets = np.arange(len(values) + 1) * values.shape[1]
    frame: pd.DataFrame = score_table(values.ravel(), offsets, settings).to_pandas()
    return frame.set_axis(windows.index) if isinstance(windows, pd.DataFrame) else frame


def score_table(values: Floats, offsets: Integers, settings: ScoreSettings) -> "pa.Table":
    """A row for each window, where window i is `values[offsets[i] : offsets[i + 1]]`."""
    from timearrow.analyses.schemas import scores_table  # `detect` need not wait for Arrow.

    return scores_table(each.columns for each in Scorer(settings).score(Batch(values, offsets)))
