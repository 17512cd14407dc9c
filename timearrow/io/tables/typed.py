"""Numbers that were stored as text or with a unit, and pandas' periods."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.io.settings import ReadSettings
from timearrow.io.tables.cells import keeps_text, stray_text
from timearrow.io.tables.kinds import NUMBER, QUANTITY, column_kind, is_padded_id, unit_in
from timearrow.io.tables.numbers import decimal_mark, is_number, parse_numbers
from timearrow.io.tables.table import LINE_COLUMN, UNNAMED_INDEX, Table, is_text

_SAMPLE_ROWS = 1000
_FEW_CELLS = 50
_FEWEST_READINGS = 8  # fewer, such as "5 mg" and "10 mg", are labels


def typed(table: Table, settings: ReadSettings) -> Table:
    """The table with such columns as numbers, and periods as the times they begin."""
    head, stored = table.head, table.chunks
    table.unnamed |= {name for name in table.names if name.startswith(UNNAMED_INDEX)}
    units = {
        name: unit
        for name in table.names
        if is_text(head[name])
        and not keeps_text(name, settings)
        and (unit := _unit_of_numbers(name, head[name], settings.missing)) is not None
    }
    marks = {
        name: settings.decimal or decimal_mark(_cells(head[name], unit), None) or "."
        for name, unit in units.items()
    }
    periods = {
        f.name for f in head.schema if getattr(f.type, "extension_name", None) == "pandas.period"
    }
    if not (marks or periods):
        return table

    def convert(chunk: pa.Table, name: str) -> pa.ChunkedArray | pa.Array:
        column = chunk[name]
        if name in periods:
            return pa.array(column.to_pandas().dt.to_timestamp())
        if name not in marks:
            return column
        cells = _cells(column, units[name])
        values, stray = parse_numbers(cells, marks[name], settings.missing)
        for row in np.flatnonzero(stray)[:1]:
            where = table.where(chunk[LINE_COLUMN][row].as_py(), name)
            table.faults.setdefault(name, stray_text(where, cells[row].as_py()))
        return pa.array(values)

    def chunks(names: Sequence[str]) -> Iterator[pa.Table]:
        for chunk in stored(names):
            yield pa.table({name: convert(chunk, name) for name in chunk.column_names})

    table.chunks, table.head = chunks, pa.table({n: convert(head, n) for n in head.column_names})
    table.units |= {name: unit.strip() for name, unit in units.items() if unit}
    return table


def _unit_of_numbers(name: str, column: pa.ChunkedArray, missing: Sequence[str]) -> str | None:
    """What follows the numbers in a column of text, which may be nothing. None for other text."""
    cells = _cells(column[:_SAMPLE_ROWS], "").unique().to_pylist()
    # Numbers must be the commonest kind of cell, so a few cells will show if there are none.
    few = cells[:: len(cells) // _FEW_CELLS + 1]
    if not any(is_number(cell) or unit_in(cell) for cell in few) or is_padded_id(name, cells):
        return None
    kind, units = column_kind(cells, missing), Counter(filter(None, map(unit_in, cells)))
    if kind == QUANTITY and len(units) == 1 and units.total() >= _FEWEST_READINGS:
        return next(iter(units))
    return "" if kind == NUMBER else None


def _cells(column: pa.ChunkedArray, unit: str) -> pa.Array:
    cells = pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("").combine_chunks())
    if not unit:
        return cells
    return pc.if_else(
        pc.ends_with(cells, unit), pc.utf8_slice_codeunits(cells, 0, -len(unit)), cells
    )
