"""The general model's kernels against slow, obvious versions, and their symmetries."""

import numpy as np
import pytest
from scipy.linalg import hadamard
from scipy.stats import kurtosis, skew
from statsmodels.tsa.stattools import pacf_burg

from timearrow.analyses.model.general import features as table
from timearrow.analyses.model.general.features import FIRST_ODD, GROUP_EDGES, WIDTH, describe
from timearrow.analyses.model.general.network import built_in
from timearrow.analyses.model.windows import as_batch
from timearrow.kernels.model import features as kernel
from timearrow.kernels.model import signals
from timearrow.kernels.network.forward import MOST_SPAN, USUAL_SPAN
from timearrow.simulate import simulate

GROUPS = np.searchsorted(GROUP_EDGES, np.arange(WIDTH), side="right") - 1


def standardised(process="arma", length=513, **options):
    x = simulate(process, count=1, length=length, seed=3, **options)[0]
    return (x - x.mean()) / x.std()


def measure(x, place):
    """One of the kernel's measures at the finest scale, from its even and odd features."""
    values = describe(as_batch([x])).values[0, 0]
    return values[table.TERMS[:, 0] == place].sum() / 2


def bounded(x):
    x = x - x.mean()
    return x / np.hypot(x, 2.5 * np.abs(x).mean())


def test_shapes_and_partial_autocorrelations_are_scipys_and_statsmodels():
    x = standardised(noise="exponential")
    step = signals.STEP * signals.SHAPES
    lean = skew(np.diff(x))
    assert measure(x, step + signals.SKEW) == pytest.approx(lean / np.sqrt(1 + abs(lean)), abs=1e-4)
    tails = np.log1p(kurtosis(np.diff(x), fisher=False))
    assert measure(x, step + signals.KURTOSIS) == pytest.approx(tails, abs=1e-4)
    found = [measure(x, kernel.REFLECTIONS + lag) for lag in range(6)]
    assert found == pytest.approx(pacf_burg(x, 6)[0][1:], abs=1e-4)


@pytest.mark.parametrize("lag", [1, 2, 4])
def test_a_lagged_product_is_a_correlation_of_bounded_signals(lag):
    x = standardised("henon")
    value, size = bounded(x), np.abs(bounded(x))
    value, size = ((v - v.mean()) / np.sqrt(v.var() + 1e-3) for v in (value, size))
    row = table.PRODUCTS.tolist().index([signals.VALUE, signals.SIZE, lag])
    expected = value[:-lag] @ size[lag:] / len(x)
    assert measure(x, kernel.PRODUCTS + row) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("process", ["arma", "henon", "volatility"])
def test_each_feature_has_the_symmetries_of_its_group(process):
    # At this length every coarser scale leaves out no sample at either end.
    x = standardised(process, length=512)
    own, negated, mirrored = describe(as_batch([x, -x, x[::-1]])).values
    assert np.abs(own[0, FIRST_ODD:]).max() > 0.05
    assert negated == pytest.approx(own * hadamard(4)[1, GROUPS], abs=2e-3)
    assert mirrored == pytest.approx(own * hadamard(4)[2, GROUPS], abs=2e-3)


def slow_score(network, values, spans):
    """Each layer on the window, its negation, its reversal and both, in double precision."""
    signs, used = hadamard(4), spans > 0
    spans = spans[used, None] / (1 + spans[used, None] / MOST_SPAN) / USUAL_SPAN
    z = values[used] * np.where(GROUPS >= 2, np.sqrt(spans), 1)
    z = (z - network.standard[0]) * network.standard[1]
    inputs = z / np.sqrt(1 + np.abs(z) / 2) * signs[:, None, GROUPS]
    total = 0
    for member, last in enumerate(network.last):
        bias, slope, gain = network.by_scale[member, used].swapaxes(0, 1)
        hidden = np.maximum(inputs @ network.first[member] + bias + slope * np.log(spans), 0)
        groups = signs @ (gain * hidden).sum(axis=1) / 4
        mixed = signs @ np.einsum("gu,gum->gm", groups, network.second[member])
        mixers = signs @ np.maximum(mixed + network.second_bias[member], 0) / 4
        total += np.append(groups[2], mixers[2]) @ last
    return total


def test_the_network_agrees_with_its_plain_form():
    windows = [standardised(p, n) for p in ("arma", "tent", "outliers") for n in (30, 500, 9000)]
    features = describe(as_batch(windows))
    expected = [slow_score(built_in(), *row) for row in zip(*features, strict=True)]
    assert built_in().score(features) == pytest.approx(expected, abs=1e-3)
