"""Fitted decision functions, which need only NumPy and SciPy.

They sum along rows rather than multiply matrices, whose rounding depends on the number of rows.
"""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial.distance import cdist

from timearrow.analyses.model.model_file import Stored
from timearrow.core.arrays import Floats

Vector = Annotated[tuple[float, ...], Field(min_length=1)]
Matrix = Annotated[tuple[Vector, ...], Field(min_length=1)]


class Linear(Stored):
    kind: Literal["linear"] = "linear"
    weights: Vector = Field(repr=False)

    @property
    def width(self) -> int:
        return len(self.weights)

    def decide(self, features: Floats, mirrored: Floats) -> Floats:
        """Positive where the first of the two looks more like forward."""
        odd = np.ascontiguousarray(features - mirrored) / 2
        return np.asarray((odd * self.weights).sum(axis=1))


class Gaussian(Stored):
    """An SVM with a Gaussian kernel, on the features or on their projections on some axes."""

    kind: Literal["gaussian"] = "gaussian"
    axes: Matrix | None = Field(repr=False)
    gamma: Annotated[float, Field(gt=0)]
    support: Matrix = Field(repr=False)
    """Forward examples. Their mirror images, with the opposite weights, are implied."""
    weights: Vector = Field(repr=False)

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        coordinates = len(self.axes) if self.axes else self.width
        if (
            {len(row) for row in self.axes or self.support} != {self.width}
            or {len(row) for row in self.support} != {coordinates}
            or len(self.support) != len(self.weights)
        ):
            raise ValueError("the axes, support vectors and weights differ in size")
        return self

    @property
    def width(self) -> int:
        return len((self.axes or self.support)[0])

    def decide(self, features: Floats, mirrored: Floats) -> Floats:
        """Positive where the first of the two looks more like forward."""
        points = np.ascontiguousarray(np.concatenate([features, mirrored]))
        if self.axes:
            points = np.column_stack([(points * axis).sum(axis=1) for axis in self.axes])
        likeness = np.exp(-self.gamma * cdist(points, self.support, "sqeuclidean"))
        ahead, behind = np.split((likeness * self.weights).sum(axis=1), 2)
        # Axes that reversal leaves alone give a difference that is only rounding.
        return np.asarray(ahead - behind).round(9)


Classifier = Linear | Gaussian
