"""From rows of text, as a text file or a workbook gives them, to typed chunks."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, repeat, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.errors import InputError
from timearrow.io.settings import ReadSettings
from timearrow.io.staging.seekable import SeekableChunks
from timearrow.io.tables import typed
from timearrow.io.tables.header import HEAD_ROWS, Body, Header
from timearrow.io.tables.table import LINE_COLUMN, Spool, Table, column_names, is_text
from timearrow.io.tables.typed import DATA, TEXT, Row, is_comment, is_missing, is_number, kind_of

_TOTAL = "(?i:(grand )?totals?|sum|summe|gesamt|average|mean|median|min|max|std ?(dev)?)[: ]*$"
_PROSE = re.compile(f" *({'|'.join(typed.COMMENT_SIGNS)}|{_TOTAL})")


class RowConverter:
    """Converts one table's rows, and remembers what it had to pass over."""

    def __init__(
        self, header: Header, body: Body, settings: ReadSettings, delimiter: str | None = None
    ) -> None:
        self.header, self.names, self._body = header, column_names(header.cells), body
        samples = dict(zip(self.names, chain(body.columns, repeat(())), strict=False))
        self.numbers = typed.NumberConverter(samples, settings, delimiter)
        self.numbers.missing += [code + end for code in header.missing for end in ("", ".0", ".00")]
        self.end: int | None = None
        """The line on which another table begins."""
        self.settings, self._row_word = settings, "line" if delimiter else "row"
        self._titles = {row[0] for row in header.above if not body.is_names(row)}
        self._between: dict[int, Row] = {}  # the remarks since the last row of data
        self._skipped: list[int] = []

    def convert(self, rows: Iterable[tuple[int, Row]]) -> pa.Table:
        """Convert rows, each with its line number, leaving out those that are not data."""
        kept = dict(self._data(rows))
        columns = [*zip(*kept.values(), strict=True)] or [()] * len(self.names)
        arrays = [*(pa.array(c, pa.string()) for c in columns), np.array([*kept], np.int64)]
        return self.numbers.convert(pa.table(arrays, [*self.names, LINE_COLUMN]))

    def may_hold_prose(self, chunk: pa.Table) -> bool:
        """Whether a chunk that parsed cleanly has rows that `convert` might pass over."""
        # An id may look like a total or a comment, so in a large chunk only the end is suspect.
        for column, kind in zip(chunk.columns, self._body.kinds, strict=False):
            cells = column[-1:] if kind == TEXT and len(chunk) > HEAD_ROWS else column
            ends = pc.min_max(cells).as_py().values() if is_text(column) else ()
            has_words = not all(end[:1].isdigit() for end in ends)
            if has_words and any(map(_PROSE.match, cells.unique().to_pylist())):
                return True
        return bool(self._between) or not any(chunk[n][-1].is_valid for n in self.numbers.units)

    @property
    def irregularities(self) -> object:
        """What it has met so far that bears on later rows. It stays equal while rows are plain."""
        return self.end, self._skipped, vars(self.numbers)

    def table(self, spool: Spool | SeekableChunks) -> Table:
        header, word = self.header, self._row_word
        unnamed = {n for n, cell in zip(self.names, header.cells, strict=True) if not cell}
        worded = self.numbers.non_numbers.keys() | self.numbers.statuses.keys()
        empty = (unnamed | worded) & self.numbers.units.keys()
        for chunk in spool([*empty]) if empty else ():
            empty = {name for name in empty if chunk[name].null_count == len(chunk)}
        names = [name for name in self.names if name not in empty]
        table = Table(names, spool.rows, spool, word, unnamed - empty, settled=set(names))
        table.units = dict(zip(self.names, header.units, strict=False))
        table.rate, table.notes, table.preamble = header.rate, [*header.notes], header.preamble
        self.numbers.report(table)
        if remarks := sorted(empty & worded):
            table.notes.append(f"Skipped {', '.join(map(repr, remarks))}: text.")
        if skipped := [line for line in self._skipped if not self.end or line < self.end]:
            what = f"{len(skipped):,} {word}s of comments, totals or repeated names"
            table.notes.append(f"Skipped {what}, the first being {word} {skipped[0]}.")
        if self.end:
            table.notes.append(f"Left out another table from {word} {self.end}; see --data-rows.")
        return table

    def _data(self, rows: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        width, between = len(self.names), self._between
        for line, row in rows:
            if self.end or not row:
                continue
            is_plain = len(row) == width and row[0].lstrip("-")[:1].isdigit()
            if not is_plain and self._is_comment(row):
                self._skipped.append(line)
            elif not is_plain and self._is_remark(row):
                self._skipped.append(line)
                between[line] = row
            elif between and any(row) and self._is_another_table(row):
                self.end = min(between)
            else:
                if between and any(row):
                    if width in map(len, between.values()):  # two parts were joined: leave a gap
                        yield max(between), [""] * width
                    between.clear()
                yield line, row if is_plain else self._fitted(line, row)

    def _fitted(self, line: int, row: Row) -> Row:
        """The row at the table's width. Words may follow a whole row, but data may not."""
        width = len(self.names)
        cells = zip_longest(row, self._body.kinds[:width], fillvalue=TEXT)
        is_long = not all(map(is_missing, row[width:]))
        if is_long and any(kind == TEXT and kind_of(cell) in DATA for cell, kind in cells):
            raise InputError(
                f"{self._row_word} {line} has {len(row)} fields, the table {width}. Correct it, "
                "choose lines with --data-rows, or set --layout rows if each line is a series"
            )
        return row[:width] + [""] * (width - len(row))

    def _is_comment(self, row: Row) -> bool:
        """A comment or a total. Either may as well be an id, but then its row is full."""
        column, first = next(((i, cell) for i, cell in enumerate(row) if cell), (0, ""))
        width = len(self.names)
        could_be_id = self._body.kinds[column : column + 1] == [TEXT] and len(row) == width
        if is_comment(row):
            return not (could_be_id and any(map(is_number, row)))
        return width > 1 and bool(re.match(_TOTAL, first)) and not (could_be_id and all(row))

    def _is_remark(self, row: Row) -> bool:
        """A title, a row of names or a footnote, as against a row of data with a spoilt cell."""
        width, body, filled = len(self.names), self._body, len(row) - row.count("")
        if width == 1 or not filled:
            return False
        if filled == 1 and row[0] and (len(row) < width or width > 2):
            return kind_of(row[0]) == TEXT or len(row) == 1 < width - 1
        if filled == width == len(row) and row[0] not in self._titles:
            return self._is_names(row)
        return body.is_remark(row)

    def _is_names(self, row: Row) -> bool:
        words = {cell for cell in row if kind_of(cell) == TEXT}
        is_varied = len(words) > self._body.kinds.count(TEXT) + (len(row) == len(self.names))
        return row in self.header.above or (is_varied and not any(self._body.fits(row)))

    def _is_another_table(self, row: Row) -> bool:
        """Whether names or another width follow a remark that was not above the first table."""
        remarks = self._between.values()
        is_new = any(r not in self.header.above and r[0] not in self._titles for r in remarks)
        has_names = any(len(r) == len(row) and self._is_names(r) for r in remarks)
        return is_new and (has_names or len(row) != len(self.names)) and not self.settings.data_rows
