"""Local times with no offset skip an hour in spring, and go through one twice in autumn."""

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.io.tables.dates import DAY, HOUR

_WEEK = 7 * DAY
_A_SUNDAY = 3 * DAY  # 4 January 1970


def is_skipped(began: Floats, step: Floats, usual: Floats) -> Flags:
    """Steps over the hour that clocks skip in spring, or the leap day that models leave out."""
    day = _month_and_day(began)
    is_spring_night = np.isin(day // 100, (3, 4, 9, 10)) & (_hours_since_sunday(began) < 3)
    is_leap_day = (day == 228) & (_month_and_day(began + step) == 301)
    lost = np.where(is_leap_day, DAY, np.where(is_spring_night, HOUR, np.inf))
    return abs(step - usual - lost) < usual / 2


def fit_repeated_hours(series: Floats, time: Floats) -> bool:
    """Where rows run evenly through an hour twice, spread both passes over it, in place.

    Sorting would otherwise interleave the two. Returns whether there were any.
    """
    rows = np.flatnonzero(_hours_since_sunday(time) < 5)
    day = _month_and_day(time[rows])
    # The last Sunday of October, the first of November, and in the south the first of April.
    rows = rows[((day >= 1025) & (day <= 1107)) | ((day >= 401) & (day <= 407))]
    if not len(rows):
        return False
    keys, counts = np.unique(series[rows] + 1j * time[rows], return_counts=True)
    doubled = {(key.real, key.imag // DAY) for key in keys[counts > 1].tolist()}
    owners, days = series[rows], time[rows] // DAY
    nights = (rows[(owners == owner) & (days == night)] for owner, night in doubled)
    return sum(_fit_night(time, night) for night in nights) > 0


def _fit_night(time: Floats, rows: Integers) -> bool:
    rows = rows if time[rows[0]] < time[rows[-1]] else rows[::-1]
    steps = np.diff(time[rows])
    usual, turn = steps.max(), int(steps.argmin())
    if np.count_nonzero(steps != usual) != 1 or steps[turn] != usual - HOUR:
        return False
    start = time[rows[turn + 1]]
    twice = rows[(time[rows] >= start) & (time[rows] < start + HOUR)]
    time[twice] = start + np.arange(len(twice)) * HOUR / len(twice)
    return True


def _hours_since_sunday(time: Floats) -> Floats:
    return (time - _A_SUNDAY - np.floor((time - _A_SUNDAY) / _WEEK) * _WEEK) / HOUR


def _month_and_day(time: Floats) -> Integers:
    """1025 for 25 October."""
    days = (time // DAY).astype(np.int64).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    return np.asarray((months.astype(int) % 12 + 1) * 100 + (days - months).astype(int) + 1)
