"""Which steps in time are pauses, as against weekends, month lengths and jitter."""

from dataclasses import dataclass

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.io.source import Samples
from timearrow.io.spans import Spans, no_ints, offsets_of, run_starts
from timearrow.io.staging.grid import BLOCK_CELLS
from timearrow.io.tables.clock_changes import is_skipped
from timearrow.io.tables.dates import DAY, HOUR, SECOND

JITTER_SECONDS = 1  # the most by which the stamps of a fast logger are taken to be out
_LEAST_PAUSE = 1.501  # usual steps: one skipped sample is a pause, a 31-day month is not
_JITTER_SPREADS = 6
_LONGEST_HOLIDAY = 11.5 * DAY  # Golden Week closed the Tokyo exchange for ten days in 2019


@dataclass(frozen=True)
class Spacing:
    pauses: Integers
    """The rows that follow a pause."""
    steps: Floats
    """Each series' mean step between pauses."""
    uneven: int
    """How many series have steps that vary by more than half, working days aside."""


def find_pauses(times: Samples, first: int, points: Integers, unit: float, dated: bool) -> Spacing:
    """Examine the times, in `unit` seconds, of series that lie end to end from position `first`."""
    offsets = offsets_of(points)
    pauses, uneven = [no_ints()], np.zeros(len(points), bool)
    elapsed, counts = np.zeros(len(points)), np.zeros(len(points))
    for start, stop in _blocks(offsets).pairs():
        stop = min(stop + 1, int(offsets[-1]))
        time = times.read(first + start, first + stop)
        parts, _, owners = Spans.one(start, stop).within(Spans.between(offsets))
        series = np.repeat(owners, parts.lengths)
        step, inside = np.diff(time), series[1:] == series[:-1]
        moving = np.flatnonzero(inside & (step > 0))
        firsts = np.minimum(parts.start - start, len(step))
        if len(moving) and (moved := step[moving]).max() > _LEAST_PAUSE * moved.min():
            least = np.minimum.reduceat(np.append(np.where(inside, step, np.inf), np.inf), firsts)
            least = least.repeat(parts.lengths)[moving]
            paused, irregular = _judge(time[moving], moved, series[moving], least, unit, dated)
            pauses.append(start + 1 + moving[paused])
            inside[moving[paused]] = False
            uneven[series[moving[irregular]]] = True
        elapsed[owners] += np.add.reduceat(np.append(step * inside, 0), firsts)
        counts[owners] += np.add.reduceat(np.append(inside, False), firsts, dtype=np.int64)
    steps = np.divide(elapsed, counts, out=np.full(len(points), np.nan), where=elapsed > 0)
    return Spacing(np.concatenate(pauses), steps, int(uneven.sum()))


def _blocks(offsets: Integers) -> Spans:
    """Blocks of whole series. A long series is split, but never into a part too short to judge."""
    marks = np.arange(0, offsets[-1], BLOCK_CELLS)
    after = np.searchsorted(offsets, marks)
    ahead, behind = offsets[after], offsets[np.maximum(after - 1, 0)]
    nearest = np.where(ahead - marks < marks - behind, ahead, behind)
    edges = np.where(abs(nearest - marks) < BLOCK_CELLS // 4, nearest, marks)
    return Spans.between(np.unique(np.append(edges, offsets[-1])))


def _judge(
    began: Floats, step: Floats, series: Integers, least: Floats, unit: float, dated: bool
) -> tuple[Flags, Flags]:
    """Which steps are pauses, and which belong to a series with no regular step.

    `least` is the shortest step of each one's series, which may be negative.
    """
    groups = Spans.between(np.append(run_starts(series), len(series)))
    usual = _quantile(step, groups, 0.5)
    spread = _quantile(abs(step - usual), groups, 0.9)
    if dated and (spread > usual / 2).any():
        # In a day of a few exact steps, as in hourly prices, the night is no jitter.
        exact = (usual < DAY / 2) & (_quantile(abs(step - usual), groups, 0.7) == 0)
        spread[exact] = np.minimum(spread, usual / 2)[exact]
    # A fast logger whose stamps can come early, however seldom, can be as late.
    early = np.where((usual * unit < JITTER_SECONDS / 4) & (least < usual / 2), usual - least, 0)
    limit = np.maximum(_LEAST_PAUSE * usual, usual + _JITTER_SPREADS * np.maximum(spread, early))
    irregular = spread > usual / 2
    # Working days make one step in five long, in whatever form their dates are given.
    working = irregular & (abs(usual - DAY) < 2 * HOUR) & (spread < 4 * DAY) & dated
    limit[working] = _LONGEST_HOLIDAY
    if dated:  # stamps in whole milliseconds may be a whole step out
        limit = np.maximum(limit, usual + 1.5e-3 * SECOND * (abs(usual - 1e-3 * SECOND) < 1))
    paused = step > limit
    # A late stamp is made up for by the step beside it; lost time is not.
    short = np.maximum(usual - step, 0)
    paused &= step - np.append(short[1:], 0) - np.append(0, short[:-1]) > _LEAST_PAUSE * usual
    if dated and paused.any():
        paused &= ~(_is_weekend(began, step, usual, groups) | is_skipped(began, step, usual))
    return paused, irregular & ~working


def _quantile(values: Floats, groups: Spans, share: float) -> Floats:
    """For each value, that quantile of its group."""
    ordered = np.sort(values) if len(groups) == 1 else np.sort(groups.owners() + 1j * values).imag
    index = groups.start + ((groups.lengths - 1) * share).astype(np.int64)
    return np.repeat(ordered[index], groups.lengths)


def _is_weekend(began: Floats, step: Floats, usual: Floats, groups: Spans) -> Flags:
    """Two days' rest in a series that runs round the clock, but never on Saturday afternoon."""
    day = (began / DAY + 3) % 7  # from Monday
    saturday = np.logical_or.reduceat((day >= 5.5) & (day < 6), groups.start)
    rests: Flags = ~np.repeat(saturday, groups.lengths) & (usual <= DAY / 2)
    spans_saturday = (day < 5.5) & (day + step / DAY >= 6)
    return rests & spans_saturday & (step <= 2 * DAY + usual + 2 * HOUR)
