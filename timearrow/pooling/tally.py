"""Rows of named sums, each with the key that says whose they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.analyses.base import Shapes
from timearrow.core.arrays import Flags, Floats
from timearrow.core.arrow import columns_in
from timearrow.kernels.pooling.rows import add_rows

WINDOW_COUNT = "counts.windows"


@dataclass(frozen=True)
class Tally:
    keys: pa.Table
    """Its column `windows` says how many windows make a row whole."""
    sums: dict[str, Floats]
    """By `analysis.name`, with a row for each key."""

    @classmethod
    def zeros(cls, keys: pa.Table, shapes: Shapes) -> Self:
        return cls(keys, {name: np.zeros((len(keys), *shape)) for name, shape in shapes.items()})

    @classmethod
    def from_table(cls, table: pa.Table, shapes: Shapes) -> Self:
        sums = {
            name: np.array(pc.list_flatten(table[name])).reshape(len(table), *shape)
            for name, shape in shapes.items()
        }
        return cls(table.drop_columns(list(shapes)), sums)

    def __len__(self) -> int:
        return len(self.keys)

    def __add__(self, other: Self) -> Self:
        """The rows of both."""
        sums = {
            name: np.concatenate([values, other.sums[name]]) for name, values in self.sums.items()
        }
        return type(self)(pa.concat_tables([self.keys, other.keys]), sums)

    def to_table(self) -> pa.Table:
        """The keys, and each sum as a column of flat lists."""
        lists = {
            name: pa.ListArray.from_arrays(
                np.arange(len(self) + 1, dtype=np.int32) * prod(values.shape[1:]), values.ravel()
            )
            for name, values in self.sums.items()
        }
        return pa.table(columns_in(self.keys) | lists)

    def of(self, analysis: str) -> dict[str, Floats]:
        """One analysis' sums, under its own names. They are not copies."""
        prefix = f"{analysis}."
        own = (name for name in self.sums if name.startswith(prefix))
        return {name.removeprefix(prefix): self.sums[name] for name in own}

    def is_whole(self) -> Flags:
        return np.asarray(self.sums[WINDOW_COUNT] == self.keys["windows"].to_numpy())

    def select(self, wanted: Flags) -> Self:
        if wanted.all():
            return self
        sums = {name: values[wanted] for name, values in self.sums.items()}
        return type(self)(self.keys.filter(wanted), sums)

    def added_by(self, columns: Sequence[str]) -> Self:
        """With the rows that agree in these columns added into one."""
        numbers = np.zeros(len(self), np.int64)
        for name in columns:
            codes = self.keys[name].combine_chunks().dictionary_encode("encode")
            numbers = numbers * len(codes.dictionary) + codes.indices.to_numpy()
        _, firsts, owners = np.unique(numbers, return_index=True, return_inverse=True)
        if len(firsts) == len(self):
            return self
        added = self.zeros(self.keys.take(firsts), {n: v.shape[1:] for n, v in self.sums.items()})
        for name, values in self.sums.items():
            rows = np.ascontiguousarray(values, float).reshape(len(self), -1)
            add_rows(rows, owners, ".largest_" in name, added.sums[name].reshape(len(added), -1))
        return added
