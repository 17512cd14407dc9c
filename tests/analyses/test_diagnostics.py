import numpy as np
import pytest
from scipy import signal, stats
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.innovations.api import arma_innovations

import timearrow
from timearrow.simulate import simulate


def test_ljung_box_matches_statsmodels():
    x = stats.zscore(simulate("arma", count=1, length=300, r=2)[0])
    result = timearrow.detect(x, max_order=(2, 1))
    fitted = result.ar_order + result.ma_order
    for values, found in ((x, result.ljung_box_p_forward), (x[::-1], result.ljung_box_p_backward)):
        residuals, _ = arma_innovations(values, result.ar, result.ma, normalize=True)
        expected = acorr_ljungbox(residuals, [fitted + 10], model_df=fitted)["lb_pvalue"].item()
        assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("slope", "trending"), [(0, False), (-0.02, True)])
def test_trend_and_amplitude(slope, trending):
    x = 7 * (simulate("gaussian-arma", count=1, length=500)[0] + slope * np.arange(500))
    result = timearrow.detect(x)
    assert result.trend == pytest.approx(abs(stats.pearsonr(np.arange(500), x).statistic))
    assert result.trending is trending
    assert result.peak_to_peak == np.ptp(x)


@pytest.mark.parametrize("length", [200, 1500])
def test_a_filter_is_seen_but_a_natural_slope_is_not(length):
    walks = simulate("random-walk", count=10, length=length)
    filtered = signal.sosfilt(signal.butter(4, [1, 40], "band", fs=250, output="sos"), walks)
    assert not timearrow.score(walks, max_order=(1, 0))["band_limited"].any()
    assert timearrow.score(filtered, max_order=(1, 0))["band_limited"].all()


def test_hum_is_seen_at_mains_frequencies_alone(tmp_path):
    noise, seconds = simulate("gaussian-arma", count=3, length=2000), np.arange(2000) / 250
    data = noise + np.sin(2 * np.pi * np.outer([50, 60, 80], seconds))
    options = {"window": 500, "max_order": (1, 0)}
    results = timearrow.run(data, tmp_path / "known", rate=250, mains="keep", **options)
    assert results.series["mains_hum"].tolist() == [4, 4, 0]
    assert timearrow.run(data, tmp_path / "unknown", **options).windows["mains_hum"].isna().all()
