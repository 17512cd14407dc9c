"""Turns a table's rows into numbers and stages them in time order, as wide or as long."""

from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans, run_starts
from timearrow.core.wording import listing
from timearrow.io.missing_codes import extremes, is_code
from timearrow.io.settings import ReadSettings
from timearrow.io.staging.staged_bytes import FEW_BYTES
from timearrow.io.staging.stored_array import BLOCK_VALUES, AnyStoredArray, stage
from timearrow.io.tables.layout import Layout, further_id
from timearrow.io.tables.pauses import JITTER_SECONDS, fit_repeated_hours
from timearrow.io.tables.table import LINE_COLUMN, Codebook, are_blank, floats

# Rows travel as the columns of a float64 matrix, whose rows are these.
SERIES, TIME, LINE, VALUES = range(4)

_DAY_SECONDS = 86_400
_NO_ID = "an id. Correct it, name another column with --id-column, or set --layout wide"
_NO_TIME = (
    "a time. Correct it, choose lines with --data-rows, name another column with --time-column, "
    "or set --time-column none, with --time-direction backward if the rows are newest first"
)
# A few repeated times are a fault in the data. This many are a sign of a further id.
_STACKED_SHARE = 0.2
_MOST_PARTS = 6
_PAIRS = 200
_MEMORY_BYTES = 2**25
_PAGE_CELLS = 2**12
_MERGED_PAGES = 256  # at a time: few enough to be sorted within the processor's cache


class Rows:
    """Series, time, line, values and perhaps an event. Each call gives the same chunks again."""

    def __init__(self, layout: Layout, fold_ids: bool = False) -> None:
        self.table, self.layout, self.times = layout.table, layout, layout.times
        self.ids = Codebook(layout.ids, fold_ids)
        self.events = Codebook([layout.event] if layout.event else [])
        self.values = slice(VALUES, VALUES + len(layout.values))
        self.width = self.values.stop + len(self.events.columns)
        self.notes: set[str] = set()

    def __call__(self) -> Iterator[Floats]:
        layout, labels = self.layout, [*self.ids.columns, *self.events.columns]
        stored = self.table.checked(labels, [*layout.time_names, *layout.values])
        chunks: Iterator[Floats] = (rows for rows in map(self._numbers, stored) if rows.shape[1])
        if self.times and self.times.clock_only:
            chunks = self._across_midnight(chunks)
        elif not (self.times or layout.ids):
            chunks = _without_empty_end(chunks)
        for rows in chunks:
            rows[TIME] *= -1 if layout.backward else 1
            yield rows

    def _numbers(self, chunk: pa.Table) -> Floats:
        layout, rows = self.layout, np.empty((self.width, len(chunk)))
        rows[LINE] = floats(chunk[LINE_COLUMN])
        rows[TIME] = self.times.of(chunk) if self.times else rows[LINE]
        for channel, name in enumerate(layout.values, VALUES):
            rows[channel] = floats(chunk[name])
        rows[self.values.stop :] = self.events.codes(chunk)
        # Rows without a place are dropped before they can give an id to a series.
        untimed, blank = ~np.isfinite(rows[TIME]), are_blank(chunk, layout.ids)
        if (lost := untimed | blank).any():
            values = rows[self.values, lost]
            for row in np.flatnonzero(lost)[~(np.isnan(values) | is_code(values)).all(axis=0)]:
                names = layout.time_names if untimed[row] else layout.ids
                cell = " ".join(str(chunk[name][row].as_py() or "") for name in names).strip()[:60]
                where = self.table.where(rows[LINE, row], " + ".join(names))
                raise InputError(f"{where}: {cell!r} is not {_NO_TIME if untimed[row] else _NO_ID}")
            rows, chunk = rows[:, ~lost], chunk.filter(~lost)
        rows[SERIES] = self.ids.codes(chunk)
        if self.times and self.times.dated and fit_repeated_hours(rows[SERIES], rows[TIME]):
            self.notes.add("An hour repeats where clocks went back; its rows keep their order.")
        return self._only_readings(rows) if self.times and len(self.ids.names) < 2 else rows

    def _only_readings(self, rows: Floats) -> Floats:
        """Drop the empty rows that lie between readings, such as a logger's events.

        An empty row stays as a missing sample only if it lies where a reading was due.
        """
        if not (empty := np.isnan(rows[self.values])).any():
            return rows
        fullest, time = empty.sum(axis=1).argmin(), rows[TIME]
        if len(times := np.sort(time[~empty[fullest]])) < 3:
            return rows
        after, steps = np.searchsorted(times, time), np.diff(times)
        nearest = np.minimum(*(abs(times.take(after - n, mode="clip") - time) for n in (0, 1)))
        # Where readings share their stamps, no stamp shows that one was lost.
        is_coarse, usual = np.mean(steps == 0) > 0.1, np.median(steps)
        between = empty[fullest] & ((nearest <= 0.75 * usual) | is_coarse)
        other = between & (nearest > 0) & ~empty.all(axis=0)
        if other.any() and np.mean(abs(steps - usual) < 0.1 * usual) > 0.8:
            where = self.table.where(rows[LINE, other.argmax()], self.layout.values[fullest])
            raise InputError(
                f"{where}: other columns have a value between two of this one's; name columns "
                "that were read at the same times with --value-column"
            )
        if (idle := between & np.isnan(rows[VALUES:]).all(axis=0)).any():
            self.notes.add("Skipped rows that have no values and lie between two readings.")
        return rows[:, ~idle] if idle.any() else rows

    def _across_midnight(self, chunks: Iterator[Floats]) -> Iterator[Floats]:
        """Times of day, with each taken to lie within 12 hours of the one before."""
        last, crossed = None, set[float]()
        for rows in chunks:
            first = rows[TIME, 0] if last is None else last
            days = -np.cumsum(np.rint(np.diff(rows[TIME], prepend=first) / _DAY_SECONDS))
            if (crossed := crossed | set(np.sign(np.diff(days)))) >= {-1, 1}:
                raise InputError(
                    f"column {self.layout.time_names[0]!r} has times of day in no clear order; "
                    "add the dates, or keep the rows' order with --time-column none"
                )
            rows[TIME] += days * _DAY_SECONDS
            last = rows[TIME, -1]
            yield rows


def _without_empty_end(chunks: Iterator[Floats]) -> Iterator[Floats]:
    """With no times, an empty row may be a lost sample. It stays as one unless no data follow."""
    held, has_data = list[Floats](), False
    for rows in chunks:
        if end := np.flatnonzero(~np.isnan(rows[VALUES:]).all(axis=0)).max(initial=-1) + 1:
            yield from (*held, rows[:, :end])
            held, has_data = [], True
        held += [rows[:, end:]] if end < rows.shape[1] else []
    yield from () if has_data else held


class OutOfOrderError(Exception):
    """The rows need sorting."""


class StagedRows:
    """Sorted rows in a stored array, and what they showed about each series as they went by."""

    def __init__(self, rows: Rows, staging: str, sort: bool) -> None:
        self.rows, self.repeats, self.repeated = rows, 0, np.empty((4, 0))
        """`repeated` has some rows that repeat a time: series, time, line and earlier line."""
        self._last, self._is_sorted = np.full((VALUES, 1), np.nan), sort
        chunks = sort_rows(rows(), _jittered_direction(rows)) if sort else rows()
        self._runs: list[tuple[Floats, Floats]] = []
        channels = [*range(VALUES, rows.width)] + ([TIME] if rows.times else [])
        counted = (self._counted(chunk)[channels] for chunk in chunks)
        self.stored: AnyStoredArray = stage(counted, len(channels), staging, most_held=FEW_BYTES)
        """A channel for each value column, then the events if any, and last the times if any."""
        if not self.stored.length:
            raise InputError("the table has no rows of data")
        counts, ends = (np.concatenate(part, axis=-1) for part in zip(*self._runs, strict=True))
        starts = run_starts(counts[0])
        self.points, falls = np.add.reduceat(counts[1:], starts, axis=1).astype(np.int64)
        self.extremes = np.fmax.reduceat(ends, starts, axis=-1)
        unsorted = np.where(falls == self.points - 1, "newest_first", "shuffled")
        self.orders = np.where(falls == 0, "oldest_first", unsorted)

    def _counted(self, chunk: Floats) -> Floats:
        after = chunk[:VALUES]
        before, self._last = np.hstack([self._last, after[:, :-1]]), after[:, -1:].copy()
        same, starts = before[SERIES] == after[SERIES], run_starts(after[SERIES])
        back = (after[SERIES] < before[SERIES]) | (same & (after[TIME] < before[TIME]))
        if not self._is_sorted and back.any():
            raise OutOfOrderError
        falls = np.add.reduceat(same & (after[LINE] < before[LINE]), starts, dtype=np.int64)
        counts = np.array([after[SERIES, starts], np.append(starts[1:], len(same)) - starts, falls])
        self._runs.append((counts, extremes(chunk[self.rows.values], starts)))
        repeats = np.flatnonzero(same & (before[TIME] == after[TIME]))
        self.repeats += len(repeats)
        if len(repeats) and self.repeated.shape[1] < _PAIRS:
            some = np.sort(np.random.default_rng(0).permutation(repeats)[:_PAIRS])
            self.repeated = np.hstack([self.repeated, [*after[:, some], before[LINE, some]]])
        return chunk


def arrange(layout: Layout, settings: ReadSettings, staging: str) -> StagedRows:
    staged = _stage_in_order(Rows(layout), staging)
    if layout.ids and (twins := staged.rows.ids.twins()):
        # They are one series if no time then has two values.
        merged = _stage_in_order(Rows(layout, fold_ids=True), staging)
        is_one = layout.times and merged.repeats == staged.repeats
        staged, outcome = (merged, "joined") if is_one else (staged, "kept apart")
        note = f"Ids that differ only in case or Unicode form were {outcome}: {listing(twins)}."
        staged.rows.notes.add(note)
    is_stacked = staged.repeats >= _STACKED_SHARE * staged.stored.length
    if is_stacked and not settings.id_column and settings.layout != "wide":
        key = [*layout.ids, *layout.time_names]
        free = layout.without(*key, layout.event, *layout.values[: len(layout.values) == 1])
        if name := further_id(layout.table, free, key, staged.repeated[LINE:]):
            staged.stored.remove()
            return arrange(Layout(layout.table, settings, [*layout.ids, name]), settings, staging)
    if settings.layout == "long" and not layout.ids:
        raise InputError("found no column that tells the series apart; name it with --id-column")
    if staged.repeats and not _may_repeat(staged, is_stacked):
        raise InputError(_repeated_time(staged))
    if not layout.ids and settings.layout == "auto":
        layout.refuse_possible_id()
    return staged


def _stage_in_order(rows: Rows, staging: str) -> StagedRows:
    try:
        return rows.table.stage_in_pieces(rows, staging) or StagedRows(rows, staging, sort=False)
    except OutOfOrderError:
        return StagedRows(rows, staging, sort=True)


def sort_rows(chunks: Iterable[Floats], direction: int) -> Iterator[Floats]:
    """Sort by series and then by time, or by rising (1) or falling (-1) lines if so directed.

    Each chunk is sorted and set aside in pages. The pages come back in the order of their first
    rows, so no row that is still to come belongs before the first of the next page.
    """
    with SpooledTemporaryFile(_MEMORY_BYTES) as spill:
        runs, firsts = [], []
        for chunk in chunks:
            rows, width = _in_order(chunk.T, direction), len(chunk)
            page_rows = max(_PAGE_CELLS // width, 1)
            edges = np.append(np.arange(0, len(rows), page_rows), len(rows))
            runs.append(Spans.between(spill.tell() + edges * rows[0].nbytes))
            firsts.append(_keys(rows[::page_rows], direction))
            spill.write(rows.data.cast("B"))
        first_keys = np.concatenate(firsts)
        order = np.argsort(first_keys, kind="stable")
        pages, bounds = Spans.chain(runs)[order].pairs(), np.append(first_keys[order], np.inf)
        # Up to a page of each run is held over, and sorted again with the next pages.
        held, step = b"", max(_MERGED_PAGES, 2 * len(runs))
        for first in range(0, len(pages), step):
            parts = [spill.read(stop - spill.seek(at)) for at, stop in pages[first : first + step]]
            rows = np.frombuffer(b"".join([held, *parts])).reshape(-1, width)
            # A stable sort merges the runs that are already in order.
            rows = rows.take(np.argsort(_keys(rows, direction), kind="stable"), axis=0)
            ready = _keys(rows, direction).searchsorted(bounds[first + len(parts)], side="right")
            held = rows[ready:].tobytes()
            yield rows[:ready].T


def _keys(rows: Floats, direction: int) -> np.ndarray:
    """NumPy orders complex numbers by their real and then their imaginary parts."""
    return rows[:, SERIES] + 1j * (direction * rows[:, LINE] if direction else rows[:, TIME])


def _in_order(rows: Floats, direction: int) -> Floats:
    """Equal to taking an argsort of the keys, and several times as fast."""
    order = np.argsort(direction * rows[:, LINE] if direction else rows[:, TIME])
    series = rows[:, SERIES].astype(np.int64)
    packed = np.sort(series[order] << 32 | np.arange(len(rows)))
    return rows.take(order[packed & (2**32 - 1)], axis=0)


def _jittered_direction(rows: Rows) -> int:
    """1 or -1 if each series runs forward or backward but for jitter and ties, and otherwise 0.

    A device's stamps may step back a little, and sorting by them would shuffle its samples.
    """
    unit, slack = rows.times.seconds_per_unit if rows.times else np.nan, None
    unit = 1e-3 if np.isnan(unit) and "stamp" in str(rows.layout.time_names).lower() else unit
    rise, fall, forward, last = 0.0, 0.0, True, np.empty((2, 0))
    for chunk in rows():
        keys = np.hstack([last, chunk[[SERIES, TIME]]])
        last = keys[:, -1:]
        if slack is None:
            # Stamps that are even once sorted are exact, and the rows are out of order.
            steps = np.diff(np.sort(keys[TIME, keys[SERIES] == keys[SERIES, 0]]))
            is_fast = len(steps) > 100 and steps.mean() * unit < JITTER_SECONDS / 4
            if not len(steps) or steps.min() > (0.6 * np.median(steps) if is_fast else 0):
                return 0
            slack = min(JITTER_SECONDS / unit, steps.sum() / 4) if is_fast else 0
        series, time = keys[:, np.argsort(keys[SERIES], kind="stable")]
        steps = np.diff(time)[series[1:] == series[:-1]]
        rise, fall = max(rise, steps.max(initial=0)), min(fall, steps.min(initial=0))
        forward = steps.sum() > 0 if len(steps) > 100 else forward and rise > 0
        if (-fall if forward else rise) > slack:
            return 0
    return 1 if forward else -1


def _may_repeat(staged: StagedRows, often: bool) -> bool:
    """Whether rows may share a time, as when a fast logger has a coarse clock."""
    rows, stored = staged.rows, staged.stored
    if "shuffled" in staged.orders or rows.times is None:
        return False
    first = (stored.channels - 1) * stored.length
    steps = np.diff(np.unique(stored.read(first, first + min(stored.length, BLOCK_VALUES))))
    seconds = np.median(steps) * rows.times.seconds_per_unit if len(steps) else np.inf
    if len(staged.points) > 1 or (rows.layout.ids and len(rows.layout.values) == 1):
        return not often and bool(seconds < JITTER_SECONDS / 4)
    return not often or bool(seconds <= JITTER_SECONDS)


def _repeated_time(staged: StagedRows) -> str:
    rows, table, (series, time, *lines) = staged.rows, staged.rows.table, staged.repeated[:, 0]
    owner = f"series {rows.ids.names[int(series)].as_py()!r}" if rows.layout.ids else "the table"
    shown = rows.times and rows.times.show(-time if rows.layout.backward else time)
    advice = (
        "Remove the duplicates, name the columns that tell series apart with --id-column, or "
        "keep the rows' order with --time-column none"
    )
    times, places = next(rows())[[TIME, LINE]]
    steps = np.sign(np.diff(times))
    starts = [0, *np.flatnonzero(steps == -np.sign(steps.sum())) + 1]
    advice += " --time-direction backward, as they are newest first" if steps.sum() < 0 else ""
    is_one = table.preamble and len(staged.points) == 1
    if is_one and 1 < len(starts) <= _MOST_PARTS < staged.repeats:
        ends = [*(f"{places[start - 1]:.0f}" for start in starts[1:]), ""]
        parts = (f"{places[start]:.0f}:{end}" for start, end in zip(starts, ends, strict=True))
        advice = f"The time starts again, so choose one part with --data-rows {' or '.join(parts)}"
    return (
        f"{owner} has two values for one time, {shown}, on "
        f"{table.row_word}s {int(min(lines))} and {int(max(lines))} (times that repeat: "
        f"{staged.repeats:,}). {advice}"
    )
