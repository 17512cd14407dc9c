"""The solvers' shortcuts, against scikit-learn on the examples and all their mirror images."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.decomposition import KernelPCA
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from timearrow.analyses.model import solvers
from timearrow.analyses.model.examples import Examples
from timearrow.analyses.model.thesis import Moments
from timearrow.analyses.model.windows import as_batch
from timearrow.simulate import simulate

RECIPE = Moments(embedding=3)
LABELS = np.repeat([1, -1], 60)


@pytest.fixture(scope="module")
def features():
    """Training features, the same with their mirror images below, and test features."""
    windows = as_batch(simulate(count=80, length=200, r=0.8))
    training, test = np.split(Examples.of(windows, [RECIPE]).features[RECIPE].astype(float), [60])
    return training, np.vstack([training, RECIPE.mirror(training)]), test


def test_linear_svm_is_the_svm_on_the_gram_matrix(features):
    training, both, test = features
    reference = SVC(C=0.5, kernel="precomputed", tol=1e-6).fit(both @ both.T, LABELS)

    scores = solvers.fit_linear_svm(training, both[60:], 0.5).decide(test, RECIPE.mirror(test))

    np.testing.assert_allclose(scores, reference.decision_function(test @ both.T), atol=0.02)


def test_gaussian_svm_is_the_svm_on_kernel_pca(features):
    training, both, test = features
    pca = KernelPCA(8, kernel="precomputed").fit(both @ both.T)
    scaler = StandardScaler().fit(pca.transform(both @ both.T))
    points, tests = (scaler.transform(pca.transform(rows @ both.T)) for rows in (both, test))
    reference = SVC(C=10, gamma=1 / 8).fit(points, LABELS)

    scores = solvers.fit_gaussian_svm(training, both[60:], 10, 8).decide(test, RECIPE.mirror(test))

    np.testing.assert_allclose(scores, reference.decision_function(tests), atol=0.02)


def test_slope_recovers_known_odds():
    generator = np.random.default_rng(0)
    scores = generator.normal(0, 100, 20_000)
    scores *= np.where(generator.random(len(scores)) < expit(0.02 * scores), 1, -1)

    assert solvers.fit_slope(scores, len(scores)) == pytest.approx(0.02, rel=0.05)
    assert solvers.fit_slope(-scores, len(scores)) == 0
