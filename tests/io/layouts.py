"""Invented values, and a way to lay them out as text."""

import numpy as np
import pandas as pd
import pytest

from tests.io.reading import noise, read
from timearrow import InputError

X, Y = (20 + noise(120)).round(2), (5 + noise(120, seed=1)).round(2)
N = np.arange(120)
COUNTS = (X * 10).round().astype(int)
FLAGS = (N % 17 == 3).astype(int)
DAYS = pd.date_range("2023-01-02", periods=120)
HOURS = pd.date_range("2023-01-02", periods=120, freq="h")
MINUTES = pd.date_range("2023-01-02 23:00", periods=120, freq="min")
MONTHS = pd.date_range("2000-01-01", periods=120, freq="MS")
DECIMAL_YEARS = (MONTHS.year + (MONTHS.month - 0.5) / 12).round(4)


def lines(head, *columns, separator=",", step=1, foot=""):
    rows = pd.DataFrame(dict(enumerate(columns)))[::step].astype(str).to_numpy()
    return "\n".join([*head.splitlines(), *map(separator.join, rows), foot])


def marked(values, mark):
    return [mark if row in (40, 41) else value for row, value in enumerate(values)]


def gapped(values):
    return marked(values, np.nan)


def check_layout(save, text, expected, advice=()):
    """The file gives these series, or else a refusal that names the options which do."""
    path, options = save(text, "table.json" if text[0] in "[{" else "table.csv"), dict(advice)
    for option in options:
        with pytest.raises(InputError, match=f"--{option.replace('_', '-')}"):
            read(path)
    reading = read(path, mains="keep", **options)
    # A flat or empty column is listed, so that a dead channel shows, but it is never scored.
    reading.values = {n: x for n, x in reading.values.items() if pd.Series(x).nunique() > 1}
    reading.assert_values(expected)
    for name, values in reading.values.items():
        gaps = np.count_nonzero(np.diff(np.flatnonzero(~np.isnan(values))) > 1)
        assert reading.series.breaks[name] == gaps
