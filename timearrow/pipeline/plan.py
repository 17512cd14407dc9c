"""Dividing the windows among parts. No result depends on the division."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil, comb
from typing import NamedTuple

import numpy as np

from timearrow.core.spans import Spans
from timearrow.core.spread import in_batches
from timearrow.io.identity import Snapshot, short_hash
from timearrow.io.inputs import Input
from timearrow.store.manifest import InputVersion
from timearrow.windows.index import WindowIndex

# Stored folders know how an input was cut into chunks of this many points.
CHUNK_POINTS = 2**17
# A task loads and scores up to so many at a time. Then their sums still fit the processor's cache.
_BATCH_CHUNKS = 2.5
# Work is counted in points. A window's own overhead and its row count for this many more.
WINDOW_COST = 100
# And opening an input for this many.
INPUT_COST = 1_000
# A part has a fixed cost, which is about 1% of a part of this size. Parts are that large, except
# that a job has enough of them for any one machine, and no more than a driver hands out in seconds.
USUAL_PART_COST = 2**19
FEWEST_PARTS, MOST_PARTS = 64, 500
# Up to so many threads get the same parts, and so write the same files.
_FEW_THREADS = 8
LEAST_PART_COST = CHUNK_POINTS * 7 // 4
MOST_PART_COST = 2**24
# The analyses of channels side by side take this share of a point's cost, and then as much as so
# many points for each pair and condition. Past the most, they spread their work over other tasks.
GROUP_POINT_COST, GROUP_PAIR_COST, MOST_GROUP_COST = 1 / 30, 4, 2**19
# Indexing is counted in bytes, and opening a file for this many. Small files share a task.
FILE_BYTES, USUAL_READING_BYTES = 2**17, 2**23


@dataclass(frozen=True)
class IndexedInput:
    """An input that has been indexed, with its window numbers in chunks."""

    source: str
    fingerprint: str
    content: str
    context: str
    index: WindowIndex
    chunks: list[range]
    snapshot: Snapshot | None
    """Of the files that the tasks will read again, which must not change meanwhile."""

    @property
    def cost(self) -> int:
        return self.index.point_count + WINDOW_COST * self.index.window_count + INPUT_COST

    @property
    def group_cost(self) -> float:
        """What its groups of channels add to the part that holds its first window."""
        cost = sum(
            GROUP_POINT_COST * group.size * int(group.spans.lengths.sum())
            + GROUP_PAIR_COST * comb(len(group.series), 2) * max(len(group.condition_names), 1)
            for group in self.index.groups
        )
        return min(cost, MOST_GROUP_COST)

    def version(self, part_cost: int) -> InputVersion:
        # Windows from two runs may be mixed only if both cut the input alike.
        layout = short_hash((self.index.point_count, self.chunks))
        return InputVersion(
            id=short_hash((self.source, self.content, self.context, layout)),
            fingerprint=self.fingerprint,
            content=self.content,
            context=self.context and short_hash(self.context),
            layout=layout,
            window_count=self.index.window_count,
            part_cost=part_cost,
            notes=self.index.notes,
        )


class Outstanding(NamedTuple):
    input: IndexedInput
    version: InputVersion
    done: list[range]
    """The windows that earlier runs finished."""


@dataclass
class Portion:
    """Consecutive chunks of one input's windows. A part is made of one portion or more."""

    source: str
    version: str
    index: WindowIndex
    snapshot: Snapshot | None
    chunks: list[range]
    cost: float = 0.0

    @property
    def window_count(self) -> int:
        return sum(map(len, self.chunks))


def group_for_reading(items: list[Input]) -> list[list[Input]]:
    """The inputs of each task. The largest come first, so that none is begun near the end."""
    total = sum(item.size + FILE_BYTES for item in items)
    full = total / _task_count(total, USUAL_READING_BYTES)
    by_size = sorted(items, key=lambda item: -item.size)
    return list(in_batches(by_size, lambda item: item.size + FILE_BYTES, full))


def batches_of(part: list[Portion]) -> list[dict[int, range]]:
    """A part's windows in batches to be scored at once, by the index of their portion.

    Small inputs go together, since any batch has the overhead of a dozen windows.
    """
    batches: list[dict[int, range]] = []
    room = 0.0
    for index, portion in enumerate(part):
        cost = portion.cost / len(portion.chunks)
        for chunk in portion.chunks:
            if cost > room:
                batches.append({})
                room = _BATCH_CHUNKS * CHUNK_POINTS
            batches[-1][index] = range(batches[-1].get(index, chunk).start, chunk.stop)
            room -= cost
    return batches


def part_cost_for(inputs: Iterable[IndexedInput], threads: int = 1) -> int:
    """The work in one part. On a large cluster each thread gets as many, and all end together."""
    total = sum(each.cost + each.group_cost for each in inputs)
    count = max(_task_count(total, USUAL_PART_COST), ceil(total / MOST_PART_COST))
    if threads > _FEW_THREADS:
        count = threads * ceil(count / threads)
    return max(ceil(total / count), LEAST_PART_COST)


def _task_count(total: float, usual: int) -> int:
    return min(max(int(total / usual), FEWEST_PARTS), MOST_PARTS)


def plan_afresh(inputs: list[IndexedInput], threads: int = 1) -> list[list[Portion]]:
    """The parts of a job of which nothing is done yet."""
    part_cost = part_cost_for(inputs, threads)
    return plan_parts(Outstanding(each, each.version(part_cost), []) for each in inputs)


def plan_parts(inputs: Iterable[Outstanding]) -> list[list[Portion]]:
    """Fill each part with chunks, in order, until it is full or more.

    What a stopped run left undone begins and ends at the edges of parts, so it is cut as before.
    """
    parts: list[list[Portion]] = []
    room = 0.0
    for indexed, version, done in inputs:
        portion = None
        # Parts of several chunks are made equal by cutting the last.
        may_cut = version.part_cost > 2 * CHUNK_POINTS
        for rest, window_cost in _undone(indexed, done):
            while rest:
                if room <= 0:
                    parts.append([])
                    room, portion = version.part_cost, None
                if portion is None or portion.chunks[-1].stop != rest.start:
                    index = indexed.index.for_part(rest.start)
                    portion = Portion(indexed.source, version.id, index, indexed.snapshot, [])
                    parts[-1].append(portion)
                chunk = rest[: ceil(room / window_cost)] if may_cut else rest
                rest = rest[len(chunk) :]
                portion.chunks.append(chunk)
                portion.cost += window_cost * len(chunk)
                room -= window_cost * len(chunk) + (0 if chunk.start else indexed.group_cost)
    return parts


def _undone(indexed: IndexedInput, done: list[range]) -> Iterator[tuple[range, float]]:
    """What is left of each chunk, and the cost of one of its windows."""
    chunks, cost = indexed.chunks, indexed.cost / len(indexed.chunks)
    if not done:
        return ((chunk, cost / len(chunk)) for chunk in chunks)
    left, whose, _ = _spans(chunks).within(_spans(done).complement(chunks[-1].stop))
    pairs = zip(left.pairs(), whose.tolist(), strict=True)
    return ((range(*pair), cost / len(chunks[index])) for pair, index in pairs)


def _spans(ranges: list[range]) -> Spans:
    return Spans(*np.array([(each.start, each.stop) for each in ranges]).T)
