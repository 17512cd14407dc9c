"""What a column's name and first rows show about it."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Floats
from timearrow.io.tables import dates
from timearrow.io.tables.table import UNNAMED_INDEX, Table, floats, is_numeric, is_text
from timearrow.io.tables.vocabulary import PARTS, counts_back, role_of

FEWEST_ROWS = 8  # to tell a pattern from chance
DATE, CLOCK = "date", "clock"
_MOST_FLAGS = 16
_JUDGED_CELLS = 12


class Column:
    def __init__(self, table: Table, name: str) -> None:
        self.name, self.cells = name, table.head[name]
        self.title = f"{name} {table.units.get(name, '')}".strip()
        self.unnamed = name in table.unnamed or name.startswith((UNNAMED_INDEX, "Unnamed"))
        self.is_numeric, self.is_text = is_numeric(self.cells), is_text(self.cells)
        self.values = floats(self.cells) if self.is_numeric else np.empty(0)
        self.known = self.values[np.isfinite(self.values)]
        self.low, self.high = (self.known.min(), self.known.max()) if len(self.known) else (0, 0)
        self.is_whole = len(self.known) > 0 and bool((self.known == np.rint(self.known)).all())

    @cached_property
    def role(self) -> str | None:
        """What the name suggests, unless the values deny it: HR is an hour, or a heart rate."""
        role = role_of(self.name)
        if not self.is_numeric:
            return role
        if self.title != self.name and counts_back(self.title):
            return "time"
        if role == "event" and len(self.known) and not self.is_whole:  # STI is a stock index too
            return None
        if role == "flag" and len(self.known) and not self.holds_codes(_MOST_FLAGS):
            return None
        if role in PARTS and not (self.low >= 0 and self.high <= PARTS[role]):
            return "maybe time"
        return (
            "maybe time"
            if role in PARTS.keys() - {"year", "second"} and not self.is_whole
            else role
        )

    @cached_property
    def kind(self) -> str | None:
        """Whether it holds dates or times of day, other than as numbers."""
        kind = self.cells.type
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return DATE
        if pa.types.is_time(kind) or pa.types.is_duration(kind):
            return CLOCK
        if not self.is_text:
            return None
        texts = pc.utf8_trim_whitespace(self.cells[:2000].cast(pa.string())).unique().drop_null()
        cells = [*filter(None, texts[:: len(texts) // _JUDGED_CELLS + 1].to_pylist())]
        clocks = sum(map(dates.is_clock, cells))
        days = sum(dates.is_date(cell) and not cell.isdigit() for cell in cells)
        if 2 * max(days, clocks) <= len(cells):
            return None
        return CLOCK if clocks > days else DATE  # 10.03.04 could be either

    @cached_property
    def distinct(self) -> int:
        return len(self.cells.unique())

    @cached_property
    def steps(self) -> Floats:
        return self.known[1:] - self.known[:-1]

    @cached_property
    def one_way(self) -> float:
        """The share of its changes that go in the commoner direction."""
        rises, falls = np.count_nonzero(self.steps > 0), np.count_nonzero(self.steps < 0)
        return max(rises, falls) / (rises + falls) if rises + falls >= FEWEST_ROWS else 0.0

    @cached_property
    def is_grid(self) -> bool:
        """Evenly spaced once sorted, but for a few gaps."""
        steps = np.diff(np.sort(self.known))
        if len(steps) < FEWEST_ROWS or not steps.min() > 0:
            return False
        return bool(np.mean(steps < 1.4 * steps.min()) > 0.9)

    @cached_property
    def is_ramp(self) -> bool:
        """A straight line to within its rounding, but for where it wraps or skips."""
        if self.one_way < 0.9:
            return False
        steps = self.steps[:2000]
        usual = np.sort(steps)[len(steps) // 2]
        regular = steps[abs(steps - usual) <= 0.51 * abs(usual)] / (usual or 1)
        if not usual or len(regular) < 0.9 * len(steps) or len(np.unique(regular.round(4))) > 2:
            return False
        return bool(np.ptp(np.cumsum(regular - regular.mean())) <= 3 * np.ptp(regular) + 1e-9)

    @property
    def runs_like_time(self) -> bool:
        """For a name that may or may not be a time's. A capital T is as often a cooling curve."""
        return self.is_grid or (self.name != "T" and self.one_way == 1)

    @cached_property
    def is_stamp(self) -> bool:
        """Whether the numbers, by themselves, are years, Unix times or dates such as 20240131."""
        if self.low < 1600:
            return False
        if self.high < 2200:
            is_even = self.one_way == 1 and (self.is_grid or self.is_ramp)
            return (is_even and abs(np.median(self.steps)) <= 10) or bool(
                dates.periods_in(self.known)
            )
        if self.is_whole and self.distinct >= FEWEST_ROWS and dates.are_digits(self.known, 1):
            return True
        if self.one_way < 0.8 or not dates.are_unix(self.known):
            return False
        # A population may be as large and as steady, but not so exact or slow.
        steps = np.diff(times := np.unique(dates.from_unix(self.known)))
        return bool(np.mean(steps == np.median(steps)) > 0.5 or steps.sum() < 1e-4 * times[0])

    def holds_codes(self, most: int) -> bool:
        return self.is_whole and len(np.unique(self.known)) <= most


def is_key(table: Table, names: list[str]) -> bool:
    """Whether no two rows agree in all of these columns."""
    return len(table.head.group_by(names, use_threads=False).aggregate([])) == len(table.head)
