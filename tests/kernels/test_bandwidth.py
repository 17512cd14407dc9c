import numpy as np
import pytest
from scipy.spatial.distance import pdist

from timearrow.kernels.hsic.bandwidth import median_squared_distances

DRAWS = {
    "gaussian": lambda generator, n: generator.standard_normal(n),
    "cauchy": lambda generator, n: generator.standard_cauchy(n),
    "rounded": lambda generator, n: 0.37 * np.rint(4 * generator.standard_normal(n)),
    "mostly zero": lambda generator, n: np.r_[1.0, generator.random(n - 1) ** 9 // 0.3],
    "far clusters": lambda generator, n: generator.random(n) + 1e9 * generator.integers(2, size=n),
}


@pytest.mark.parametrize("kind", DRAWS)
def test_the_median_is_that_of_all_pairs(kind):
    generator = np.random.default_rng(0)
    sizes = np.r_[6:40, 63:67, 127:130, 499, 500]
    samples = np.full((len(sizes), 1, sizes.max()), np.inf)
    for sample, size in zip(samples, sizes, strict=True):
        sample[0, :size] = np.sort(DRAWS[kind](generator, size))
    medians = np.empty(len(sizes))
    median_squared_distances(samples, sizes, medians)
    for sample, size, median in zip(samples, sizes, medians, strict=True):
        squares = pdist(sample[:, :size].T, "sqeuclidean")
        assert median == pytest.approx(np.median(squares[squares > 0]), rel=2e-7)
