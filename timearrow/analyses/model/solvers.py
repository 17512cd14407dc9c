"""Fits classifiers with scikit-learn to the features of forward windows and their mirror images."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

from timearrow.analyses.model.classifiers import Gaussian, Linear
from timearrow.core.arrays import Floats, Integers

_TINY = 1e-9


def fit_logistic(features: Floats, prior_variances: Floats) -> Linear:
    """Logistic regression on features that reversal negates, each scaled to a mean square of 1."""
    scales = np.sqrt(np.einsum("ij,ij->j", features, features) / len(features)) + _TINY
    # The solver stops sooner, and no less near the optimum, when most of its inputs are of size 1.
    c = np.median(prior_variances)
    scales *= np.sqrt(c / prior_variances)
    solver = LogisticRegression(C=c, fit_intercept=False, tol=1e-3, max_iter=200)
    with _stopping_quietly():
        solver.fit(*_mirror_alternate_rows(features / scales))
    return Linear(weights=(solver.coef_[0] / scales).tolist())


def fit_linear_svm(features: Floats, mirrored: Floats, c: float) -> Linear:
    """The soft-margin SVM that separates the examples from their mirror images.

    By symmetry it has no intercept and gives no weight to what reversal leaves alone, and each
    mirror image adds the same loss as its example. So one of each pair will do, at twice the C.
    """
    solver = LinearSVC(C=2 * c, loss="hinge", fit_intercept=False, random_state=0)
    with _stopping_quietly():
        solver.fit(*_mirror_alternate_rows((features - mirrored) / 2))
    return Linear(weights=solver.coef_[0].tolist())


def fit_gaussian_svm(
    features: Floats, mirrored: Floats, c: float, components: int | None
) -> Gaussian:
    """A kernel SVM on the features, or on that many of their principal components."""
    points, axes = np.concatenate([features, mirrored], dtype=float), None
    if components:
        pca = PCA(min(components, *points.shape), svd_solver="full").fit(points)
        spreads = np.sqrt(pca.explained_variance_)
        axes = pca.components_ / (spreads[:, None] + 1e-6 * spreads[0] + _TINY)
        points = points @ axes.T
    # Rounded, since the support vectors are most of a model file.
    points = points.round(4)
    gamma = 1 / (points.var(axis=0).sum() + _TINY)
    solver = SVC(C=c, gamma=gamma, max_iter=1_000 * len(points))
    with _stopping_quietly():
        solver.fit(points, np.repeat([1, -1], len(features)))
    duals = np.zeros(len(points))
    duals[solver.support_] = solver.dual_coef_[0]
    weights = (duals[: len(features)] - duals[len(features) :]) / 2
    used = np.flatnonzero(weights)
    return Gaussian(
        axes=None if axes is None else axes.tolist(),
        gamma=gamma,
        support=points[used].tolist(),
        weights=weights[used].tolist(),
    )


def fit_slope(scores: Floats, moments: int) -> float:
    """Platt scaling: the log-odds of forward for each unit of held-out score, never below 0."""
    # Platt softens the labels by what the examples leave in doubt. Simultaneous windows tend to be
    # right or wrong together, so it is their moments that count.
    doubt = 1 / (moments + 2)
    scale = np.abs(scores).mean() + _TINY
    solver = LogisticRegression(C=1e6, fit_intercept=False, tol=1e-6)
    with _stopping_quietly():
        solver.fit(
            np.tile(scores / scale, 2)[:, None],
            np.repeat([1, -1], len(scores)),
            np.repeat([1 - doubt, doubt], len(scores)),
        )
    return max(float(solver.coef_[0, 0] / scale), 0.0)


def _mirror_alternate_rows(odd: Floats) -> tuple[Floats, Integers]:
    """The solvers need both classes. Without an intercept this changes no example's loss."""
    odd[1::2] *= -1
    return odd, 1 - 2 * (np.arange(len(odd)) % 2)


@contextmanager
def _stopping_quietly() -> Iterator[None]:
    """The cap on iterations bounds the time, and cross-validation judges what it leaves."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield
