"""How many windows each stretch gives. They are counted here, never listed."""

import numpy as np
import pyarrow as pa

from timearrow.cut.shelf import Records
from timearrow.cut.stretches import NO_EVENT, Stretches
from timearrow.errors import InputError
from timearrow.limits import MAX_WINDOW_POINTS, MIN_WINDOW_POINTS
from timearrow.read.source import rates_of
from timearrow.read.spans import Ints, offsets_of
from timearrow.settings.reading import ReadSettings, seconds_in

# A row for each stretch that has windows, and a blank row for each series that has none.
PLAN = np.dtype(
    [
        ("first", np.int64),  # the number of its first window
        ("count", np.int64),
        ("length", np.int64),
        ("step", np.int64),
        ("kept", np.int64),  # where it begins when all pieces are laid end to end
        ("series", np.int64),
        ("base", np.int64),  # where the series begins on the source's axis
        ("rate", np.float64),
        ("condition", np.int64),
        ("trial", np.int64),
        ("grids", np.float64, (2, 3)),  # filled in by `grids.lay_grids`
        ("blank", np.bool_),
    ],
    align=True,
)


def extra_points(transform: str) -> int:
    """A window of differences needs one more sample than it has points."""
    return int(transform.endswith("diff"))


def plan_windows(
    series: pa.RecordBatch, bases: Ints, stretches: Stretches, settings: ReadSettings
) -> Records:
    """The rows of `PLAN`, one series after another."""
    kept = offsets_of(stretches.pieces.lengths)
    edges = np.append(kept[stretches.first_piece], kept[-1])
    room = np.diff(edges) - extra_points(settings.transform)
    if settings.window is None:
        wanted = np.full(len(series), MIN_WINDOW_POINTS)
        length, step, count = room, np.ones_like(room), np.ones_like(room)
    else:
        wanted = _points_in(settings.window, series)
        length = wanted[stretches.series]
        step = _points_in(settings.step or settings.window, series)[stretches.series]
        step = np.maximum(step, 1)
        # A duration can be shorter than one of a slow series' samples.
        count = np.maximum((room - length) // step + 1, 0) * (length > 0)
    _refuse_long_windows(length, stretches.series, series, settings)

    plan = np.zeros(len(count), PLAN)
    plan["series"], plan["kept"] = stretches.series, edges[:-1]
    plan["count"], plan["length"], plan["step"] = count, length, step
    plan["condition"], plan["trial"] = stretches.conditions, stretches.trials
    plan = plan.compress(count > 0)
    bare = np.flatnonzero(np.bincount(plan["series"], minlength=len(series)) == 0)
    if len(bare):
        points, missing = series["points"].to_numpy()[bare], stretches.missing_points[bare]
        blank = np.zeros(len(bare), PLAN)
        blank[["count", "step", "condition", "trial", "blank"]] = 1, 1, NO_EVENT, NO_EVENT, True
        blank["series"] = bare
        blank["length"] = _blank_lengths(points, missing, wanted[bare], settings)
        plan = np.concatenate([plan, blank])
    plan = plan.take(np.argsort(plan["series"], kind="stable"))
    plan["first"] = offsets_of(plan["count"])[:-1]
    plan["base"], plan["rate"] = bases[plan["series"]], rates_of(series)[plan["series"]]
    return plan


def _blank_lengths(points: Ints, missing: Ints, wanted: Ints, settings: ReadSettings) -> Ints:
    """The scorer calls a blank window `missing` if it is long enough, and otherwise `too_short`."""
    whole = np.minimum(points, MAX_WINDOW_POINTS) if settings.window is None else wanted
    short = np.where(points < np.minimum(wanted, MIN_WINDOW_POINTS), points, 0)
    return np.where((missing > 0) & (points >= wanted), whole, short)


def _points_in(extent: int | str, series: pa.RecordBatch) -> Ints:
    if isinstance(extent, int):
        return np.full(len(series), extent)
    rates = rates_of(series)
    unknown = np.isnan(rates)
    # A series of one point has no rate, and no window either way.
    if (unknown & (series["points"].to_numpy() > 1)).any():
        raise InputError(
            f"a duration ({extent}) needs a sampling rate, which this input does not give; "
            "set --rate, or count in samples"
        )
    points = np.where(unknown, MIN_WINDOW_POINTS, np.rint(seconds_in(extent) * rates))
    return np.minimum(points, 2**53).astype(np.int64)


def _refuse_long_windows(
    length: Ints, owners: Ints, series: pa.RecordBatch, settings: ReadSettings
) -> None:
    if len(length) and length.max() > MAX_WINDOW_POINTS:
        name = series["series"][owners[length.argmax()]].as_py()
        advice = "set --window" if settings.window is None else "set a shorter --window"
        raise InputError(
            f"a window of {name!r} would have {length.max():,} points, and the limit is "
            f"{MAX_WINDOW_POINTS:,}; {advice}"
        )
