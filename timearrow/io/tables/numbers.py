"""Numbers as people write them: 1,234.5 or 1.234,5 or 1 234,5, and the words for "missing"."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Floats
from timearrow.core.errors import InputError
from timearrow.io.tables.table import floats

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
FRACTION = re.compile(r"(?![-+]?[1-9]\d{0,2}[.,]\d{3}$)[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
# After a value, a sign or a letter may say that it is estimated or provisional.
_MARK = r"([\d:]) ?(?:[*#†]+| [bcefpru][bcdefpru]?|[(\[][a-zA-Z][)\]])$"
_DECORATED = re.compile("[$€£¥%(\\[\u2212*#†]| [a-z]|-$")
_REWRITES = [(_MARK, r"\1"), ("[$€£¥%][ \u00a0]?|[ \u00a0][€£%]$", ""), ("\u2212", "-")]
_REWRITES += [(r"^\((\d.*)\)$|^(\d.*)-$", r"-\1\2")]  # as accounts write a loss


def is_number(cell: str) -> bool:
    for pattern, plain in _REWRITES if _DECORATED.search(cell) else ():
        cell = re.sub(pattern, plain, cell)
    return _ANY_NUMBER.fullmatch(cell) is not None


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


def parse_numbers(cells: pa.Array, decimal: str, missing: Sequence[str]) -> tuple[Floats, Flags]:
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
