"""How many windows each stretch gives. They are counted here, never listed."""

import numpy as np
import pyarrow as pa

from timearrow.cut.stretches import Stretches
from timearrow.errors import InputError
from timearrow.limits import MAX_WINDOW_POINTS, MIN_WINDOW_POINTS
from timearrow.read.spans import Ints, offsets_of
from timearrow.settings.reading import ReadSettings, seconds_in


def extra_points(transform: str) -> int:
    """A window of differences needs one more sample than it has points."""
    return int(transform.endswith("diff"))


def plan_windows(series: pa.Table, stretches: Stretches, settings: ReadSettings) -> pa.Table:
    """A row for each stretch that has windows, and a blank row for each series that has none.

    `kept` is where the stretch begins when all pieces are laid end to end, and `first` is the
    number of its first window.
    """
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

    filled = pa.table(
        {
            "series": stretches.series,
            "count": count,
            "length": length,
            "step": step,
            "kept": edges[:-1],
            "blank": np.zeros(len(count), bool),
            "condition": stretches.conditions,
            "trial": stretches.trials,
        }
    ).filter(count > 0)
    bare = np.flatnonzero(np.bincount(stretches.series, count, len(series)) == 0)
    points = series["points"].to_numpy()[bare]
    # The scorer calls a blank window `missing` if it is long enough, and otherwise `too_short`.
    spoilt = (stretches.missing_points[bare] > 0) & (points >= wanted[bare])
    short = np.where(points < np.minimum(wanted[bare], MIN_WINDOW_POINTS), points, 0)
    whole = np.minimum(points, MAX_WINDOW_POINTS) if settings.window is None else wanted[bare]
    ones = np.ones_like(bare)
    blank = pa.table(
        {"series": bare, "count": ones, "length": np.where(spoilt, whole, short)}
        | {"step": ones, "kept": 0 * ones, "blank": ones > 0}
    )
    plan = pa.concat_tables([filled, blank], promote_options="default").sort_by("series")
    return plan.append_column("first", pa.array(offsets_of(plan["count"].to_numpy())[:-1]))


def _points_in(extent: int | str, series: pa.Table) -> Ints:
    if isinstance(extent, int):
        return np.full(len(series), extent)
    rates = series["rate"].to_numpy()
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
    length: Ints, owners: Ints, series: pa.Table, settings: ReadSettings
) -> None:
    if len(length) and length.max() > MAX_WINDOW_POINTS:
        name = series["series"][owners[length.argmax()]].as_py()
        advice = "set --window" if settings.window is None else "set a shorter --window"
        raise InputError(
            f"a window of {name!r} would have {length.max():,} points, and the limit is "
            f"{MAX_WINDOW_POINTS:,}; {advice}"
        )
