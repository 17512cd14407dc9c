"""What a column's name and first rows show about it."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats
from timearrow.io.tables import dates
from timearrow.io.tables.table import UNNAMED_INDEX, Table, floats, is_numeric, is_text
from timearrow.io.tables.typed import sample_of
from timearrow.io.tables.vocabulary import PARTS, counts_back, role_of

FEWEST_ROWS = 8  # to tell a pattern from chance
DATE, CLOCK = "date", "clock"
_MOST_FLAGS = 16
_JUDGED_ROWS = 2000


class Column:
    def __init__(self, table: Table, name: str) -> None:
        self.name, self.cells = name, table.head[name]
        self.title = f"{name} {table.units.get(name, '')}".strip()
        self.unnamed = name in table.unnamed or name.startswith((UNNAMED_INDEX, "Unnamed"))
        self.is_numeric, self.is_text = is_numeric(self.cells), is_text(self.cells)
        self.values = floats(self.cells) if self.is_numeric else np.empty(0)
        self.known = self.values[np.isfinite(self.values)]
        self.steps = self.known[1:] - self.known[:-1]
        ends = (self.known.min(), self.known.max()) if len(self.known) else (0, 0)
        self.low, self.high = map(float, ends)
        self.is_whole = len(self.known) > 0 and bool((self.known == np.rint(self.known)).all())
        self.is_years = self.low > 1600 and self.high < 2200

    @cached_property
    def role(self) -> str | None:
        """The role that the name suggests, if the values fit it. HR may be hours or heart rates."""
        role = "time" if self.title != self.name and counts_back(self.title) else role_of(self.name)
        if not len(self.known):
            return role
        if role == "flag" and "flag" not in self.name.lower():  # Q is a discharge too
            return role if self.holds_codes(_MOST_FLAGS) else None
        if role in ("event", "flag"):  # STI is a stock index too
            return role if self.is_whole else None
        fits = role not in PARTS or (self.low >= 0 and self.high <= PARTS[role])
        needs_whole = role in PARTS and role not in ("year", "second")
        return role if fits and (self.is_whole or not needs_whole) else "maybe time"

    @cached_property
    def kind(self) -> str | None:
        """Whether it holds dates, other than as numbers, or times of day."""
        kind = self.cells.type
        if pa.types.is_temporal(kind):
            return DATE if pa.types.is_timestamp(kind) or pa.types.is_date(kind) else CLOCK
        if self.is_whole and 100 <= self.high <= 240_000 and (self.known % 100 < 60).all():
            # 958, 959, 1000 is a clock, because it runs more evenly as one.
            as_clock = _evenness(np.diff(dates.from_clock_digits(self.known, self.high)))
            return CLOCK if as_clock > max(0.9, _evenness(self.steps)) else None
        cells = [*filter(None, sample_of(self.cells))] if self.is_text else []
        days = sum(dates.is_date(cell) and not cell.isdigit() for cell in cells)
        clocks = sum(map(dates.is_clock, cells)) if days < len(cells) else 0
        is_timed = 2 * max(days, clocks) > len(cells)
        return (CLOCK if clocks > days else DATE) if is_timed else None  # 10.03.04 could be either

    @cached_property
    def distinct(self) -> int:
        return len(self.cells.unique())

    @cached_property
    def monotonicity(self) -> float:
        """The share of its changes that go in the commoner direction."""
        rises, falls = np.count_nonzero(self.steps > 0), np.count_nonzero(self.steps < 0)
        return max(rises, falls) / (rises + falls) if rises + falls >= FEWEST_ROWS else 0.0

    @cached_property
    def is_evenly_spaced(self) -> bool:
        """Evenly spaced once sorted, but for a few gaps."""
        steps = np.diff(np.sort(self.known))
        return len(steps) >= FEWEST_ROWS and bool(np.mean(steps < 1.4 * steps.min()) > 0.9)

    @cached_property
    def is_ramp(self) -> bool:
        """A straight line to within its rounding, but for where it wraps or skips."""
        if self.monotonicity < 0.9:
            return False
        steps = self.steps[:_JUDGED_ROWS]
        usual = np.sort(steps)[len(steps) // 2]
        regular = steps[abs(steps - usual) <= 0.51 * abs(usual)] / (usual or 1)
        if not usual or len(regular) < 0.9 * len(steps) or len(np.unique(regular.round(4))) > 2:
            return False
        return bool(np.ptp(np.cumsum(regular - regular.mean())) <= 3 * np.ptp(regular) + 1e-9)

    @property
    def is_counter(self) -> bool:
        """Whether it goes up by one, or starts again, after every so many rows."""
        if self.monotonicity < 0.6 or not self.is_whole:
            return False
        moves = np.flatnonzero(self.steps)
        counts = (self.steps[moves] == 1) | (self.known[moves + 1] == self.low)
        return bool(counts.all() and np.ptp(np.diff(moves)) == 0)

    @property
    def runs_like_time(self) -> bool:
        """Whether the values advance as a time does. A falling T may be a temperature."""
        least = max(0.2 * abs(self.steps).sum(), 0.98 * (self.high - self.low))  # despite jitter
        advances = self.role == "maybe time" and len(self.steps) > 100 and self.steps.sum() > least
        return (self.name != "T" and (self.monotonicity == 1 or advances)) or self.is_evenly_spaced

    @cached_property
    def is_stamp(self) -> bool:
        """Whether the numbers, by themselves, are years, Unix times or dates such as 20240131."""
        if self.is_years:
            is_even = self.monotonicity == 1 and (self.is_evenly_spaced or self.is_ramp)
            is_yearly = is_even and abs(np.median(self.steps)) <= 10
            return bool(is_yearly or dates.periods_in(self.known))
        if self.low < 160_000:
            return False
        is_varied = self.distinct >= (2 if self.low > 1e7 else FEWEST_ROWS)
        if self.is_whole and is_varied and dates.are_digits(self.known, 1):
            return True
        if self.monotonicity < 0.8 or not dates.are_unix(self.known):
            return False
        # A population may be as large and as steady, but not so exact or slow.
        steps = np.diff(times := np.unique(dates.from_unix(self.known)))
        return bool(_evenness(steps) > 0.5 or steps.sum() < 1e-4 * times[0])

    def follows(self, times: Floats) -> bool:
        """Whether it is those times in another unit, to within a tenth of a step."""
        own, other = (abs(x - x[0]) / (np.ptp(x) or 1) for x in (self.values, times))
        return bool(abs(own - other).max() < 0.1 / len(times))

    def holds_codes(self, most: int) -> bool:
        return self.is_whole and len(np.unique(self.known)) <= most


def _evenness(steps: Floats) -> float:
    """The share of the steps that are the usual one, if that is a step at all."""
    usual = np.sort(steps)[len(steps) // 2] if len(steps) >= FEWEST_ROWS else 0
    return float(np.mean(steps == usual)) if usual else 0.0


def is_key(rows: pa.Table, names: list[str]) -> bool:
    """Whether no two rows agree in all of these columns."""
    return len(rows.group_by(names, use_threads=False).aggregate([])) == len(rows)
