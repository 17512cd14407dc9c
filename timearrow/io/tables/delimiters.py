"""Which character separates a text table's fields, and the rows that it gives."""

import csv
import re
import string
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from statistics import median_low

from timearrow.core.errors import InputError
from timearrow.io.tables.kinds import DATA, SAMPLE_ROWS, Row, is_comment, kind_of
from timearrow.io.tables.numbers import is_number

_DELIMITERS = ",;\t| "
_QUOTED = re.compile(r'"[^"]*"')
_JUDGED_CHARACTERS = 2000


def split_rows(lines: list[str], delimiter: str, first: int) -> Iterator[tuple[int, Row]]:
    """Each row with the number of the line on which it begins."""
    if '"' not in "".join(lines):
        return enumerate(map(_split, lines, repeat(delimiter)), first)
    # A comment may hold a lone quote, which would swallow the lines after it.
    lines = [line.replace('"', "") if line[:1] in "#%" else line for line in lines]
    if delimiter == " ":
        lines = list(map(tidy_spaces, lines))
    return _quoted_rows(lines, delimiter, first)


def tidy_spaces(line: str) -> str:
    """One space between aligned fields, and none after the sign of a comment."""
    line = " ".join(line.split())
    return f"#{line[2:]}" if line.startswith("# ") else line


def find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The one that splits names and data alike, and leaves the most numbers and dates intact."""
    last = list(islice(_plain_lines(reversed(lines)), 2 * SAMPLE_ROWS))[::-1]
    sample = last[::4] if len(last) > SAMPLE_ROWS else last
    inner = "".join(map(str.strip, sample))
    present = [d for d in _DELIMITERS if d in inner]
    if all("\t" in line.strip() for line in sample) and len({s.count("\t") for s in sample}) == 1:
        present = [d for d in present if d != " "]  # so that "1.5 kg" stays one cell
    absent = next((d for d in ";\t|" if d not in present), "\x1f")  # for a table of one column
    merits = {d: _merit(sample, lines, d) for d in [*present, absent]}
    best = max(merits, key=lambda d: merits[d])
    if best == "," and merits[","][:2] == merits[absent][:2]:
        return absent if _has_decimal_commas(last, decimal) else ","
    return best


def split_alone(line: str, delimiter: str) -> Row:
    """A line taken out of its file, where a quote may be left open."""
    if '"' not in line:
        return _split(line, delimiter)
    line = tidy_spaces(line) if delimiter == " " else line
    return [*map(str.strip, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))]


def aligned(line: str, full: str) -> Row | None:
    """The fields of a line with blanks, if each ends where one of a full line does."""
    own, places = ({m.end(): m[0] for m in re.finditer(r"\S+", text)} for text in (line, full))
    return [own.get(end, "") for end in places] if own and own.keys() <= places.keys() else None


def _split(line: str, delimiter: str) -> Row:
    if not line or line.isspace():
        return []
    if delimiter == " ":
        return tidy_spaces(line).split(" ")
    return [*map(str.strip, line.split(delimiter))] if delimiter in line else [line.strip()]


def _quoted_rows(lines: list[str], delimiter: str, first: int) -> Iterator[tuple[int, Row]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first
    try:
        for row in reader:
            spanned = lines[line - first : reader.line_num]
            if len(spanned) > 1 and _swallows_rows(spanned, delimiter):
                raise csv.Error
            yield line, list(map(str.strip, row)) if spanned[0].strip() else []
            line = first + reader.line_num
    except csv.Error:
        raise InputError(f"line {line} has a quote that is not closed") from None


def _swallows_rows(lines: list[str], delimiter: str) -> bool:
    """Whether what seems a field of several lines began with a stray quote."""
    fields = max(lines[0].count(delimiter), 1)
    like_rows = len(lines) > 2 and all(line.count(delimiter) >= fields for line in lines[1:])
    return like_rows or sum(line.count('"') for line in lines) % 2 == 1


def _plain_lines(lines: Iterable[str]) -> Iterator[str]:
    """Without blanks and comments, or quotes, which a wrong delimiter would find unbalanced."""
    for line in filter(str.strip, lines):
        plain = _QUOTED.sub(_stand_in, line)[:_JUDGED_CHARACTERS].replace('"', "")
        if not is_comment([plain]):
            yield plain


def _stand_in(field: re.Match[str]) -> str:
    return "1.0" if is_number(field[0][1:-1]) else "a"


def _merit(sample: list[str], lines: list[str], delimiter: str) -> tuple[bool, int, bool, int]:
    """Whether the names fit the columns, the digits in cells of data, and two tie-breaks."""
    rows = [_split(line, delimiter) for line in sample] or [[]]
    data = "".join(cell for row in rows for cell in row if kind_of(cell) in DATA)
    digits, width = sum(map(data.count, string.digits)), median_low(map(len, rows))
    names: Row = []
    for row in (_split(line, delimiter) for line in _plain_lines(lines if digits else [])):
        if any(kind_of(cell) in DATA for cell in row):
            break
        names = row
    return len(names) == width > 0, digits, delimiter == "\t" and width > 1, width


def _has_decimal_commas(lines: list[str], decimal: str | None) -> bool:
    """Whether bare lines such as 12,5 are one column rather than two."""
    rows = [line.strip().split(",") for line in lines]
    if not all(
        len(row) <= 2 and "." not in row[0] and row[-1].lstrip("-").isdigit() for row in rows
    ):
        return False
    if decimal:
        return decimal == ","
    if any(
        len(row) == 1 or row[0] == "-0" or (row[1].startswith("0") and row[1] != "0")
        for row in rows
    ):
        return True
    if len({row[0] for row in rows}) == len(rows):  # a column of times
        return False
    raise InputError(
        f"{lines[-1].strip()!r} may be one number or two; set --decimal , for one or "
        "--decimal . for two"
    )
