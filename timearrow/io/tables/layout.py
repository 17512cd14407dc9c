"""Which of a table's columns give the time, which tell series apart and which are measured."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.spans import run_starts
from timearrow.core.wording import listing
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.columns import FEWEST_ROWS, Column, is_key
from timearrow.io.tables.dates import DAY, from_unix
from timearrow.io.tables.table import LINE_COLUMN, Codebook, Table, floats, texts_of
from timearrow.io.tables.time_columns import TimeFinder, runs_backward
from timearrow.io.tables.vocabulary import PARTS, may_count_back

_OPENBCI_SIGNAL = re.compile(r"EXG Channel \d+", re.IGNORECASE)
_NOT_MEASURED = {"series id": "ids", "id": "ids", "event": "markers", "flag": "flags"}
_NOT_MEASURED |= dict.fromkeys(["date", "time", *PARTS], "time")
_RANKS = Counter[str | None]({"series id": 3, "id": 2, "maybe id": 1})
# One part of a key of two tells only some pairs of rows apart.
_SHARE_TOLD_APART = 0.3
_CYCLES = (12, 13, 24, 48)  # months, with or without the year's mean, hours and half hours


class Layout:
    """The role of each of a table's columns, from the options and from its first rows."""

    def __init__(self, table: Table, settings: ReadSettings, known_ids: Sequence[str] = ()) -> None:
        self.table, self.columns = table, {name: Column(table, name) for name in table.names}
        ids = [table.find(name, "--id-column") for name in known_ids or settings.id_column]
        values = [*dict.fromkeys(table.find(n, "--value-column") for n in settings.value_column)]
        event = settings.event_column and table.find(settings.event_column, "--event-column")
        free = self.without(*ids, *values, event)
        guessed = [] if ids or settings.layout == "wide" else _named_ids(table, free)
        untimed = [name.lower() for name in settings.time_column] == ["none"]
        named = [table.find(name, "--time-column") for name in settings.time_column if not untimed]
        timing = [self.columns[n] for n in named] or [c for c in free if c.name not in guessed]
        finder = TimeFinder(table, timing, ids or guessed, settings)
        self.times = None if untimed else finder.find()
        self.time_names = self.times.names if self.times else []
        # With times, repeats among them will show whether one id is enough.
        self.ids = ids or guessed[: 1 if self.times else None]
        markers = (column.name for column in free if column.role == "event")
        self.event = (event or next(markers, None)) if settings.events else None
        free = self.without(*self.ids, *values, event, self.event, *self.time_names)
        self._choose_values(values, free, finder.others)
        is_short = table.rows < MIN_WINDOW_POINTS <= len(self.values)
        if is_short and settings.layout == "auto" and not (self.ids or self.times):
            raise InputError(
                f"its {len(self.values):,} columns are too short to score; set --layout rows if "
                "each row is a series, or else --layout wide"
            )
        self.backward = runs_backward(self.times, table, settings)
        """Whether larger times, or else later rows, are older."""

    def without(self, *taken: str | None) -> list[Column]:
        excluded = set(taken)
        return [column for name, column in self.columns.items() if name not in excluded]

    def refuse_possible_id(self) -> None:
        """Ask about a column of text that may be an id, though no time repeats to show it."""
        value, names, most = self.columns[self.values[0]], self.table.names, len(self.table.head)
        texts = (c for c in self.without() if c.name in self.skipped and c.is_text and not c.kind)
        for column in (column for column in texts if column.role in (None, "maybe id")):
            labels = column.cells.cast(pa.string()).fill_null("").to_numpy()
            in_blocks = len(run_starts(labels)) == column.distinct
            leads = len(self.values) == 1 and column.name in names[: names.index(value.name)]
            is_likely = leads and (in_blocks or value.role == "value")
            is_likely = is_likely if self.times else leads or in_blocks
            if is_likely and 1 < column.distinct <= most / FEWEST_ROWS and "" not in labels:
                raise InputError(
                    f"column {column.name!r} may tell series apart; set --id-column "
                    f"{column.name!r} if so, or else --layout wide"
                )

    def _choose_values(self, named: list[str], free: list[Column], stamps: set[str]) -> None:
        reasons = self._reasons_to_skip(free) | dict.fromkeys(stamps, "time")
        measured = [] if named else self._measured([c for c in free if c.name not in reasons])
        # A lone column of measurements stays one, even if every series in it is constant.
        flat = (column for column in free if self.ids and not pa.types.is_nested(column.cells.type))
        others = [column.name for column in flat if [column.name] != measured]
        self.labels = _labels(self.table, self.ids, others) if others else {}
        self.values = named or [name for name in measured if name not in self.labels] or measured
        used = {*self.labels, *self.values}
        unused = (column.name for column in free if column.name not in used)
        self.skipped = {name: reasons.get(name, "not a value column") for name in unused}
        """Every other column, with the reason."""
        if not self.values:
            found = listing([f"{name} ({reason})" for name, reason in self.skipped.items()])
            among = f" among {found}" if found else ""
            raise InputError(f"found no measurements{among}; name a column with --value-column")
        for name in (name for name in self.values if not self.columns[name].is_numeric):
            raise InputError(f"--value-column: {name!r} does not hold numbers")

    def _reasons_to_skip(self, free: list[Column]) -> dict[str, str]:
        reasons = {c.name: reason for c in free if (reason := self._why_not_scored(c))}
        rest, names = [column for column in free if column.name not in reasons], self.table.names
        if len(self.table.head) < MIN_WINDOW_POINTS or all(c.holds_codes(4) for c in rest):
            return reasons
        # Beside measurements, a few whole numbers with no name, or just off and on, describe them.
        has_fractions = any(len(column.known) and not column.is_whole for column in rest)
        before_time = names[: names.index(self.time_names[0])] if self.times else []
        for column in rest:
            is_binary = has_fractions and 0 == column.low < column.high and column.holds_codes(2)
            is_quality = column.name[:1] in "Qq" and column.name[1:] in self.columns  # QRR, of RR
            if is_binary or ((column.unnamed or is_quality) and column.holds_codes(4)):
                reasons[column.name] = "flags"
            elif column.name in before_time and len(column.known) and column.low == column.high:
                reasons[column.name] = "ids"
        return reasons

    def _why_not_scored(self, column: Column) -> str | None:
        role, table, times = column.role, self.table, self.times
        if column.kind or role in _NOT_MEASURED:
            return _NOT_MEASURED.get(role or "", "time")
        if not column.is_numeric:
            return "text" if column.is_text else "not numbers"
        # Beside an age or a depth, a column that never turns is another scale, or an age's error.
        is_scale = column.monotonicity == 1 and any(map(may_count_back, self.time_names))
        if is_scale or (role in ("maybe time", "age", "depth") and column.runs_like_time):
            return "time or depth" if is_scale or role == "depth" else "time"
        is_large = times and times.dated and column.low > 3e8
        is_near = times and is_large and (abs(from_unix(column.values) - times.head) < DAY).all()
        is_rescaled = times and column.monotonicity == 1 and column.follows(times.head)
        if role != "value" and (is_near or column.is_stamp or is_rescaled):
            return "time"
        is_row_name = table.unnamed == {column.name} == {table.names[0]} and len(table.names) > 1
        is_counter = role != "value" and (column.is_ramp or column.is_counter)
        is_index = is_row_name or is_counter or (role == "index" and column.is_whole)
        return "index or counter" if is_index else None

    def _measured(self, numeric: list[Column]) -> list[str]:
        """The columns to score: any that are named as the value or the signal, or else all."""
        names = [column.name for column in numeric]
        # Among x, y and z, y is no more the value than the others are.
        has_value = self.ids and "x" not in map(str.lower, names)
        named = [column.name for column in numeric if has_value and column.role == "value"]
        return named or [name for name in names if _OPENBCI_SIGNAL.fullmatch(name)] or names


def _labels(table: Table, ids: Sequence[str], names: Sequence[str]) -> dict[str, pa.Array]:
    """Each series' value, as text, of each column that never varies within one. "" has the ids.

    Blank cells do not count, since a label is often written on a series' first row only.
    """
    book = Codebook(ids)
    found = {name: pa.array([], pa.string()) for name in names}
    for chunk in table.chunks([*ids, *names]):
        codes = book.codes(chunk)
        for name, known in list(found.items()):
            encoded = chunk[name].combine_chunks().dictionary_encode()
            texts = texts_of(encoded.dictionary).take(encoded.indices).fill_null("")
            filled = np.flatnonzero(pc.not_equal(texts, ""))
            texts, owners = texts.take(filled), codes[filled]
            some_row = np.full(len(book.names), -1)
            some_row[owners] = np.arange(len(owners))
            padding = pa.nulls(len(book.names) - len(known), pa.string())
            new = texts.take(pa.array(some_row, mask=some_row < 0))
            found[name] = pc.coalesce(pa.concat_arrays([known, padding]), new)
            if pc.any(pc.not_equal(found[name].take(owners), texts)).as_py():
                del found[name]
        if not found:
            break
    return {"": book.names, **found}


def _named_ids(table: Table, free: list[Column]) -> list[str]:
    """Columns whose names and repeats mark them as ids, the likeliest first."""
    found, rows = [], len(table.head)
    for column in (column for column in free if column.role in _RANKS):
        # A column of numbers named "sensor" is more likely a reading than an id.
        fits = column.is_text or (_RANKS[column.role] > 1 and column.is_whole)
        most = rows - 1 if table.rows > 10 * rows else rows / 2
        if column.name.lower() == "unique_id" or (fits and column.distinct <= most):
            found.append(column)
    return [column.name for column in sorted(found, key=lambda c: (-_RANKS[c.role], -c.distinct))]


def further_id(table: Table, free: list[Column], key: list[str], pairs: Floats) -> str | None:
    """The column that tells apart pairs of rows, given by line, that agree in the `key`."""
    if not (candidates := [column for column in free if _could_be_id(table, column, key)]):
        return None
    chunks = table.chunks([column.name for column in candidates])
    parts = [chunk.filter(np.isin(floats(chunk[LINE_COLUMN]), pairs)) for chunk in chunks]
    rows = pa.concat_tables(parts, promote_options="permissive")
    first, second = (rows.take(np.searchsorted(rows[LINE_COLUMN], side)) for side in pairs)
    both = {c: (texts_of(first[c.name]), texts_of(second[c.name])) for c in candidates}
    share = {column: floats(pc.not_equal(*texts)).mean() for column, texts in both.items()}
    best = max(candidates, key=lambda column: (share[column], _RANKS[column.role]))
    if share[best] <= (0 if _RANKS[best.role] and best.is_text else _SHARE_TOLD_APART):
        return None
    takes_turns = len(run_starts(best.cells.to_numpy())) > len(best.cells) / 2
    is_cycle = best.distinct in _CYCLES or best.role == "maybe time"
    if is_cycle and takes_turns and not _RANKS[best.role]:
        raise InputError(
            f"column {best.name!r} may tell series apart, or be a part of the time; set "
            f"--id-column {best.name!r}, or else keep the rows' order with --time-column none"
        )
    return best.name


def _could_be_id(table: Table, column: Column, key: list[str]) -> bool:
    if column.is_text:
        return not column.kind and column.distinct < len(column.cells)
    if not column.is_whole or not (column.unnamed or column.role in (None, "maybe time")):
        return column.is_whole and bool(_RANKS[column.role])
    # A numbered id takes each of its few values about once at every time.
    at_one_time = table.head.group_by(key).aggregate([([], "count_all")])["count_all"]
    most = min(2 * pc.max(at_one_time).as_py(), len(column.cells) / FEWEST_ROWS)
    return column.distinct <= most and is_key(table.head, [*key, column.name])
