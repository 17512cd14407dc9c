import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import detrend
from scipy.stats import zscore
from sklearn.metrics.pairwise import polynomial_kernel

from timearrow.analyses.model.bands import BAND_FEATURES, band_couplings
from timearrow.analyses.model.thesis import Moments, Samples
from timearrow.analyses.model.windows import as_batch
from timearrow.simulate import simulate


def series(count, length, seed=0):
    return zscore(simulate(count=count, length=length, noise="exponential", seed=seed), axis=1)


@given(st.integers(2, 5), st.integers(3, 5), st.none() | st.integers(0, 7))
def test_moments_give_the_gram_matrix_of_equation_4_2(embedding, degree, gap):
    stride = 1 if gap is None else embedding + gap
    windows = [series(1, embedding + count * stride, count)[0] for count in (30, 41, 30, 17)]
    vectors = [np.lib.stride_tricks.sliding_window_view(x, embedding)[::stride] for x in windows]
    gram = [[polynomial_kernel(a, b, degree, gamma=1).mean() for a in vectors] for b in vectors]

    moments = Moments(embedding=embedding, degree=degree, gap=gap).describe(as_batch(windows))

    np.testing.assert_allclose(moments @ moments.T, gram, rtol=1e-10)


def test_samples_are_the_detrended_middle():
    windows = series(3, 140) + np.arange(140)
    expected = zscore(detrend(windows[:, 20:120]), axis=1)
    np.testing.assert_allclose(Samples(points=100).describe(as_batch(windows)), expected)


@pytest.mark.parametrize("length", [30, 500])
@pytest.mark.parametrize(
    "recipe", [Moments(embedding=4), Moments(embedding=2, gap=0), Samples(points=100)]
)
def test_mirror_is_what_reversal_does(recipe, length):
    windows = series(5, length)
    features = recipe.describe(as_batch(windows))

    assert features.shape == (5, recipe.width)
    expected = recipe.describe(as_batch(windows[:, ::-1]))
    np.testing.assert_allclose(recipe.mirror(features), expected, atol=1e-12)


@given(st.integers(30, 300))
def test_reversal_negates_the_band_couplings(length):
    windows = series(3, length)
    couplings = band_couplings(windows)

    assert couplings.shape == (3, BAND_FEATURES)
    np.testing.assert_allclose(band_couplings(windows[:, ::-1]), -couplings, atol=1e-4)
