"""Which character separates a text table's fields, and the rows that it gives."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import median_low

from timearrow.core.errors import InputError
from timearrow.io.tables.numbers import is_number
from timearrow.io.tables.typed import DATA, Row, is_comment, kind_of

_QUOTED = re.compile(r'"[^"]*"')
_JUDGED_LINES = 32
_JUDGED_CHARACTERS = 2000


def split_rows(
    lines: list[str], delimiter: str, first: int, full: str = ""
) -> Iterator[tuple[int, Row]]:
    """Each row with the number of the line on which it begins.

    Between spaces, a blank field shows only if the others end where those of a `full` line do.
    """
    ends = [match.end() for match in re.finditer(r"\S+", full if delimiter == " " else "")]
    tidy = map(tidy_spaces, lines) if delimiter == " " else lines
    # A comment may hold a lone quote, which would swallow the lines after it.
    plain = ((line.replace('"', "") if line[:1] in "#%" else line) + "\n" for line in tidy)
    reader, start = csv.reader(plain, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for cells in reader:
            spanned, row = lines[start : reader.line_num], [*map(str.strip, cells)]
            if len(spanned) > 1 and _swallows_rows(spanned, delimiter):
                raise csv.Error
            if 1 < len(row) < len(ends) and not is_comment(row):
                own = {match.end(): match[0] for match in re.finditer(r"\S+", spanned[0])}
                row = [own.get(end, "") for end in ends] if own.keys() <= set(ends) else row
            yield first + start, row if spanned[0].strip() else []
            start = reader.line_num
    except csv.Error:
        raise InputError(f"line {first + start} has a quote that is not closed") from None


def split_alone(line: str, delimiter: str) -> Row:
    """A line taken out of its file, where a quote may be left open."""
    line = tidy_spaces(line) if delimiter == " " else line
    if '"' not in line:
        return [*map(str.strip, line.split(delimiter))]
    return [*map(str.strip, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))]


def tidy_spaces(line: str) -> str:
    """One space between aligned fields, and none after the sign of a comment."""
    line = " ".join(line.split())
    return f"#{line[2:]}" if line.startswith("# ") else line


def find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The one that splits names and data alike, and leaves the most numbers and dates intact."""
    last = [*islice(_plain_lines(reversed(lines)), _JUDGED_LINES)][::-1]
    sample = last[::4] if len(last) == _JUDGED_LINES else last
    inner = "".join(map(str.strip, sample))
    present = [d for d in ",;\t| " if d in inner]
    if all("\t" in line.strip() for line in sample) and len({s.count("\t") for s in sample}) == 1:
        present = [d for d in present if d != " "]  # so that "1.5 kg" stays one cell
    absent = next((d for d in ";\t|" if d not in present), "\x1f")  # for a table of one column
    merits = {d: _merit(sample, lines, d) for d in [*present, absent] if present}
    best = max(merits, key=lambda d: merits[d], default=absent)
    if best == "," and merits[","][:2] == merits[absent][:2]:
        return absent if _has_decimal_commas(last, decimal) else ","
    return best


def _swallows_rows(lines: list[str], delimiter: str) -> bool:
    """Whether what seems a field of several lines began with a stray quote."""
    fields = max(lines[0].count(delimiter), 1)
    like_rows = len(lines) > 2 and all(line.count(delimiter) >= fields for line in lines[1:])
    return like_rows or sum(line.count('"') for line in lines) % 2 == 1


def _plain_lines(lines: Iterable[str]) -> Iterator[str]:
    """Without blanks and comments, or quotes, which a wrong delimiter would find unbalanced."""
    for line in filter(str.strip, lines):
        plain = _QUOTED.sub(lambda field: "1.0" if is_number(field[0][1:-1]) else "a", line)
        if not is_comment([plain]):
            yield plain[:_JUDGED_CHARACTERS].replace('"', "")


def _merit(sample: list[str], lines: list[str], delimiter: str) -> tuple[bool, int, bool, int]:
    """Whether the names fit the columns, the digits in cells of data, and two tie-breaks."""
    rows = [split_alone(line, delimiter) for line in sample]
    data = "".join(cell for row in rows for cell in row if kind_of(cell) in DATA)
    digits, width, named = sum(map(str.isdecimal, data)), median_low(map(len, rows)), 0
    for row in (split_alone(line, delimiter) for line in _plain_lines(lines if digits else [])):
        if any(kind_of(cell) in DATA for cell in row):
            break
        named = len(row)
    return named == width, digits, delimiter == "\t" and width > 1, width


def _has_decimal_commas(lines: list[str], decimal: str | None) -> bool:
    """Whether bare lines such as 12,5 are one column rather than two."""
    lines = [line.strip() for line in lines]
    if not all(re.fullmatch(r"([^.,]*,)?-?\d+", line) for line in lines):
        return False
    if decimal or any(re.fullmatch(r"[^,]*|-0,.*|.*,0\d+", line) for line in lines):
        return decimal != "."
    if len({line.partition(",")[0] for line in lines}) == len(lines):  # a column of times
        return False
    raise InputError(
        f"{lines[-1]!r} may be one number or two; set --decimal , for one or --decimal . for two"
    )
