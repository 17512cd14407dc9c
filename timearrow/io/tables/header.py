"""Where, among rows of text, a table's names are and where its data begin."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise, zip_longest

from timearrow.core.errors import InputError
from timearrow.io.limits import check_columns
from timearrow.io.source import distinct_names
from timearrow.io.tables.kinds import (
    DATA,
    MISSING,
    TEXT,
    UNIT,
    Row,
    column_kind,
    is_comment,
    is_padded_id,
    kind_of,
    unit_in,
)
from timearrow.io.tables.numbers import is_number
from timearrow.io.tables.vocabulary import role_of

HEAD_ROWS = 1000
BODY_ROWS = 50
_TIME_ROLES = ("date", "time", "year")
_PLAIN_NUMBER = re.compile(r"-?\d+([.,]\d+)?(e[-+]?\d+)?", re.ASCII)
_INTERVAL = re.compile(r"Interval= (0[.,]0*[1-9]\d*|[1-9]\d*(?:[.,]\d+)?) (m?)s")  # LabChart
_RATE = re.compile(
    r"(?:sampl(?:e|ing)[ _]?(?:rate|freq\w*)|\bfs|\bsrate)(?:\W*hz)?\W+(\d+(?:[.,]\d+)?) *(k?)hz"
    r"|sampl(?:e|ing)[ _]?(?:rate|freq\w*)\W*hz\W+(\d+(?:[.,]\d+)?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    cells: Row
    """The names as written, one for each column; all empty if there is no such row."""
    first_data: int
    kinds: list[str]
    units: Row
    rate: float | None
    notes: list[str]
    could_be_data: bool
    """Whether a later row just like the names, such as 0,1,2, is more likely data."""

    @property
    def names(self) -> list[str]:
        return column_names(self.cells)


def column_names(cells: Sequence[str]) -> list[str]:
    names = [" ".join(cell.split()) or f"column {i + 1}" for i, cell in enumerate(cells)]
    return distinct_names(names)


def find_header(rows: Sequence[Row], missing: Sequence[str]) -> Header:
    """Judge the first rows of a table by the last of them, which are surely data."""
    body = _Body(rows, missing)
    start = _first_sure_data(rows, body)
    above = [i for i in range(start) if _filled(rows[i])]
    block, notes = _rows_of_names(rows, above, body), list[str]()
    if not block and rows[0] == ["0", "1"][: body.width]:
        is_names, notes = _judge_numbering(rows)
        block = [0] if is_names else []
    elif not block:
        near = [*above[-1:], start]
        block = [i for i in near if _counts_columns(rows[i : i + 2], body.typed)][:1]

    if block:
        chosen = max(block, key=lambda i: _claim(rows[i]))
        below = rows[chosen + 1] if chosen + 1 < len(rows) else []
        units = below if chosen + 1 in block or _are_units(below) else []
        cells, first_data = _uncommented(rows[chosen]), max(block[0], chosen + bool(units)) + 1
        if chosen - 1 in block:
            cells = _told_apart(cells, rows[chosen - 1])
        while body.width > 1 and first_data < start and not _filled(rows[first_data]):
            first_data += 1
    else:
        cells, units = [], []
        partly = (i for i in above if _has_number(rows[i]) and not is_comment(rows[i]))
        first_data = next((i for i in partly if len(rows[i]) >= body.width), start)
    if body.is_full and len(cells) == body.width - 1 > 0:
        cells = ["", *cells]  # R writes no name above its row names
    cells = [cell.strip(",; ") for cell in cells] + [""] * (body.width - len(cells))
    kinds = [
        TEXT if is_padded_id(name, column) else kind
        for name, column, kind in zip(cells, body.columns, body.kinds, strict=False)
    ]
    kinds += [MISSING] * (len(cells) - body.width)
    could_be_data = all(map(str.isdecimal, cells)) and not any(
        "." in cell or "," in cell for cell in chain(*body.columns)
    )
    rate = _declared_rate(rows[:first_data])
    return Header(cells, first_data, kinds, units, rate, notes, could_be_data)


class _Body:
    """What a table's rows of data look like."""

    def __init__(self, rows: Sequence[Row], missing: Sequence[str]) -> None:
        sample = _last_rows(rows, is_number) or _last_rows(rows, unit_in)
        if not sample:
            raise InputError("found no rows of numbers in it")
        self.width = max(map(len, sample))
        check_columns(self.width)
        self.columns = list(zip_longest(*sample, fillvalue=""))
        self.kinds = [column_kind(cells, missing) for cells in self.columns]
        self.typed = [i for i, kind in enumerate(self.kinds) if kind in DATA]
        self.is_full = all(len(row) == self.width and row[-1] for row in sample)
        self._fewest = sorted(map(_filled, sample))[len(sample) // 10]
        self._missing = missing

    def is_data(self, row: Row) -> bool:
        return _filled(row) >= self._fewest and not self._misfits(row) and not is_comment(row)

    def is_names(self, row: Row) -> bool:
        if 2 * _filled(row) < min(len(self.typed) + 1, self.width):
            return False
        misfits = self._misfits(row)
        names_time = misfits > 0 and any(role_of(cell) in _TIME_ROLES for cell in row)
        # pandas and R write no name above their index.
        named = len(self.typed) - (row[0] == "" and 0 in self.typed)
        return 2 * misfits > named or names_time

    def _misfits(self, row: Row) -> int:
        given = (i for i in self.typed if i < len(row) and row[i] not in self._missing)
        return sum(kind_of(row[i]) not in (self.kinds[i], MISSING) for i in given)


def _last_rows(rows: Sequence[Row], holds: Callable[[str], object]) -> list[Row]:
    found = (row for row in reversed(rows) if any(map(holds, row)) and not is_comment(row))
    return list(islice(found, BODY_ROWS))[::-1]


def _first_sure_data(rows: Sequence[Row], body: _Body) -> int:
    """One row alone may be a line of details, such as "Rows,500", so it takes two."""
    lines = (i for i, row in enumerate(rows) if _filled(row))
    before = line = next(lines)
    for after in lines:
        follows_name = body.width == 1 and body.is_names(rows[before])
        if body.is_data(rows[line]) and (follows_name or body.is_data(rows[after])):
            break
        before, line = line, after
    return line


def _rows_of_names(rows: Sequence[Row], above: list[int], body: _Body) -> list[int]:
    """The run of rows nearest the data that could be names, from the bottom up."""
    block: list[int] = []
    for i in reversed(above):
        if body.is_names(rows[i]) and not (block and (is_comment(rows[i]) or i < block[-1] - 1)):
            block.append(i)
        elif block:
            break
    # A comment can be the header, as NumPy writes it, but a plain row has the better claim.
    if block and is_comment(rows[block[0]]):
        plain = [i for i in above if body.is_names(rows[i]) and not is_comment(rows[i])]
        return plain[-1:] or (block if len(rows[block[0]]) == body.width else [])
    # In a table of one column, a spoilt first value looks like a name too.
    if len(block) > 1 and body.width == 1 and re.search(r"\d\W\d", rows[block[0]][0]):
        return block[1:]
    return block


def _told_apart(names: Row, groups: Row) -> Row:
    """Names that repeat take their group from a full row above: Close/AAPL, Volume/AAPL."""
    counts = Counter(names)
    if len(groups) != len(names) or not all(groups[1:]):
        return names
    return [
        f"{g}/{name}" if counts[name] > 1 else name for g, name in zip(groups, names, strict=True)
    ]


def _are_units(row: Row) -> bool:
    return any(row) and not _has_number(row) and all(map(UNIT.fullmatch, filter(None, row)))


def _filled(row: Row) -> int:
    return len([cell for cell in row if cell.strip(",;")])


def _has_number(row: Row) -> bool:
    return any(map(is_number, row))


def _uncommented(row: Row) -> Row:
    return [row[0].lstrip("#%/ "), *row[1:]] if is_comment(row) and row[0] != "#" else row


def _claim(row: Row) -> tuple[float, ...]:
    """Names are more varied than the row of groups above them, or that of units below."""
    cells = [cell for cell in row if cell]
    mostly_units = 2 * sum(bool(UNIT.fullmatch(cell)) for cell in cells) > len(cells)
    names_time = any(role_of(cell) in (*_TIME_ROLES, "maybe time") for cell in cells)
    return len(set(cells)) - 1.5 * mostly_units, names_time


def _counts_columns(rows: Sequence[Row], typed: Sequence[int]) -> bool:
    """Whether the first row is 0, 1, 2, as pandas names columns, or a run of years."""

    def counts(row: Row) -> bool:
        cells = row[max(typed[0], row[:1] == [""]) : typed[-1] + 1] if typed else []
        if not cells or not all(cell.isdecimal() for cell in cells):
            return False
        first = int(cells[0])
        enough = len(cells) >= (3 if first else 2) or (first == 0 and row[0] == "")
        steps = {int(b) - int(a) for a, b in pairwise(cells)}
        is_even = len(cells) > 4 and len(steps) == 1 and steps != {0}  # every fifth year
        return enough and (is_even or steps in (set(), {1}, {-1}))

    return counts(rows[0]) and not counts(rows[-1])


def _judge_numbering(rows: Sequence[Row]) -> tuple[bool, list[str]]:
    """Whether a first row of 0, or of 0 and 1, is pandas' names, and a note if that is a guess."""
    cells = [row[0] for row in rows[1:] if row and _PLAIN_NUMBER.fullmatch(row[0])]
    values = [float(cell.replace(",", ".")) for cell in cells] or [0]
    whole = sum(cell.lstrip("-").isdecimal() for cell in cells)
    # pandas writes every whole float as 3.0, so among such values a bare 0 is none of them.
    keeps_point = not whole and any(cell.endswith((".0", ",0")) for cell in cells)
    is_far = len(cells) >= BODY_ROWS / 2 and min(map(abs, values)) > max(values) - min(values)
    if keeps_point or is_far:
        return True, []
    is_names = not whole or (len(rows[0]) > 1 and _counts_columns(rows[:2], [0, 1]))
    if not is_names and whole < len(cells):
        return False, []
    return is_names, [
        f"The first row, {','.join(rows[0])!r}, may be data or pandas' names for unnamed columns, "
        f"and was taken as {'names' if is_names else 'data'}; a row of names would settle it."
    ]


def _declared_rate(rows: Sequence[Row]) -> float | None:
    for row in rows:
        if match := _INTERVAL.fullmatch(" ".join(row).strip()):
            return (1000 if match[2] else 1) / float(match[1].replace(",", "."))
        if match := _RATE.search(" ".join(row)):
            return (
                float((match[1] or match[3]).replace(",", ".")) * (1000 if match[2] else 1) or None
            )
    return None
