"""Options that govern how a model is learnt from series known to run forward."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from timearrow.core.settings import Repeatable, Settings
from timearrow.preprocess.settings import InputSettings

MAX_MOMENTS = 1_500
MAX_CANDIDATES = 64

Method = Literal["multiscale", "svm-naive", "svm-rkhs", "svm-rkhs-pca"]
Embedding = Annotated[int, Field(ge=2, le=20)]
Gap = Annotated[int, Field(ge=0, le=1_000_000)]
Degree = Annotated[int, Field(ge=3, le=8)]
Points = Annotated[int, Field(ge=3, le=1_000)]
Cost = Annotated[float, Field(ge=1e-8, le=1e6)]
Components = Annotated[int, Field(ge=1, le=100)]
Confidence = Annotated[float, Field(ge=0.5, lt=1)]

_METHODS_OF = {
    "embedding": ("svm-rkhs", "svm-rkhs-pca"),
    "gap": ("svm-rkhs", "svm-rkhs-pca"),
    "degree": ("svm-rkhs", "svm-rkhs-pca"),
    "components": ("svm-rkhs-pca",),
    "points": ("svm-naive",),
}


class LearnSettings(Settings):
    method: Method = "multiscale"
    """What to learn with. The three SVMs are the thesis's."""

    c: Annotated[tuple[Cost, ...], Repeatable] = ()
    """How closely to fit the examples. Repeat it to choose by cross-validation. By default 10 for
    the SVMs, and 0.02 for multiscale."""

    embedding: Annotated[tuple[Embedding, ...], Repeatable, Field(min_length=1)] = (3,)
    """Consecutive values in each vector that the RKHS methods embed. Repeat it to choose."""

    gap: Annotated[tuple[Gap, ...], Repeatable] = ()
    """Points skipped between those vectors. Repeat it to choose. By default they overlap."""

    degree: Degree = 4
    """Degree of the polynomial kernel of the RKHS methods."""

    components: Annotated[tuple[Components, ...], Repeatable, Field(min_length=1)] = (10,)
    """Principal components that svm-rkhs-pca keeps. Repeat it to choose."""

    points: Points = 100
    """Values that svm-naive takes from the middle of each window."""

    folds: Annotated[int, Field(ge=3, le=20)] = 5
    """Number of folds in the cross-validation."""

    confidence: Confidence = 0.95
    """The model names a direction only if it gives it more than this probability."""

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        for name, methods in _METHODS_OF.items():
            if name in self.model_fields_set and self.method not in methods:
                raise ValueError(f"{name} is for {' and '.join(methods)}, not for {self.method}")
        check_moment_count(max(self.embedding), self.degree)
        choices = (self.c, self.embedding, self.gap, self.components)
        if (count := math.prod(len(values) or 1 for values in choices)) > MAX_CANDIDATES:
            raise ValueError(f"{count} combinations to choose from; the limit is {MAX_CANDIDATES}")
        return self


class TrainSettings(InputSettings, LearnSettings):
    split: Literal["auto", "time", "series"] = "auto"
    """Cut the folds by time, or by series if those are unrelated. `auto` takes time, unless an
    input has no clock and fewer windows in a series than there are folds."""

    scratch: str | None = None
    """Folder or URL for temporary copies of the inputs, which every worker must see. By default
    the system's, or the current folder if the workers are not local."""

    @property
    def cutting(self) -> dict[str, Any]:
        """The options of reading and cutting that are not at their defaults."""
        return self.model_dump(include=set(InputSettings.model_fields), exclude_defaults=True)


def check_moment_count(embedding: int, degree: int) -> None:
    if (count := math.comb(embedding + degree, degree)) > MAX_MOMENTS:
        raise ValueError(
            f"embedding {embedding} at degree {degree} makes {count:,} moments, and the limit is "
            f"{MAX_MOMENTS:,}; lower one of them"
        )
