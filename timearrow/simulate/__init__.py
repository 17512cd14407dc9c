"""Seeded processes whose direction, or lack of one, is known."""

import numpy as np

from timearrow.core.arrays import Floats
from timearrow.simulate.draw import Draw
from timearrow.simulate.linear import LINEAR
from timearrow.simulate.nonlinear import NONLINEAR
from timearrow.simulate.reversible import REVERSIBLE
from timearrow.simulate.settings import SimulationSettings

__all__ = ["LINEAR", "NONLINEAR", "REVERSIBLE", "simulate"]


def simulate(process: str = "arma", **options: object) -> Floats:
    """Draw series that run forward, one a row. The options are those of `timearrow simulate`.

    >>> simulate("arma", count=3, length=200, r=0.5, seed=1).shape
    (3, 200)
    """
    settings = SimulationSettings.parse({"process": process, **options})
    draw = Draw(np.random.default_rng(settings.seed), settings)
    series = (LINEAR | NONLINEAR | REVERSIBLE)[settings.process](draw)[:, -settings.length :]
    if settings.observation_noise:
        spread = settings.observation_noise * series.std(axis=1, keepdims=True)
        series = series + spread * draw.generator.standard_normal(series.shape)
    return np.ascontiguousarray(series)
