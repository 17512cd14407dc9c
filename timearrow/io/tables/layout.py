"""Which of a table's columns give the time, which tell series apart and which are measured."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.wording import listing
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.columns import Column
from timearrow.io.tables.id_columns import named_ids
from timearrow.io.tables.keys import constant_columns
from timearrow.io.tables.table import Table
from timearrow.io.tables.time_columns import TimeFinder, runs_backward
from timearrow.io.tables.times import Times
from timearrow.io.tables.vocabulary import PARTS

_OPENBCI_SIGNAL = re.compile(r"EXG Channel \d+", re.IGNORECASE)
_NOT_MEASURED = {"series id": "ids", "id": "ids", "event": "markers", "flag": "flags"}
_NOT_MEASURED |= dict.fromkeys(["date", "time", *PARTS], "time")


@dataclass(frozen=True)
class Layout:
    columns: dict[str, Column]
    ids: list[str]
    times: Times | None
    backward: bool
    """Whether larger times, or else later rows, are older."""
    values: list[str]
    event: str | None
    labels: pa.Table | None
    """From `constant_columns`."""
    skipped: dict[str, str]
    """Every other column, with the reason."""

    @property
    def time_names(self) -> list[str]:
        return self.times.names if self.times else []


def find_layout(table: Table, settings: ReadSettings, known_ids: Sequence[str] = ()) -> Layout:
    columns = {name: Column(table, name) for name in table.names}

    def without(*taken: str | None) -> list[Column]:
        excluded = set(taken)
        return [column for name, column in columns.items() if name not in excluded]

    ids = [table.find(name, "--id-column") for name in known_ids or settings.id_column]
    values = [*dict.fromkeys(table.find(name, "--value-column") for name in settings.value_column)]
    event = table.find(settings.event_column, "--event-column") if settings.event_column else None
    taken = [*ids, *values, event]
    guessed = [] if ids or settings.layout == "wide" else named_ids(table, without(*taken))
    untimed = [name.lower() for name in settings.time_column] == ["none"]
    named = [columns[table.find(n, "--time-column")] for n in settings.time_column if not untimed]
    finder = TimeFinder(table, named or without(*taken, *guessed), ids or guessed, settings)
    times = None if untimed else finder.find()
    # With times, repeats among them will show whether one id is enough.
    ids = ids or guessed[: 1 if times else None]
    if settings.events and not event:
        event = next((column.name for column in without(*taken) if column.role == "event"), None)

    free = without(*ids, *values, event, *(times.names if times else ()))
    reasons = _reasons_to_skip(table, free, times) | dict.fromkeys(finder.others, "time")
    measured = [] if values else _measured([c for c in free if c.name not in reasons], bool(ids))
    # A lone column of measurements stays one, even if every series in it is constant.
    others = [c.name for c in free if [c.name] != measured and not pa.types.is_nested(c.cells.type)]
    labels = constant_columns(table, ids, others) if ids and others else None
    constant = set() if labels is None else set(labels.column_names)
    values = values or [name for name in measured if name not in constant] or measured
    used = constant.union(values)
    skipped = {
        c.name: reasons.get(c.name, "not a value column") for c in free if c.name not in used
    }

    if not values:
        found = listing([f"{name} ({reason})" for name, reason in skipped.items()])
        among = f" among {found}" if found else ""
        raise InputError(f"found no column of measurements{among}; name one with --value-column")
    for name in (name for name in values if not columns[name].is_numeric):
        raise InputError(f"--value-column: {name!r} does not hold numbers")
    if (
        not (ids or times)
        and settings.layout == "auto"
        and table.rows < MIN_WINDOW_POINTS <= len(values)
    ):
        raise InputError(
            f"its {len(values):,} columns are too short to score; set --layout rows if each row "
            "is a series, or else --layout wide"
        )
    backward = runs_backward(times, table, settings)
    return Layout(
        columns, ids, times, backward, values, event if settings.events else None, labels, skipped
    )


def _reasons_to_skip(table: Table, free: list[Column], times: Times | None) -> dict[str, str]:
    reasons = {c.name: reason for c in free if (reason := _why_not_scored(table, c))}
    rest = [column for column in free if column.name not in reasons]
    if len(table.head) < MIN_WINDOW_POINTS or all(c.holds_codes(4) for c in rest):
        return reasons
    # Beside measurements, a few whole numbers with no name, or just 0 and 1, say something of them.
    has_fractions = any(len(column.known) and not column.is_whole for column in rest)
    before_time = table.names[: table.names.index(times.names[0])] if times else []
    for column in rest:
        is_binary = has_fractions and (column.low, column.high) == (0, 1) and column.is_whole
        if is_binary or (column.unnamed and column.holds_codes(4)):
            reasons[column.name] = "flags"
        elif column.name in before_time and len(column.known) and column.low == column.high:
            reasons[column.name] = "ids"
    return reasons


def _why_not_scored(table: Table, column: Column) -> str | None:
    role = column.role
    if column.kind or role in _NOT_MEASURED:
        return _NOT_MEASURED.get(role or "", "time")
    if not column.is_numeric:
        return "text" if column.is_text else "not numbers"
    if role in ("maybe time", "age", "depth") and column.runs_like_time:
        return "time or depth" if role == "depth" else "time"
    if role != "value" and column.is_stamp:
        return "time"
    is_row_name = {column.name} == table.unnamed & {table.names[0]} and len(
        table.unnamed
    ) == 1 < len(table.names)
    is_counter = (role == "index" and column.is_whole) or (role != "value" and column.is_ramp)
    return "index or counter" if is_row_name or is_counter else None


def _measured(numeric: list[Column], is_long: bool) -> list[str]:
    """Beside a column that is named as the value or the signal, the others only accompany it."""
    names = [column.name for column in numeric]
    # Among x, y and z, y is no more the value than the others are.
    has_value = is_long and "x" not in map(str.lower, names)
    named = [column.name for column in numeric if has_value and column.role == "value"]
    return named or [name for name in names if _OPENBCI_SIGNAL.fullmatch(name)] or names
