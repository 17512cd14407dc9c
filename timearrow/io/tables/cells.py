"""From rows of text, as a text file or a workbook gives them, to typed chunks."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.errors import InputError
from timearrow.io.scratch import Scratch
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.header import Header
from timearrow.io.tables.kinds import (
    COMMENT_SIGNS,
    MISSING,
    NUMBER,
    TEXT,
    Row,
    is_comment,
    kind_of,
)
from timearrow.io.tables.numbers import decimal_mark, is_missing, is_number, parse_numbers
from timearrow.io.tables.table import LINE_COLUMN, Spool, Table
from timearrow.io.tables.vocabulary import role_of

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}
_PROSE = rf"^ *({'|'.join(COMMENT_SIGNS)}|({'|'.join(sorted(_TOTALS))})[: ]*$)"


def keeps_text(name: str, settings: ReadSettings) -> bool:
    """Ids stay as they are written: 007 is not 7."""
    named = {column.casefold() for column in settings.id_column}
    return name.casefold() in named or role_of(name) in ("series id", "id")


class Cells:
    """Converts one table's rows, and remembers what it had to pass over."""

    def __init__(
        self, header: Header, settings: ReadSettings, row_word: str, delimiter: str | None
    ) -> None:
        self.header, self.names = header, header.names
        self.decimal: str | None = settings.decimal
        self.numeric = [
            name
            for name, kind in zip(self.names, header.kinds, strict=True)
            if kind in (NUMBER, MISSING) and not keeps_text(name, settings)
        ]
        self._settings, self._row_word, self._delimiter = settings, row_word, delimiter
        self._first_stray: dict[str, tuple[int, str]] = {}
        self._skipped: list[int] = []
        self._short = 0

    def convert(self, rows: Iterable[tuple[int, Row]]) -> pa.Table:
        """Rows with their line numbers."""
        width = len(self.names)
        kept = [(line, fitted) for line, row in rows if (fitted := self._fit(line, row))]
        lines = [line for line, _ in kept]
        columns = [*zip(*(row for _, row in kept), strict=True)] or [()] * width
        texts = dict(zip(self.names, columns, strict=True))
        cells = pa.array([*chain.from_iterable(texts[name] for name in self.numeric)], pa.string())
        self.decimal = self.decimal or decimal_mark(cells, self._delimiter)
        values, stray = parse_numbers(cells, self.decimal or ".", self._settings.missing)
        shape = (len(self.numeric), len(kept))
        numbers = dict(zip(self.numeric, values.reshape(shape), strict=True))
        for name, flags in zip(self.numeric, stray.reshape(shape), strict=True):
            if flags.any():
                row = int(flags.argmax())
                self._first_stray.setdefault(name, (lines[row], texts[name][row]))
        arrays = {
            name: pa.array(numbers[name], from_pandas=True)
            if name in numbers
            else pa.array(texts[name], pa.string())
            for name in self.names
        }
        return pa.table(arrays | {LINE_COLUMN: pa.array(np.array(lines, np.int64))})

    def may_hold_prose(self, chunk: pa.Table) -> bool:
        """Whether a chunk that parsed cleanly has rows that `convert` might pass over."""
        kinds = dict(zip(self.names, self.header.kinds, strict=True))
        # An id may look like a total or a comment, so of such columns only the end is suspect.
        columns = (
            chunk[name][-1:] if kinds[name] == TEXT else chunk[name]
            for name in kinds.keys() - self.numeric
        )
        found = (pc.match_substring_regex(cells, _PROSE, ignore_case=True) for cells in columns)
        return any(pc.any(flags).as_py() for flags in found)

    def table(self, chunks: Iterable[pa.Table], scratch: Scratch) -> Table:
        spool = Spool(chunks, scratch)
        unnamed = {n for n, cell in zip(self.names, self.header.cells, strict=True) if not cell}
        doubtful = [name for name in self.numeric if name in unnamed or name in self._first_stray]
        empty = set(doubtful)
        for chunk in spool(doubtful) if doubtful else ():
            empty = {name for name in empty if chunk[name].null_count == len(chunk)}
        table = Table(
            [name for name in self.names if name not in empty],
            spool.rows,
            spool,
            self._row_word,
            unnamed - empty,
            units=dict(zip(self.names, self.header.units, strict=False)),
            rate=self.header.rate,
            notes=[*self.header.notes],
        )
        for name, (line, text) in self._first_stray.items():
            table.faults[name] = stray_text(table.where(line, name), text)
        if remarks := sorted(empty & set(self._first_stray)):
            table.notes.append(f"Skipped {', '.join(map(repr, remarks))}: text.")
        if self._skipped:
            table.notes.append(
                f"Skipped {len(self._skipped):,} {self._row_word}s of comments, totals or repeated "
                f"names, the first being {self._row_word} {self._skipped[0]}."
            )
        if short := self._short:
            table.notes.append(f"{short:,} {self._row_word}s end early; the rest count as missing.")
        return table

    def _fit(self, line: int, row: Row) -> Row | None:
        """The row at the table's width, or None if it is no part of the table."""
        width = len(self.names)
        if not row:
            return None
        is_names = row == self.header.cells and not self.header.could_be_data
        if len(row) == width and row[0].lstrip("-")[:1].isdigit() and not is_names:
            return row
        if row[0] == "Interval=":
            raise InputError(
                f"{self._row_word} {line} begins another LabChart block, with a clock and settings "
                "of its own; export each block to a file of its own"
            )
        if self._is_prose(row):
            self._skipped.append(line)
            return None
        if row[:width] == self.header.cells[: len(row)] and len(row) > 1:
            self._skipped.append(line)
            return [""] * width  # two tables were joined here, so leave a gap
        if not all(map(is_missing, row[width:])):
            raise InputError(
                f"{self._row_word} {line} has {len(row)} fields, but the table has {width} columns"
            )
        self._short += len(row) < width
        return row[:width] + [""] * (width - len(row))

    def _is_prose(self, row: Row) -> bool:
        filled = [cell for cell in row if cell]
        if is_comment(row):
            # An id may begin with # too.
            could_be_id = self.header.kinds[0] == TEXT and len(row) == len(self.names)
            return not (could_be_id and any(map(is_number, row)))
        if not filled or len(self.names) == 1:
            return False
        column = row.index(filled[0])
        if filled[0].lower().strip(": ") in _TOTALS:
            # "Total" may as well be an id, but then its row is as full as any other.
            return self.header.kinds[column : column + 1] != [TEXT] or not all(row)
        alone = len(filled) == 1 or (len(row) < len(self.names) and not any(map(is_number, row)))
        return column == 0 and alone and kind_of(filled[0]) == TEXT


def stray_text(where: str, text: str) -> str:
    return (
        f"{where}: {text[:60]!r} is not a number. If it stands for a missing value, give it to "
        "--missing; to leave the column out, name the others with --value-column"
    )
