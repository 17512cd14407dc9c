"""Which steps in time are pauses, as against weekends, month lengths, clock changes and jitter."""

from functools import partial

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.spans import Spans, no_ints, offsets_of, run_starts
from timearrow.core.spread import spread
from timearrow.io.staging.stored_array import BLOCK_VALUES, AnyStoredArray
from timearrow.io.tables.dates import DAY, HOUR, SECOND

JITTER_SECONDS = 1  # the most by which the stamps of a fast logger are taken to be out
_LEAST_PAUSE = 1.501  # usual steps: one skipped sample is a pause, a 31-day month is not
_JITTER_SPREADS = 6
_SATURDAY_NOON, _WEEK_HOURS = 156, 168
_LONGEST_HOLIDAY = 11.5 * DAY  # Golden Week closed the Tokyo exchange for ten days in 2019


def find_pauses(
    stored: AnyStoredArray, points: Integers, unit: float, dated: bool
) -> tuple[Integers, Floats, bool]:
    """The rows after a pause, each series' mean step in `unit` seconds, and if any is uneven."""
    offsets, (elapsed, counts) = offsets_of(points), np.zeros((2, len(points)))
    stop, series = int(offsets[-1]), Spans.between(offsets)
    blocks = [Spans.one(a, min(b + 1, stop)).within(series) for a, b in _blocks(offsets).pairs()]
    found = [*spread(partial(_in_block, stored, unit, dated), [block[0] for block in blocks])]
    for (_, _, owners), (_, _, own_elapsed, own_counts) in zip(blocks, found, strict=True):
        elapsed[owners] += own_elapsed
        counts[owners] += own_counts
    steps = np.divide(elapsed, counts, out=np.full(len(points), np.nan), where=elapsed > 0)
    return np.concatenate([each[0] for each in found]), steps, any(each[1] for each in found)


def _in_block(
    stored: AnyStoredArray, unit: float, dated: bool, parts: Spans
) -> tuple[Integers, bool, Floats, Integers]:
    """Its pauses, whether it is uneven, and the total and number of each series' other steps."""
    start, first = int(parts.start[0]), (stored.channels - 1) * stored.length
    time = stored.read(first + start, first + int(parts.stop[-1]))
    step, inside, firsts = np.zeros(len(time)), np.ones(len(time), bool), parts.start - start
    step[:-1], inside[parts.stop - 1 - start] = time[1:] - time[:-1], False
    moving, paused, uneven = (inside & (step > 0)).nonzero()[0], no_ints(), False
    if len(moving) and (moved := step[moving]).max() > _LEAST_PAUSE * moved.min():
        least = np.minimum.reduceat(np.where(inside, step, np.inf), firsts)
        series = parts.owners()[moving]
        is_pause, irregular = _classify(time[moving], moved, series, least[series], unit, dated)
        paused, uneven = moving[is_pause], bool(irregular.any())
        inside[paused] = False
    counts = np.add.reduceat(inside, firsts, dtype=np.int64)
    return start + 1 + paused, uneven, np.add.reduceat(step * inside, firsts), counts


def _blocks(offsets: Integers) -> Spans:
    """Blocks of whole series. A long series is split, but never into a part too short to judge."""
    marks = np.arange(BLOCK_VALUES, offsets[-1], BLOCK_VALUES)
    ahead, behind = (offsets[offsets.searchsorted(marks) - back] for back in (0, 1))
    nearest = np.where(ahead - marks < marks - behind, ahead, behind)
    edges = np.where(abs(nearest - marks) < BLOCK_VALUES // 4, nearest, marks)
    return Spans.between(np.union1d(edges, offsets[[0, -1]]))


def _classify(
    began: Floats, step: Floats, series: Integers, least: Floats, unit: float, dated: bool
) -> tuple[Flags, Flags]:
    """Which steps are pauses, and which irregular, given the `least` step of each one's series."""
    groups = Spans.between(np.append(run_starts(series), len(series)))
    usual = _quantile(step, groups, 0.5)
    scatter = _quantile(abs(step - usual), groups, 0.9)
    if dated and (scatter > usual / 2).any():
        # In a day of a few exact steps, as in hourly prices, the night is no jitter.
        exact = (usual < DAY / 2) & (_quantile(abs(step - usual), groups, 0.7) == 0)
        scatter[exact] = np.minimum(scatter, usual / 2)[exact]
    # A fast logger whose stamps can come early, however seldom, can be as late.
    early = (usual - least) * (least < np.where(usual * unit < JITTER_SECONDS / 4, usual / 2, 0))
    limit = np.maximum(_LEAST_PAUSE * usual, usual + _JITTER_SPREADS * np.maximum(scatter, early))
    irregular = scatter > usual / 2
    # Working days make one step in five long, in whatever form their dates are given.
    working = irregular & (abs(usual - DAY) < 2 * HOUR) & (scatter < 4 * DAY) & dated
    limit[working] = _LONGEST_HOLIDAY
    if dated:  # stamps in whole milliseconds may be a whole step out
        limit = np.maximum(limit, usual + 1.5e-3 * SECOND * (abs(usual - 1e-3 * SECOND) < 1))
    paused = step > limit
    # A late stamp is made up for by the step beside it; lost time is not.
    short = np.maximum(usual - step, 0)
    paused &= step - np.append(short[1:], 0) - np.append(0, short[:-1]) > _LEAST_PAUSE * usual
    if (brief := paused & (step * unit < JITTER_SECONDS)).any():
        # Samples that are stamped as their packet arrives leave most of the time between packets.
        between, within = (np.add.reduceat(step * part, groups.start) for part in (brief, ~paused))
        paused &= ~(brief & (between > 15 * within).repeat(groups.lengths))
    if dated and paused.any():
        paused &= ~_is_by_calendar(began, step, usual, groups)
    return paused, irregular & ~working


def _quantile(values: Floats, groups: Spans, share: float) -> Floats:
    """For each value, that quantile of its group."""
    ordered = np.sort(values) if len(groups) == 1 else np.sort(groups.owners() + 1j * values).imag
    index = groups.start + ((groups.lengths - 1) * share).astype(np.int64)
    return np.repeat(ordered[index], groups.lengths)


def _is_by_calendar(began: Floats, step: Floats, usual: Floats, groups: Spans) -> Flags:
    """Steps over a weekend's rest, the hour that clocks skip, or a leap day that models lack."""
    hour, day = _hours_since_sunday(began), _month_and_day(began)
    # A series that rests at weekends runs round the clock, but never on Saturday afternoon.
    works = np.logical_or.reduceat(hour >= _SATURDAY_NOON, groups.start).repeat(groups.lengths)
    rests = ~works & (usual <= DAY / 2) & (hour + step / HOUR >= _WEEK_HOURS)
    is_spring_night = np.isin(day // 100, (3, 4, 9, 10)) & (hour < 3)
    is_leap_day = (day == 228) & (_month_and_day(began + step) == 301)
    lost = np.where(is_leap_day, DAY, np.where(is_spring_night, HOUR, np.inf))
    return (rests & (step <= 2 * DAY + usual + 2 * HOUR)) | (abs(step - usual - lost) < usual / 2)


def fit_repeated_hours(series: Floats, time: Floats) -> bool:
    """Where rows run evenly through an hour twice, spread both passes over it, in place.

    Sorting would otherwise interleave the two. Returns whether there were any.
    """
    if (time[1:] > time[:-1]).all():
        return False
    rows, found = np.flatnonzero(_hours_since_sunday(time) < 5), False
    day = _month_and_day(time[rows])
    # The last Sunday of October, the first of November, and in the south the first of April.
    rows = rows[((day >= 1025) & (day <= 1107)) | ((day >= 401) & (day <= 407))]
    keys, counts = np.unique(series[rows] + 1j * time[rows], return_counts=True)
    owners, days = series[rows], time[rows] // DAY
    for owner, date in {(key.real, key.imag // DAY) for key in keys[counts > 1].tolist()}:
        night = rows[(owners == owner) & (days == date)]
        night = night if time[night[0]] < time[night[-1]] else night[::-1]
        steps = np.diff(time[night])
        if np.count_nonzero(steps != steps.max()) == 1 and np.ptp(steps) == HOUR:
            start, found = time[night[steps.argmin() + 1]], True
            twice = night[(time[night] >= start) & (time[night] < start + HOUR)]
            time[twice] = start + np.arange(len(twice)) * HOUR / len(twice)
    return found


def _hours_since_sunday(time: Floats) -> Floats:
    hours = (time - 3 * DAY) / HOUR  # 4 January 1970 was a Sunday
    return hours - np.floor(hours / _WEEK_HOURS) * _WEEK_HOURS


def _month_and_day(time: Floats) -> Integers:
    """1025 for 25 October."""
    days = (time // DAY).astype(np.int64).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    return (months.astype(int) % 12 + 1) * 100 + (days - months).astype(int) + 1
