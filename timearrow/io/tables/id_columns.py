"""Which columns tell a long table's series apart, when the user has not said."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Integers
from timearrow.core.errors import InputError
from timearrow.io.spans import run_starts
from timearrow.io.tables.column_checks import FEWEST_ROWS, distinct, is_key, is_whole, role_in
from timearrow.io.tables.table import LINE_COLUMN, Table, floats, is_numeric, is_text
from timearrow.io.tables.times import time_kind
from timearrow.io.tables.vocabulary import role_of

_RANKS: dict[str | None, int] = {"series id": 3, "id": 2, "maybe id": 1}
# One part of a key of two tells only some pairs of rows apart.
_SHARE_TOLD_APART = 0.3


def named_ids(table: Table, free: list[str]) -> list[str]:
    """Columns whose names and repeats mark them as ids, the likeliest first."""
    found = []
    for name in filter(_rank, free):
        column = table.head[name]
        if not (is_text(column) or is_numeric(column)):
            continue
        # A column of numbers named "sensor" is more likely a reading than an id.
        fits = is_text(column) or (_rank(name) > 1 and is_whole(floats(column)))
        most = len(column) - 1 if table.rows > 10 * len(column) else len(column) / 2
        if name.lower() == "unique_id" or (fits and distinct(column) <= most):
            found.append(name)
    return sorted(found, key=lambda name: (-_rank(name), -distinct(table.head[name])))


def further_id(
    table: Table, free: list[str], key: list[str], earlier: Integers, later: Integers
) -> str | None:
    """The column that tells apart pairs of rows, given by line, that agree in the `key`."""
    candidates = [name for name in free if _could_be_id(table, name, key)]
    if not candidates:
        return None
    lines = pa.array(np.union1d(earlier, later))
    parts = [
        chunk.filter(pc.is_in(chunk[LINE_COLUMN], lines)) for chunk in table.chunks(candidates)
    ]
    rows = pa.concat_tables(parts, promote_options="permissive")
    first, second = (
        rows.take(np.searchsorted(rows[LINE_COLUMN], side)) for side in (earlier, later)
    )

    def share(name: str) -> float:
        pairs = zip(first[name].to_pylist(), second[name].to_pylist(), strict=True)
        return float(np.mean([a != b for a, b in pairs]))

    best = max(candidates, key=lambda name: (share(name), _rank(name)))
    is_named = _rank(best) and is_text(rows[best])
    return best if share(best) > (0 if is_named else _SHARE_TOLD_APART) else None


def refuse_possible_id(table: Table, free: list[str], values: list[str], timed: bool) -> None:
    """Series whose times never coincide can be stacked in one column without any sign of it."""
    for name in free:
        column = table.head[name]
        if not is_text(column) or role_of(name) not in (None, "maybe id"):
            continue
        labels = column.cast(pa.string()).fill_null("").to_numpy()
        count = distinct(column)
        if not 1 < count <= len(column) / FEWEST_ROWS or "" in labels or time_kind(table, name):
            continue
        in_blocks = len(run_starts(labels)) == count
        leads_one_value = len(values) == 1 and table.names.index(name) < table.names.index(
            values[0]
        )
        is_likely = leads_one_value and (not timed or in_blocks or role_of(values[0]) == "value")
        if is_likely or (in_blocks and not timed):
            raise InputError(
                f"column {name!r} may tell series apart; set --id-column {name!r} if so, "
                "or else --layout wide"
            )


def _could_be_id(table: Table, name: str, key: list[str]) -> bool:
    column = table.head[name]
    if is_text(column):
        return not time_kind(table, name) and distinct(column) < len(column)
    if not is_numeric(column) or not is_whole(floats(column)):
        return False
    if _rank(name):
        return True
    # A numbered id takes each of its few values about once at every time.
    at_one_time = table.head.group_by(key).aggregate([([], "count_all")])["count_all"]
    is_few = distinct(column) <= min(2 * pc.max(at_one_time).as_py(), len(column) / FEWEST_ROWS)
    is_free = name in table.unnamed or role_in(table, name) in (None, "maybe time")
    return is_few and is_free and is_key(table, [*key, name])


def _rank(name: str) -> int:
    return _RANKS.get(role_of(name), 0)
