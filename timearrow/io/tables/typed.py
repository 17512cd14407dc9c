"""What cells of text hold, and the numbers among them. Every format's text goes through this."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Floats
from timearrow.core.errors import InputError
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.dates import is_clock, is_date
from timearrow.io.tables.table import LINE_COLUMN, Table, floats, is_text
from timearrow.io.tables.vocabulary import role_of

Row = list[str]
NUMBER, QUANTITY, TIME, TEXT, MISSING = "number", "number and unit", "time", "text", "missing"
DATA, NUMERIC = (NUMBER, TIME, QUANTITY), {NUMBER, QUANTITY}
COMMENT_SIGNS = ("#", "%", "//", "```")
UNIT = re.compile(
    r"[(\[].*[)\]]|units?|\D*[°%‰].*|(?!n/a)[a-zµμ]+/[a-z]+\d?|[kmunµμ]?(s|v|m|g|a|w|wh|hz|pa|l)"
    r"|hpa|m?bar|rpm|db|deg ?[cf]?|usd|eur|pp[mb]|per ?(cent|mil)|count|min|h|d|index|nt|hh:mm.*"
    r"|[ymd]+-m+-[ymd]+.*|(cal )?(k?yrs?|years|k[ay]) (bp|b2k)",
    re.IGNORECASE,
)
_FEWEST_READINGS = 8  # fewer, such as "5 mg" and "10 mg", are labels
_STATUS = re.compile("[A-Z][A-Za-z]{0,2}")  # in place of a reading: M, MM, Ice
_MOST_NON_NUMBERS = 8
_SAMPLE_STEPS = 17  # a prime, so as not to keep in step with rows that take turns
COMMON_MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A"]
# These patterns serve both Python and Arrow, so they keep to what the two have in common.
_MISSING = re.compile(
    "[-\u2013\u2014.?*:,;]*|: [a-z]"
    r"|n/?a|n\.[ad]\.?|nd|[-+]?nan(?:\(\w*\))?|nat|null|none|nil|missing|<na>|\\n"
    r"|#n/a|#nv|#[a-z/0]+[!?]",  # spreadsheet errors, such as #DIV/0!
    re.IGNORECASE,
)
is_missing = _MISSING.fullmatch
_SPACES = " \u00a0\u202f\u2009'\u2019"


def _pattern(decimal: str) -> str:
    other = "," if decimal == "." else "."
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{2,3}})*[{other}{_SPACES}]\d{{3}}"
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"[-+]?(?:(?:{digits})(?:e[-+]?\d+)?|inf(?:inity)?)"


_NUMBER = {decimal: _pattern(decimal) for decimal in ".,"}
_ANY_NUMBER = re.compile("|".join(_NUMBER.values()), re.IGNORECASE | re.ASCII)
# Of plain numbers with a point or a comma, only 1.234 and its like are open to doubt.
_FRACTION = re.compile(r"(?![-+]?[1-9]\d{0,2}[.,]\d{3}$)[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
# After a value, a sign or a letter may say that it is estimated or provisional.
_MARK = r"([\d:]) ?(?:[*#†]+| [bcefpru][bcdefpru]?|[(\[][a-zA-Z][)\]])$"
_DECORATED = re.compile("[$€£¥%(\\[\u2212*#†]| [a-z]|-$")
_REWRITES = [(_MARK, r"\1"), ("[$€£¥%][ \u00a0]?|[ \u00a0][€£%]$", ""), ("\u2212", "-")]
_REWRITES += [(r"^\((\d.*)\)$|^(\d.*)-$", r"-\1\2")]  # as accounts write a loss


def is_number(cell: str) -> bool:
    """As people write one: 1,234.5 or 1.234,5 or 1 234,5, perhaps with a sign or a mark."""
    for pattern, plain in _REWRITES if _DECORATED.search(cell) else ():
        cell = re.sub(pattern, plain, cell)
    return _ANY_NUMBER.fullmatch(cell) is not None


# The same cells are judged when the delimiter is chosen, and again when the header is.
@lru_cache(maxsize=1024)
def kind_of(cell: str) -> str:
    if is_number(cell):
        return NUMBER
    if is_missing(cell):
        return MISSING
    return QUANTITY if _unit_in(cell) else TIME if is_date(cell) or is_clock(cell) else TEXT


def column_kind(cells: Sequence[str], missing: Sequence[str]) -> str:
    """The commonest kind among distinct cells, so that one repeated word cannot decide it."""
    kinds = [*map(kind_of, set(cells).difference(missing))]
    most = max((*DATA, TEXT), key=kinds.count)
    return most if most in kinds else MISSING


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(COMMENT_SIGNS) and not is_missing(row[0])


def few_of(items: Sequence[Any]) -> list[Any]:
    """A few of the items, evenly spaced from the first to the last."""
    places = {(len(items) - 1) * n // _SAMPLE_STEPS for n in range(_SAMPLE_STEPS + 1) if len(items)}
    return [items[place] for place in sorted(places)]


def sample_of(texts: pa.ChunkedArray) -> list[str]:
    return [cell.as_py().strip() for cell in few_of(texts[:2000].unique().drop_null())]


class NumberConverter:
    """Turns columns of text into numbers, and remembers the cells that were not numbers."""

    def __init__(
        self, samples: Mapping[str, Sequence[str]], settings: ReadSettings, delimiter: str | None
    ) -> None:
        found = {name: _unit_of_numbers(name, cells, settings) for name, cells in samples.items()}
        self.units = {name: unit for name, unit in found.items() if unit is not None}
        """For each column of numbers, what follows them, which is mostly nothing."""
        marked = [c for name in self.units for c in samples[name] if "." in c or "," in c][:200]
        marks = {*".,"} & {*"".join(marked)}
        is_plain = len(marks) == 1 and any(map(_FRACTION.fullmatch, marked))
        self.decimal: str | None = settings.decimal or (marks.pop() if is_plain else None)
        self.statuses: dict[str, set[str]] = {}
        self.non_numbers: dict[str, dict[str, int]] = {}
        """For a column, some other texts in it, each with its first line."""
        self.missing, self._delimiter = [*settings.missing], delimiter

    def convert(self, chunk: pa.Table) -> pa.Table:
        columns = dict(zip(chunk.column_names, chunk.columns, strict=True))
        names = [name for name in columns if name in self.units]
        texts = [_without_unit(columns[name], self.units[name]) for name in names]
        cells = pa.concat_arrays([pa.array([], pa.string()), *texts])
        self.decimal = self.decimal or decimal_mark(cells, self._delimiter)
        values, non_numbers = _parse_numbers(cells, self.decimal or ".", self.missing)
        for i, name in enumerate(names):
            own = slice(i * len(chunk), (i + 1) * len(chunk))
            columns[name] = pa.array(values[own], from_pandas=True)
            if len(rows := np.flatnonzero(non_numbers[own])):
                self._remember(name, texts[i].take(rows), chunk[LINE_COLUMN].take(rows))
        return pa.table(columns)

    def report(self, table: Table) -> None:
        """Put what has been found so far into the table's units, faults and notes."""
        table.units |= {name: unit.strip() for name, unit in self.units.items() if unit}
        for name, lines in self.non_numbers.items():
            text, line = next(iter(lines.items()))
            table.faults[name] = (
                f"{table.where(line, name)}: {text[:60]!r} is not a number. If it stands for a "
                f"missing value, set {' '.join(f'--missing {t[:60]!r}' for t in lines)}; to leave "
                "the column out, name the others with --value-column"
            )
        words = {w for name in self.statuses.keys() & table.names for w in self.statuses[name]}
        table.notes += [f"Took {word!r} among numbers as missing." for word in sorted(words)[:8]]

    def _remember(self, name: str, texts: pa.Array, lines: pa.ChunkedArray) -> None:
        for text in texts.unique()[:1000].to_pylist():
            if _STATUS.fullmatch(text):
                self.statuses.setdefault(name, set()).add(text)
            elif len(known := self.non_numbers.setdefault(name, {})) < _MOST_NON_NUMBERS:
                known.setdefault(text, lines[texts.index(text).as_py()].as_py())


def typed(table: Table, settings: ReadSettings) -> Table:
    """The table with its numbers that were stored as text, or with a unit, as numbers."""
    head, stored = table.head, table.chunks
    texts = (name for name in table.names if name not in table.settled and is_text(head[name]))
    found = {name: sample_of(head[name]) for name in texts}
    samples = {name: cells for name, cells in found.items() if re.search(r"\d", "".join(cells))}
    if not samples or not (converter := NumberConverter(samples, settings, None)).units:
        return table

    def chunks(names: Sequence[str]) -> Iterator[pa.Table]:
        for chunk in map(converter.convert, stored(names)):
            converter.report(table)
            yield chunk

    table.chunks, table.head = chunks, converter.convert(head)
    return table


def _unit_of_numbers(name: str, cells: Sequence[str], settings: ReadSettings) -> str | None:
    """The unit after a column's numbers, or None if it stays text, as ids do: 007 is not 7."""
    role, named = role_of(name), map(str.casefold, settings.id_column)
    is_padded = role == "maybe id" and any(re.fullmatch(r"0\d+", cell) for cell in cells)
    if name.casefold() in named or role in ("series id", "id") or is_padded:
        return None
    kind = column_kind(cells, settings.missing)
    units = Counter(filter(None, map(_unit_in, set(cells) if kind == QUANTITY else ())))
    if len(units) == 1 and units.total() >= _FEWEST_READINGS:
        return next(iter(units))
    return "" if kind == NUMBER or (kind == MISSING and role not in ("remark", "flag")) else None


def _without_unit(column: pa.ChunkedArray, unit: str) -> pa.Array:
    cells = pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("").combine_chunks())
    return pc.replace_substring_regex(cells, f"\\Q{unit}\\E$", "") if unit else cells


def _unit_in(cell: str) -> str | None:
    """The " kg" of "12.5 kg". An M is millions, beside K and B."""
    unit = "" if cell[-1:].isdecimal() else re.split(r"\d", cell)[-1]
    is_unit = unit not in ("", "M") and UNIT.fullmatch(unit.strip())
    return unit if is_unit and is_number(cell.removesuffix(unit)) else None


def decimal_mark(cells: pa.Array, delimiter: str | None) -> str | None:
    """The mark that the cells settle on, or None if none of them has a point or a comma."""
    cells = _plain(cells)
    point, comma = (_matches(cells, _NUMBER[mark]) for mark in ".,")
    points, commas = np.count_nonzero(point & ~comma), np.count_nonzero(comma & ~point)
    if points or commas:
        return "." if points >= commas else ","
    if not len(unsure := cells.filter(point & _matches(cells, ".*[.,].*"))):
        return None
    # Three decimals throughout are common, and so is any number in a file split by commas.
    only_points = _matches(unsure, r"[^,]*").all()
    if delimiter == "," or (only_points and not _matches(cells, r"[-+]?[1-9]\d{0,2}").any()):
        return "."
    raise InputError(
        f"{unsure[0].as_py()!r} may have a decimal mark or a thousands separator; "
        "set --decimal . or --decimal ,"
    )


def _parse_numbers(cells: pa.Array, decimal: str, missing: Sequence[str]) -> tuple[Floats, Flags]:
    """The values, NaN where there is none, and which cells are neither numbers nor missing."""
    marked = np.asarray(pc.is_in(cells, pa.array([*COMMON_MISSING, *missing])))
    values = np.full(len(cells), np.nan)
    if decimal == ".":
        with suppress(pa.ArrowInvalid):  # the quick way, for cells that are all plain numbers
            values[~marked] = floats(cells.filter(~marked))
            return values, np.zeros(len(cells), bool)
    plain = _plain(cells)
    valid = _matches(plain, _NUMBER[decimal]) & ~marked
    separators = f"[{',' if decimal == '.' else '.'}{_SPACES}]"
    digits = pc.replace_substring_regex(plain.filter(valid), separators, "")
    values[valid] = floats(pc.replace_substring(digits, ",", "."))
    return values, ~(valid | marked | _matches(cells, _MISSING.pattern))


def _plain(cells: pa.Array) -> pa.Array:
    if _matches(cells, f".*(?:{_DECORATED.pattern}).*").any():
        for pattern, plain in _REWRITES:
            cells = pc.replace_substring_regex(cells, pattern, plain)
    return cells


def _matches(cells: pa.Array, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True))
