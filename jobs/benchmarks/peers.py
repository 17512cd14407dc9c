"""The same work done by other tools, each on one thread. peers.txt lists what to install."""

import importlib.util
import itertools
import runpy
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

ORDERS = [(p, 0, q) for p, q in itertools.product(range(6), repeat=2)]


def rustima_aic(x: np.ndarray) -> float:
    import rustima

    fits = rustima.sarimax_grid_search(x, ORDERS, [(0, 0, 0, 0)] * len(ORDERS))
    return np.nanmin([fit.get("aic", np.nan) for fit in fits])


def statsforecast_aic(x: np.ndarray) -> float:
    from statsforecast.models import ARIMA

    aics = []
    for order in ORDERS:
        with suppress(ValueError, RuntimeError, np.linalg.LinAlgError):
            aics.append(ARIMA(order, include_mean=False, method="CSS-ML").fit(x).model_["aic"])
    return np.nanmin(aics)


def statsmodels_fit(x: np.ndarray):
    from statsmodels.tsa.arima.model import ARIMA

    warnings.simplefilter("ignore")  # Importing statsmodels turns its warnings back on.
    fits = []
    for order in ORDERS:
        with suppress(np.linalg.LinAlgError):
            fits.append(ARIMA(x, order=order, trend="n").fit(cov_type="none"))
    return min(fits, key=lambda fit: np.nan_to_num(fit.aic, nan=np.inf))


def lingam_hsic() -> Callable:
    """`hsic_test_gamma`, without the many packages that the rest of lingam imports."""
    folder = Path(importlib.util.find_spec("lingam").origin).parent
    return runpy.run_path(str(folder / "hsic.py"))["hsic_test_gamma"]


def dask_pipeline_aic(x: np.ndarray) -> float:
    """The thesis's method as one would first write it: fit and test each direction in a task."""
    import dask
    from scipy.stats import jarque_bera

    @dask.delayed
    def one_direction(series: np.ndarray) -> tuple:
        fit = statsmodels_fit(series)
        return fit.aic, jarque_bera(fit.resid), lingam_hsic()(fit.resid[1:], series[:-1])

    forward, _ = dask.compute(one_direction(x), one_direction(x[::-1]), scheduler="synchronous")
    return forward[0]


SEARCHES: dict[str, Callable[[np.ndarray], float]] = {
    "rustima": rustima_aic,
    "statsforecast": statsforecast_aic,
    "statsmodels": lambda x: statsmodels_fit(x).aic,
    "Dask + statsmodels": dask_pipeline_aic,
}
