"""What each method is made of: a recipe for features, a solver and the settings to choose among."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from timearrow.analyses.model import solvers
from timearrow.analyses.model.classifiers import Classifier
from timearrow.analyses.model.features import Recipe
from timearrow.analyses.model.multiscale import FromGeneral
from timearrow.analyses.model.thesis import Moments, Samples
from timearrow.analyses.model.train_settings import LearnSettings, Method
from timearrow.core.arrays import Floats, Integers

# A kernel SVM's time grows faster than the square of its examples, and its file holds most of them.
MOST_KERNEL_EXAMPLES = 2_000
# More would hardly move the weights of a linear model, and each fit copies its examples.
MOST_LINEAR_EXAMPLES = 50_000
# Choosing it by cross-validation did no better, on simulated or on real series.
_MULTISCALE_COST = 0.02
_THESIS_COST = 10.0


@dataclass(frozen=True)
class Candidate:
    method: Method
    recipe: Recipe
    c: float
    components: int | None

    def fit(self, features: Floats, rows: Integers | None = None) -> Classifier:
        """Fit to the features of windows that run forward, or to some rows of them."""
        rows = np.arange(len(features)) if rows is None else rows
        if isinstance(self.recipe, FromGeneral):
            some = features[rows[spread_evenly(len(rows), MOST_LINEAR_EXAMPLES)]]
            return solvers.fit_logistic(some, self.recipe.prior_variances(self.c))
        if self.method == "svm-rkhs":
            chosen = features[rows]
            return solvers.fit_linear_svm(chosen, self.recipe.mirror(chosen), self.c)
        few = features[rows[spread_evenly(len(rows), MOST_KERNEL_EXAMPLES)]]
        return solvers.fit_gaussian_svm(few, self.recipe.mirror(few), self.c, self.components)


def recipes_for(settings: LearnSettings) -> list[Recipe]:
    if settings.method == "multiscale":
        return [FromGeneral()]
    if settings.method == "svm-naive":
        return [Samples(points=settings.points)]
    choices = dict.fromkeys(product(settings.embedding, settings.gap or [None]))
    return [Moments(embedding=size, gap=gap, degree=settings.degree) for size, gap in choices]


def candidates_for(settings: LearnSettings) -> list[Candidate]:
    method = settings.method
    costs = settings.c or [_MULTISCALE_COST if method == "multiscale" else _THESIS_COST]
    components = settings.components if method == "svm-rkhs-pca" else [None]
    choices = product(recipes_for(settings), costs, components)
    return [Candidate(method, recipe, c, count) for recipe, c, count in choices]


def spread_evenly(count: int, most: int) -> Integers:
    """At most `most` of the numbers below `count`."""
    taken = min(count, most)
    return np.arange(taken) * count // taken
