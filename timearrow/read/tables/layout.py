"""Which of a table's columns give the time, which tell series apart and which are measured."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.errors import InputError
from timearrow.read.source import listing
from timearrow.read.spans import Floats, Ints
from timearrow.read.tables.dates import DAY
from timearrow.read.tables.keys import constant_columns
from timearrow.read.tables.table import LINE, Table, floats, is_numeric, is_text
from timearrow.read.tables.times import CLOCK, DATE, Times, time_kind
from timearrow.read.tables.vocabulary import LARGEST_PART, PARTS, role_of
from timearrow.settings.reading import ReadSettings

_ID_ROLES = ("series id", "id", "maybe id")
_FEWEST_ROWS = 8  # to tell a counter from chance
_OPENBCI_SIGNAL = re.compile(r"EXG Channel \d+", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    ids: list[str]
    times: list[str]
    values: list[str]
    event: str | None
    skipped: dict[str, str]
    """Every other column, with the reason."""
    labels: pa.Table | None
    """From `constant_columns`."""


def find_layout(table: Table, settings: ReadSettings, known_ids: Sequence[str] = ()) -> Layout:
    ids = given_ids = [table.find(name, "--id-column") for name in known_ids or settings.id_column]
    values = [table.find(name, "--value-column") for name in settings.value_column]
    event = settings.event_column and table.find(settings.event_column, "--event-column")
    free = _without(table.names, *ids, *values, event)
    reasons = {name: reason for name in free if (reason := _why_not_scored(table, name))}
    if not ids and settings.layout != "wide":
        ids = _named_ids(table, free)

    if [name.lower() for name in settings.time_column] == ["none"]:
        times = []
    elif settings.time_column:
        times = [table.find(name, "--time-column") for name in settings.time_column]
    else:
        times = _time_columns(table, [n for n in free if n not in ids], bool(ids), settings)
    if not given_ids:
        # With times, repeats among them show later whether one id is enough.
        ids = [name for name in ids if name not in times][: 1 if times else None]
    if not (ids or times or settings.time_column) and settings.layout != "wide":
        _refuse_possible_id(table, free)

    if settings.events and not event:
        event = next((name for name in free if _role(table, name) == "event"), None)
    free = _without(free, *ids, *times, event)
    measured = [] if values else _measured(_without(free, *reasons), bool(ids))
    # A lone column of measurements stays one, even if every series in it is constant.
    others = _without(free, *measured) if len(measured) == 1 else free
    others = [name for name in others if not pa.types.is_nested(table.head[name].type)]
    labels = constant_columns(table, ids, others) if ids and others else None
    constant = [] if labels is None else labels.column_names
    free = _without(free, *constant)
    values = [*dict.fromkeys(values)] or _without(measured, *constant) or measured
    skipped = {name: reasons.get(name, "not a value column") for name in _without(free, *values)}
    _check_values(table, values, skipped)
    return Layout(ids, times, values, event if settings.events else None, skipped, labels)


def _measured(numeric: list[str], is_long: bool) -> list[str]:
    """Beside a column that is named as the value or the signal, the others only accompany it."""
    # Among x, y and z, y is no more the value than the others are.
    has_value = is_long and "x" not in map(str.lower, numeric)
    named = [name for name in numeric if has_value and role_of(name) == "value"]
    return named or [name for name in numeric if _OPENBCI_SIGNAL.fullmatch(name)] or numeric


def further_id(table: Table, layout: Layout, earlier: Ints, later: Ints) -> str | None:
    """The column that tells apart pairs of rows, given by line, that share their id and time."""
    candidates = [
        name
        for name in table.names
        if name not in {*layout.ids, *layout.times, layout.event}
        and [name] != layout.values
        and _could_be_id(table, name, layout)
    ]
    if not candidates:
        return None
    lines = pa.array(np.union1d(earlier, later))
    parts = [chunk.filter(pc.is_in(chunk[LINE], lines)) for chunk in table.chunks(candidates)]
    rows = pa.concat_tables(parts, promote_options="permissive")
    first, second = (rows.take(np.searchsorted(rows[LINE], side)) for side in (earlier, later))

    def merit(name: str) -> tuple[float, int]:
        pairs = zip(first[name].to_pylist(), second[name].to_pylist(), strict=True)
        return float(np.mean([a != b for a, b in pairs])), _id_rank(name)

    best = max(candidates, key=merit)
    # A text column may tell only some pairs apart, as one part of a key of two.
    enough = merit(best)[0] > 0 if _id_rank(best) else merit(best)[0] > 0.3
    return best if enough and (not is_numeric(rows[best]) or merit(best)[0] > 0.3) else None


def _could_be_id(table: Table, name: str, layout: Layout) -> bool:
    column = table.head[name]
    if is_text(column):
        return not time_kind(table, name) and _distinct(column) < len(column)
    if not is_numeric(column) or not _is_whole(floats(column)):
        return False
    if _role(table, name) in _ID_ROLES:
        return True
    # A numbered id takes each of its few values about once at every time.
    keys = table.head.select([*layout.ids, *layout.times, name])
    at_one_time = keys.group_by(keys.column_names[:-1]).aggregate([([], "count_all")])["count_all"]
    is_unique = len(keys.group_by(keys.column_names).aggregate([])) == len(keys)
    is_few = _distinct(column) <= min(2 * pc.max(at_one_time).as_py(), len(column) / _FEWEST_ROWS)
    return is_unique and is_few and _role(table, name) in (None, "maybe time")


def _why_not_scored(table: Table, name: str) -> str | None:
    column, role = table.head[name], _role(table, name)
    if time_kind(table, name) or role in ("date", "time", *PARTS):
        return "time"
    if role == "event":
        return "markers"
    if not is_numeric(column):
        return "text" if is_text(column) else "not numbers"
    values = floats(column)
    if role in ("series id", "id") or (role == "index" and _is_whole(values)) or _counts(values):
        return "index or counter"
    if name in table.unnamed and name == table.names[0] and len(table.unnamed) < len(table.names):
        return "index or counter"
    return "time" if role == "maybe time" and (_is_monotone(values) or _is_grid(values)) else None


def _named_ids(table: Table, free: list[str]) -> list[str]:
    """Columns whose names and repeats mark them as ids, the likeliest first."""
    found = []
    for name in free:
        column, role = table.head[name], _role(table, name)
        if role not in _ID_ROLES or not (is_text(column) or is_numeric(column)):
            continue
        counts = is_numeric(column) and role != "maybe id" and _is_whole(floats(column))
        repeats = _distinct(column) <= len(column) / 2 or table.rows > 10 * len(column)
        repeats = repeats and _distinct(column) < len(column)
        if name.lower() == "unique_id" or ((is_text(column) or counts) and repeats):
            found.append(name)
    return sorted(found, key=lambda name: (-_id_rank(name), -_distinct(table.head[name])))


def _time_columns(
    table: Table, free: list[str], is_long: bool, settings: ReadSettings
) -> list[str]:
    def best(names: list[str]) -> list[str]:
        def merit(name: str) -> tuple[bool, bool, int]:
            distinct = _distinct(table.head[name])
            return distinct > 1, _role(table, name) in ("date", "time"), distinct

        return [max(names, key=merit)] if names else []

    def role(*roles: str) -> list[str]:
        return [name for name in free if _role(table, name) in roles]

    kinds = {name: time_kind(table, name) for name in free}
    numeric = [name for name in free if is_numeric(table.head[name])]
    clock = best([name for name in free if kinds[name] == CLOCK])
    parts = {part: role(part)[0] for part in PARTS if role(part) and not kinds[role(part)[0]]}
    of_day = clock or [parts[part] for part in ("hour", "minute", "second") if part in parts]
    stamps = best([name for name in free if kinds[name] == DATE])
    named = best([name for name in role("date", "time") if name in numeric])
    if stamps or named:
        times = Times(table, stamps or named, settings)
        whole_days = times.dated and not np.nansum(times.of(table.head) % DAY)
        if whole_days and not of_day and stamps and role_of(next(iter(named), "")) == "time":
            return named if Times(table, named, settings).dated else stamps
        return times.names + (of_day if whole_days else [])
    if "year" in parts:
        return [name for part, name in parts.items() if PARTS.index(part) < 6] + of_day
    if clock:
        return clock
    if unread := [name for name in role("date", "time") if is_text(table.head[name])]:
        return unread[:1]  # so that its first cell is reported, rather than its order ignored
    return _counting_column(table, numeric, is_long)


def _counting_column(table: Table, numeric: list[str], is_long: bool) -> list[str]:
    """A column of plain numbers that orders the rows.

    Row numbers do not: they stay with their rows when a user turns a table the right way up.
    """
    timelike = [name for name in numeric if _role(table, name) in ("maybe time", *PARTS)]
    for name in sorted(timelike, key=len):
        values = floats(table.head[name])
        is_surely = name == "t" or (is_long and name != table.names[-1] and _is_whole(values))
        if len(numeric) > 1 and (is_surely or _is_monotone(values) or _is_grid(values)):
            return [name]
    for name in numeric if len(numeric) > 1 else ():
        values = floats(table.head[name])
        is_index = name.startswith("__index") or name == table.names[0]
        if not is_index or _role(table, name) not in (None, "index"):
            continue
        numbers_rows = _is_whole(values) and np.nanmin(values, initial=np.inf) < 1000
        is_even = _is_monotone(values) and np.ptp(steps := np.diff(values)) <= abs(steps[0]) / 3
        is_stamp = name in table.unnamed and (_is_monotone(values) or _is_grid(values))
        if (is_even and (values[1] > values[0] or not numbers_rows)) or (
            is_stamp and not numbers_rows
        ):
            return [name]
    return []


def _refuse_possible_id(table: Table, free: list[str]) -> None:
    """Without times, nothing else would show that several series are stacked in one column."""
    for name in free:
        column = table.head[name]
        if is_text(column) and _role(table, name) != "event" and column.null_count == 0:
            distinct = column.unique().to_pylist()
            if 1 < len(distinct) <= len(column) / _FEWEST_ROWS and "" not in distinct:
                raise InputError(
                    f"column {name!r} may tell series apart; set --id-column {name!r} if so, "
                    "or else --layout wide"
                )


def _check_values(table: Table, values: list[str], skipped: dict[str, str]) -> None:
    if not values:
        found = listing([f"{name} ({reason})" for name, reason in skipped.items()])
        besides = f" among {found}" if found else ""
        raise InputError(f"found no column of measurements{besides}; name one with --value-column")
    for name in values:
        if not is_numeric(table.head[name]):
            raise InputError(f"--value-column: {name!r} does not hold numbers")


def _without(names: list[str], *taken: str | None) -> list[str]:
    excluded = set(taken)
    return [name for name in names if name not in excluded]


def _role(table: Table, name: str) -> str | None:
    """What the name suggests, unless the values deny it: HR is an hour, or a heart rate."""
    role = role_of(name)
    if role in PARTS and is_numeric(table.head[name]):
        values = floats(table.head[name])
        fits = not ((values < 0) | (values > LARGEST_PART[role])).any()
        if not fits or not (_is_whole(values) or role in ("year", "second")):
            return "maybe time"
    return role


def _id_rank(name: str) -> int:
    return {"series id": 3, "id": 2, "maybe id": 1}.get(role_of(name) or "", 0)


def _distinct(column: pa.ChunkedArray) -> int:
    return len(column.unique())


def _is_whole(values: Floats) -> bool:
    known = values[np.isfinite(values)]
    return len(known) > 0 and bool((known == np.rint(known)).all())


def _is_monotone(values: Floats) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(rises, falls) >= _FEWEST_ROWS and not min(rises, falls))


def _is_grid(values: Floats) -> bool:
    """Evenly spaced once sorted, as shuffled times are."""
    steps = np.diff(np.sort(values))
    if len(steps) < _FEWEST_ROWS or not steps.min() > 0:
        return False
    return bool(np.mean(steps < 1.4 * steps.min()) > 0.9)


def _counts(values: Floats) -> bool:
    """Up or down by one, but for where it wraps or skips."""
    with np.errstate(invalid="ignore"):
        steps = np.diff(values[:2000])
    ones = int(max(np.count_nonzero(steps == 1), np.count_nonzero(steps == -1)))
    return len(steps) >= _FEWEST_ROWS and ones >= 0.9 * len(steps) and _is_whole(values)
