"""How many windows each segment gives. They are counted here, never listed."""

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Integers
from timearrow.core.errors import InputError
from timearrow.core.extents import samples_in
from timearrow.core.limits import MAX_GROUP_CHANNELS, MAX_WINDOW_POINTS, MIN_WINDOW_POINTS
from timearrow.core.spans import Spans, offsets_of, run_starts
from timearrow.io.source import rates_of
from timearrow.io.staging.paged_table import Records
from timearrow.preprocess.prepare import Prepared
from timearrow.preprocess.settings import InputSettings
from timearrow.preprocess.transform import extra_points
from timearrow.windows.segments import NO_EVENT, Segments

# A row for each segment that has windows. A series that has none gets a placeholder: one window
# of NaN, whose row in the table says why the series was not scored.
PLAN = np.dtype(
    [
        ("first", np.int64),  # the number of its first window
        ("count", np.int64),
        ("skipped", np.int64),  # its segment's windows in earlier rows, if it was sliced
        ("segment_windows", np.int64),
        ("condition_windows", np.int64),  # of the whole series in this condition
        ("length", np.int64),
        ("step", np.int64),
        ("joined_start", np.int64),  # where it begins, with all pieces laid end to end
        ("series", np.int64),
        ("base", np.int64),  # where the series begins on the source's axis
        ("rate", np.float64),
        ("condition", np.int64),
        ("trial", np.int64),
        ("axes", np.float64, (3, 3)),  # filled in by `placement.TimeAxes`
        ("placeholder", np.bool_),
    ],
    align=True,
)
# However short a window is, its row costs about as much as this many points.
_FLOOR_POINTS = 100
# The samples of all channels in one slice of time, unless that leaves each too few windows.
_SLICE_POINTS, _LEAST_SLICE_WINDOWS = 2**21, 32


def plan_windows(
    prepared: Prepared, members: Integers, segments: Segments, settings: InputSettings
) -> Records:
    """The rows of `PLAN` for some of the chosen series, one series after another."""
    series = prepared.series
    joined = offsets_of(segments.pieces.lengths)
    edges = np.concatenate([joined[segments.first_piece], joined[-1:]])
    room = edges[1:] - edges[:-1] - extra_points(settings.transform)
    if settings.window is None:
        wanted = np.full(len(series), MIN_WINDOW_POINTS)
        length, (step, count) = room, np.ones((2, len(room)), np.int64)
    else:
        wanted = _points_in(settings.window, series, "window")
        length = wanted[segments.series]
        step = _points_in(settings.step, series, "step") if settings.step else wanted
        step = np.maximum(step[segments.series], 1)
        # A duration can be shorter than one of a slow series' samples.
        count = np.maximum((room - length) // step + 1, 0) * (length > 0)
    _refuse_long_windows(length, segments.series, series, settings)

    used = count.nonzero()[0]
    plan = np.zeros(len(used), PLAN)
    plan["series"], plan["joined_start"] = segments.series[used], edges[used]
    plan["count"], plan["length"], plan["step"] = count[used], length[used], step[used]
    plan["condition"], plan["trial"] = segments.conditions[used], segments.trials[used]
    windowless = members[np.bincount(plan["series"], minlength=len(series))[members] == 0]
    if len(windowless):
        points, missing = (
            series["points"].to_numpy()[windowless],
            prepared.unbroken.missing_points[windowless],
        )
        placeholders = np.zeros(len(windowless), PLAN)
        placeholders[["count", "step", "condition", "trial", "placeholder"]] = (
            1,
            1,
            NO_EVENT,
            NO_EVENT,
            True,
        )
        placeholders["series"] = windowless
        placeholders["length"] = _placeholder_lengths(points, missing, wanted[windowless], settings)
        plan = np.concatenate([plan, placeholders])
    plan = plan.take(plan["series"].argsort(kind="stable"))
    plan["segment_windows"], conditions = plan["count"], series_conditions(plan)
    plan["condition_windows"] = np.bincount(conditions, plan["count"])[conditions]
    plan["base"], plan["rate"] = prepared.bases[plan["series"]], rates_of(series)[plan["series"]]
    return plan


def window_costs(plan: Records) -> Integers:
    """The work in each window of each row, counted in points."""
    return np.maximum(plan["length"], _FLOOR_POINTS)


def series_conditions(plan: Records) -> Integers:
    """For each row, a number from 0 for its pair of series and condition."""
    pairs = plan["series"] * (plan["condition"].max() + 2) + plan["condition"]
    return np.unique(pairs).searchsorted(pairs)


def in_slices_of_time(plan: Records, starts: Integers, group_sizes: Integers) -> Records:
    """Order the rows so that a range of windows is a range of time in a group of channels.

    `starts` says where each row begins in its series, and `group_sizes` how many channels share
    its group. A long group is cut into slices of time, each of which holds every channel in turn.
    """
    step, count = plan["step"], plan["count"]
    span = np.maximum(_SLICE_POINTS // group_sizes, _LEAST_SLICE_WINDOWS * step)
    span = np.where((group_sizes > 1) & (group_sizes <= MAX_GROUP_CHANNELS), span, 2**62)
    slices = Spans(starts // span, (starts + (count - 1) * step) // span + 1)
    row, slice_of = slices.owners(), slices.positions()
    if not slice_of.any():
        return plan
    edges = (np.array([slice_of, slice_of + 1]) * span[row] - starts[row]) / step[row]
    first, stop = np.clip(np.ceil(edges), 0, count[row]).astype(np.int64)
    plan = plan.take(row)
    plan["skipped"], plan["count"] = first, stop - first
    # Every series begins in the first slice, so that series are first met in their order.
    slice_of[run_starts(plan["series"])] = 0
    return plan.take(np.argsort(slice_of, kind="stable"))


def _placeholder_lengths(
    points: Integers, missing: Integers, wanted: Integers, settings: InputSettings
) -> Integers:
    """Lengths for which screening gives each placeholder its status: `missing` or `too_short`."""
    whole = np.minimum(points, MAX_WINDOW_POINTS) if settings.window is None else wanted
    short = np.where(points < np.minimum(wanted, MIN_WINDOW_POINTS), points, 0)
    return np.where((missing > 0) & (points >= wanted), whole, short)


def _points_in(extent: int | str, series: pa.RecordBatch, what: str) -> Integers:
    # A series of one point has no rate, and no window either way.
    points, rates = np.full(len(series), MIN_WINDOW_POINTS), rates_of(series)
    counted = ~np.isnan(rates) | (series["points"].to_numpy() > 1) | isinstance(extent, int)
    points[counted] = samples_in(extent, rates[counted], what)
    return points


def _refuse_long_windows(
    length: Integers, owners: Integers, series: pa.RecordBatch, settings: InputSettings
) -> None:
    if len(length) and length.max() > MAX_WINDOW_POINTS:
        name = series["series"][owners[length.argmax()]].as_py()
        advice = "set --window" if settings.window is None else "set a shorter --window"
        raise InputError(
            f"a window of {name!r} would have {length.max():,} points, and the limit is "
            f"{MAX_WINDOW_POINTS:,}; {advice}"
        )
