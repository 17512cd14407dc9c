"""The features behind the SVMs of Peters 2008, section 4.1.3."""

import math
from collections import Counter
from functools import cache
from itertools import combinations_with_replacement
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from timearrow.analyses.model.model_file import Stored
from timearrow.analyses.model.train_settings import (
    Degree,
    Embedding,
    Gap,
    Points,
    check_moment_count,
)
from timearrow.analyses.model.windows import map_by_length
from timearrow.core.arrays import Floats
from timearrow.core.batch import Batch

# The positions in a vector whose values are multiplied together, in rising order.
Monomial = tuple[int, ...]


class Samples(Stored):
    """The middle of a window, less its linear trend. A shorter window is padded with zeros."""

    kind: Literal["samples"] = "samples"
    points: Points

    @property
    def width(self) -> int:
        return self.points

    def describe(self, windows: Batch) -> Floats:
        return map_by_length(self._middle, windows)

    def mirror(self, features: Floats) -> Floats:
        return features[:, ::-1]

    def _middle(self, rows: Floats) -> Floats:
        x = rows[:, max(rows.shape[1] - self.points, 0) // 2 :][:, : self.points]
        time = np.linspace(-1, 1, x.shape[1])
        x = x - x.mean(axis=1, keepdims=True)
        x -= time * (x * time).sum(axis=1, keepdims=True) / (time * time).sum()
        x /= np.maximum(x.std(axis=1, keepdims=True), 1e-6)
        spare = self.points - x.shape[1]
        return np.pad(x, ((0, 0), (spare // 2, spare - spare // 2)))


class Moments(Stored):
    """The mean embedding of a window's vectors under the kernel (1 + x·y)^degree.

    Expanding the kernel makes it a short list of weighted moments, whose dot product equals the
    double sum of equation 4.2.
    """

    kind: Literal["moments"] = "moments"
    embedding: Embedding
    gap: Gap | None = None
    degree: Degree = 4

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        check_moment_count(self.embedding, self.degree)
        return self

    @property
    def width(self) -> int:
        return len(_weights(self.embedding, self.degree))

    def describe(self, windows: Batch) -> Floats:
        return map_by_length(self._moments, windows)

    def mirror(self, features: Floats) -> Floats:
        return features[:, _mirror_order(self.embedding, self.degree)]

    def _moments(self, rows: Floats) -> Floats:
        stride = 1 if self.gap is None else self.embedding + self.gap
        last = rows.shape[1] - self.embedding
        # What the stride leaves over is shared between the ends, so that it favours neither.
        first = last % stride // 2
        values = [rows[:, first + i : last + i + 1 : stride] for i in range(self.embedding)]
        products = [np.ones(values[0].shape)]
        moments = []
        for monomial, weight in _weights(self.embedding, self.degree).items():
            # In dictionary order, a monomial's first factors are the last product of that length.
            if monomial:
                products[len(monomial) :] = [products[len(monomial) - 1] * values[monomial[-1]]]
            moments.append(weight * products[-1].mean(axis=1))
        return np.column_stack(moments)


@cache
def _weights(embedding: int, degree: int) -> dict[Monomial, float]:
    """Each monomial in dictionary order, with the root of its coefficient in the kernel."""

    def weight(monomial: Monomial) -> float:
        powers = [degree - len(monomial), *Counter(monomial).values()]
        return math.sqrt(math.factorial(degree) / math.prod(map(math.factorial, powers)))

    monomials = (
        monomial
        for size in range(degree + 1)
        for monomial in combinations_with_replacement(range(embedding), size)
    )
    return {monomial: weight(monomial) for monomial in sorted(monomials)}


@cache
def _mirror_order(embedding: int, degree: int) -> list[int]:
    index = {monomial: i for i, monomial in enumerate(_weights(embedding, degree))}
    return [index[tuple(embedding - 1 - i for i in reversed(monomial))] for monomial in index]
