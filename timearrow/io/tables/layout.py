"""Which of a table's columns give the time, which tell series apart and which are measured."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.wording import listing
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.column_checks import (
    is_counter,
    is_decimal_year,
    is_unix_clock,
    is_whole,
    role_in,
    runs_like_time,
)
from timearrow.io.tables.id_columns import named_ids
from timearrow.io.tables.keys import constant_columns
from timearrow.io.tables.table import Table, floats, is_numeric, is_text
from timearrow.io.tables.time_columns import find_time_columns, refuse_other_times
from timearrow.io.tables.times import time_kind
from timearrow.io.tables.vocabulary import PARTS, role_of

_OPENBCI_SIGNAL = re.compile(r"EXG Channel \d+", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    ids: list[str]
    times: list[str]
    values: list[str]
    event: str | None
    labels: pa.Table | None
    """From `constant_columns`."""
    skipped: dict[str, str]
    """Every other column, with the reason."""


def find_layout(table: Table, settings: ReadSettings, known_ids: Sequence[str] = ()) -> Layout:
    ids = [table.find(name, "--id-column") for name in known_ids or settings.id_column]
    values = [*dict.fromkeys(table.find(name, "--value-column") for name in settings.value_column)]
    event = table.find(settings.event_column, "--event-column") if settings.event_column else None
    free = without(table.names, *ids, *values, event)
    guessed = [] if ids or settings.layout == "wide" else named_ids(table, free)
    times = _times(table, without(free, *guessed), ids or guessed, settings)
    # With times, repeats among them will show whether one id is enough.
    ids = ids or without(guessed, *times)[: 1 if times else None]
    if settings.events and not event:
        event = next((name for name in free if role_of(name) == "event"), None)

    free = without(free, *ids, *times, event)
    reasons = {name: reason for name in free if (reason := _why_not_scored(table, name))}
    measured = [] if values else _measured(without(free, *reasons), is_long=bool(ids))
    # A lone column of measurements stays one, even if every series in it is constant.
    others = without(free, *measured) if len(measured) == 1 else free
    others = [name for name in others if not pa.types.is_nested(table.head[name].type)]
    labels = constant_columns(table, ids, others) if ids and others else None
    constant = [] if labels is None else labels.column_names
    values = values or without(measured, *constant) or measured
    skipped = {n: reasons.get(n, "not a value column") for n in without(free, *values, *constant)}

    _check_values(table, values, skipped)
    if not ids and settings.layout == "auto":
        _refuse_short_columns(table, values, times)
    return Layout(ids, times, values, event if settings.events else None, labels, skipped)


def without(names: list[str], *taken: str | None) -> list[str]:
    excluded = set(taken)
    return [name for name in names if name not in excluded]


def _times(table: Table, free: list[str], ids: list[str], settings: ReadSettings) -> list[str]:
    if [name.lower() for name in settings.time_column] == ["none"]:
        return []
    if settings.time_column:
        return [table.find(name, "--time-column") for name in settings.time_column]
    times = find_time_columns(table, free, ids, settings)
    refuse_other_times(table, times)
    return times


def _why_not_scored(table: Table, name: str) -> str | None:
    column, role = table.head[name], role_in(table, name)
    if role in ("series id", "id"):
        return "ids"
    if time_kind(table, name) or role in ("date", "time", *PARTS):
        return "time"
    if role == "event":
        return "markers"
    if not is_numeric(column):
        return "text" if is_text(column) else "not numbers"
    values = floats(column)
    if role == "maybe time" and runs_like_time(table, name):
        return "time"
    if is_unix_clock(values) or (name in table.unnamed and is_decimal_year(values)):
        return "time"
    is_row_name = name == table.names[0] and name in table.unnamed and len(table.unnamed) == 1
    if (
        (role == "index" and is_whole(values))
        or (is_row_name and len(table.names) > 1)
        or (role != "value" and is_counter(values))
    ):
        return "index or counter"
    return None


def _measured(numeric: list[str], is_long: bool) -> list[str]:
    """Beside a column that is named as the value or the signal, the others only accompany it."""
    # Among x, y and z, y is no more the value than the others are.
    has_value = is_long and "x" not in map(str.lower, numeric)
    named = [name for name in numeric if has_value and role_of(name) == "value"]
    return named or [name for name in numeric if _OPENBCI_SIGNAL.fullmatch(name)] or numeric


def _check_values(table: Table, values: list[str], skipped: dict[str, str]) -> None:
    if not values:
        found = listing([f"{name} ({reason})" for name, reason in skipped.items()])
        among = f" among {found}" if found else ""
        raise InputError(f"found no column of measurements{among}; name one with --value-column")
    for name in values:
        if not is_numeric(table.head[name]):
            raise InputError(f"--value-column: {name!r} does not hold numbers")


def _refuse_short_columns(table: Table, values: list[str], times: list[str]) -> None:
    if not times and table.rows < MIN_WINDOW_POINTS <= len(values):
        raise InputError(
            f"its {len(values):,} columns are too short to score; set --layout rows if each row "
            "is a series, or else --layout wide"
        )
