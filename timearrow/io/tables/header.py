"""Where, among rows of text, a table's names are and where its data begin."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile, zip_longest

from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.io.limits import check_columns
from timearrow.io.settings import ReadSettings
from timearrow.io.tables import typed
from timearrow.io.tables.typed import DATA, NUMBER, TEXT, TIME, Row, is_comment, is_number, kind_of
from timearrow.io.tables.vocabulary import role_of

HEAD_ROWS = 1000
_NEAR_LINES = 6  # further above the data, the words of a comment or a sentence are no names
_UNIX_TIME = re.compile(r"1\d{9}(\.\d*)?")
_WORD_AND_UNIT = re.compile(r"\S*\w\S*(?: [(\[][^)\]]*[)\]])?")
_PLAIN_NUMBER = re.compile(r"-?\d+([.,]\d+)?(e[-+]?\d+)?", re.ASCII)
_INTERVAL = re.compile(r"^Interval= (0[.,]0*[1-9]\d*|[1-9]\d*(?:[.,]\d+)?) (m?)s", re.MULTILINE)
_STATED_CODE = re.compile(r"(?i)(?:miss|fill|bad|no.?data)[^\d\n]{0,30}\B(-\d(?:[\d.e+-]*\d)?)")
_RATE = re.compile(  # in Hz, which is said before the number or after it
    r"(?:sampl(?:e|ing)[ _]?(?:rate|freq\w*)|\bfs|\bsrate)(?:\W*hz\W+|\W+(?=[\d.,]+ *k?hz))"
    r"(\d+(?:[.,]\d+)?) *(khz)?"
)


class Body:
    """What a table's rows of data look like, judging by a sample of all its rows."""

    def __init__(self, rows: Sequence[Row], settings: ReadSettings, spaced: bool = False) -> None:
        rows = [r for r in rows if not (is_comment(r) or typed.NUMERIC.isdisjoint(map(kind_of, r)))]
        if not rows:
            raise InputError("found no rows of numbers in it")
        widths = Counter(map(len, rows))
        usual = [row for row in rows if 4 * widths[len(row)] >= len(rows)]
        rows = rows if settings.layout == "rows" else usual or rows
        self.width, self.last, self.spaced = max(map(len, rows)), rows[-1], spaced
        check_columns(self.width)
        self.columns = list(zip_longest(*rows, fillvalue=""))
        self.kinds = [typed.column_kind(cells, settings.missing) for cells in self.columns]
        self.typed = [i for i, kind in enumerate(self.kinds) if kind in DATA]
        self.is_full = all(len(row) == self.width and row[-1] for row in rows)
        self._fewest, self._missing = sorted(map(_filled, rows))[len(rows) // 5], settings.missing

    def fits(self, row: Row) -> list[bool]:
        """For each cell in a column of numbers or times, whether it is of that column's kind."""
        given = (i for i in self.typed if i < len(row) and row[i] not in self._missing)
        found = ((i, kind) for i in given if (kind := kind_of(row[i])) != typed.MISSING)
        return [kind == self.kinds[i] and not self.is_start(row, i) for i, kind in found]

    def is_start(self, row: Row, column: int = 0) -> bool:
        """Whether a cell is a point in time above a column of small numbers."""
        is_time = _UNIX_TIME.fullmatch(row[column]) or kind_of(row[column]) == TIME
        return bool(is_time and re.fullmatch(r"-?\d{1,7}(\.\d*)?", self.columns[column][-1]))

    def is_data(self, row: Row) -> bool:
        return _filled(row) >= self._fewest and all(self.fits(row)) and not is_comment(row)

    def is_remark(self, row: Row) -> bool:
        """Whether a row has nothing that the data have, or a word where they have their time."""
        fits, is_word = self.fits(row), kind_of(row[0]) == TEXT and not re.search(r"\d", row[0])
        is_label = self.kinds[0] == TIME or len(row) != self.width or row[0].endswith(":")
        is_title = len(row) > self.width and TEXT not in self.kinds and not any(fits[1:])
        is_unlike = not all(fits) and (is_title or not any(fits))
        return is_unlike or (is_word and is_label and 0 in self.typed)

    def as_names(self, row: Row) -> Row:
        """The row without its sign of a comment, and with `Age (ka)` as one cell."""
        row = [row[0].lstrip("#%/ "), *row[1:]] if is_comment(row) and row[0] != "#" else row
        is_long = self.spaced and len(row) > self.width
        return _WORD_AND_UNIT.findall(" ".join(row)) if is_long else row

    def is_names(self, row: Row) -> bool:
        cells = self.as_names(row)
        is_setting = row[0].startswith("@") or "=" in row
        is_sentence = is_setting or (len(cells) > self.width and not _names_time(cells[:1]))
        is_remark = (self.spaced and is_sentence) or (is_comment(row) and len(cells) != self.width)
        if is_remark or 2 * _filled(cells) < min(len(self.typed) + 1, self.width):
            return False
        if self._counts_columns(cells) and not self._counts_columns(self.last):
            return True
        fits = self.fits(cells)
        if not all(fits) and (_names_time(cells) or self.is_start(cells)):
            return True
        # pandas and R write no name above their index.
        named = len(self.typed) - (cells[0] == "" and 0 in self.typed)
        return 2 * fits.count(False) > named and not (any(fits) and len(cells) != self.width)

    def rank_as_names(self, row: Row) -> tuple[float, ...]:
        """A key that is largest for the row likeliest to hold the names.

        Names are as many as the columns, and more varied than headings above or units below.
        """
        names = self.as_names(row)
        cells = [cell for cell in names if cell]
        is_text = all(kind_of(cell) not in DATA for cell in cells)
        mostly_units = 2 * sum(bool(typed.UNIT.fullmatch(cell)) for cell in cells) > len(cells)
        symbols = sum(bool(re.match(r"\d|deg|.*\^|[a-z]+/[a-z]+$", cell)) for cell in cells)
        is_wide = self.width <= len(names) + 1 and len(cells) <= self.width
        is_whole = 2 * len(cells) > self.width and is_text
        has_time = is_text and _names_time(cells)
        variety = len({names[0], *cells}) + 1.5 * (has_time - mostly_units)
        return is_wide, not is_comment(row), is_whole, variety, -symbols

    def _counts_columns(self, row: Row) -> bool:
        """Whether a row is 0, 1, 2, as pandas names columns, or a run of years or months."""
        rest = row[max(self.typed[0], not row[0].isdecimal()) :] if self.typed else []
        run = [*map(int, takewhile(str.isdecimal, rest))]
        if len(run) < max(len(self.typed) - 3, 1) or any(map(is_number, rest[len(run) :])):
            return False
        enough = len(run) >= (3 if run[0] else 2) or row == ["", "0"]
        steps = {b - a for a, b in pairwise(run)}
        is_even = len(run) > 4 and len(steps) == 1 and steps != {0}  # every fifth year
        return enough and (is_even or steps in (set(), {1}, {-1}))


class Header:
    """A table's names, units and rate, from the nearest rows above the data that are unlike it."""

    def __init__(self, rows: Iterator[tuple[int, Row]], body: Body, settings: ReadSettings) -> None:
        top, line = _down_to_data(rows, body, settings), settings.header_row
        self.cells: Row = []
        """The names as written, one for each column; all empty if there is no such row."""
        self.units: Row = []
        self.notes: list[str] = []
        self.rate: float | None = None
        if line and line not in top:
            raise InputError(f"--header-row: line {line} is empty, or the table ends before it")
        block = _lines_of_names(top, body, settings) if line is None else [line] if line else []
        if line is None and [*top.values()] == [["0", "1"][: body.width]]:
            block = [*top] * (not settings.data_rows and self._is_numbering(top[max(top)], rows))
        partly = (n for n, row in top.items() if len(row) >= body.width and any(body.fits(row)))
        self.first_line = next((n for n in partly if not is_comment(top[n])), max(top))
        if block:
            self._read_names(top, block, body)
        self.first_line = settings.data_lines.start if settings.data_rows else self.first_line
        self.above = [row for line, row in top.items() if line < self.first_line]
        self.preamble = "\n".join(map(" ".join, self.above))
        self.rate = self.rate or _declared_rate(self.preamble)
        self.missing = [] if "none" in settings.missing else _STATED_CODE.findall(self.preamble)
        self.notes += [f"Took {code} as missing, as the file says." for code in self.missing]
        left_out = sum(kind_of(row[0]) in DATA for row in self.above if not settings.data_rows)
        if left_out >= MIN_WINDOW_POINTS:
            self.notes.append(f"Left out a table above line {self.first_line}; see --data-rows.")
        if body.is_full and len(self.cells) == body.width - 1 > 0:
            self.cells = ["", *self.cells]  # R writes no name above its row names
        if body.spaced and line is None and self.cells and NUMBER in body.kinds[len(self.cells) :]:
            raise InputError(
                f"it has {len(self.cells)} names for {body.width} columns; to read it without "
                f"them, set --header-row 0 --data-rows {self.first_line}:"
            )
        self.cells = [c.strip(",; ") for c in self.cells] + [""] * (body.width - len(self.cells))

    def _read_names(self, top: dict[int, Row], block: list[int], body: Body) -> None:
        line = max(block, key=lambda n: body.rank_as_names(top[n])) if len(block) > 1 else block[0]
        self.cells = names = body.as_names(top[line])
        below = body.as_names(top.get(line + 1, [""]))
        rest = (n for n in top if n > max(block) and not body.is_remark(top[n]))
        self.first_line = next(rest, max(top) + 1) if body.width > 1 else max(block) + 1
        counts, levels = Counter(names), [body.as_names(top[n]) for n in sorted(block)]
        levels = [r for r in levels if len(r) == len(names) and all(r[1:]) and len(set(r[1:])) > 1]
        if body.is_start(names):  # a logger's start, above seconds since then or above its rate
            self.cells = ["time (s)", *names[1:]] if kind_of(names[-1]) == TEXT else []
            if not self.cells and len(set(below)) == 1 and re.fullmatch(r"[1-9]\d*\.?0*", below[0]):
                self.rate, self.first_line = float(below[0]), line + 2
                self.notes.append(f"Took line {line} as a start time, and {below[0]} as the rate.")
        elif len(counts) < len(names) and names in levels:
            # Names that repeat are told apart by the other full rows of names: Close/AAPL, nose/x.
            joined = map("/".join, zip(*levels, strict=True))
            self.cells = [j if counts[n] > 1 else n for n, j in zip(names, joined, strict=True)]
        elif line + 1 < self.first_line and len(below) == len(names):
            is_units = not any(map(is_number, below))
            self.units = [re.sub(r"^\d+[a-z]$", "", cell) for cell in below if is_units]

    def _is_numbering(self, first: Row, rows: Iterator[tuple[int, Row]]) -> bool:
        """Whether a first row of 0, or of 0 and 1, is pandas' names. A guess is noted."""
        cells = [row[0] for _, row in rows if row and _PLAIN_NUMBER.fullmatch(row[0])]
        values = [float(cell.replace(",", ".")) for cell in cells] or [0]
        whole = sum(cell.lstrip("-").isdecimal() for cell in cells)
        # pandas writes every whole float as 3.0, so among such values a bare 0 is none of them.
        keeps_point = not whole and any(cell.endswith((".0", ",0")) for cell in cells)
        is_far = len(cells) > 20 and min(map(abs, values)) > max(values) - min(values)
        is_names = keeps_point or is_far or not whole or (len(first) > 1 and values[0] != 2)
        if not (keeps_point or is_far) and (is_names or whole == len(cells)):
            self.notes.append(
                f"The first row, {','.join(first)!r}, may be data or pandas' names, and was taken "
                f"as {'names' if is_names else 'data'}; --header-row would settle it."
            )
        return is_names


def _down_to_data(
    rows: Iterator[tuple[int, Row]], body: Body, settings: ReadSettings
) -> dict[int, Row]:
    """The filled rows by line, down to the first row of data.

    It takes two such rows in turn, since one alone may be a remark such as "Rows,500".
    """
    top, was_data, was_name = dict[int, Row](), False, False
    for line, row in ((line, row) for line, row in rows if _filled(row)):
        is_data = line >= settings.data_lines.start and (settings.data_rows or body.is_data(row))
        if was_data and is_data:
            break
        top[line] = row
        if is_data and was_name:
            break
        was_data, was_name = bool(is_data), body.width == 1 and body.is_names(row)
    return top


def _lines_of_names(top: dict[int, Row], body: Body, settings: ReadSettings) -> list[int]:
    """The run of rows nearest the data that could be names, from the bottom up."""
    block: list[int] = []
    for line in reversed(top):
        # Below the names, labelled rows may describe each column: "Decimals,2,2".
        between = (top.get(n, [""]) for n in range(line + 1, block[-1] if block else 0))
        if not all(len(row) == body.width and body.is_remark(row) for row in between):
            break
        is_data = settings.data_rows and line in settings.data_lines
        is_far = line < min([*block, max(top)]) - _NEAR_LINES
        is_prose = is_far and (body.spaced or is_comment(top[line]))
        if not (is_data or is_prose) and body.is_names(top[line]):
            block.append(line)
    # In a table of one column, a spoilt first value looks like a name too.
    is_spoilt = len(block) > 1 and body.width == 1 and re.search(r"\d\W\d", top[block[0]][0])
    return block[1:] if is_spoilt else block


def _filled(row: Row) -> int:
    return len([cell for cell in row if cell.strip(",;")])


def _names_time(row: Row) -> bool:
    return any(role_of(cell) in ("date", "time", "year", "age") for cell in row)


def _declared_rate(text: str) -> float | None:
    if match := _INTERVAL.search(text):
        return (1000 if match[2] else 1) / float(match[1].replace(",", "."))
    match = _RATE.search(text.lower())
    return float(match[1].replace(",", ".")) * (1000 if match[2] else 1) or None if match else None
